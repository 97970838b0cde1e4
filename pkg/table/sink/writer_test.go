package sink

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"mrkit/pkg/engine/memory"
	"mrkit/pkg/table/encode"
	"mrkit/pkg/table/format"
	"mrkit/pkg/table/source"
)

var (
	serialBudget   = memory.Budget{Jobs: 1}
	parallelBudget = memory.Budget{Bytes: 64 << 20, Jobs: 4}
	smallBudget    = memory.Budget{Bytes: 1 << 20, Jobs: 4}
)

// generateLines returns rows that TSV can print. Some have escapes, and some are longer than a block.
func generateLines(byteCount int) (lines []byte) {
	random := rand.New(rand.NewPCG(1, 2))
	for len(lines) < byteCount {
		text := []string{"plain", "a, \"b\"", "x"}[random.IntN(3)]
		if random.IntN(3000) == 0 {
			text = strings.Repeat("\v\x0e", 1<<random.IntN(16))
		}
		lines = fmt.Appendf(lines, "%d\t%s\n", random.IntN(1e6), text)
	}
	return lines
}

// writeInSegments writes lines in random lengths of up to maxBytes, and closes the Writer.
func writeInSegments(out io.Writer, options WriterOptions, budget memory.Budget, lines []byte, maxBytes int) error {
	random := rand.New(rand.NewPCG(uint64(maxBytes), 3))
	writer := NewWriter(out, options, budget)
	var err error
	for len(lines) > 0 && err == nil {
		length := min(len(lines), 1+random.IntN(maxBytes))
		segment := bytes.Clone(lines[:length])
		_, err = writer.Write(segment)
		clear(segment) // the Writer must not retain it
		lines = lines[length:]
	}
	return cmp.Or(err, writer.Close())
}

func TestOutputIsIndependentOfBudgetAndWrites(t *testing.T) {
	lines := generateLines(600_000)
	budgetsByWriteBytes := map[int]memory.Budget{30: serialBudget, 40_000: smallBudget, 1e6: parallelBudget}
	for _, options := range []encode.Options{
		{}, {Flattens: true}, {Format: format.CSV}, {Format: format.JSONL}, {Format: format.Table},
	} {
		var expected bytes.Buffer
		if err := writeInSegments(&expected, WriterOptions{Options: options}, serialBudget, lines, 1<<40); err != nil {
			t.Fatal(err)
		}
		for maxBytes, budget := range budgetsByWriteBytes {
			var actual bytes.Buffer
			err := writeInSegments(&actual, WriterOptions{Options: options}, budget, lines, maxBytes)
			if err != nil || !bytes.Equal(actual.Bytes(), expected.Bytes()) {
				t.Errorf("%+v, %+v: the output differs, or has the error %v", options, budget, err)
			}
		}
	}
}

func TestCompressionIsIndependentOfBudgetAndWrites(t *testing.T) {
	lines := generateLines(3 * CompressedBlockBytes)
	for _, name := range []string{"a.gz", "a.zst"} {
		for _, length := range []int{0, 10, CompressedBlockBytes, len(lines)} {
			options := WriterOptions{Codec: source.LookupCodec(name)}
			text := bytes.ReplaceAll(lines[:length], []byte{'\v'}, []byte{'v'})
			var serial, concurrent bytes.Buffer
			err := errors.Join(writeInSegments(&serial, options, serialBudget, text, 1<<40),
				writeInSegments(&concurrent, options, parallelBudget, text, 100_000))
			if err != nil || !bytes.Equal(serial.Bytes(), concurrent.Bytes()) {
				t.Fatalf("%s of %d bytes: the outputs differ, or have the error %v", name, length, err)
			}
			stream, err := options.Codec.NewReader(&serial, source.DefaultMemoryBytes)
			if err != nil {
				t.Fatal(err)
			}
			if actual, err := io.ReadAll(stream); err != nil || !bytes.Equal(actual, text) {
				t.Errorf("%s of %d bytes: read %d bytes, with the error %v", name, length, len(actual), err)
			}
		}
	}
}

func TestOutputEndsBeforeTheFirstBadRow(t *testing.T) {
	rows := strings.Repeat("row\n", 50_000)
	lines := []byte(rows + "first\xff\n" + rows + "second\xff\n" + rows)
	for _, budget := range []memory.Budget{serialBudget, smallBudget} {
		var output bytes.Buffer
		options := WriterOptions{Options: encode.Options{Format: format.JSONL}}
		err := writeInSegments(&output, options, budget, lines, 1e6)
		rowCount := strings.Count(output.String(), "\n")
		if err == nil || !strings.Contains(err.Error(), "first") || rowCount != 50_000 {
			t.Errorf("%+v: %d rows, and the error %v", budget, rowCount, err)
		}
	}
}

func TestErrorOfTheDestinationIsReturned(t *testing.T) {
	readEnd, writeEnd := io.Pipe()
	readEnd.CloseWithError(ErrClosedPipe)
	for _, codec := range []*source.Codec{nil, source.LookupCodec("a.zst")} {
		options := WriterOptions{Options: encode.Options{Format: format.JSONL}, Codec: codec}
		for _, budget := range []memory.Budget{serialBudget, parallelBudget} {
			err := writeInSegments(writeEnd, options, budget, generateLines(1e5), 1e6)
			if !errors.Is(err, ErrClosedPipe) {
				t.Errorf("%+v: the error is %v", budget, err)
			}
		}
	}
}

func TestRowsArriveWithoutALaterWrite(t *testing.T) {
	readEnd, writeEnd := io.Pipe()
	timer := time.AfterFunc(time.Minute, func() { readEnd.CloseWithError(errors.New("timeout")) })
	defer timer.Stop()
	writer := NewWriter(writeEnd, WriterOptions{Options: encode.Options{Format: format.CSV}}, parallelBudget)
	rowCounts := []int{1, 10, 50_000, 1}
	canWrite := make(chan int)
	go func() {
		for rowCount := range canWrite {
			_, _ = writer.Write(bytes.Repeat([]byte("a\tb\n"), rowCount)) // a failure shows as a timeout
		}
		writeEnd.CloseWithError(writer.Close())
	}()
	defer close(canWrite)
	for _, rowCount := range rowCounts {
		canWrite <- rowCount
		if _, err := io.CopyN(io.Discard, readEnd, int64(len("a,b\n")*rowCount)); err != nil {
			t.Fatalf("%d rows: %v", rowCount, err)
		}
	}
}
