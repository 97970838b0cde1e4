package input

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"mrkit/pkg/table/format"
	"mrkit/pkg/table/record"
)

// readDataRows returns each row that is data, as TSV after its line number.
func readDataRows(opts Options) (string, error) {
	return collectOutput(opts, func(c *Chunk) error {
		rows := record.Rows{EmptyRowWidth: c.EmptyRowWidth}
		for rows.Reset(c.Data); rows.Next(); {
			for i := range rows.Len() {
				row := rows.LineSpan(i)
				lineNumber := c.FirstLine + bytes.Count(c.Data[:row.Start], []byte{'\n'})
				c.Out = fmt.Appendf(c.Out, "%d:%s\n", lineNumber, row.In(c.Data))
			}
		}
		return nil
	})
}

// generateTable returns a table with empty, multi-line and wide rows, and the expected result of readDataRows.
func generateTable(random *rand.Rand, width int, opts Options) (content, expected string) {
	var file, rows strings.Builder
	file.WriteString(strings.Join([]string{"x", "y", "z"}[:width], opts.Separator) + "\n")
	for lineNumber := 2; file.Len() < 25_000; {
		values := []string{"", "", " ", "a"}
		if opts.Format == format.CSV && file.Len() > 10_000 { // so that some chunks have no quotes
			values = append(values, `""`, "\"a\nb\"")
		}
		fields := make([]string, []int{1, width, width, width, width + 1}[random.IntN(5)])
		if lineNumber < 50 { // a wide row here would make a one-field header look like a title
			fields = make([]string, width)
		}
		for i := range fields {
			fields[i] = values[random.IntN(len(values))]
		}
		line := strings.Join(fields, opts.Separator)
		row := strings.NewReplacer(`"`, "", "\n", "\v\f").Replace(strings.Join(fields, "\t"))
		isData := len(fields) <= width
		if record.IsEmpty([]byte(row)) {
			isUnusedRow := opts.Format == format.CSV && width > 1 && !strings.Contains(line, `"`)
			isData = len(fields) == width && !isUnusedRow && !opts.SkipEmpty
		}
		if isData {
			fmt.Fprintf(&rows, "%d:%s\n", lineNumber, row)
		}
		file.WriteString(line + "\n")
		lineNumber += 1 + strings.Count(line, "\n")
	}
	return file.String(), rows.String()
}

func TestEmptyRowsMatchModel(t *testing.T) {
	random := rand.New(rand.NewPCG(11, 12))
	for _, opts := range []Options{
		{Separator: "\t"}, {Separator: ","}, {Separator: "::"}, {Separator: "\t", SkipEmpty: true},
		{Separator: ",", Format: format.CSV}, {Separator: "\t", Format: format.CSV},
		{Separator: "§", Format: format.CSV},
		{Separator: ",", Format: format.CSV, SkipEmpty: true},
	} {
		for width := 1; width <= 3; width++ {
			content, expected := generateTable(random, width, opts)
			opts.Files = []string{writeFile(t, "a", []byte(content))}
			opts.Header = true
			opts.SkipBad = true
			output, err := readDataRows(opts)
			if err != nil || output != expected {
				t.Errorf("width %d, %+v: error %v, %d bytes, expected %d",
					width, opts, err, len(output), len(expected))
			}
		}
	}
}

func TestLeadingBlankLinesFollowTableWidth(t *testing.T) {
	for _, blankCount := range []int{1, 100_000} {
		for _, terminator := range []string{"\n", "\r\n"} {
			for row, expectedCount := range map[string]int{"a": blankCount + 1, "a\tb": 1} {
				content := strings.Repeat(terminator, blankCount) + row + terminator
				output, err := readDataRows(Options{Files: []string{writeFile(t, "a", []byte(content))}})
				hasLastRow := strings.HasSuffix(output, fmt.Sprintf("%d:%s\n", blankCount+1, row))
				if err != nil || strings.Count(output, "\n") != expectedCount || !hasLastRow {
					t.Errorf("%d × %q, then %q: error %v, %d bytes", blankCount, terminator, row, err, len(output))
				}
			}
		}
	}
}
