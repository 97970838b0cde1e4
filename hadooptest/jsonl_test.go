//go:build hadoop

package hadooptest

import "testing"

// The plain file has several splits, and the keys differ only in bytes that end a line or a field for Hadoop.
const groupJSONLinesScript = `
	mkdir in
	seq 600 | awk 'BEGIN { split("a\\tb a\\nb a\\rb a\\u0020b \\u00e9\\u2028", keys, " ") }
		$1 % 2 { printf "{\"req\":{\"path\":\"%s\",\"bytes\":%d}}\n", keys[$1 % 5 + 1], $1; next }
		{ printf "{\"id\": 0, \"req\": {\"bytes\": null, \"path\": \"%s\"}}\r\n", keys[$1 % 5 + 1] }' > in/a.jsonl
	tail -n 299 in/a.jsonl | gzip > in/b.jsonl.gz
	flags='-k req.path -a count,sum:req.bytes'
	mr-run --quiet -D mapreduce.job.maps=4 -D fs.local.block.size=10000 \
		-input in -output out -mapper "mr-groupsum map --from jsonl $flags" \
		-combiner "mr-groupsum combine $flags" -reducer "mr-groupsum reduce --to jsonl $flags"
	tr -d '\t' < out/part-00000 | cmp - <(mr-groupsum $flags --to jsonl in)
	wc -l < out/part-00000`

func TestGroupJSONLines(t *testing.T) {
	t.Parallel()
	for _, e := range []engine{localEngine, setUpLocalMode(t)} {
		groupCount := e.runScript(t, t.TempDir(), groupJSONLinesScript)
		if groupCount != "5\n" {
			t.Errorf("%s: got %q groups, expected 5", e.name, groupCount)
		}
	}
}
