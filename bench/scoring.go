package main

import "strconv"

// sampleText returns every nth line of text.txt.
func sampleText(name string, n int) *dataset {
	return &dataset{
		name: name, dependencies: []*dataset{text}, script: `awk 'NR % ` + strconv.Itoa(n) + ` == 0' text.txt > "$1"`,
	}
}

var (
	text20MB  = sampleText("text-20mb.txt", 3)
	text10MB  = sampleText("text-10mb.txt", 6)
	text100KB = sampleText("text-100kb.txt", 600)

	manualsSubset = &dataset{
		name: "some-manuals", dependencies: []*dataset{manuals}, script: `mkdir "$1"; cp manuals/{5001..5120}.txt "$1"`,
	}

	text20MBIndex = &dataset{
		name: "text-20mb.v1.idx", dependencies: []*dataset{text20MB}, script: `mr-index build -o "$1" text-20mb.txt`,
	}
	text20MBDatabase = &dataset{name: "text-20mb.db", dependencies: []*dataset{text20MB},
		script: formatFTS5Import("text-20mb.txt", `"$1"`) +
			` "INSERT INTO lines(lines) VALUES ('optimize')"` +
			` "CREATE VIRTUAL TABLE places USING fts5vocab(lines, 'instance')"`}
	// searches are the first words of some lines, common ones included.
	searches = &dataset{
		name: "searches.txt", dependencies: []*dataset{text},
		script: `awk 'NF >= 4 && ++n % 30000 == 7 { print $1, $2, $3, $4 }' text.txt > "$1"`,
	}
)

func newScoringBenchmark(name, command string, input *dataset, script string) benchmark {
	return benchmark{
		name: name, inputs: []*dataset{input}, targetRatio: 2, command: command, peerName: "DuckDB",
		peerCommand: formatDuckDBTextScript(input.name, script), verify: verifyFields(1e-9),
	}
}

func init() {
	topLLR := newScoringBenchmark("pmi-llr-top", "mr-pmi --measure llr --top 5 text-10mb.txt", text10MB, "pmi-llr")
	topLLR.verify = verifyFields(1e-8) // the peer's formula loses precision on large counts
	register(
		newScoringBenchmark("pmi-npmi-all", "mr-pmi --measure npmi text-10mb.txt", text10MB, "pmi-npmi"),
		topLLR,
		newScoringBenchmark("pmi-window-logdice", "mr-pmi --window 5 --measure logdice --threshold 5 text-10mb.txt",
			text10MB, "pmi-window"),
		newScoringBenchmark("pmi-ppmi-stages",
			`mr-pmi count text-20mb.txt > counts.tsv; flags='--measure ppmi --threshold 3 --counts counts.tsv'
			mr-pmi stripes map $flags text-20mb.txt | mr-sort | mr-pmi stripes reduce $flags`, text20MB, "pmi-ppmi"),
		newScoringBenchmark("tfidf-bm25-lines", "mr-tfidf --scheme bm25 --doc line text-20mb.txt", text20MB,
			"tfidf-bm25"),
		newScoringBenchmark("tfidf-100kb", "mr-tfidf --scheme bm25 --doc line text-100kb.txt", text100KB, "tfidf-bm25"),
		benchmark{
			name: "tfidf-spilling", inputs: []*dataset{manuals}, targetRatio: 2,
			command: "mr-tfidf --mem 24M manuals", peerName: "DuckDB, in memory",
			peerCommand: formatDuckDBScript("tfidf"), verify: verifyFields(1e-12),
		},
		newPipelineBenchmark("tfidf-pipeline-files", 5, []*dataset{manualsSubset}, "tfidf.sh -input some-manuals",
			"tfidf/part-*"),
		benchmark{
			name: "tfidf-stages", inputs: []*dataset{manuals}, targetRatio: 2,
			command: `mr-tfidf count map manuals | mr-tfidf length map | mr-sort | mr-tfidf length reduce |
				mr-tfidf spread map | mr-sort | mr-tfidf score reduce --docs "$(ls -f manuals | grep -c txt)"`,
			peerName: "DuckDB", peerCommand: formatDuckDBScript("tfidf"), verify: verifyFields(1e-12),
		},
	)
	register(
		benchmark{
			name: "index-search", inputs: []*dataset{text20MBIndex, searches}, targetRatio: 2,
			peerInputs: []*dataset{text20MBDatabase},
			command:    "mr-index search --top 10 text-20mb.v1.idx < searches.txt", peerName: "SQLite FTS5",
			peerCommand: `awk -f "$BENCH/peers/search.awk" searches.txt | sqlite3 -list -separator $'\t' text-20mb.db`,
			verify:      verifySearchResults,
		},
		benchmark{
			name: "index-dump", inputs: []*dataset{text20MBIndex}, targetRatio: 2,
			peerInputs: []*dataset{text20MBDatabase},
			command:    "mr-index dump text-20mb.v1.idx", peerName: "SQLite FTS5",
			peerCommand: `sqlite3 -tabs text-20mb.db 'SELECT term, doc, count(*) FROM places GROUP BY term, doc'`,
			verify:      verifyRowSet(1),
		},
	)
}

// verifySearchResults allows for FTS5's idf, which lacks Lucene's added 1 and so ranks a few documents differently.
// Our output must also equal the top rows of a search without pruning.
func verifySearchResults(ourPath, peerPath string) error {
	return runShell(`mr-index search text-20mb.v1.idx < searches.txt | awk -F '\t' 'n[$1]++ < 10' | cmp - "$1" >&2
		total=$(wc -l < "$1"); shared=$(comm -12 <(cut -f1,2 "$1" | sort) <(cut -f1,2 "$2" | sort) | wc -l)
		[ "$total" = "$(wc -l < "$2")" ] && [ $((100 * shared)) -ge $((95 * total)) ]`, ourPath, peerPath)
}
