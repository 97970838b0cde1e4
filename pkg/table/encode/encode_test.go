package encode

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"unicode/utf8"

	"mrkit/pkg/table/cell"
	"mrkit/pkg/table/format"
)

// fragments are the parts of random cells.
var fragments = []string{
	"a", "word", "12", "-", "-1.5", "+", "=", "@", "＝", " ", ",", ";", "|", `"`, `\`, "\t", "\n", "\r", "\r\n",
	"\v", "\f", "\x0e", "\x01", "é", "語", "\ufeff", "sep=", "0", ".", "e5", strings.Repeat("x", 70),
}

func generateRows(random *rand.Rand, rowCount int) [][]string {
	alphabet := make([]string, 1+random.IntN(8))
	for i := range alphabet {
		alphabet[i] = fragments[random.IntN(len(fragments))]
	}
	rows := make([][]string, rowCount)
	for i := range rows {
		rows[i] = make([]string, 1+random.IntN(4))
		for j := range rows[i] {
			fragmentCount := random.IntN(4)
			if random.IntN(2000) == 0 {
				fragmentCount = 2 * batchBytes / len(alphabet[0])
			}
			var text strings.Builder
			for range fragmentCount {
				text.WriteString(alphabet[random.IntN(len(alphabet))])
			}
			rows[i][j] = text.String()
		}
	}
	return rows
}

func formatLines(rows [][]string) (lines []byte) {
	for _, row := range rows {
		for _, text := range row {
			lines = append(cell.AppendEscaped(lines, []byte(text)), '\t')
		}
		lines[len(lines)-1] = '\n'
	}
	return lines
}

// encodeLines passes lines to an encoder in blocks of blockBytes.
func encodeLines(options Options, schema Schema, lines []byte, blockBytes int) (string, error) {
	encoder, err := New(options, schema)
	if err != nil {
		return "", err
	}
	var output strings.Builder
	buffer := &Buffer{Out: &output, MaxBytes: blockBytes}
	err = encoder.Begin(buffer)
	for block := range SplitLines(lines, blockBytes) {
		if err == nil {
			err = encoder.Encode(buffer, block)
		}
	}
	encoder.End(buffer)
	buffer.Flush()
	return output.String(), err
}

func forEachRandomTable(t *testing.T, check func(rows [][]string, blockBytes int) error) {
	t.Helper()
	for seed := range uint64(120) {
		random := rand.New(rand.NewPCG(seed, 1))
		if err := check(generateRows(random, random.IntN(150)), 1<<random.IntN(18)); err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
	}
}

func compareText(actual, expected string) error {
	for offset := range max(len(actual), len(expected)) {
		if offset == min(len(actual), len(expected)) || actual[offset] != expected[offset] {
			start := max(0, offset-20)
			return fmt.Errorf("at offset %d: %.50q, expected %.50q", start, actual[start:], expected[start:])
		}
	}
	return nil
}

var (
	numberPattern  = regexp.MustCompile(`^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d{1,9})?$`)
	formulaPattern = regexp.MustCompile(`^([-+=@](?s:.)|[＝\t\r\n])`)
	dialectPattern = regexp.MustCompile(`^(\x{feff}|sep=| )|[;|\t]`)
)

func encodeCSVNaively(rows [][]string, isExcel bool) string {
	var output strings.Builder
	lineEnd := "\n"
	if isExcel {
		output.WriteString("\ufeff")
		lineEnd = "\r\n"
	}
	for i, row := range rows {
		cells := slices.Clone(row)
		isBlank := strings.Trim(strings.Join(row, ""), " \t") == ""
		affectsDetection := i == 0 || i < detectionRowCount && len(row) == 1
		for j, text := range row {
			if isExcel && formulaPattern.MatchString(text) && !numberPattern.MatchString(text) {
				cells[j] = "'" + text
			}
			if isBlank || strings.ContainsAny(text, ",\"\r\n") || affectsDetection && dialectPattern.MatchString(text) {
				cells[j] = `"` + strings.ReplaceAll(cells[j], `"`, `""`) + `"`
			}
		}
		output.WriteString(strings.Join(cells, ",") + lineEnd)
	}
	return output.String()
}

func TestCSVEqualsNaiveEncoder(t *testing.T) {
	for _, name := range []format.Name{format.CSV, format.Excel} {
		forEachRandomTable(t, func(rows [][]string, blockBytes int) error {
			actual, err := encodeLines(Options{Format: name}, Schema{}, formatLines(rows), blockBytes)
			if err != nil {
				return err
			}
			return compareText(actual, encodeCSVNaively(rows, name == format.Excel))
		})
	}
}

