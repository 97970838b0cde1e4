package index

// Documents with ids may come in any order and in many rows. They are sorted by id, and numbered in that order.

import (
	"fmt"
	"io"
	"math"

	"mrkit/pkg/engine/memory"
	"mrkit/pkg/engine/parallel"
	"mrkit/pkg/table/decimal"
	"mrkit/pkg/table/input"
	"mrkit/pkg/table/record"
	"mrkit/pkg/text/postings"
	"mrkit/pkg/text/token"
)

// CountFields is the indexes, from 0, of the fields in a row of counts.
type CountFields struct{ Doc, Term, Count int }

// BuildFromCounts writes the index of rows of counts, which may come in any order. Terms are not normalized.
func BuildFromCounts(reader *input.Reader, fields CountFields, budget memory.Budget, out io.Writer) (Totals, error) {
	settings := Settings{Source: CountsSource, Text: token.Options{Rule: token.Space, KeepCase: true}}
	return buildIndex(settings, budget, out, func(b *builder) error {
		err := b.invertByID(func(sorter *postings.DocumentSorter) error { return readCounts(reader, fields, sorter) })
		b.settings.hasJSONIDs = reader.HasOnlyJSONLiterals(fields.Doc)
		return err
	})
}

func readKeyedText(corpus *token.Corpus, sorter *postings.DocumentSorter) error {
	return corpus.ForEachBatch(nil, func() func(*token.Batch) error {
		writer := sorter.NewWriter()
		return func(batch *token.Batch) error {
			firstWord := 0
			for i := range batch.Docs {
				doc := &batch.Docs[i]
				writer.StartDocument(doc.Name, postings.NumbersFirst)
				for _, word := range batch.Words[firstWord:doc.End] {
					writer.Add(word.In(batch.Text), 1)
				}
				firstWord = doc.End
			}
			if batch.IsLast {
				return writer.Flush()
			}
			return nil
		}
	})
}

func readCounts(reader *input.Reader, fields CountFields, sorter *postings.DocumentSorter) error {
	maxTextBytes := token.GetWordLimit(reader.Options().Budget)
	minFieldCount := max(fields.Doc, fields.Term, fields.Count) + 1
	missing := reader.Options().Missing
	reader.Project([]int{fields.Doc, fields.Term, fields.Count})
	return reader.ForEachChunk(nil, func() func(*input.Chunk) error {
		writer := sorter.NewWriter()
		var rows record.Rows
		addRow := func(i int) error {
			count, err := parseCount(rows.Field(i, fields.Count), fields.Count, missing)
			if err != nil {
				return err
			}
			id, term := rows.Field(i, fields.Doc), rows.Field(i, fields.Term)
			if len(term) == 0 {
				return fmt.Errorf("field %d, the word, is empty; --skip-bad drops such rows", fields.Term+1)
			}
			if max(len(id), len(term)) > maxTextBytes {
				return token.NewWordLimitError(maxTextBytes)
			}
			writer.StartDocument(id, postings.NumbersFirst)
			if count > 0 {
				writer.Add(term, count)
			}
			return nil
		}
		return func(chunk *input.Chunk) error {
			rows.Reset(chunk.Data)
			for rows.Next() {
				if err := chunk.ValidateRows(&rows, minFieldCount, addRow); err != nil {
					return err
				}
			}
			return writer.Flush()
		}
	})
}

// parseCount returns 0 for a missing count, as a sum skips a missing value.
func parseCount(text []byte, fieldIndex int, missing record.MissingValues) (uint64, error) {
	if missing.IsMissingNumber(text) {
		return 0, nil
	}
	count, ok := decimal.ParseFloat(text) // exact in this range, and accepts a spreadsheet's 2.0
	if !ok {
		return 0, record.NewNotANumberError(text, fieldIndex)
	}
	if count < 0 || count > math.MaxUint32 || count != math.Trunc(count) {
		return 0, fmt.Errorf("field %d, %s, is not a count: an integer from 0 to %d; "+
			"check --fields, or drop such rows with --skip-bad",
			fieldIndex+1, record.Quote(text), uint32(math.MaxUint32))
	}
	return uint64(count), nil
}

// invertByID indexes the documents that readInput gives a sorter. It scans them twice, so that both scans are
// parallel: to count the ids in each range, and then to invert.
func (b *builder) invertByID(readInput func(*postings.DocumentSorter) error) error {
	sorter, err := postings.NewDocumentSorter(b.plan.documentSorter)
	if err != nil {
		return err
	}
	defer sorter.Close()
	if err := readInput(sorter); err != nil {
		return err
	}
	firstDocNumbers, err := b.spoolDocIDs(sorter)
	if err != nil {
		return err
	}
	return sorter.ForEachRange(b.jobCount, b.docLengths, func() postings.DocumentConsumer {
		inverter, err := b.lists.NewInverter()
		var lengths lengthRun
		return func(documents *postings.DocumentReader, task *parallel.Task) error {
			if err != nil {
				return err
			}
			for docNumber := firstDocNumbers[task.Sequence]; documents.NextDocument(); docNumber++ {
				docLength, err := invertDocument(documents, docNumber, inverter)
				if err != nil {
					return err
				}
				task.Out = lengths.addLength(task.Out, docNumber, docLength)
				if err := task.Flush(); err != nil {
					return err
				}
			}
			task.Out = lengths.endRun(task.Out)
			return nil
		}
	})
}

// spoolDocIDs fills docIDs, and returns the number of each range's first document.
func (b *builder) spoolDocIDs(sorter *postings.DocumentSorter) ([]uint64, error) {
	firstDocNumbers := []uint64{0}
	err := sorter.ForEachRange(b.jobCount, b.docIDs, func() postings.DocumentConsumer {
		return func(documents *postings.DocumentReader, task *parallel.Task) error {
			var docCount uint64
			for ; documents.NextDocument(); docCount++ {
				task.Out = append(task.Out, documents.ID()...)
				task.Out = append(task.Out, '\n')
				if err := task.Flush(); err != nil {
					return err
				}
			}
			task.DeferInSequence(func() error {
				firstDocNumbers = append(firstDocNumbers, firstDocNumbers[len(firstDocNumbers)-1]+docCount)
				return nil
			})
			return nil
		}
	})
	return firstDocNumbers, err
}

func invertDocument(
	documents *postings.DocumentReader, docNumber uint64, inverter *postings.Inverter,
) (docLength uint64, err error) {
	err = inverter.StartDocument(docNumber, nil)
	for err == nil {
		term, count, ok := documents.NextTerm()
		if !ok {
			break
		}
		docLength += count
		err = inverter.AddAndFlush(term, count)
	}
	return docLength, err
}
