//go:build hadoop

package hadooptest

import "testing"

func TestDedup(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	comparePipeline(t, pipelineRun{
		script:  "dedup.sh",
		paths:   map[string]string{"-input": "testdata/samples/shards"},
		args:    []string{"-ngram", "5", "-D", "mapreduce.job.maps=4"},
		results: []string{"kept", "dropped", "report"},
		cluster: clusterUnlessShort,
	})
}
