//go:build hadoop

package hadooptest

import (
	"os"
	"path/filepath"
	"testing"

	"mrkit/internal/must"
)

// writeCorpus returns a directory of documents whose names need shell quoting and URI escaping.
func writeCorpus(t *testing.T) string {
	dir := filepath.Join(t.TempDir(), "my books")
	for name, text := range map[string]string{
		"a b;c.txt":      "The keeper lit the lamp.\r\nThe ship saw the light.\r\n",
		"100%20 %.txt":   "the sea, the SEA",
		"empty":          "",
		"old/light .txt": "A lamp is a light.\n",
	} {
		path := filepath.Join(dir, name)
		must.Succeed(t, os.MkdirAll(filepath.Dir(path), 0o777))
		must.Succeed(t, os.WriteFile(path, []byte(text), 0o666))
	}
	return dir
}

func TestTFIDF(t *testing.T) {
	t.Parallel()
	comparePipeline(t, pipelineRun{
		script:  "tfidf.sh",
		paths:   map[string]string{"-input": writeCorpus(t)},
		results: []string{"tfidf"},
		cluster: clusterUnlessShort,
	})
}

func TestTFIDFInFourJobs(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	comparePipeline(t, pipelineRun{
		script:           "tfidf.sh",
		paths:            map[string]string{"-input": writeCorpus(t)},
		args:             []string{"-scheme", "bm25", "-assignment-format", "-keep", "-report", "jobs.html"},
		unorderedResults: []string{"tfidf", "assignment", "_work/lengths"},
	})
}

func TestTFIDFByDocument(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	comparePipeline(t, pipelineRun{
		script:  "tfidf.sh",
		paths:   map[string]string{"-input": writeCorpus(t)},
		args:    []string{"-scheme", "sklearn", "-top", "3"},
		results: []string{"tfidf"},
	})
}
