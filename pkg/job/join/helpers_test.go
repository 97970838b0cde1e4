package join

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mrkit/pkg/engine/memory"
	"mrkit/pkg/table/format"
	"mrkit/pkg/table/input"
)

// testRows is a table: rows of fields.
type testRows [][]string

func (r testRows) formatTSV() string {
	var text strings.Builder
	for _, row := range r {
		text.WriteString(strings.Join(row, "\t") + "\n")
	}
	return text.String()
}

// generateNumberedRows formats each index below rowCount as a row.
func generateNumberedRows(rowCount int, format string) (rows testRows) {
	for i := range rowCount {
		rows = append(rows, strings.Split(fmt.Sprintf(format, i), "\t"))
	}
	return rows
}

// newFirstFieldOptions returns the options for a join on the first field of both tables.
func newFirstFieldOptions(kind Kind, budgetBytes, jobs int) Options {
	return Options{
		Kind:   kind,
		Left:   Table{KeyFields: []int{0}},
		Right:  Table{KeyFields: []int{0}},
		Budget: memory.Budget{Bytes: budgetBytes, Jobs: jobs, Stats: new(memory.SpillStats)},
	}
}

func openText(t *testing.T, text string, budget memory.Budget) *input.Reader {
	t.Helper()
	return openFormat(t, text, "", budget)
}

func openFormat(t *testing.T, text string, name format.Name, budget memory.Budget) *input.Reader {
	t.Helper()
	path := filepath.Join(t.TempDir(), "table")
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	reader, err := input.Open(input.Options{Files: []string{path}, Budget: budget, Format: name})
	if err != nil {
		t.Fatal(err)
	}
	return reader
}

type algorithmFunc func(*Joiner, io.Writer) error

type rowCounts struct{ leftMatched, leftUnmatched, rightTotal, rightUnmatched int64 }

type joinResult struct {
	output string
	counts rowCounts
}

func runJoin(t *testing.T, options Options, leftText, rightText string, algorithm algorithmFunc) (joinResult, error) {
	t.Helper()
	options.Left.Reader = openText(t, leftText, options.Budget)
	options.Right.Reader = openText(t, rightText, options.Budget)
	return runOpenJoin(t, options, algorithm)
}

func runOpenJoin(t *testing.T, options Options, algorithm algorithmFunc) (joinResult, error) {
	t.Helper()
	joiner, err := New(options)
	if err != nil {
		t.Fatal(err)
	}
	defer joiner.Close()
	var out strings.Builder
	err = algorithm(joiner, &out)
	return joinResult{out.String(), rowCounts{
		leftMatched:    joiner.Counts.LeftMatched.Load(),
		leftUnmatched:  joiner.Counts.LeftUnmatched.Load(),
		rightTotal:     joiner.Counts.RightTotal.Load(),
		rightUnmatched: joiner.Counts.RightUnmatched.Load(),
	}}, err
}
