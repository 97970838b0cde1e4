package main

// The peer is the same job with no report, so a ratio of 0.95 is a cost of 5%.
func init() {
	const job = " -input fact-1m.tsv -output job-output --split-size 1M -mapper cat -reducer cat -numReduceTasks 8" +
		unlessTimed + "cat job-output/part-*"
	register(benchmark{
		name: "run-report", targetRatio: 0.95, inputs: []*dataset{facts1M}, setup: "rm -rf job-output job.html",
		command: "mr-run --report job.html" + job, peerName: "mr-run, no report", peerCommand: "mr-run" + job,
	})
}
