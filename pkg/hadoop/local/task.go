package local

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"mrkit/pkg/engine/extsort"
	"mrkit/pkg/hadoop/report"
	"mrkit/pkg/hadoop/stage"
	"mrkit/pkg/hadoop/streaming"
)

// taskType is the letter for the type in a task's ID.
type taskType rune

const (
	mapTask    taskType = 'm'
	reduceTask taskType = 'r'
)

// task is one map or reduce task, with the directories and the environment that Hadoop would give it.
type task struct {
	*execution
	*taskSlot
	ctx          context.Context
	kind         taskType
	index        int    // of the split or the partition
	id           string // without the prefix "task_"
	budget       taskBudget
	taskCounters streaming.Counters
	// discardsOutput is set for a reducer with no input, whose output and counters Hadoop discards.
	discardsOutput bool
	samples        report.Samples
	groups         groupCounter // of a reduce task's input
}

// taskSlot holds the resources that consecutive tasks of one worker reuse.
type taskSlot struct {
	slotIndex                 int
	stdinBuffer, stdoutBuffer []byte
	shuffleWriter             *extsort.Writer
	// The previous task's directories, if it left them clean. Renaming one is much faster than recreating it.
	reusableWorkDir, reusableTempDir, reusableOutputDir string
}

func newTaskSlot(index int, budget taskBudget) *taskSlot {
	bufferBytes := max(16<<10, min(256<<10, budget.total.Bytes/64))
	return &taskSlot{slotIndex: index, stdinBuffer: make([]byte, bufferBytes), stdoutBuffer: make([]byte, bufferBytes)}
}

func (t *task) String() string {
	if t.kind == mapTask {
		return fmt.Sprintf("map task %d (%s)", t.index, t.splits[t.index])
	}
	return fmt.Sprintf("reduce task %d (%s)", t.index, t.getPartName())
}

func (t *task) getAttemptID() string { return "attempt_" + t.id + "_0" }

func (t *task) runAndCommit(body func(*task) error) error {
	err := t.runUnlessAborted(t.createDirs)
	if err == nil {
		err = body(t)
	}
	if err == nil {
		err = t.addCounters(t.taskCounters)
	}
	if err == nil {
		err = t.runUnlessAborted(t.commitTask)
	}
	if err != nil {
		return fmt.Errorf("%s failed: %w", t, err)
	}
	return nil
}

func (t *task) buildEnvironment(step streaming.Step) []string {
	toolBytes := t.budget.commandBytes / max(1, t.pipedToolCounts[step.Command])
	env := append(os.Environ(),
		"PWD="+t.getWorkDir(), "MR_JOBS="+strconv.Itoa(t.budget.total.Jobs), "MR_MEM="+strconv.Itoa(toolBytes))
	env = append(env, stage.MemoryMarkerVariable+"="+t.getMemoryMarkerPath())
	if t.searchPath != "" {
		env = append(env, "PATH="+t.searchPath)
	}
	return slices.Concat(env, t.job.BuildEnvironment(t.buildProperties()), []string{"TMPDIR=" + t.getTempDir()})
}

// buildProperties returns the properties that the framework sets for the task.
func (t *task) buildProperties() streaming.Properties {
	properties := streaming.Properties{
		"mapreduce.job.id":                            "job_" + t.jobID,
		"mapreduce.job.maps":                          strconv.Itoa(len(t.splits)),
		"mapreduce.job.reduces":                       strconv.Itoa(t.job.ReducerCount),
		"mapreduce.output.fileoutputformat.outputdir": "file:" + t.targetDir,
		"mapreduce.task.attempt.id":                   t.getAttemptID(),
		"mapreduce.task.id":                           "task_" + t.id,
		"mapreduce.task.ismap":                        strconv.FormatBool(t.kind == mapTask),
		"mapreduce.task.output.dir":                   "file:" + t.getAttemptOutputDir(),
		"mapreduce.task.partition":                    strconv.Itoa(t.index),
	}
	if t.job.Properties["mapreduce.job.name"] == "" {
		properties["mapreduce.job.name"] = "streamjob"
	}
	if t.inputList != "" {
		properties["mapreduce.input.fileinputformat.inputdir"] = t.inputList
	}
	if t.kind == mapTask && t.splits[t.index].PackedFiles == nil {
		split := t.splits[t.index]
		properties["mapreduce.map.input.file"] = "file:" + t.toAbsolutePath(split.Path)
		properties["mapreduce.map.input.start"] = strconv.FormatInt(split.Start, 10)
		properties["mapreduce.map.input.length"] = strconv.FormatInt(split.Length, 10)
	}
	return properties
}

// formatInputList returns the job's inputs in Hadoop's format, or "" if that is too long for an environment variable.
func (r *Runner) formatInputList() string {
	const maxVariableBytes = 100_000 // on Linux, exec fails at 128 KiB
	var uris []string
	escaper := strings.NewReplacer(`\`, `\\`, ",", `\,`)
	for _, pattern := range r.job.Input.Patterns {
		uris = append(uris, "file:"+escaper.Replace(r.toAbsolutePath(pattern)))
	}
	list := strings.Join(uris, ",")
	if len(list) >= maxVariableBytes {
		return ""
	}
	return list
}
