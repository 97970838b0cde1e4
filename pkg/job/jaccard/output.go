package jaccard

import (
	"cmp"
	"io"

	"mrkit/pkg/engine/memory"
	"mrkit/pkg/engine/parallel"
	"mrkit/pkg/engine/spill"
	"mrkit/pkg/job/jaccard/similarity"
	"mrkit/pkg/table/decimal"
)

// A printer formats the whole job's output on all cores.
type printer struct {
	pool            parallel.Pool
	labels          *labelStore
	omitsSimilarity bool
	nextLabel       int // the index of the label of printRows' next result
}

func newPrinter(out io.Writer, labels *labelStore, budget memory.Budget) *printer {
	pool := parallel.Pool{Jobs: budget.Jobs, Out: out, BufferBytes: budget.BytesPerJob(16<<10, 512<<10)}
	return &printer{pool: pool, labels: labels}
}

func (p *printer) printPairs(pairs []similarity.Pair) error {
	return p.printIDPairs(len(pairs), func(i int) similarity.Pair { return pairs[i] })
}

func (p *printer) printDedupResults(results []similarity.DedupResult) error {
	return p.printIDPairs(len(results), func(i int) similarity.Pair {
		return similarity.Pair{A: results[i].Row, B: results[i].KeptRow, Similarity: results[i].Similarity}
	})
}

// printIDPairs prints 'id TAB id TAB similarity' for each pair.
func (p *printer) printIDPairs(pairCount int, getPair func(i int) similarity.Pair) error {
	const typicalLineBytes = 64
	bufferBytes := p.pool.BufferBytes
	return p.pool.ForRanges(pairCount, bufferBytes/typicalLineBytes, func() func(*parallel.Task, int, int) error {
		ids := idReader{labels: p.labels}
		floats := new(decimal.FloatCache)
		var cachedRow uint32
		var cachedField []byte // the id of cachedRow, and a TAB
		return func(task *parallel.Task, from, to int) error {
			for i := from; i < to; i++ {
				pair := getPair(i)
				if pair.A != cachedRow || cachedField == nil {
					cachedRow = pair.A
					cachedField = append(ids.appendID(memory.Resize(cachedField, 32)[:0], pair.A), '\t')
				}
				out := memory.Append(task.Out, cachedField)
				out = ids.appendID(out, pair.B)
				if !p.omitsSimilarity {
					out = floats.Append(append(out, '\t'), pair.Similarity)
				}
				task.Out = append(out, '\n')
				if ids.err != nil || len(task.Out) > bufferBytes {
					if err := cmp.Or(ids.err, task.Flush()); err != nil {
						return err
					}
				}
			}
			return nil
		}
	})
}

// printRows consumes one label per result, and prints those of the kept rows, or of the dropped rows.
func (p *printer) printRows(results []similarity.DedupResult, printKept bool) error {
	lines, bufferBytes := p.labels.text, p.pool.BufferBytes
	firstLabel := p.nextLabel
	p.nextLabel += len(results)
	meanLineBytes := lines.TextBytes() / (lines.Len() + 1)
	rowsPerTask := 1 + bufferBytes/2/(16+meanLineBytes)
	return p.pool.ForRanges(len(results), rowsPerTask, func() func(*parallel.Task, int, int) error {
		var reader spill.StringReader
		return func(task *parallel.Task, from, to int) error {
			offsets, err := reader.ReadOffsets(lines, firstLabel+from, firstLabel+to)
			if err != nil {
				return err
			}
			// A line may be longer than the buffer, so the text is read in windows.
			index, textEnd := 0, offsets[to-from]
			for windowStart := offsets[0]; windowStart < textEnd; windowStart += bufferBytes {
				windowEnd := min(windowStart+bufferBytes, textEnd)
				window, err := reader.ReadText(lines, windowStart, windowEnd)
				if err := cmp.Or(err, task.Flush()); err != nil {
					return err
				}
				for offset := windowStart; offset < windowEnd; {
					end := min(offsets[index+1], windowEnd)
					if results[from+index].IsKept() == printKept {
						task.Out = append(task.Out, window[offset-windowStart:end-windowStart]...)
					}
					offset = end
					if offset == offsets[index+1] {
						index++
					}
				}
			}
			return nil
		}
	})
}
