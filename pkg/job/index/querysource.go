package index

import (
	"bytes"
	"errors"
	"slices"
	"strconv"

	"mrkit/pkg/engine/parallel"
	"mrkit/pkg/table/cell"
	"mrkit/pkg/table/input"
	"mrkit/pkg/table/record"
	"mrkit/pkg/text/token"
)

// A Query is the argument of a QueryFunc.
type Query struct {
	ID   []byte // escaped; nil if the results have no column for it
	Text []byte // not escaped
}

// RunLines runs each line of the input as a query, as soon as it arrives. With hasIDs, a line is 'id TAB query', or
// is its own id.
func (p *ReaderPool) RunLines(options input.Options, hasIDs bool, runQuery QueryFunc, top int) error {
	options.FreeText = true
	lines, err := input.Open(ConfigureQueryInput(options))
	if err != nil {
		return err
	}
	return lines.ForEachChunk(nil, func() func(*input.Chunk) error {
		var lineOffsets []int
		return func(chunk *input.Chunk) error {
			lineOffsets = lineOffsets[:0]
			err := chunk.ForEachLine(func(_ []byte, offset int) error {
				lineOffsets = append(lineOffsets, offset)
				return nil
			})
			if err != nil {
				return err
			}
			return p.runBatch(len(lineOffsets), func(reader *Reader, task *parallel.Task, i int) error {
				line, _, _ := bytes.Cut(chunk.Data[lineOffsets[i]:], []byte{'\n'})
				err := runQuery(reader, task, parseQueryLine(line, hasIDs), top)
				switch {
				case errors.Is(err, record.ErrInvalidUTF8):
					return chunk.RejectRow(lineOffsets[i], err)
				case errors.Is(err, errLongQuery):
					return chunk.ErrorAt(lineOffsets[i], err)
				}
				return err
			})
		}
	})
}

func parseQueryLine(line []byte, hasID bool) Query {
	if !hasID {
		return Query{Text: line}
	}
	id, text, hasTAB := bytes.Cut(line, []byte{'\t'})
	if !hasTAB {
		text = line
	}
	if slices.ContainsFunc(id, cell.NeedsEscape) {
		id = cell.AppendEscaped(nil, id)
	}
	return Query{ID: id, Text: text}
}

// ConfigureQueryInput adapts the options of an input of queries.
func ConfigureQueryInput(options input.Options) input.Options {
	options.ReturnsOnIdle = true
	options.Budget.Jobs = 1 // the queries of one chunk are enough for all the cores
	return options
}

// RunRows runs each document of a table as a query. The corpus must have the options of Index.GetQueryOptions.
func (p *ReaderPool) RunRows(queries *token.Corpus, runQuery QueryFunc, top int) error {
	return queries.ForEachTextBatch(nil, func() func(*token.Batch) error {
		return func(batch *token.Batch) error {
			return p.runBatch(len(batch.Docs), func(reader *Reader, task *parallel.Task, i int) error {
				doc := &batch.Docs[i]
				query := Query{ID: doc.Name, Text: doc.Text()}
				if query.ID == nil {
					query.ID = strconv.AppendInt(nil, int64(doc.Number), 10)
				}
				query.Text = cell.AppendUnescaped(query.Text[:0], query.Text)
				err := runQuery(reader, task, query, top)
				if errors.Is(err, errLongQuery) {
					return batch.ErrorAt(doc, err)
				}
				return err
			})
		}
	})
}

// runBatch calls runQuery for each index below queryCount, on all cores.
func (p *ReaderPool) runBatch(queryCount int, runQuery func(*Reader, *parallel.Task, int) error) error {
	queriesPerTask := max(1, min(16, queryCount/(64*p.workers.Jobs)))
	return p.ForRanges(queryCount, queriesPerTask, func(reader *Reader, task *parallel.Task, from, to int) error {
		for i := from; i < to; i++ {
			if err := runQuery(reader, task, i); err != nil {
				return err
			}
		}
		return nil
	})
}
