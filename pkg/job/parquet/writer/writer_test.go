package writer

import (
	"bytes"
	"encoding/binary"
	"encoding/json/jsontext"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/parquet-go/parquet-go/format"

	"mrkit/pkg/engine/memory"
	"mrkit/pkg/job/parquet/reader"
	"mrkit/pkg/table/input"
)

func checkSuccess(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// convertToParquet converts text, whose format is that of inputName. Only JSON Lines has no header.
func convertToParquet(t testing.TB, inputName, text string, budget memory.Budget, declarations ...string) []byte {
	path := filepath.Join(t.TempDir(), inputName)
	checkSuccess(t, os.WriteFile(path, []byte(text), 0o666))
	rows, err := input.Open(input.Options{Files: []string{path}, Budget: budget, Header: true})
	checkSuccess(t, err)
	table, err := NewTable(rows, nil, declarations)
	checkSuccess(t, err)
	var file bytes.Buffer
	checkSuccess(t, table.WriteFile(&file, Options{Budget: budget, Warn: func(string) {}}))
	return file.Bytes()
}

func printRows(t testing.TB, file []byte, printsJSON bool) string {
	path := filepath.Join(t.TempDir(), "table.parquet")
	checkSuccess(t, os.WriteFile(path, file, 0o666))
	dataset, err := reader.Open(reader.Options{
		Files: []string{path}, Budget: memory.Budget{Bytes: 32 << 20, Jobs: 3},
		TotalBytes: new(atomic.Int64), BytesRead: new(atomic.Int64),
	})
	checkSuccess(t, err)
	defer dataset.Close()
	selection, err := dataset.Select(reader.PrintOptions{PrintsJSON: printsJSON})
	checkSuccess(t, err)
	var rows strings.Builder
	checkSuccess(t, selection.PrintRows(&rows))
	return rows.String()
}

func decodeFooter(t *testing.T, file []byte) *format.FileMetaData {
	end := len(file) - 8
	footer, _, err := new(format.FooterDecoder).Decode(file[end-int(binary.LittleEndian.Uint32(file[end:])) : end])
	checkSuccess(t, err)
	return footer
}

// TestLargeTable covers two row groups, a dictionary that overflows, and a segment with a long row.
func TestLargeTable(t *testing.T) {
	const rowCount = 70_000
	rowPadding := strings.Repeat("padding ", segmentsPerRowGroup*segmentBytes/rowCount/8+1)
	var rows strings.Builder
	for row := range rowCount {
		padding := rowPadding
		if row == rowCount/2 {
			padding = strings.Repeat("x", longSegmentThreshold)
		}
		number := ""
		if row%10 > 0 {
			number = strconv.Itoa(row - 5)
		}
		fmt.Fprintf(&rows, "%s\t%060d\t%s\n", number, row/3, padding)
	}
	text := "number\trepeated\tpadding\n" + rows.String()
	file := convertToParquet(t, "a.tsv", text, memory.Budget{Bytes: 1 << 30, Jobs: 5}, "number=int32")
	if printRows(t, file, false) != rows.String() {
		t.Error("the rows differ after a round trip")
	}
	smallBudget := memory.Budget{Bytes: 40 << 20, Jobs: 2}
	if !bytes.Equal(file, convertToParquet(t, "a.tsv", text, smallBudget, "number=int32")) {
		t.Error("the file depends on the budget")
	}
	groups := decodeFooter(t, file).RowGroups
	if len(groups) != 2 {
		t.Fatalf("got %d row groups, expected 2", len(groups))
	}
	if pageCounts := groups[0].Columns[1].MetaData.EncodingStats; len(pageCounts) != 3 {
		t.Errorf("expected a dictionary, indexed pages and plain pages; got %+v", pageCounts)
	}
	first, last := groups[0].Columns[0].MetaData.Statistics, groups[1].Columns[0].MetaData.Statistics
	actual := []int32{
		int32(binary.LittleEndian.Uint32(first.MinValue)), int32(binary.LittleEndian.Uint32(last.MaxValue)),
		int32(first.NullCount + last.NullCount),
	}
	if expected := []int32{-4, rowCount - 6, rowCount / 10}; !slices.Equal(actual, expected) {
		t.Errorf("the minimum, maximum and null count are %v, expected %v", actual, expected)
	}
}

// checkJSONColumn requires that values, each valid JSON, are read back as the same text.
func checkJSONColumn(t *testing.T, values []string) {
	var records, expected strings.Builder
	for _, value := range values {
		fmt.Fprintf(&records, "{\"a\":%s}\n", value)
		expected.WriteString(strings.TrimPrefix(value, "null") + "\n")
	}
	file := convertToParquet(t, "a.jsonl", records.String(), memory.Budget{Bytes: 1 << 20, Jobs: 2})
	if actual := printRows(t, file, true); actual != expected.String() {
		t.Fatalf("%q is read back as %q", values, actual)
	}
}

func TestInferredTypesKeepJSONText(t *testing.T) {
	candidates := strings.Fields(`null true false "" "007" "a\n" "\ud800" {} [1.0]
		0 -0 -0.0 0.0 7 -7 1.5 1.50 -2.25 0.10
		1e3 1E-7 0.1 0.30000000000000004 0.10000000000000001 9007199254740993
		9223372036854775807 9223372036854775808
		100000000000000000000 0.000000000000000000000000000000000000000001 99999999999999999.99
		99999999999999999999999999999999999999 999999999999999999999999999999999999999`)
	random := rand.New(rand.NewPCG(1, 2))
	for _, first := range candidates {
		checkJSONColumn(t, []string{first})
		for range 8 {
			checkJSONColumn(t, []string{first, candidates[random.IntN(len(candidates))], "null"})
		}
	}
}

func FuzzInferredNumbers(f *testing.F) {
	f.Add("1.50", "-3")
	f.Fuzz(func(t *testing.T, first, second string) {
		for _, text := range []string{first, second} {
			if strings.Trim(text, "0123456789+-.eE") != "" || !jsontext.Value(text).IsValid() {
				t.Skip()
			}
		}
		checkJSONColumn(t, []string{first, second})
	})
}
