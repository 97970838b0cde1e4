package local

// --check reruns the job, each time changing one thing that Hadoop leaves unspecified or that should not affect
// the result, and compares each rerun's rows with the job's as multisets.

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"mrkit/pkg/hadoop/report"
	"mrkit/pkg/hadoop/streaming"
)

// rerun is a variant of the job, and the hint to print if its output differs.
type rerun struct {
	variant
	hint string
}

const (
	combinerHint = "Hadoop may run a combiner any number of times, so it must keep its keys and their order, " +
		"and its output must be valid input for it"
	valueOrderHint = "Hadoop delivers a key's values in any order; to order them, move them into the key"
	splitHint      = "Hadoop may split a file at any line, so a mapper or a combiner may see any part of one"
	spillHint      = "Hadoop runs a combiner on each spill of a mapper's output, " +
		"so it may see any subset of a key's values"
	packingHint = "on Hadoop a mapper always reads stdin, so with --pack-files it must print the same rows " +
		"for a file in its arguments"
	reducerCountHint = "each reducer gets only some of the keys; make it print its last key, " +
		"use a partitioner for keys that belong together, " +
		"or add --fixed-reducers if the job needs exactly its number of reducers, as a global total does"
	retryHint = "Hadoop may run any task again, so its output must not depend on random numbers, the time " +
		"or the task's directories"
)

func (r *Runner) checkDeterminism(files []streaming.InputFile, splits []streaming.Split) error {
	reruns, err := r.planReruns(files, splits)
	if err != nil {
		return err
	}
	unchanged := variant{description: "with nothing changed", job: r.job, splits: splits, combinerPasses: 1}
	control := rerun{unchanged, retryHint}
	for _, rerun := range reruns {
		if err == nil {
			err = r.executeAndCompare(rerun)
		}
	}
	if err == nil && r.job.ReducerCount > 0 && !r.options.HasFixedReducers {
		err = r.checkReducerCounts(splits)
	}
	if err != nil {
		return cmp.Or(r.executeAndCompare(control), err) // the output may differ without any change
	}
	return nil
}

// checkReducerCounts reruns the job with one reducer, and with several. A few keys may all hash to one of several,
// which tests nothing, so it then tries a larger number.
func (r *Runner) checkReducerCounts(splits []streaming.Split) error {
	for _, reducerCount := range []int{1, 7, 11, 13} {
		if reducerCount == r.job.ReducerCount {
			continue
		}
		job, err := r.job.WithReducerCount(reducerCount)
		if err != nil {
			return fmt.Errorf("check failed: with several reducers, %w", err)
		}
		description := fmt.Sprintf("with %s instead of %d", english.Plural(reducerCount, "reducer", ""),
			r.job.ReducerCount)
		v := variant{description: description, job: job, splits: splits, combinerPasses: 1}
		if err := r.executeAndCompare(rerun{v, reducerCountHint}); err != nil {
			return err
		}
		if reducerCount > 1 && !r.currentExecution.Load().hasUndividedKeys() {
			break
		}
	}
	return nil
}

// hasUndividedKeys reports whether there were several keys, and one reducer got them all.
func (e *execution) hasUndividedKeys() bool {
	keyCount := e.jobCounters[streaming.ReduceInputGroups]
	hasAllKeys := func(partition report.Partition) bool { return partition.KeyCount == keyCount }
	return keyCount > 1 && slices.ContainsFunc(e.trace.Partitions, hasAllKeys)
}

// checkSettings fails if the job has a setting that Hadoop silently ignores or misreads.
func checkSettings(job *streaming.Job) error {
	if len(job.Warnings) == 0 {
		return nil
	}
	return errors.New("check failed: " + strings.Join(slices.Compact(job.Warnings), "\n  "))
}

func (r *Runner) planReruns(files []streaming.InputFile, splits []streaming.Split) ([]rerun, error) {
	var reruns []rerun
	addRerun := func(description, hint string, v variant) {
		v.description = description
		v.job = r.job
		reruns = append(reruns, rerun{v, hint})
	}
	if r.job.Combiner.IsCommand() {
		addRerun("with no combiner pass", combinerHint, variant{splits: splits})
		addRerun("with 2 combiner passes", combinerHint, variant{splits: splits, combinerPasses: 2})
	}
	if r.job.ReducerCount > 0 {
		addRerun("with values in reverse order", valueOrderHint,
			variant{splits: splits, valueOrder: reverseOrder, combinerPasses: 1})
		addRerun("with values shuffled", valueOrderHint,
			variant{splits: splits, valueOrder: randomOrder, combinerPasses: 1})
	}
	input := r.job.Input
	input.PacksFiles = false
	unpackedSplits, err := input.ComputeSplits(files)
	if err != nil {
		return nil, err
	}
	if len(unpackedSplits) > len(splits) {
		addRerun("with every file on stdin", packingHint, variant{splits: unpackedSplits, combinerPasses: 1})
	}
	if len(splits) > 0 {
		smallerSplits, err := computeSmallerSplits(input, files, unpackedSplits)
		if err != nil {
			return nil, err
		}
		if len(smallerSplits) > len(unpackedSplits) {
			description := fmt.Sprintf("with %d splits instead of %d", len(smallerSplits), len(splits))
			addRerun(description, splitHint, variant{splits: smallerSplits, combinerPasses: 1})
		} else {
			r.warnOnce("the check tried no other splits, as this input can be split in only one way")
		}
	}
	if r.job.Combiner.IsCommand() {
		addRerun("with 2 spills in each map", spillHint, variant{splits: splits, combinerPasses: 1, hasTwoSpills: true})
	}
	return reruns, nil
}

// computeSmallerSplits keeps the job's minimum split size and lines per map, because Hadoop guarantees those.
func computeSmallerSplits(
	in streaming.Input, files []streaming.InputFile, splits []streaming.Split,
) ([]streaming.Split, error) {
	largest := splits[max(0, slices.IndexFunc(splits, streaming.Split.IsSplittable))]
	in.MapCountHint = 1
	in.BlockBytes = largest.Length * 2 / 5
	if len(splits) < 8 {
		in.BlockBytes = largest.Length / 7
	}
	return in.ComputeSplits(files)
}

func (r *Runner) executeAndCompare(rerun rerun) error {
	dir := filepath.Join(r.scratchDir, "rerun")
	recreateDir := func() error { return errors.Join(removeAll(dir), os.Mkdir(dir, 0o777)) }
	if err := r.runUnlessAborted(recreateDir); err != nil {
		return err
	}
	if _, err := r.executeWithRestarts(rerun.variant, dir); err != nil {
		return fmt.Errorf("check failed: %s, %w", rerun.description, err)
	}
	diff, err := r.currentExecution.Load().compareOutputs([2]string{getCommittedDir(r.outputDir), getCommittedDir(dir)})
	if err != nil || !diff.found {
		return err
	}
	return fmt.Errorf("check failed: %s, the output differs first at key %q\n%s%s%s", rerun.description, diff.key,
		formatRows("job:  ", diff.rows[0]), formatRows("rerun:", diff.rows[1]), rerun.hint)
}

func formatRows(label string, rows []string) string {
	if len(rows) == 0 {
		rows = []string{"(no such row)"}
	}
	return "  " + label + " " + strings.Join(rows, "\n  "+label+" ") + "\n"
}
