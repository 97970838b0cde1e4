//go:build hadoop

package hadooptest

import "testing"

func TestPMI(t *testing.T) {
	t.Parallel()
	comparePipeline(t, pipelineRun{
		script:  "pmi.sh",
		paths:   map[string]string{"-input": "testdata/wordcount"},
		args:    []string{"-words", "bespin", "-split-size", "32M"},
		results: []string{"pairs", "stripes"},
	})
}

// pmi-published.txtar compares the local engine's results for this input with published figures.
func TestPMIShakespeare(t *testing.T) {
	t.Parallel()
	comparePipeline(t, pipelineRun{
		script:  "pmi.sh",
		paths:   map[string]string{"-input": requireDataset(t, "Shakespeare.txt.gz")},
		args:    []string{"-threshold", "10", "-reducers", "5"},
		results: []string{"pairs", "stripes"},
		cluster: clusterUnlessShort,
	})
}
