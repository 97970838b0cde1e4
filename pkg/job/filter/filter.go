// Package filter selects rows, computes fields and projects them, for mr-select. Read filter.go, then worker.go.
//
// Method: NewPlan compiles the tests and computed fields into an expr.Program (plan.go), and resolves the columns to
// print (columns.go, schema.go). Each worker then normalizes a chunk (normalize.go), splits it into batches of rows,
// runs the program, and prints the rows that remain, as columns (print.go) or as JSON records (records.go).
// The output is in input order.
//
// Memory: for each worker, a bounded output buffer and an expr.Evaluator.
package filter

import (
	"io"

	"mrkit/pkg/engine/memory"
	"mrkit/pkg/table/format"
	"mrkit/pkg/table/input"
	"mrkit/pkg/table/record"
)

// StepKind is the flag that gave a Step, without its hyphens.
type StepKind string

// The kinds of steps.
const (
	Where   StepKind = "where"
	Filter  StepKind = "filter"
	Compute StepKind = "compute"
)

// Step is a test or the definition of a field.
type Step struct {
	Kind     StepKind
	Argument string
}

// Options configures a Plan. The lists hold the arguments of mr-select's flags.
type Options struct {
	Steps                        []Step // in the order in which they run
	Fields, Exclude, Bins, Lower []string
	ConvertedNumbers             []string // the fields that the reader rewrites, under --thousands or --decimal-comma
	Missing                      record.MissingValues

	Trim       bool // strip the spaces around each field
	Unquote    bool // strip the quotes that enclose a field
	Compose    bool // normalize the input to Unicode NFC; see also ComposeArguments
	NumberRows bool // prepend each row's line number

	OutputFormat format.Name   // empty if none was chosen
	Budget       memory.Budget // excluding the reader's memory
	ProcessBytes int           // --mem, to which the limit on copied fields is proportional
}

// memoryPlan is the division of Options.Budget. The remainder covers output buffers and copies of long lines.
type memoryPlan struct {
	matchers memory.Budget
}

func newMemoryPlan(budget memory.Budget) memoryPlan {
	return memoryPlan{matchers: budget.NewPlan().Reserve(31)}
}

// Run writes the rows that pass all tests: as JSON Lines if PrintsRecords, and otherwise as TSV of escaped cells.
func (p *Plan) Run(reader *input.Reader, out io.Writer) error {
	reader.CountsGlobalLines = p.numbersRows
	if !p.readsAllFields {
		reader.Project(p.listReadFields())
	}
	return reader.ForEachChunk(out, func() func(*input.Chunk) error { return p.newWorker().filterChunk })
}

// CheckAmbiguities, called after Run, fails if the rows show that the value of a --where was meant differently.
func (p *Plan) CheckAmbiguities() error { return p.program.CheckAmbiguities() }