func TestTSVEqualsNaiveEncoder(t *testing.T) {
	flattener := strings.NewReplacer("\r\n", " ", "\r", " ", "\n", " ", "\t", " ")
	for _, mode := range []string{"strict", "allows CR", "flattens"} {
		options := Options{Flattens: mode == "flattens", AllowsCR: new(atomic.Bool)}
		options.AllowsCR.Store(mode == "allows CR")
		forEachRandomTable(t, func(rows [][]string, blockBytes int) error {
			var expected strings.Builder
			shouldFail := false
			for _, row := range rows {
				cells := slices.Clone(row)
				for i, text := range row {
					if options.Flattens {
						cells[i] = flattener.Replace(text)
					}
				}
				text := strings.Join(cells, "")
				shouldFail = strings.ContainsAny(text, "\t\n") || mode == "strict" && strings.Contains(text, "\r")
				if shouldFail {
					break
				}
				expected.WriteString(strings.Join(cells, "\t") + "\n")
			}
			actual, err := encodeLines(options, Schema{}, formatLines(rows), blockBytes)
			if shouldFail != (err != nil) {
				return fmt.Errorf("%s: the error is %w", mode, err)
			}
			return compareText(actual, expected.String())
		})
	}
}

// checkJSONRow checks line with encoding/json. The second cell of row is in a number column.
func checkJSONRow(line []byte, row []string) error {
	var object map[string]json.RawMessage
	if err := json.Unmarshal(line, &object); err != nil || len(object) != len(row) {
		return fmt.Errorf("%.80q has %d keys and the error %w", line, len(object), err)
	}
	for i, text := range row {
		value := object[strconv.Itoa(i+1)]
		trimmed := strings.Trim(text, " ")
		var isEqual bool
		switch {
		case i == 1 && slices.Contains([]string{"", `\N`, "na", "n/a", "nan", "null"}, strings.ToLower(trimmed)):
			isEqual = string(value) == "null"
		case i == 1 && numberPattern.MatchString(strings.ToLower(trimmed)):
			actual, _ := strconv.ParseFloat(string(value), 64)
			expected, _ := strconv.ParseFloat(trimmed, 64)
			isEqual = value[0] != '"' && actual == expected
		default:
			var actual string
			isEqual = json.Unmarshal(value, &actual) == nil && actual == text
		}
		if !isEqual {
			return fmt.Errorf("the cell %.80q became %.80s", text, value)
		}
	}
	return nil
}

func checkJSONL(rows [][]string, blockBytes int) error {
	schema := Schema{Columns: []Column{{}, {Type: Number}}}
	output, err := encodeLines(Options{Format: format.JSONL}, schema, formatLines(rows), blockBytes)
	lines := slices.Collect(bytes.Lines([]byte(output)))
	if err != nil || len(lines) != len(rows) {
		return fmt.Errorf("%d lines for %d rows, and the error %w", len(lines), len(rows), err)
	}
	for i, row := range rows {
		if err := checkJSONRow(lines[i], row); err != nil {
			return err
		}
	}
	return nil
}

func TestJSONLDecodesToItsCells(t *testing.T) { forEachRandomTable(t, checkJSONL) }

func FuzzJSONL(f *testing.F) {
	f.Add("a\"\n", "+007.e5")
	f.Add("", "-.50")
	f.Fuzz(func(t *testing.T, text, number string) {
		err := checkJSONL([][]string{{text, number}}, batchBytes)
		if isValid := utf8.ValidString(text) && utf8.ValidString(number); isValid != (err == nil) {
			t.Errorf("the error is %v", err)
		}
	})
}

