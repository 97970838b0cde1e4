package local

// Concurrent tasks divide the budget. So that success does not depend on -j, a task that exceeds its part restarts
// the job with lower concurrency, down to one task with the whole budget.

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/dustin/go-humanize"

	"mrkit/pkg/engine/spill"
	"mrkit/pkg/hadoop/streaming"
)

const (
	// minBytesPerTool is the minimum budget per mr-* process. Its MR_MEM is 40% of that, and its runtime needs more.
	minBytesPerTool = 40 << 20
	// minBytesWithCodec is the minimum budget of a task with a zstd or bzip2 codec, which takes up to 8 MiB.
	minBytesWithCodec = 32 << 20
)

var errRestart = errors.New("the job must restart with fewer concurrent tasks")

// executeWithRestarts executes the job, and restarts it while its tasks need more memory and can get it.
func (r *Runner) executeWithRestarts(v variant, outputDir string) (streaming.Counters, error) {
	for {
		if err := r.runUnlessAborted(func() error { return resetAttempts(outputDir) }); err != nil {
			return nil, err
		}
		counters, err := r.executeOnce(v, outputDir)
		if !errors.Is(err, errRestart) {
			return counters, err
		}
	}
}

// chooseConcurrency returns how many of a phase's taskCount tasks run concurrently.
func (e *execution) chooseConcurrency(kind taskType, taskCount int) int {
	toolCount := e.pipedToolCounts[e.job.Reducer.Command]
	usesCodec := e.job.Output.CodecSuffix == ".zst"
	if kind == mapTask {
		toolCount = max(e.pipedToolCounts[e.job.Mapper.Command], e.pipedToolCounts[e.job.Combiner.Command])
		usesCodec = usesCodec && e.job.ReducerCount == 0 ||
			slices.ContainsFunc(e.splits, streaming.Split.HasLargeDecoder)
	}
	// maxRecordBytes is 0 until the map tasks have run.
	minTaskBytes := max(1, toolCount*minBytesPerTool, 4*e.maxRecordBytes)
	if usesCodec {
		minTaskBytes = max(minTaskBytes, minBytesWithCodec)
	}
	budget := e.options.Budget
	concurrency := min(taskCount, budget.Jobs, getMaxTasksForDescriptors(), budget.Bytes/minTaskBytes)
	if limit, found := e.maxConcurrency[kind]; found {
		concurrency = min(concurrency, limit)
	}
	return max(1, concurrency)
}

func getMaxTasksForDescriptors() int {
	const reservedDescriptors = 16
	const descriptorsPerTask = 14 // three pipes, a fourth during exec, and some files
	return (spill.DescriptorLimit() - reservedDescriptors) / descriptorsPerTask
}

// lowerConcurrency limits later executions after a task has exceeded its part of the budget.
func (e *execution) lowerConcurrency(kind taskType, concurrency int) {
	e.maxConcurrency[kind] = max(1, concurrency/4)
	taskBytes := humanize.IBytes(uint64(e.options.Budget.Bytes / concurrency))
	e.warnOnce(fmt.Sprintf("a task needs over %s of the memory budget; "+
		"restarting the job with %d instead of %d at once", taskBytes, e.maxConcurrency[kind], concurrency))
}

// getMemoryMarkerPath returns the file that an mr-* tool of the task creates if it reaches a limit of its MR_MEM.
func (t *task) getMemoryMarkerPath() string { return t.getWorkDir() + ".memory-limit" }

// needsLargerBudget reports whether a tool has created the marker, and a restart could give it more memory.
func (t *task) needsLargerBudget() bool {
	if t.budget.total.Bytes >= t.options.Budget.Bytes {
		return false
	}
	_, err := os.Lstat(t.getMemoryMarkerPath())
	return err == nil
}
