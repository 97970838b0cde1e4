package main

var (
	// longDocuments is about 28,000 lines of 100 bytes to 50 KB, each made of consecutive lines of text.
	longDocuments = &dataset{name: "long-documents.txt", dependencies: []*dataset{text}, script: `
		awk 'BEGIN { state = 1 }
			remaining <= 0 {
				if (NR > 1) print ""
				state = state * 16807 % 2147483647
				remaining = 100 * 500 ^ (state / 2147483647)
			}
			{ printf "%s ", $0; remaining -= length($0) + 1 }
			END { print "" }' text.txt text.txt text.txt text.txt > "$1"`}
	// Each query is four words of one document, so a word is as frequent in the queries as it is in the text.
	documentQueries = deriveDataset("document-queries.tsv", longDocuments, `awk 'NR % 5 == 0 && ++count <= 5000 {
		printf "%d\t%s %s %s %s\n", count,
			$(1 + NR * 7 % NF), $(1 + NR * 101 % NF), $(1 + NR * 1009 % NF), $(1 + NR * 10007 % NF)
	}'`)
	longDocumentsIndex = &dataset{
		name: "long-documents.idx", dependencies: []*dataset{longDocuments},
		script: `mr-index build -o "$1" long-documents.txt`,
	}
	longDocumentsTantivy = &dataset{
		name: "long-documents.tantivy", dependencies: []*dataset{longDocuments},
		script: formatPythonCommand(`index_tantivy.py build long-documents.txt "$1"`),
	}
)

// verifyTopDocuments requires 90% of our pairs of a query and a document to be among the peer's. tantivy stores
// a document's length in one byte, so its scores are approximate.
func verifyTopDocuments(ourPath, peerPath string) error {
	return runShell(`awk 'NR == FNR { isPeerHit[$1, $2] = 1; next }
		($1, $2) in isPeerHit { sharedCount++ }
		END { if (sharedCount < 0.9 * FNR) { print sharedCount " of " FNR " hits are shared" > "/dev/stderr"; exit 1 } }
	' "$2" "$1"`, ourPath, peerPath)
}

func init() {
	register(benchmark{
		name: "index-search-long", targetRatio: 2, verify: verifyTopDocuments,
		inputs: []*dataset{longDocumentsIndex, documentQueries}, peerInputs: []*dataset{longDocumentsTantivy},
		command:     "mr-index search --top 10 long-documents.idx < document-queries.tsv",
		peerName:    "tantivy",
		peerCommand: formatPythonCommand("index_tantivy.py search long-documents.tantivy 10 < document-queries.tsv"),
	})
}
