package shingle

import (
	"mrkit/pkg/engine/memory"
	"mrkit/pkg/engine/parallel"
	"mrkit/pkg/engine/spill"
	"mrkit/pkg/job/jaccard/countjoin"
	"mrkit/pkg/job/jaccard/similarity"
)

// A Store holds one document per row. Append them to Texts, and call NewJoin.
type Store struct {
	*Shingler
	Texts *spill.Strings

	memory       storeMemoryPlan
	maxTextBytes int // of the rows whose prefixes are built
}

// A storeMemoryPlan divides the budget of a job's documents. What large does not need is left to the join.
type storeMemoryPlan struct{ texts, frequencies, workers, prefixes, large, join memory.Budget }

// MaxResidentTextBytes caps the part of a corpus that stays in memory, however large the budget. The texts are read
// about twice, mostly in order, for which the kernel's file cache is as fast.
const MaxResidentTextBytes = 16 << 20

func newStoreMemoryPlan(budget memory.Budget) storeMemoryPlan {
	plan := budget.NewPlan()
	m := storeMemoryPlan{
		texts: plan.Reserve(4), frequencies: plan.Reserve(3), workers: plan.Reserve(12), prefixes: plan.Reserve(3),
		large: plan.Reserve(45), join: plan.ReserveRest(),
	}
	m.texts.Bytes = min(m.texts.Bytes, MaxResidentTextBytes)
	return m
}

// NewStore returns an empty store. budget includes the memory of the join; see NewJoin. Close it when done.
func NewStore(scheme Scheme, budget memory.Budget) (*Store, error) {
	budget.Jobs = max(1, budget.Jobs)
	plan := newStoreMemoryPlan(budget)
	texts, err := spill.NewStripedStrings(plan.texts)
	if err != nil {
		return nil, err
	}
	shingler := NewShingler(scheme, NewFrequencies(0), plan.workers, plan.large)
	return &Store{Shingler: shingler, Texts: texts, memory: plan}, nil
}

// Close frees the memory and the files.
func (s *Store) Close() { s.Texts.Close() }

// GetUnusedBytes returns the memory that the caller may use until NewJoin.
func (s *Store) GetUnusedBytes() int { return s.memory.join.Bytes + s.memory.large.Bytes/2 }

// A Cursor is a Workspace that reads a Store. It is a countjoin.Verifier.
type Cursor struct {
	*Workspace
	texts    *spill.Strings
	probeRow uint32
}

// NewCursor returns a Cursor for one goroutine.
func (s *Store) NewCursor() *Cursor { return &Cursor{Workspace: s.NewWorkspace(), texts: s.Texts} }

// locateText returns the offsets of the text in row, and buffers that may hold it.
func (c *Cursor) locateText(row uint32) (start, end int, buffers *buffers, err error) {
	offsets, err := c.own.probeReader.ReadOffsets(c.texts, int(row), int(row)+1)
	if err != nil {
		return 0, 0, nil, err
	}
	buffers, err = c.selectBuffers(offsets[1] - offsets[0])
	return offsets[0], offsets[1], buffers, err
}

// loadRow makes the document in row the probe.
func (c *Cursor) loadRow(row uint32) error {
	start, end, buffers, err := c.locateText(row)
	if err != nil {
		return err
	}
	text, err := buffers.probeReader.ReadText(c.texts, start, end)
	if err != nil {
		return err
	}
	c.probeRow = row
	return c.Load(text)
}

// CountOverlap implements countjoin.Verifier. If probe is countjoin.NoRow, it is the document passed to Load.
func (c *Cursor) CountOverlap(probe, partner uint32, partnerSize, minOverlap int) (int, error) {
	if probe != countjoin.NoRow && (c.current == nil || probe != c.probeRow) {
		if err := c.loadRow(probe); err != nil {
			return 0, err
		}
	}
	start, end, buffers, err := c.locateText(partner)
	if err != nil {
		return 0, err
	}
	text, err := buffers.partnerReader.ReadText(c.texts, start, end)
	if err != nil {
		return 0, err
	}
	return c.countOverlap(text, &buffers.partner, partnerSize, minOverlap), nil
}

// A rowRange is the rows in [from, to).
type rowRange struct{ from, to int }

// planTasks divides rows into ranges of about equal work, and updates maxTextBytes.
func (s *Store) planTasks(rows rowRange) ([]rowRange, error) {
	const minTaskBytes, maxTaskCount, bytesPerRow, rowsPerRead = 128 << 10, 64 << 10, 128, 8 << 10
	maxTaskBytes := max(minTaskBytes, min(s.maxOwnBytes/16, s.Texts.TextBytes()/maxTaskCount))
	var tasks []rowRange
	var reader spill.StringReader
	taskBytes := maxTaskBytes
	for from := rows.from; from < rows.to; from += rowsPerRead {
		offsets, err := reader.ReadOffsets(s.Texts, from, min(rows.to, from+rowsPerRead))
		if err != nil {
			return nil, err
		}
		for i, end := range offsets[1:] {
			if taskBytes >= maxTaskBytes {
				tasks = append(tasks, rowRange{from: from + i})
				taskBytes = 0
			}
			tasks[len(tasks)-1].to = from + i + 1
			taskBytes += end - offsets[i] + bytesPerRow
			s.maxTextBytes = max(s.maxTextBytes, end-offsets[i])
		}
	}
	return tasks, nil
}

