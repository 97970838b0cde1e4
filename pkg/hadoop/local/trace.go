package local

// Every execution keeps a report.Trace, which costs too little to be optional.

import (
	"io"
	"time"

	"mrkit/pkg/hadoop/report"
	"mrkit/pkg/hadoop/streaming"
)

// GetTrace describes the job after Run, whether it succeeded or not. It omits the reruns of --check.
func (r *Runner) GetTrace() report.Trace {
	e := r.jobExecution
	if e == nil {
		return report.Trace{}
	}
	e.trace.Map.TaskCount = len(e.splits)
	e.trace.Reduce.TaskCount = e.job.ReducerCount
	for partition := range e.trace.Partitions {
		e.trace.Partitions[partition].RowCount = e.partitionRecordCounts[partition].Load()
	}
	return e.trace
}

// addToTrace records a task that has just ended with err.
func (t *task) addToTrace(startTime time.Time, err error) {
	entry := report.Task{
		Name:         report.Text(t.String()),
		State:        report.Succeeded,
		Slot:         t.slotIndex,
		StartSeconds: startTime.Sub(t.startTime).Seconds(),
		EndSeconds:   time.Since(t.startTime).Seconds(),
	}
	if err != nil && t.ctx.Err() != nil {
		entry.State = report.Killed
	} else if err != nil {
		entry.State = report.Failed
	}
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if t.kind == mapTask {
		entry.InputRows = t.taskCounters[streaming.MapInputRecords]
		t.trace.Map.AddTask(entry)
		t.trace.Samples.Merge(&t.samples, t.splits[t.index].InputIndex)
		return
	}
	entry.InputRows = t.taskCounters[streaming.ReduceInputRecords]
	t.trace.Reduce.AddTask(entry)
	t.trace.Samples.Merge(&t.samples, t.index)
	if err == nil {
		t.trace.Partitions[t.index].KeyCount = t.groups.groupCount
		t.trace.HeaviestKeys.Add(t.groups.heaviestKeys...)
	}
}

// newSamplingWriter returns a writer to out that also fills the task's sample of stage.
func (t *task) newSamplingWriter(stage report.Stage, out io.Writer) io.Writer {
	return io.MultiWriter(&t.samples[stage], out)
}

// sampleLines adds a block of lines to the task's sample of stage.
func (t *task) sampleLines(stage report.Stage, lines []byte) {
	_, _ = t.samples[stage].Write(lines) // it never fails
}
