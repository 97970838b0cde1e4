package dedupstages

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"strconv"

	"mrkit/pkg/engine/memory"
	"mrkit/pkg/engine/parallel"
	"mrkit/pkg/job/jaccard"
	"mrkit/pkg/job/jaccard/ranking"
	"mrkit/pkg/job/jaccard/shingle"
	"mrkit/pkg/job/jaccard/similarity"
	"mrkit/pkg/table/input"
	"mrkit/pkg/table/record"
	"mrkit/pkg/text/token"
)

// MapWords prints each document of corpus, whose lines follow precedingLineCount others. The words are as package
// shingle stores them, and the record may contain TABs.
func MapWords(corpus *token.Corpus, precedingLineCount int, out io.Writer) error {
	corpus.KeepsRows, corpus.RequiresText = true, true
	corpus.DisableNgrams()
	printDocument := func(batch *token.Batch, doc *token.Doc, words []byte) error {
		row, chunk := precedingLineCount+doc.Number, batch.Chunk
		if row >= math.MaxUint32 {
			return ranking.ErrTooManyDocuments
		}
		chunk.Out = append(strconv.AppendInt(chunk.Out, int64(row), 10), '\t')
		chunk.Out = append(append(chunk.Out, words...), '\t')
		chunk.Out = append(append(chunk.Out, batch.Row(doc)...), '\n')
		return chunk.Flush()
	}
	return jaccard.ForEachDocument(corpus, out, printDocument)
}

// A Stage reads the output of another stage.
type Stage struct {
	Input     input.Options
	Out       io.Writer
	Predicate similarity.Predicate
	Scheme    shingle.Scheme
	Budget    memory.Budget
}

// A document is a row of MapWords.
type document struct {
	row           uint32
	words, record []byte
}

// cutNumber parses the first field of line.
func cutNumber(line []byte) (number uint32, rest []byte, ok bool) {
	field, rest, hasTab := bytes.Cut(line, []byte{'\t'})
	value, err := strconv.ParseUint(string(field), 10, 32)
	return uint32(value), rest, hasTab && err == nil && value < math.MaxUint32
}

func appendNumber(dst []byte, number uint32, terminator byte) []byte {
	return append(strconv.AppendUint(dst, uint64(number), 10), terminator)
}

func newRowError(line []byte, producer string) error {
	return fmt.Errorf("%s is not a row of %s; give this stage that one's output", record.Quote(line), producer)
}

// forEachDocument passes each row of MapWords to a worker, which appends its output to the task's.
func (s *Stage) forEachDocument(newWorker func() func(*parallel.Task, document) error) error {
	reader, err := input.Open(s.Input)
	if err != nil {
		return err
	}
	return reader.ForEachChunk(s.Out, func() func(*input.Chunk) error {
		visit := newWorker()
		return func(chunk *input.Chunk) error {
			return chunk.ForEachLine(func(line []byte, offset int) error {
				row, rest, hasRow := cutNumber(line)
				words, original, hasWords := bytes.Cut(rest, []byte{'\t'})
				if !hasRow || !hasWords || !bytes.HasSuffix(words, []byte{' '}) {
					return chunk.ErrorAt(offset, newRowError(line, "dedup-words map"))
				}
				if err := visit(chunk.Task, document{row, words, original}); err != nil {
					return chunk.ErrorAt(offset, err)
				}
				return chunk.Flush()
			})
		}
	})
}

// forEachNumberPair reads lines that start with two numbers, such as the rows of producer.
func forEachNumberPair(file input.Options, producer string, visit func(first, second uint32) error) error {
	file.Intermediate = true
	return input.ForEachLine(file, func(line []byte) error {
		first, rest, hasFirst := cutNumber(line)
		field, _, _ := bytes.Cut(rest, []byte{'\t'})
		second, err := strconv.ParseUint(string(field), 10, 32)
		if !hasFirst || err != nil {
			return newRowError(line, producer)
		}
		return visit(first, uint32(second))
	})
}
