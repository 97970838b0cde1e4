package main

import (
	"bufio"
	"fmt"
	"math/rand/v2"
)

// hadoopLocalSetup sets the fastest configuration of Hadoop's local mode: a task per core and default JVM options.
const hadoopLocalSetup = `PATH=$PWD/hadoop/bin:$PATH; HADOOP_OPTS=-Dhadoop.tmp.dir=$PWD/hadoop-tmp; export HADOOP_OPTS
parallelOptions=(-D mapreduce.local.map.tasks.maximum="$(nproc)" -D mapreduce.local.reduce.tasks.maximum="$(nproc)")
`

// newHadoopBenchmark returns a benchmark whose commands write the directory job-output.
// The files there that match resultGlob are compared; printing them is not timed.
func newHadoopBenchmark(name string, targetRatio float64, inputs []*dataset, command, peerCommand,
	resultGlob string) benchmark {
	printResults := unlessTimed + "cat job-output/" + resultGlob
	return benchmark{
		name: name, targetRatio: targetRatio, inputs: inputs, peerName: "Hadoop, local mode",
		setup:     "rm -rf job-output hadoop-tmp",
		peerSetup: `home=$("$BENCH/../hadooptest/install.sh"); ln -sfn "$home" hadoop`,
		command:   command + printResults, peerCommand: hadoopLocalSetup + peerCommand + printResults,
	}
}

// newPipelineBenchmark times a pipeline on both engines. invocation lacks only -output.
func newPipelineBenchmark(name string, targetRatio float64, inputs []*dataset, invocation,
	resultGlob string) benchmark {
	invocation += " -output job-output"
	return newHadoopBenchmark(name, targetRatio, inputs, invocation+" >/dev/null",
		"MR_ENGINE=hadoop "+invocation+` "${parallelOptions[@]}" >/dev/null`, resultGlob)
}

// newJobBenchmark times one job. options lacks only -input and -output.
func newJobBenchmark(name string, targetRatio float64, input *dataset, options string) benchmark {
	job := " " + options + " -input " + input.name + " -output job-output"
	b := newHadoopBenchmark(name, targetRatio, []*dataset{input}, "mr-run"+job,
		`mapred streaming "${parallelOptions[@]}"`+job, "part-*")
	b.verify = verifyRowSet(1) // Hadoop does not define the order of a key's values
	return b
}

var (
	facts1M    = deriveDataset("fact-1m.tsv", facts, "head -n 1000000")
	smallFiles = &dataset{
		name: "small-files", dependencies: []*dataset{facts},
		script: `mkdir "$1"; head -n 30000 fact.tsv | split -l 100 - "$1/"`,
	}
	gzipFacts = &dataset{
		name: "zipped-facts", dependencies: []*dataset{facts1M},
		script: `mkdir "$1"; split -l 250000 fact-1m.tsv "$1/"; gzip "$1"/*`,
	}

	clients = generateLines("clients-rows.csv", 300_000, func(dst []byte, random *rand.Rand) []byte {
		dst = fmt.Appendf(dst, `%d;"`, 18+random.IntN(70))
		dst = append(appendName(dst, random.IntN(12)), `";"`...)
		dst = append(appendName(dst, 20+random.IntN(3)), `";"`...)
		dst = appendName(dst, 30+random.IntN(4))
		return fmt.Appendf(dst, `";%d;"%s"`, random.IntN(6000)-1000, []string{"yes", "no"}[random.IntN(2)])
	})
	bank = deriveDataset("clients.csv", clients,
		`awk 'NR == 1 { print "age;job;marital;education;balance;loan" } 1'`)
	hashtags = generateLines("hashtags.tsv", 300_000, func(dst []byte, random *rand.Rand) []byte {
		dst = fmt.Appendf(dst, "hashtag\t2009%02d\t%d\t", 1+random.IntN(12), 1+sampleZipf(random, 5000))
		return appendName(dst, sampleZipf(random, 100_000))
	})
	bagOfWords = &dataset{name: "docword.txt", write: func(w *bufio.Writer, random *rand.Rand) error {
		for doc := range 3000 {
			for word := 1 + random.IntN(3); word <= 5000; word += 1 + random.IntN(2+word/8) {
				_, _ = fmt.Fprintln(w, doc+1, word, 1+sampleZipf(random, 8)) // Flush returns any error
			}
		}
		return nil
	}}
	vocabulary = &dataset{name: "vocab.txt", script: `seq 5000 | tr 0-9 a-j > "$1"`}
)

func init() {
	const identityJob, javaPackage = "-mapper cat -reducer cat -numReduceTasks ", "org.apache.hadoop.mapred.lib."
	gzipJob := newJobBenchmark("run-gzip", 5, gzipFacts,
		"-D mapred.output.compress=true "+
			"-D mapred.output.compression.codec=org.apache.hadoop.io.compress.GzipCodec "+identityJob+"2")
	gzipJob.verify = verifyNormalized("gzip -dc | sort", "gzip -dc | sort")
	register(
		newJobBenchmark("run-large", 8, sortRows, identityJob+"2"),
		newJobBenchmark("run-small", 50, smallRows, identityJob+"2"),
		newJobBenchmark("run-many-files", 5, smallFiles, identityJob+"2"),
		newJobBenchmark("run-many-reducers", 5, facts1M, identityJob+"200"),
		newJobBenchmark("run-combiner", 5, orders,
			"-mapper cat -combiner 'mr-groupsum --sorted' -reducer 'mr-groupsum --sorted' -numReduceTasks 8"),
		newJobBenchmark("run-key-fields", 5, facts1M,
			"-D stream.num.map.output.key.fields=2 -D mapreduce.partition.keypartitioner.options=-k1,1 "+
				"-D mapreduce.job.output.key.comparator.class="+javaPackage+"KeyFieldBasedComparator "+
				"-D 'mapreduce.partition.keycomparator.options=-k1,1 -k2,2nr' "+
				"-partitioner "+javaPackage+"KeyFieldBasedPartitioner "+identityJob+"2"),
		gzipJob,
		newPipelineBenchmark("run-wordcount", 4, []*dataset{text4}, "wordcount.sh -input text4.txt", "counts/part-*"),
		newPipelineBenchmark("run-bank", 5, []*dataset{bank}, "bank.sh -input clients.csv", "*/part-*"),
		newPipelineBenchmark("run-twitter", 5, []*dataset{hashtags},
			"twitter.sh -input hashtags.tsv -from 200901 -to 200912", "*/part-*"),
		newPipelineBenchmark("run-bagofwords", 5, []*dataset{bagOfWords, vocabulary},
			"bagofwords.sh -input docword.txt -vocab vocab.txt -min-count 2000 -reducers 1", "*/part-*"),
	)
}
