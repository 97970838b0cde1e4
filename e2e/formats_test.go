package e2e

import (
	"encoding/json/v2"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"mrkit/internal/harness"
)

// cellFragments are the parts of generated cells: syntax of the formats, and text that resembles other types.
var cellFragments = []string{
	"a", "b", "é", "😀", " ", ",", ";", "|", `"`, `\`, "\t", "\n", "\r", "\r\n", "\v", "\f", "\x0e", "\x01",
	"007", "1.50", "-1e5", "true", "null", `\N`, "{}", "=1", "\ufeff", "\u2028",
}

func generateCell(random *rand.Rand) string {
	var text strings.Builder
	for range random.IntN(4) {
		text.WriteString(cellFragments[random.IntN(len(cellFragments))])
	}
	return text.String()
}

// formatCSV quotes every cell, which is valid for any table.
func (m modelTable) formatCSV() []byte {
	var text []byte
	for _, row := range append([][]string{m.header}, m.rows...) {
		for _, cell := range row {
			text = fmt.Appendf(text, `"%s",`, strings.ReplaceAll(cell, `"`, `""`))
		}
		text[len(text)-1] = '\n'
	}
	return text
}

func (m modelTable) formatJSONLines(t *testing.T) []byte {
	var text []byte
	for _, row := range m.rows {
		text = append(text, '{')
		for i, cell := range row {
			value, err := json.Marshal(cell)
			if err != nil {
				t.Fatal(err)
			}
			text = fmt.Appendf(text, "%q: %s,", m.header[i], value)
		}
		text = append(text[:len(text)-1], "}\n"...)
	}
	return text
}

// parseJSONLines returns the values of the header's keys in each record.
func parseJSONLines(t *testing.T, text string, header []string) (rows [][]string) {
	for line := range strings.Lines(text) {
		var object map[string]string
		if err := json.Unmarshal([]byte(line), &object); err != nil || len(object) != len(header) {
			t.Fatalf("the record %q has the error %v, or other keys than %q", line, err, header)
		}
		row := make([]string, len(header))
		for i, name := range header {
			row[i] = object[name]
		}
		rows = append(rows, row)
	}
	return rows
}

func generateResourceFlags(random *rand.Rand) string {
	return fmt.Sprintf("-j %d -S %s", 1+random.IntN(4), []string{"16M", "64M", "1G"}[random.IntN(3)])
}

func TestTablesSurviveConversionChains(t *testing.T) {
	t.Parallel()
	sh := harness.NewShell(t)
	suffixes := []string{".csv", ".csv.gz", ".jsonl", ".jsonl.zst", ".parquet"}
	for seed := range uint64(30) {
		random := rand.New(rand.NewPCG(seed, 2))
		table := modelTable{header: []string{"a", "b c", "d,e", "f.g"}[:1+random.IntN(4)]}
		for range []int{1, 20, 5000}[random.IntN(3)] {
			row := make([]string, len(table.header))
			for i := range row {
				row[i] = generateCell(random)
			}
			table.rows = append(table.rows, row)
		}
		sh.WriteFile("0.csv", table.formatCSV())
		script, path := "set -e -o pipefail\n", "0.csv"
		for step := range 4 {
			next := strconv.Itoa(step+1) + suffixes[random.IntN(len(suffixes))]
			flags := generateResourceFlags(random)
			read := fmt.Sprintf("mr-select %s -H --to csv %s", flags, path)
			if strings.HasSuffix(path, ".parquet") {
				read = fmt.Sprintf("mr-parquet read %s --to csv %s", flags, path)
			}
			write := "mr-select"
			if strings.HasSuffix(next, ".parquet") {
				write = "mr-parquet write"
			}
			if step == 3 {
				next = "4.jsonl"
				write = "mr-select"
			}
			if write == "mr-select" && random.IntN(2) == 0 { // without the CSV in between
				script += strings.Replace(read, "--to csv", "-o "+next, 1) + "\n"
			} else {
				script += fmt.Sprintf("%s | %s %s --csv -H -o %s\n", read, write, flags, next)
			}
			path = next
		}
		actual := parseJSONLines(t, sh.Run(script+"cat 4.jsonl"), table.header)
		if !slices.EqualFunc(actual, table.rows, slices.Equal) {
			t.Errorf("seed %d: the table changed in\n%s", seed, script)
		}
	}
}

// generateMixedTable returns a table with keys that TSV cannot hold, numbers with missing values, and text.
func generateMixedTable(random *rand.Rand) modelTable {
	table := modelTable{header: []string{"id", "key", "target", "amount", "text"}}
	words := []string{"ant", "bee", "cat", "dog", "eel", "fox"}
	separators := []string{" ", "\n", "\t", "\r\n", ", "}
	for i := range 300 {
		text := ""
		for range 1 + random.IntN(6) {
			text += words[random.IntN(len(words))] + separators[random.IntN(len(separators))]
		}
		amount := []string{"", "NA", "1.50", "-2", strconv.Itoa(random.IntN(100))}[random.IntN(5)]
		key := "k" + separators[random.IntN(len(separators))] + words[random.IntN(3)]
		target := "k" + separators[random.IntN(len(separators))] + words[random.IntN(3)]
		table.rows = append(table.rows, []string{"row\n" + strconv.Itoa(i), key, target, amount, text})
	}
	return table
}

func TestToolsGiveOneAnswerForAllFormats(t *testing.T) {
	t.Parallel()
	sh := harness.NewShell(t)
	table := generateMixedTable(rand.New(rand.NewPCG(3, 4)))
	sh.WriteFile("table.csv", table.formatCSV())
	sh.WriteFile("table.jsonl", table.formatJSONLines(t))
	sh.Run(`mkdir shards; head -n 100 table.jsonl > shards/0.jsonl; touch shards/_SUCCESS
		tail -n +101 table.jsonl | gzip > shards/1.jsonl.gz`)
	for _, command := range []string{
		`mr-select -H -f key,amount --filter 'amount > 1' "$1"`,
		`mr-sort -H -k amount:nr -k key "$1" | mr-select --csv -H -f id,text`,
		`mr-groupsum -H -k key -a count,count:amount,sum:amount,last:text "$1"`,
		`mr-join -H -k key "$1" "$1"`,
		`mr-tokenize -H --text text --count "$1"`,
		`mr-pmi -H --text text "$1"`,
		`mr-tfidf -H --id id --text text "$1"`,
		`mr-jaccard -H --id id --text text --threshold 0.8 "$1"`,
		`mr-pagerank -H --fields key,target "$1"`,
		`mr-knn -H --id id --features key --no-label -k 2 --train "$1" "$1"`,
		`mr-index build -H --id id --text text -o index "$1" && echo ant bee | mr-index search index`,
	} {
		command = strings.NewReplacer(`"$1" |`, `"$1" --to csv |`).Replace(command) + " --to csv"
		expected := sh.Run(command, "table.csv")
		if strings.Count(expected, "\n") < 5 {
			t.Errorf("%s: the output is only %q", command, expected)
		}
		for _, path := range []string{"table.jsonl", "shards"} {
			if actual := sh.Run(command, path); actual != expected {
				t.Errorf("%s on %s: got %.200q, expected %.200q", command, path, actual, expected)
			}
		}
	}
}
