package jaccard

import (
	"io"
	"sync/atomic"

	"mrkit/pkg/engine/memory"
	"mrkit/pkg/job/jaccard/shingle"
	"mrkit/pkg/job/jaccard/similarity"
	"mrkit/pkg/text/token"
)

// OutputMode selects what Run prints.
type OutputMode int

// The output modes. All but PrintPairs deduplicate.
const (
	PrintPairs        OutputMode = iota // a TAB b TAB similarity
	PrintDedupResults                   // id TAB kept-id TAB similarity; for clusters, id TAB first-id
	PrintKeptRows
	PrintDroppedRows
)

// PrintsRows reports whether the output is rows of the input, and not ids.
func (m OutputMode) PrintsRows() bool { return m == PrintKeptRows || m == PrintDroppedRows }

// Job describes a whole job.
type Job struct {
	Input     *token.Corpus
	Reference *token.Corpus // --against; nil for a self-join
	Predicate similarity.Predicate
	Mode      OutputMode

	IsExact       bool // a document is one element: its text
	IsNaive       bool // verify every pair, with no filter
	OmitsSelfJoin bool // deduplicate only against Reference
	FindsClusters bool // keep the first row of each connected component; there must be no Reference
	EscapesRows   bool // print a line of free text as one cell
	// Shards, if not nil, receives the rows of a Mode that prints rows.
	Shards *Shards

	Budget     memory.Budget
	AddCounter func(name string, value int64) // receives the counters of --stats
	// ShowProgress, unless nil, is called once the input has been read.
	ShowProgress func(*similarity.Progress)

	ignoredHashBits uint64 // for tests; see shingle.Scheme
}

// An execution is the state of one call of Run.
type execution struct {
	Job
	out               io.Writer
	memory            memoryPlan
	scheme            shingle.Scheme
	labels            *labelStore
	selection         *lineSelection // nil without Shards
	referenceRowCount int
	progress          similarity.Progress

	comparisonCount, keptCount, droppedCount atomic.Int64
}

type memoryPlan struct{ documents, labels, quotes, output memory.Budget }

func newMemoryPlan(budget memory.Budget) memoryPlan {
	plan := budget.NewPlan()
	m := memoryPlan{documents: plan.Reserve(85), labels: plan.Reserve(13), output: plan.Reserve(2)}
	m.quotes = m.labels.NewPlan().Reserve(50)
	return m
}

// Run reads the documents, joins them, and prints the result to out, which is nil with Shards.
func Run(job Job, out io.Writer) (err error) {
	e := &execution{Job: job, out: out, memory: newMemoryPlan(job.Budget), referenceRowCount: similarity.NoReference}
	e.scheme = shingle.Scheme{Width: job.Input.DisableNgrams(), IgnoredHashBits: job.ignoredHashBits}
	if job.Reference != nil {
		job.Reference.DisableNgrams()
	}
	if job.IsExact {
		e.scheme.Width = shingle.WholeText
	}
	if err := e.openLabels(); err != nil {
		return err
	}
	defer e.closeLabels()

	if e.scheme.Width == 1 && !job.OmitsSelfJoin {
		err = e.joinWords()
	} else {
		err = e.joinShingles()
	}
	if err == nil && e.Shards != nil {
		memory.ReleaseHeap()
		e.showProgress()
		err = e.Shards.copyRows(job.Input.Reader.Options(), e.selection, &e.progress)
	}
	e.addCounters()
	return err
}

// openLabels prepares to store the rows, or else to select their lines for a second read.
func (e *execution) openLabels() (err error) {
	budget := e.memory.labels
	if e.findsQuotes() {
		budget.Bytes -= e.memory.quotes.Bytes
	}
	if e.Shards == nil && e.storesLongRecords() {
		e.Shards, err = planConcatenation(e.Input.Reader, 8*budget.Bytes, e.out)
		if err != nil {
			return err
		}
	}
	if e.Shards != nil {
		e.selection, err = newLineSelection(budget, len(e.Input.Reader.Options().Files))
		if err != nil {
			return err
		}
		budget.Bytes = 0 // there are no labels
	}
	if e.scheme.Width != 1 && e.Mode.PrintsRows() {
		budget.Bytes = min(budget.Bytes, shingle.MaxResidentTextBytes)
	}
	e.labels, err = newLabelStore(budget)
	return err
}

// storesLongRecords reports whether the job prints rows, which it knows only after comparing their n-grams.
func (e *execution) storesLongRecords() bool {
	return e.Mode.PrintsRows() && e.scheme.Width > 1 && !e.OmitsSelfJoin && e.Input.Options().Doc != token.File
}

func (e *execution) closeLabels() {
	e.labels.close()
	if e.selection != nil {
		e.selection.close()
	}
}

// findsQuotes reports whether a reference text that is shorter than an n-gram matches wherever it occurs.
func (e *execution) findsQuotes() bool {
	return e.Reference != nil && e.Predicate.Measure == similarity.Overlap && e.scheme.Width > 1
}

func (e *execution) showProgress() {
	if e.ShowProgress != nil {
		e.ShowProgress(&e.progress)
	}
}

func (e *execution) addCounters() {
	e.AddCounter("comparisons", e.comparisonCount.Load())
	if e.Mode != PrintPairs {
		e.AddCounter("kept", e.keptCount.Load())
		e.AddCounter("dropped", e.droppedCount.Load())
	}
	if e.Shards != nil && !e.Shards.isOneStream {
		e.AddCounter("shards", int64(len(e.Shards.Paths)))
	}
}
