package input

import (
	"fmt"
	"strings"
	"testing"

	"mrkit/pkg/engine/memory"
	"mrkit/pkg/table/format"
)

// openJSONFields opens text as a .jsonl file, and projects the paths.
func openJSONFields(t *testing.T, opts Options, text string, paths ...string) *Reader {
	t.Helper()
	opts.Files = []string{writeFile(t, "a.jsonl", []byte(text))}
	opts.Budget = memory.Budget{Bytes: 64 << 10, Jobs: 3}
	reader, err := Open(opts)
	if err != nil {
		t.Fatal(err)
	}
	var fields []int
	for _, path := range paths {
		field, err := reader.Header.ResolveField(path)
		if err != nil {
			t.Fatal(err)
		}
		fields = append(fields, field)
	}
	if paths != nil {
		reader.Project(fields)
	}
	return reader
}

func collectJSONChunks(reader *Reader, process func(*Chunk) error) (string, error) {
	var output strings.Builder
	err := reader.ForEachChunk(&output, func() func(*Chunk) error { return process })
	return output.String(), err
}

func copyChunkData(c *Chunk) error {
	c.Out = append(c.Out, c.Data...)
	return nil
}

func TestJSONRowsEndAfterTheLastProjectedField(t *testing.T) {
	text := strings.Repeat(`{"a":1,"b":"x\ty","c":3}`+"\r\n\n{}\n", 2000)
	actual, err := collectJSONChunks(openJSONFields(t, Options{}, text, "b"), copyChunkData)
	if err != nil || actual != strings.Repeat(".\tx\v\vy\n\n.\t\n", 2000) {
		t.Errorf("got %.60q, %v", actual, err)
	}
}

func TestLongJSONRecords(t *testing.T) {
	long := strings.Repeat("x", 200_000)
	text := "\n \n" + strings.Repeat(`{"a":"`+long+`"}`+"\n"+`{"a":1}`+"\n", 5)
	actual, err := collectJSONChunks(openJSONFields(t, Options{}, text), copyChunkData)
	if err != nil || actual != "\t\n\t\n"+strings.Repeat(long+"\n1\n", 5) {
		t.Errorf("got %d bytes, %.20q, %v", len(actual), actual, err)
	}
}

func TestJSONErrorsHaveLineNumber(t *testing.T) {
	valid := strings.Repeat(`{"a":1}`+"\n\n", 20_000)
	for badLine, expected := range map[string]string{
		`{"a":tru}`: "a.jsonl:40001: invalid JSON at byte offset 8",
		`{"b":1}`:   `a.jsonl:40001: key "b" is not in the first records`,
	} {
		_, err := collectJSONChunks(openJSONFields(t, Options{}, valid+badLine+"\n"+valid), copyChunkData)
		if err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%s: got error %v, expected %q", badLine, err, expected)
		}
	}
}

func TestRawJSONRowsGoThroughTheJoiner(t *testing.T) {
	// This joiner shows each field that it is given, and the decoder may bypass it for the others.
	joiner := format.Joiner{AppendField: func(dst, field []byte) []byte {
		quoted := fmt.Sprintf("%q", field)
		return append(append(dst, quoted[1:len(quoted)-1]...), 0)
	}}
	var text, expected strings.Builder
	for i := range 3000 {
		value, field := "x", "x"
		if i%500 == 499 {
			value, field = []string{`\n`, `\u0000`, `\u0001`}[i%3], []string{`\n`, `\x00`, `\x01`}[i%3]
		}
		line := fmt.Sprintf(` {"a":%d, "b":"%s", "c":null}`, i, value)
		fmt.Fprintf(&text, "%s\n\nbad\n", line)
		fmt.Fprintf(&expected, "%s|%d\x00%s\n", line, i, field)
	}
	reader := openJSONFields(t, Options{Raw: true, SkipBad: true}, text.String(), "a", "b")
	actual, err := collectJSONChunks(reader, func(c *Chunk) error {
		return c.ForEachRawRow(joiner, func(row format.Row) error {
			c.Out = fmt.Appendf(c.Out, "%s|%s\n", row.Raw, row.Fields)
			return nil
		})
	})
	if err != nil || actual != expected.String() {
		t.Errorf("got %.200q, %v", actual, err)
	}
}

func TestSparseJSONRecordsKeepChunksSmall(t *testing.T) {
	const columnCount = 500
	var text strings.Builder
	for i := range columnCount {
		fmt.Fprintf(&text, `{"k%d":1}`+"\n", i)
	}
	text.WriteString(strings.Repeat("{}\n", 100_000))
	reader, err := Open(Options{
		Files:  []string{writeFile(t, "a.jsonl", []byte(text.String()))},
		Budget: memory.Budget{Bytes: 256 << 20, Jobs: 2},
	})
	if err != nil {
		t.Fatal(err)
	}
	_, err = collectJSONChunks(reader, func(c *Chunk) error {
		if len(c.Data) > 2*reader.plan.maxHeapBytes {
			return fmt.Errorf("a chunk has %d bytes", len(c.Data))
		}
		return nil
	})
	if err != nil {
		t.Error(err)
	}
}
