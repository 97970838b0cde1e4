package knn

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"mrkit/pkg/table/decimal"
	"mrkit/pkg/table/encode"
)

// OutputOptions says what to print for a query's neighbours.
type OutputOptions struct {
	K              int   // the number of neighbours to find
	AccuracyKs     []int // ascending; nil without --accuracy
	Vote           bool
	TieRule        TieRule
	LabelSeparator string // escaped
	NoLabel        bool
	KeepUnmatched  bool
	// CountShown returns the number of shown training fields, once the first results are reported. It may be nil.
	CountShown func() int
}

// ColumnTypes has the types of the columns that are copied from the inputs.
type ColumnTypes struct {
	QueryID, NeighbourID, Label encode.Type
	QueryShown, NeighbourShown  []encode.Column
}

// ListColumns returns the columns of the whole job's output.
func (o *OutputOptions) ListColumns(types ColumnTypes) []encode.Column {
	if o.LabelSeparator != "" && o.Vote {
		types.Label = encode.Text // an item of a list is no JSON value
	}
	query := encode.Column{Name: "query", Type: types.QueryID}
	neighbour := encode.Column{Name: "neighbour", Type: types.NeighbourID}
	distance := encode.Column{Name: "distance", Type: encode.Number}
	label := encode.Column{Name: "label", Type: types.Label}
	switch {
	case o.AccuracyKs != nil:
		return encode.NewColumns(encode.Number, "k", "correct", "queries", "accuracy")
	case o.Vote:
		return types.appendShownColumns(query, label)
	case o.NoLabel:
		return types.appendShownColumns(query, neighbour, distance)
	}
	return types.appendShownColumns(query, neighbour, distance, label)
}

// appendShownColumns prefixes each name that would be printed twice, or is only a position, with its side.
func (t ColumnTypes) appendShownColumns(columns ...encode.Column) []encode.Column {
	nameCounts := map[string]int{}
	for _, column := range slices.Concat(columns, t.QueryShown, t.NeighbourShown) {
		nameCounts[column.Name]++
	}
	appendColumns := func(prefix string, shown []encode.Column) {
		for _, column := range shown {
			if nameCounts[column.Name] > 1 || strings.Trim(column.Name, "0123456789") == "" {
				column.Name = prefix + column.Name
			}
			columns = append(columns, column)
		}
	}
	appendColumns("query_", t.QueryShown)
	appendColumns("neighbour_", t.NeighbourShown)
	return columns
}

// A Formatter formats results on one goroutine, in the whole job and in the reducer.
type Formatter struct {
	options OutputOptions
	voter   *voter
}

// NewFormatter returns a Formatter.
func NewFormatter(options OutputOptions) *Formatter {
	return &Formatter{options, newVoter(options.TieRule, options.LabelSeparator)}
}

func (f *Formatter) appendQueryResult(dst []byte, query Row, neighbours []Neighbour) []byte {
	return f.AppendResult(dst, query.getPrintedID(), query.Shown(), neighbours)
}

// AppendResult appends a row for each neighbour, or one for their vote. queryShown is as for Row.Shown.
func (f *Formatter) AppendResult(dst, queryID, queryShown []byte, neighbours []Neighbour) []byte {
	switch {
	case len(neighbours) == 0 && !f.options.KeepUnmatched:
		return dst
	case f.options.Vote:
		dst = append(append(dst, queryID...), '\t')
		dst = append(dst, f.voter.predictLabel(neighbours)...)
		return append(append(dst, queryShown...), '\n')
	case len(neighbours) == 0:
		return f.appendUnmatched(dst, queryID, queryShown)
	}
	for i := range neighbours {
		neighbour := &neighbours[i]
		dst = append(dst, queryID...)
		dst = append(append(dst, '\t'), neighbour.ID...)
		dst = decimal.AppendFloat(append(dst, '\t'), neighbour.Distance)
		if !f.options.NoLabel {
			dst = append(append(dst, '\t'), neighbour.Label...)
		}
		dst = append(append(dst, queryShown...), neighbour.Shown...)
		dst = append(dst, '\n')
	}
	return dst
}

func (f *Formatter) appendUnmatched(dst, queryID, queryShown []byte) []byte {
	dst = append(append(dst, queryID...), "\t\t"...)
	if !f.options.NoLabel {
		dst = append(dst, '\t')
	}
	dst = append(dst, queryShown...)
	if f.options.CountShown != nil {
		dst = append(dst, strings.Repeat("\t", f.options.CountShown())...)
	}
	return append(dst, '\n')
}

// ScoreVote returns 1 if the vote of the first k neighbours matches trueLabel, and otherwise 0.
func (f *Formatter) ScoreVote(neighbours []Neighbour, k int, trueLabel []byte) int {
	if f.voter.isCorrect(neighbours[:min(k, len(neighbours))], trueLabel) {
		return 1
	}
	return 0
}

// A Printer prints the results of the whole job.
type Printer struct {
	options OutputOptions
	out     io.Writer
	workers []*printWorker
}

type printWorker struct {
	*Formatter
	correctCounts []int // for each of AccuracyKs
	labeledCount  int   // of the queries that have a true label
}

// NewPrinter returns a Printer. Pass it every QueryBlock, and then call Finish.
func NewPrinter(out io.Writer, options OutputOptions) *Printer {
	return &Printer{options: options, out: out}
}

// PrintBlock prints a block's results or, with AccuracyKs, counts its correct votes.
func (p *Printer) PrintBlock(block *QueryBlock) error {
	workerCount := 0
	return block.ForEachResult(p.out, func() ResultFunc {
		if workerCount == len(p.workers) {
			worker := &printWorker{Formatter: NewFormatter(p.options)}
			worker.correctCounts = make([]int, len(p.options.AccuracyKs))
			p.workers = append(p.workers, worker)
		}
		workerCount++
		return p.workers[workerCount-1].processResult
	})
}

func (w *printWorker) processResult(dst []byte, _ int, query Row, neighbours []Neighbour) []byte {
	if w.options.AccuracyKs == nil {
		return w.appendQueryResult(dst, query, neighbours)
	}
	if len(query.Label()) == 0 {
		return dst
	}
	w.labeledCount++
	for i, k := range w.options.AccuracyKs {
		w.correctCounts[i] += w.ScoreVote(neighbours, k, query.Label())
	}
	return dst
}

// Finish prints the accuracy rows.
func (p *Printer) Finish() error {
	var rows []byte
	for i, k := range p.options.AccuracyKs {
		correctCount, queryCount := 0, 0
		for _, worker := range p.workers {
			correctCount += worker.correctCounts[i]
			queryCount += worker.labeledCount
		}
		if queryCount > 0 {
			rows = fmt.Appendf(rows, "%d\t%d\t%d\t", k, correctCount, queryCount)
			rows = append(decimal.AppendFloat(rows, float64(correctCount)/float64(queryCount)), '\n')
		}
	}
	_, err := p.out.Write(rows)
	return err
}
