package sort

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mrkit/pkg/engine/memory"
	"mrkit/pkg/table/input"
	"mrkit/pkg/table/sortkey"
)

// sortFile returns the lines that a Job prints for path.
func sortFile(t *testing.T, path string, options Options) []string {
	t.Helper()
	options.ProcessBytes = options.Budget.Bytes
	options.Budget.TempDir = t.TempDir()
	job, err := Open(input.Options{Files: []string{path}, Budget: options.Budget}, options)
	if err == nil {
		err = job.ResolveKeys()
	}
	var out bytes.Buffer
	if err == nil {
		err = job.WriteRows(&out)
	}
	if err != nil {
		t.Fatal(err)
	}
	return slices.Collect(strings.Lines(out.String()))
}

func writeFile(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// generateGroupedRows returns rows of a group, a number and a text. Some are longer than a small filter.
func generateGroupedRows(random *rand.Rand, isCSV bool) string {
	groupCount := []int{1, 7, 300, 10_000}[random.IntN(4)]
	valueCount := []int{3, 100_000}[random.IntN(2)]
	prefix := []string{"", "2024-01-01T00:"}[random.IntN(2)]
	isAscending := random.IntN(3) == 0
	var rows strings.Builder
	for i := range random.IntN(10_000) {
		number := random.IntN(valueCount)
		if isAscending {
			number = i / 2
		}
		text := fmt.Sprint(prefix, random.IntN(valueCount))
		if random.IntN(2000) == 0 {
			text += strings.Repeat("x", 3000)
		}
		rowFormat := "%d\t%d\t%s\n"
		if isCSV {
			rowFormat = []string{"%d,%d,%s\n", "%d,%d,\"%s\"\n"}[random.IntN(2)]
		}
		fmt.Fprintf(&rows, rowFormat, random.IntN(groupCount), number, text)
	}
	return rows.String()
}

// cutGroups orders sorted rows by their first field, and keeps the first limit of each.
func cutGroups(rows []string, limit int) (kept []string) {
	getGroup := func(row string) string { return row[:strings.IndexAny(row, "\t,")] }
	slices.SortStableFunc(rows, func(a, b string) int { return strings.Compare(getGroup(a), getGroup(b)) })
	for i, row := range rows {
		if i < limit || limit > 0 && getGroup(rows[i-limit]) != getGroup(row) {
			kept = append(kept, row)
		}
	}
	return kept
}

func TestTopEqualsSortThenCut(t *testing.T) {
	for seed := range uint64(80) {
		random := rand.New(rand.NewPCG(seed, 2))
		name := []string{"rows.tsv", "rows.tsv", "rows.csv"}[random.IntN(3)]
		path := writeFile(t, name, generateGroupedRows(random, name == "rows.csv"))
		options := Options{
			KeySpecs:     [][]string{nil, {"2,2n"}, {"2,2nr"}, {"3,3"}, {"3R"}, {"1,1"}}[random.IntN(6)],
			DefaultOrder: sortkey.Order{Reverse: random.IntN(3) == 0},
			Stable:       random.IntN(3) == 0,
			Unique:       random.IntN(3) == 0,
		}
		if slices.Contains(options.KeySpecs, "3R") {
			options.Seed = new(int(seed))
		}
		limit := []int{0, 1, 3, 50, 5000}[random.IntN(5)]
		hasGroups := random.IntN(4) > 0

		full := options
		full.Budget = memory.Budget{Bytes: 16 << 20, Jobs: 1}
		if hasGroups && options.KeySpecs != nil { // so that -u applies within each group
			full.KeySpecs = append([]string{"1,1"}, options.KeySpecs...)
		}
		expected := sortFile(t, path, full)
		if hasGroups {
			options.GroupFields = []string{"1"}
			expected = cutGroups(expected, limit)
		} else {
			expected = expected[:min(limit, len(expected))]
		}

		options.Top = &limit
		budgetBytes := []int{100 << 10, 1 << 20, 16 << 20}[random.IntN(3)]
		options.Budget = memory.Budget{Bytes: budgetBytes, Jobs: 1 + random.IntN(3)}
		if actual := sortFile(t, path, options); !slices.Equal(actual, expected) {
			t.Fatalf("seed %d: got %d rows, which differ from the expected %d", seed, len(actual), len(expected))
		}
	}
}
