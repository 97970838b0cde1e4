package report

import (
	"bytes"
	"slices"
)

// The limits that bound a Trace, along with the number of reducers.
const (
	maxTasksPerPhase = 2000
	maxHeavyKeys     = 10
	maxSampleRows    = 5
)

// Trace is what the local engine observes beyond the counters. It is not safe for concurrent use.
type Trace struct {
	Map, Reduce  Phase
	Partitions   []Partition // by reducer
	HeaviestKeys HeaviestKeys
	Samples      Samples
}

func (t *Trace) countShuffledRows() (rowCount int64) {
	for _, partition := range t.Partitions {
		rowCount += partition.RowCount
	}
	return rowCount
}

// Phase is all the map tasks or all the reduce tasks.
type Phase struct {
	TaskCount int    // including those that never started
	Tasks     []Task // the first maxTasksPerPhase that ended, and those that failed
}

// TaskState says how a task ended. Its value is also a class in the page's style sheet.
type TaskState string

// The states.
const (
	Succeeded TaskState = "succeeded"
	Failed    TaskState = "failed"
	Killed    TaskState = "killed" // because another task failed
)

// Task is one bar of the timeline.
type Task struct {
	Name                     Text
	State                    TaskState
	Slot                     int // tasks with the same slot run in sequence
	StartSeconds, EndSeconds float64
	InputRows                int64
}

// AddTask records a task that has ended.
func (p *Phase) AddTask(task Task) {
	if len(p.Tasks) < maxTasksPerPhase || task.State == Failed {
		p.Tasks = append(p.Tasks, task)
	}
}

// Partition is one reducer's input.
type Partition struct{ RowCount, KeyCount int64 }

// HeavyKey is a key and the number of its rows that reached its reducer.
type HeavyKey struct {
	Key      Text
	RowCount int64
	Reducer  int
}

// HeaviestKeys holds the keys with the most rows, in descending order. Ties go to the lower reducer, then to the key
// that was added first.
type HeaviestKeys []HeavyKey

// GetThreshold returns the row count that a later key of the same reducer must exceed to be kept.
func (h HeaviestKeys) GetThreshold() int64 {
	if len(h) < maxHeavyKeys {
		return 0
	}
	return h[len(h)-1].RowCount
}

// Add offers keys, in order.
func (h *HeaviestKeys) Add(keys ...HeavyKey) {
	for _, key := range keys {
		index := slices.IndexFunc(*h, func(other HeavyKey) bool {
			return other.RowCount < key.RowCount || other.RowCount == key.RowCount && other.Reducer > key.Reducer
		})
		if index < 0 {
			index = len(*h)
		}
		inserted := slices.Insert(*h, index, key)
		*h = inserted[:min(len(inserted), maxHeavyKeys)]
	}
}

// Stage is a point in a job's data flow.
type Stage int

// The stages, in order.
const (
	MapInput Stage = iota
	MapOutput
	CombineOutput
	ReduceInput
	JobOutput
	stageCount
)

// Samples has a Sample for each Stage.
type Samples [stageCount]Sample

// Merge takes each of a task's samples, unless a task with a lower taskOrder has rows at that stage. The result
// therefore does not depend on the order in which tasks end.
func (s *Samples) Merge(taskSamples *Samples, taskOrder int) {
	for stage, sample := range taskSamples {
		if len(sample.Rows) > 0 && (len(s[stage].Rows) == 0 || taskOrder < s[stage].taskOrder) {
			s[stage] = Sample{Rows: sample.Rows, taskOrder: taskOrder}
		}
	}
}

// Sample is an io.Writer that keeps the start of its first lines.
type Sample struct {
	Rows []Text

	taskOrder  int
	partialRow []byte // has one byte over maxRowBytes if the row is longer
}

// Write never fails. A line may span calls.
func (s *Sample) Write(lines []byte) (int, error) {
	for rest := lines; len(rest) > 0 && len(s.Rows) < maxSampleRows; {
		var segment []byte
		var isComplete bool
		segment, rest, isComplete = bytes.Cut(rest, []byte{'\n'})
		s.appendSegment(segment)
		if isComplete {
			s.endRow()
		}
	}
	return len(lines), nil
}

// AddRecord is Write for the line "key TAB value".
func (s *Sample) AddRecord(key, value []byte) {
	if len(s.Rows) < maxSampleRows {
		s.appendSegment(key)
		s.appendSegment([]byte{'\t'})
		s.appendSegment(value)
		s.endRow()
	}
}

func (s *Sample) appendSegment(segment []byte) {
	s.partialRow = append(s.partialRow, segment[:min(len(segment), maxRowBytes+1-len(s.partialRow))]...)
}

func (s *Sample) endRow() {
	s.Rows = append(s.Rows, TruncateRow(s.partialRow))
	s.partialRow = s.partialRow[:0]
}
