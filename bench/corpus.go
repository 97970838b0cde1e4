// Cleaning a corpus of long documents with mr-jaccard.

package main

import (
	"bufio"
	"fmt"
	"math/rand/v2"
)

// newCorpusDataset returns shards of JSON Lines, with a record for each of Go's source files and the kernel's manuals.
func newCorpusDataset(name string, copyCount int) *dataset {
	return &dataset{name: name, dependencies: []*dataset{linuxDoc}, script: `{
		find "$(go env GOROOT)/src/" -type f \( -name '*.go' -o -name '*.s' \) -print0 | sort -z
		find linux-doc -type f \( -name '*.rst*' -o -name '*.txt.gz' -o -name '*.yaml.gz' \) -print0 | sort -z
	} | ` + formatPythonCommand(fmt.Sprintf(`corpus_pack.py "$1" %d`, copyCount))}
}

var (
	corpusShards        = newCorpusDataset("corpus", 1)
	tenfoldCorpusShards = newCorpusDataset("corpus-10", 10)
	// templates has documents of 150 shared words and 40 out of 3,000. No two match.
	templates = &dataset{name: "templates.txt", write: func(w *bufio.Writer, random *rand.Rand) (err error) {
		for range 32_000 {
			var line []byte
			for word := range 150 {
				line = fmt.Appendf(line, "t%d ", word)
			}
			for _, word := range random.Perm(3000)[:40] {
				line = fmt.Appendf(line, "w%d ", word)
			}
			_, err = w.Write(append(line, '\n'))
		}
		return err
	}}
	// previousJaccard is the last release without package countjoin, built from this repository's history.
	previousJaccard = &dataset{name: "previous-jaccard", script: `mkdir "$1"
		git -C "$BENCH/.." archive 10ecfdd | tar -x -C "$1"
		go build -C "$1" -o mr-jaccard ./cmd/mr-jaccard`}
)

func init() {
	const dedupCommand = "mr-jaccard --ngram 5 --print kept "
	const corpusBytes = 170e6         // a little less than the size of corpusShards
	const listIDs = `cut -d '"' -f 4` // the two escape their texts differently
	register(
		// MinHash is approximate, so the outputs differ. The audit prints by how much.
		benchmark{
			name: "corpus-dedup", inputs: []*dataset{corpusShards}, targetRatio: 5, maxRSS: corpusBytes,
			command: dedupCommand + "corpus", peerName: "MinHash (rensa)",
			peerCommand: formatPythonCommand("corpus_minhash.py dedup corpus"),
			verify: func(ourPath, _ string) error {
				return runShell(formatPythonCommand(`corpus_minhash.py audit corpus "$1"`), ourPath)
			},
		},
		benchmark{
			name: "corpus-exact", inputs: []*dataset{corpusShards}, targetRatio: 2,
			command: "mr-jaccard --exact --print kept corpus", peerName: "DuckDB",
			peerCommand: `duckdb -c "
				CREATE TABLE t AS FROM read_ndjson('corpus/*', columns = {id: 'VARCHAR', text: 'VARCHAR'});
				COPY (FROM t WHERE rowid IN (SELECT min(rowid) FROM t GROUP BY text)) TO '/dev/stdout' (FORMAT json)"`,
			verify: verifyNormalized(listIDs, listIDs),
		},
		benchmark{
			name: "corpus-templates", inputs: []*dataset{templates}, targetRatio: 5,
			command: "mr-jaccard --print kept templates.txt", peerName: "the previous release",
			peerInputs:  []*dataset{previousJaccard},
			peerCommand: "previous-jaccard/mr-jaccard --print kept templates.txt",
		},
		// The first tenth of the large corpus is the small one.
		benchmark{
			name: "corpus-tenfold", inputs: []*dataset{tenfoldCorpusShards, corpusShards}, targetRatio: 0.0834,
			maxRSS: 312e6, command: dedupCommand + "--mem 256M corpus-10", peerName: "itself, on a tenth",
			peerCommand: dedupCommand + "--mem 256M corpus",
			verify: func(ourPath, peerPath string) error {
				return runShell(`cmp -n "$(wc -c < "$2")" "$1" "$2" >&2`, ourPath, peerPath)
			},
		},
	)
}
