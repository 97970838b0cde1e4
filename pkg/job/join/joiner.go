package join

import (
	"cmp"
	"sync/atomic"

	"mrkit/pkg/engine/extsort"
	"mrkit/pkg/engine/memory"
	"mrkit/pkg/table/encode"
	"mrkit/pkg/table/input"
	"mrkit/pkg/table/record"
)

// Kind is the join type.
type Kind int

// The join types, and the rows that each prints.
const (
	Inner Kind = iota // matching pairs
	Left              // matching pairs and unmatched LEFT rows
	Full              // matching pairs and the unmatched rows of both sides
	Semi              // each matched LEFT row once, without RIGHT's fields
	Anti              // unmatched LEFT rows, without RIGHT's fields
)

func (k Kind) printsRightFields() bool { return k != Semi && k != Anti }

func (k Kind) printsUnmatchedLeft() bool { return k != Inner && k != Semi }

// Table is one of the two inputs.
type Table struct {
	// Reader must be opened with AllowsWideRows; the join checks the widths. It is nil if a stage does not read it.
	Reader *input.Reader
	// KeyFields count from 0.
	KeyFields []int
	// Width, if not 0, is the field count: shorter rows are padded, and longer ones are bad rows.
	// For JSON Lines it must be 0 or the number of printed columns.
	Width int
	// IsProjected makes Reader decode only the key fields. It is for RIGHT in a semi or anti join, and then Reader
	// must check the widths.
	IsProjected bool
}

// Options describes a join.
type Options struct {
	Left, Right Table
	Kind        Kind
	FoldKeys    bool                 // keys match regardless of case
	TrimKeys    bool                 // keys match regardless of blanks around their fields
	NumericKeys bool                 // key fields that are numbers match by value
	Missing     record.MissingValues // see key.go
	Fill        string               // an escaped cell, which replaces each field of a missing row
	PrintHeader bool                 // if LEFT's reader has input.Options.Header
	PrintsJSON  bool                 // the output is JSON Lines, so the values of JSON Lines keep their types
	// PrintsLeftLines says that a semi or anti join prints LEFT's lines, of text or JSON Lines, as they were read.
	PrintsLeftLines bool
	// DeclareColumns, if not nil, is called before the first row is written, unless no column has a name.
	DeclareColumns func(encode.Schema) error
	// CountUnmatchedRight counts unmatched RIGHT rows even if they are not printed, which is slower.
	CountUnmatchedRight bool
	Budget              memory.Budget
}

func (o *Options) normalizesKeys() bool { return o.FoldKeys || o.TrimKeys || o.NumericKeys }

// Counts is the row counts of a join.
type Counts struct {
	LeftMatched    atomic.Int64
	LeftUnmatched  atomic.Int64
	RightTotal     atomic.Int64
	RightUnmatched atomic.Int64 // valid only in a full join, or with CountUnmatchedRight
}

// A Joiner runs one join. Close it when done.
type Joiner struct {
	Counts Counts

	options     Options
	plan        memoryPlan
	left, right side
	isMergeJoin bool
	// valueHasKey means that each value includes its row's original key fields. See value.go.
	valueHasKey bool
	// rightPadding is the fill fields that are appended to an unmatched LEFT row.
	rightPadding []byte
	// unmatchedRight sorts the unmatched RIGHT rows into input order. It is nil except in a full join.
	unmatchedRight *extsort.Sorter
}

// New returns a Joiner.
func New(options Options) (*Joiner, error) {
	if options.Budget.Stats == nil {
		options.Budget.Stats = new(memory.SpillStats)
	}
	j := &Joiner{options: options, plan: newMemoryPlan(options.Budget, options.Kind)}
	leftErr := j.left.initialize("left", options.Left, &options)
	rightErr := j.right.initialize("right", options.Right, &options)
	err := cmp.Or(leftErr, rightErr)
	if err != nil || options.Kind != Full {
		return j, err
	}
	j.valueHasKey = options.normalizesKeys() || j.left.hasJSONCells && j.right.hasJSONCells
	j.unmatchedRight, err = extsort.New(extsort.Options{Budget: j.plan.unmatchedRight})
	return j, err
}

// Close frees the memory and the spill files.
func (j *Joiner) Close() {
	if j.unmatchedRight != nil {
		j.unmatchedRight.Close()
	}
}

func (j *Joiner) tracksUnmatchedRight() bool {
	return j.options.Kind == Full || j.options.CountUnmatchedRight
}