func TestExamples(t *testing.T) {
	withHeader := func(columns ...Column) Schema { return Schema{Columns: columns, PrintsHeader: true} }
	name, count := Column{Name: "name"}, Column{Name: "n", Type: Number}
	for _, test := range []struct {
		format   format.Name
		schema   Schema
		lines    string
		expected string
	}{
		{format.TSV, withHeader(Column{Name: "a\r\nb"}, count), "x\vy\fz\v\t\f\n", "a b\tn\nx\vy\fz\v\t\f\n"},
		{format.CSV, withHeader(Column{Name: "a\nb"}, count), "x\vy\t1\n", "\"a\nb\",n\nx\vy,1\n"},
		{format.Excel, Schema{}, "-5\t-\t-5-1\t=A1\n", "\ufeff-5,-,'-5-1,'=A1\r\n"},
		{
			format.JSONL, withHeader(name, name, Column{Name: "name_2"}, Column{}, Column{Name: "4"}),
			"a\tb\tc\td\te\tf\n",
			`{"name":"a","name_3":"b","name_2":"c","4_2":"d","4":"e","6":"f"}` + "\n",
		},
		{
			format.JSONL, withHeader(Column{Name: "v", Type: JSON}, count),
			"[1,\v\f\"a\"]\t+01.50E3\n\tNA\n7\t2024-01-02\n0\n",
			`{"v":[1, "a"],"n":1.50E3}` + "\n" + `{"v":null,"n":null}` + "\n" + `{"v":7,"n":"2024-01-02"}` + "\n" +
				`{"v":0}` + "\n",
		},
		{
			format.Table, withHeader(name, count, Column{Name: "x"}), "日本語\t5\t\ne\u0301\t100\t2.5\ta\nb\t\t10\n",
			"name      n    x\n------  ---  ---\n日本語    5\ne\u0301       100  2.5  a\nb             10\n",
		},
		{format.Table, Schema{}, "\x1b[2J\u202e\u009b\xff\v\f\tb\n", `\x1b[2J\u202e\u009b\xff\n  b` + "\n"},
		{format.Table, withHeader(name), "", "name\n----\n"},
		{
			format.Table, Schema{Columns: []Column{name, {Type: Number, HasBar: true}}}, "a\t80\nb\t3\nc\t-4\nd\t\n",
			"a  80  " + strings.Repeat("█", barWidth) + "\nb   3  █▌\nc  -4  ░░\nd\n",
		},
	} {
		actual, err := encodeLines(Options{Format: test.format}, test.schema, []byte(test.lines), batchBytes)
		if err != nil || actual != test.expected {
			t.Errorf("%s of %q: %q and the error %v, expected %q", test.format, test.lines, actual, err, test.expected)
		}
	}
}

func TestJSONLNamesColumnsBeyondThePreparedOnes(t *testing.T) {
	if err := checkJSONL([][]string{make([]string, 2*minJSONColumnCount)}, batchBytes); err != nil {
		t.Error(err)
	}
}

func TestLaterPagesOnlyWidenATable(t *testing.T) {
	line := strings.Repeat("a", 99) + "\t1\n"
	firstPageRowCount := pageBytes/len(line) + 1
	lines := strings.Repeat(line, firstPageRowCount) + "b\t222\n" + strings.Repeat("c", maxColumnWidth+1) + "\t3\n"
	expected := strings.Repeat(strings.Repeat("a", 99)+"  1\n", firstPageRowCount) +
		"b" + strings.Repeat(" ", 98) + "  222\n" + strings.Repeat("c", maxColumnWidth+1) + "    3\n"
	for _, blockBytes := range []int{1000, 4 * pageBytes} {
		actual, _ := encodeLines(Options{Format: format.Table}, Schema{}, []byte(lines), blockBytes)
		if err := compareText(actual, expected); err != nil {
			t.Errorf("blocks of %d bytes: %v", blockBytes, err)
		}
	}
}

func TestLongLineIsNotCopied(t *testing.T) {
	line := formatLines([][]string{{strings.Repeat("\"\v語", 20*batchBytes)}})
	for _, name := range []format.Name{format.TSV, format.CSV, format.JSONL, format.Table} {
		encoder, _ := New(Options{Format: name}, Schema{})
		buffer := &Buffer{Out: new(bytes.Buffer), MaxBytes: batchBytes}
		err := encoder.Encode(buffer, line)
		if err != nil || cap(buffer.Data) > 6*batchBytes {
			t.Errorf("%s: the buffer grew to %d bytes, with the error %v", name, cap(buffer.Data), err)
		}
	}
}

func BenchmarkEncode(b *testing.B) {
	random := rand.New(rand.NewPCG(1, 1))
	comments := []string{"fine", "arrived a day early", "the box was open", "would order again", "late, and \"dented\""}
	var lines []byte
	for len(lines) < 1<<20 {
		lines = fmt.Appendf(lines, "%d\t2024-03-01T10:00:00\tuser%d\t/items/%d\t%.2f\t%s\n", len(lines),
			random.IntN(200000), random.IntN(5000), 100*random.Float64(), comments[random.IntN(len(comments))])
	}
	schema := Schema{Columns: []Column{{Name: "id", Type: Number}, {}, {}, {}, {Name: "price", Type: Number}}}
	for _, name := range []format.Name{format.CSV, format.Excel, format.JSONL, format.Table} {
		b.Run(string(name), func(b *testing.B) {
			encoder, _ := New(Options{Format: name}, schema)
			buffer := &Buffer{MaxBytes: 1 << 30}
			b.SetBytes(int64(len(lines)))
			for b.Loop() {
				buffer.Data = buffer.Data[:0]
				if err := encoder.Encode(buffer, lines); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