// visitRow makes row the probe during visit.
func (c *Cursor) visitRow(row int, visit func()) error {
	defer c.Release()
	err := c.loadRow(uint32(row))
	if err == nil {
		visit()
	}
	return err
}

// estimateFrequencies samples the documents so far. It invalidates any prefixes.
func (s *Store) estimateFrequencies() error {
	if s.scheme.Width == WholeText {
		return nil
	}
	const typicalWordBytes, rowsPerTask = 6, 256
	budget := s.memory.frequencies
	budget.Bytes *= bytesPerCell // the counters borrow the memory of the join, which has not started
	counter, err := newFrequencyCounter(s.Texts.TextBytes()/typicalWordBytes, budget)
	if err != nil {
		return err
	}
	defer counter.close()
	pool := parallel.Pool{Jobs: budget.Jobs}
	err = pool.ForRanges(s.Texts.Len(), rowsPerTask, func() func(*parallel.Task, int, int) error {
		cursor := s.NewCursor()
		return func(_ *parallel.Task, from, to int) (err error) {
			for row := from; row < to && err == nil; row++ {
				if IsSampled(uint32(row), counter.sampleInterval) {
					err = cursor.visitRow(row, func() { counter.addSet(cursor.getSet()) })
				}
			}
			return err
		}
	})
	s.frequencies = counter.buildFrequencies()
	return err
}

// JoinOptions configures NewJoin.
type JoinOptions struct {
	similarity.JoinOptions // except its Budget
	// DroppedQuotes, if not nil, makes Deduplicate drop each row outside the reference that contains one of them.
	DroppedQuotes *Quotes
	// ExpectsProbes reserves the memory for probes that are not in the store, whose lengths are unknown.
	ExpectsProbes bool
}

// NewJoin builds the prefixes of all documents so far, and returns their join. The caller closes its Prefixes. It
// invalidates any earlier join.
func (s *Store) NewJoin(options JoinOptions) (*countjoin.Join, error) {
	if err := s.estimateFrequencies(); err != nil {
		return nil, err
	}
	prefixes, err := countjoin.NewStore(s.memory.prefixes)
	if err != nil {
		return nil, err
	}
	firstInputRow := max(0, options.ReferenceRowCount)
	err = s.appendPrefixes(prefixes, rowRange{0, firstInputRow}, options.JoinOptions, nil)
	if err == nil {
		inputRows := rowRange{firstInputRow, s.Texts.Len()}
		err = s.appendPrefixes(prefixes, inputRows, options.JoinOptions, options.DroppedQuotes)
	}
	if err != nil {
		prefixes.Close()
		return nil, err
	}
	options.Budget = s.memory.join
	if !options.ExpectsProbes {
		options.Budget.Bytes += max(0, s.memory.large.Bytes-max(s.usedLargeBytes, 2*s.maxTextBytes))
	}
	memory.ReleaseHeap() // the workspaces
	newVerifier := func() countjoin.Verifier { return s.NewCursor() }
	return &countjoin.Join{JoinOptions: options.JoinOptions, Prefixes: prefixes, NewVerifier: newVerifier}, nil
}

func (s *Store) appendPrefixes(
	prefixes *countjoin.Store, rows rowRange, options similarity.JoinOptions, droppedQuotes *Quotes,
) error {
	tasks, err := s.planTasks(rows)
	if err != nil {
		return err
	}
	options.Progress.StartPhase("fingerprinting", len(tasks))
	return parallel.Pool{Jobs: s.memory.workers.Jobs}.ForEach(len(tasks), func() func(*parallel.Task) error {
		cursor := s.NewCursor()
		var batch countjoin.PrefixBatch
		var quotedRows []uint32
		addPrefix := func() {
			quotedRows = cursor.AppendQuotedRows(quotedRows[:0], droppedQuotes)
			if len(quotedRows) > 0 {
				batch.Add(countjoin.Prefix{IsDropped: true})
			} else {
				batch.Add(cursor.SelectPrefix(options.Predicate))
			}
		}
		return func(task *parallel.Task) (err error) {
			for row := tasks[task.Sequence].from; row < tasks[task.Sequence].to && err == nil; row++ {
				err = cursor.visitRow(row, addPrefix)
			}
			prefixes.AppendInSequence(task, &batch)
			options.Progress.FinishTask()
			return err
		}
	})
}
