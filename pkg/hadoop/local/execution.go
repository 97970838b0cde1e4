package local

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"mrkit/pkg/engine/extsort"
	"mrkit/pkg/engine/parallel"
	"mrkit/pkg/hadoop/report"
	"mrkit/pkg/hadoop/streaming"
)

// variant fixes the choices that Hadoop leaves unspecified. Only --check changes them.
type variant struct {
	description    string // empty for the job itself
	job            *streaming.Job
	splits         []streaming.Split
	valueOrder     valueOrder
	combinerPasses int
	hasTwoSpills   bool // each map task divides its output between two runs of the combiner
}

func (v *variant) isRerun() bool { return v.description != "" }

// execution is one run of all the job's tasks. A restart and each rerun of --check is another execution.
type execution struct {
	*Runner
	variant
	job         *streaming.Job // the variant's
	startTime   time.Time
	targetDir   string // the job's output directory, or a scratch directory for a rerun
	taskRootDir string // the parent of the tasks' working directories
	memoryPlan  memoryPlan

	layout                shuffleLayout
	shuffleSorter         *extsort.Sorter
	sortedMapOutput       *extsort.Sorted
	partitionRecordCounts []atomic.Int64

	mutex          sync.Mutex // guards the next three fields
	trace          report.Trace
	jobCounters    streaming.Counters
	maxRecordBytes int // in the shuffle, or 0 if all records are short

	inputBytesRead                  atomic.Int64
	completedMaps, completedReduces atomic.Int64
	latestStatus                    atomic.Pointer[string] // from any task's reporter:status: line
}

func (r *Runner) executeOnce(v variant, targetDir string) (_ streaming.Counters, err error) {
	if !r.job.Combiner.IsCommand() {
		v.combinerPasses = 0
	}
	r.executionCount++
	e := &execution{
		Runner:                r,
		variant:               v,
		job:                   v.job,
		startTime:             time.Now(),
		targetDir:             targetDir,
		taskRootDir:           filepath.Join(r.scratchDir, strconv.Itoa(r.executionCount)),
		memoryPlan:            newMemoryPlan(r.options.Budget, v.combinerPasses > 0),
		layout:                newShuffleLayout(v),
		partitionRecordCounts: make([]atomic.Int64, v.job.ReducerCount),
		jobCounters:           v.job.NewCounters(),
		trace:                 report.Trace{Partitions: make([]report.Partition, v.job.ReducerCount)},
	}
	r.currentExecution.Store(e)
	if !v.isRerun() {
		r.jobExecution = e
	}
	if e.job.ReducerCount == 0 {
		return e.jobCounters, e.runTasks(mapTask, len(v.splits), (*task).mapToPartFile)
	}

	e.shuffleSorter, err = extsort.New(extsort.Options{Budget: e.memoryPlan.shuffle})
	if err != nil {
		return nil, err
	}
	defer e.shuffleSorter.Close()
	if err := e.runTasks(mapTask, len(v.splits), (*task).mapToShuffle); err != nil {
		return e.jobCounters, err
	}
	e.jobCounters[streaming.ReduceShuffleBytes] = e.jobCounters[streaming.MapOutputMaterializedBytes]
	e.sortedMapOutput, err = e.shuffleSorter.Finish()
	if err != nil {
		return nil, err
	}
	return e.jobCounters, e.runTasks(reduceTask, e.job.ReducerCount, (*task).reducePartition)
}

// runTasks runs one phase. The first failure cancels all other tasks.
func (e *execution) runTasks(kind taskType, taskCount int, body func(*task) error) error {
	concurrency := e.chooseConcurrency(kind, taskCount)
	budget := e.newTaskBudget(concurrency)
	completedCount := &e.completedReduces
	if kind == mapTask {
		completedCount = &e.completedMaps
	}
	ctx, cancel := context.WithCancelCause(context.Background())
	defer cancel(nil)
	slots := make([]*taskSlot, concurrency)
	parallel.For(concurrency, taskCount, func(slotIndex, taskIndex int) {
		if ctx.Err() != nil {
			return
		}
		if slots[slotIndex] == nil {
			slots[slotIndex] = newTaskSlot(slotIndex, budget)
		}
		t := &task{
			execution:    e,
			taskSlot:     slots[slotIndex],
			ctx:          ctx,
			kind:         kind,
			index:        taskIndex,
			id:           fmt.Sprintf("%s_%c_%06d", e.jobID, kind, taskIndex),
			budget:       budget,
			taskCounters: streaming.Counters{},
		}
		startTime := time.Now()
		err := t.runAndCommit(body)
		t.addToTrace(startTime, err)
		if err != nil {
			cancel(err)
		} else {
			completedCount.Add(1)
		}
	})
	if ctx.Err() != nil {
		e.killDescendants()
	}
	if concurrency > 1 && errors.Is(context.Cause(ctx), streaming.ErrMemoryLimit) {
		e.lowerConcurrency(kind, concurrency)
		return errRestart
	}
	return context.Cause(ctx)
}

func (e *execution) addCounters(counters streaming.Counters) error {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	for counter, amount := range counters {
		e.jobCounters[counter] += amount
	}
	return e.job.CheckCounterLimits(e.jobCounters)
}

func (e *execution) formatTaskProgress() string {
	var totalBytes int64
	for _, split := range e.splits {
		totalBytes += split.Length
	}
	percentRead := min(100, 100*e.inputBytesRead.Load()/max(1, totalBytes))
	text := fmt.Sprintf("map %d/%d, %d%% read", e.completedMaps.Load(), len(e.splits), percentRead)
	if e.job.ReducerCount > 0 {
		text += fmt.Sprintf("; reduce %d/%d", e.completedReduces.Load(), e.job.ReducerCount)
	}
	if e.isRerun() {
		text = "checking " + e.description + ": " + text
	}
	status := e.latestStatus.Load()
	if status != nil {
		text += fmt.Sprintf("; %.80q", *status)
	}
	return text
}
