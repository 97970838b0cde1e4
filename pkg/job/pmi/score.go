package pmi

import (
	"cmp"
	"io"
	"math"
	"strconv"
	"sync/atomic"

	"mrkit/pkg/engine/memory"
	"mrkit/pkg/engine/parallel"
	"mrkit/pkg/engine/topk"
	"mrkit/pkg/table/decimal"
	"mrkit/pkg/table/encode"
)

// Format is an output format for scores.
type Format string

// The formats.
const (
	TSV           Format = "tsv"     // a TAB b TAB score TAB count
	PairsFormat   Format = "pairs"   // (a, b) TAB (score, count)
	StripesFormat Format = "stripes" // a TAB {b=(score, count), …}
)

// ListColumns returns the columns of the format's rows.
func (f Format) ListColumns() []encode.Column {
	switch f {
	case PairsFormat:
		return encode.NewColumns(encode.Text, "pair", "value")
	case StripesFormat:
		return encode.NewColumns(encode.Text, "word", "stripe")
	default:
		return append(encode.NewColumns(encode.Text, "a", "b"), encode.NewColumns(encode.Number, "score", "count")...)
	}
}

// Scoring selects the pairs to print, their score and their format.
type Scoring struct {
	Measure   Measure
	Threshold int64 // the minimum count of a pair; at least 1
	Top       int   // if not 0, print this many pairs per word, by descending score
	Format    Format
}

// PrintScores prints the pairs, ordered by first word and then second, and returns their number.
func (c *Corpus) PrintScores(out io.Writer, scoring Scoring) (pairCount int64, err error) {
	matrix, err := c.newMatrix(scoring.Threshold)
	if err != nil {
		return 0, err
	}
	var printedCount atomic.Int64
	err = matrix.emitRows(out, scoring.Threshold, func() rowEmitter {
		return newScorer(matrix.words, scoring, &printedCount).printRow
	})
	return printedCount.Load(), err
}

type scoredColumn struct {
	score  float64
	column uint32
}

// A scorer scores and prints rows for one goroutine.
type scorer struct {
	Scoring
	words        *ranking
	formula      formula
	topColumns   *topk.Heap[scoredColumn]
	selected     []uint32
	printedCount *atomic.Int64
	cache        [1 << scoreCacheBits]cachedScore
}

// A cachedScore is an entry of a direct-mapped cache. Most pairs and most words are rare, so the same
// three counts recur, while logarithms and float formatting are slow.
type cachedScore struct {
	joint, a, b int64 // the key
	score       float64
	textLength  int      // 0 until the score is printed
	text        [32]byte // the formatted score and count
}

const scoreCacheBits = 11

func newScorer(words *ranking, scoring Scoring, printedCount *atomic.Int64) *scorer {
	return &scorer{
		Scoring: scoring, words: words, formula: formulas[scoring.Measure], printedCount: printedCount,
		topColumns: topk.New(scoring.Top, func(x, y scoredColumn) int {
			if x.score != y.score {
				return cmp.Compare(y.score, x.score)
			}
			return cmp.Compare(x.column, y.column)
		}),
	}
}

// getScore takes the counts of a pair and of its two words.
func (s *scorer) getScore(joint, a, b int64) *cachedScore {
	entry := &s.cache[uint64(joint<<42+a<<21+b)*0x9e3779b97f4a7c15>>(64-scoreCacheBits)]
	if entry.joint != joint || entry.a != a || entry.b != b {
		entry.joint, entry.a, entry.b = joint, a, b
		entry.score = s.formula(float64(joint), float64(a), float64(b), float64(s.words.totalEvents))
		entry.textLength = 0
	}
	return entry
}

// selectTopK returns the s.Top columns with the highest scores, by descending score and then by column.
func (s *scorer) selectTopK(word uint32, columns []uint32, counts []int64) []uint32 {
	events := s.words.Counts
	for _, column := range columns {
		s.topColumns.Push(scoredColumn{s.getScore(counts[column], events[word], events[column]).score, column})
	}
	s.selected = s.selected[:0]
	for _, scored := range s.topColumns.Drain() {
		s.selected = append(s.selected, scored.column)
	}
	return s.selected
}

func (s *scorer) printRow(task *parallel.Task, word uint32, columns []uint32, counts []int64) error {
	if s.Top > 0 {
		columns = s.selectTopK(word, columns, counts)
	}
	s.printedCount.Add(int64(len(columns)))
	wordText, wordEvents := s.words.At(word), s.words.Counts[word]
	for i, column := range columns {
		out, columnText := task.Out, s.words.At(column)
		switch s.Format {
		case TSV:
			out = append(memory.Append(out, wordText), '\t')
			out = append(memory.Append(out, columnText), '\t')
		case PairsFormat:
			out = append(out, '(')
			out = append(memory.Append(out, wordText), ", "...)
			out = append(memory.Append(out, columnText), ")\t"...)
		case StripesFormat:
			if i == 0 {
				out = append(memory.Append(out, wordText), "\t{"...)
			} else {
				out = append(out, ", "...)
			}
			out = append(memory.Append(out, columnText), '=')
		}
		out = s.appendScoreAndCount(out, counts[column], wordEvents, s.words.Counts[column])
		if s.Format != StripesFormat {
			out = append(out, '\n')
		} else if i == len(columns)-1 {
			out = append(out, "}\n"...)
		}
		task.Out = out
		if err := task.Flush(); err != nil {
			return err
		}
	}
	return nil
}

func (s *scorer) appendScoreAndCount(dst []byte, joint, a, b int64) []byte {
	entry := s.getScore(joint, a, b)
	if entry.textLength > 0 {
		return memory.Append(dst, entry.text[:entry.textLength])
	}
	start := len(dst)
	if s.Format == TSV {
		dst = append(decimal.AppendFloat(dst, entry.score), '\t')
		dst = strconv.AppendInt(dst, joint, 10)
	} else {
		dst = append(dst, '(')
		dst = append(decimal.AppendFloat(dst, roundToEightDigits(entry.score)), ", "...)
		dst = append(strconv.AppendInt(dst, joint, 10), ')')
	}
	if len(dst)-start <= len(entry.text) {
		entry.textLength = copy(entry.text[:], dst[start:])
	}
	return dst
}

// roundToEightDigits rounds to 8 significant digits, and to at most 22 decimals.
func roundToEightDigits(score float64) float64 {
	if score == 0 {
		return 0
	}
	const maxExactPowerOfTen = 22
	exponent := int(math.Floor(math.Log10(math.Abs(score))))
	scale := math.Pow10(max(0, min(maxExactPowerOfTen, 7-exponent)))
	return math.Round(score*scale) / scale
}
