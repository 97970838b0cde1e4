package encode

import (
	"bytes"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"mrkit/pkg/engine/memory"
	"mrkit/pkg/table/format"
	"mrkit/pkg/table/input"
)

// readRows returns the rows of a file as TSV lines of escaped cells.
func readRows(path string, width int) (lines []byte, err error) {
	reader, err := input.Open(input.Options{Files: []string{path}, Budget: memory.Budget{Bytes: 64 << 20, Jobs: 1}})
	if err != nil {
		return nil, err
	}
	err = reader.ForEachChunk(nil, func() func(*input.Chunk) error {
		return func(chunk *input.Chunk) error {
			return chunk.ForEachLine(func(line []byte, _ int) error {
				if bytes.Count(line, []byte{'\t'})+1 == width { // the others stand for a row's later lines
					lines = append(append(lines, line...), '\n')
				}
				return nil
			})
		}
	})
	return lines, err
}

func TestReaderReadsCSVBack(t *testing.T) {
	tables := [][][]string{
		{{"\ufeffa", "b"}}, {{"\xff\xfea", "b"}}, {{"sep=", ""}, {"a", "b"}}, {{"sep=x"}, {"axb"}},
		{{"a;1", "5"}, {"b;2", "5"}}, {{"a"}, {"b"}, {"c"}, {"d"}, {"e"}, {"f;g"}, {"h;i"}},
	}
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 2))
		rows := generateRows(random, 1+random.IntN(40))
		width := len(rows[0])
		tables = append(tables, slices.DeleteFunc(rows, func(row []string) bool { return len(row) != width }))
	}
	path := filepath.Join(t.TempDir(), "table.csv")
	for _, rows := range tables {
		lines := formatLines(rows)
		encoded, _ := encodeLines(Options{Format: format.CSV}, Schema{}, lines, batchBytes)
		if err := os.WriteFile(path, []byte(encoded), 0o666); err != nil {
			t.Fatal(err)
		}
		actual, err := readRows(path, len(rows[0]))
		if err == nil {
			err = compareText(string(actual), string(lines))
		}
		if err != nil {
			t.Fatalf("%.200q: %v", encoded, err)
		}
	}
}
