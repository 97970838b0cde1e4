package local

import (
	"io"

	"mrkit/pkg/engine/extsort"
	"mrkit/pkg/engine/parallel"
	"mrkit/pkg/hadoop/report"
	"mrkit/pkg/hadoop/streaming"
)

// reducePartition is the body of a reduce task.
func (t *task) reducePartition() error {
	recordCount := t.partitionRecordCounts[t.index].Load()
	t.discardsOutput = recordCount == 0
	t.groups = groupCounter{layout: &t.layout, partition: t.index}
	err := t.writePartFile(t.job.ReduceOutput, streaming.ReduceOutputRecords, func(part *partWriter) error {
		switch {
		case t.job.Reducer.IsAggregate:
			return t.runAggregateReducer(part)
		case !t.job.Reducer.IsCommand():
			part.recordCount = recordCount
			return t.writeReduceInput(part.out, t.newIdentityPrinter)
		case t.discardsOutput:
			return t.runReducerWithoutInput()
		}
		writeInput := func(stdin io.Writer) error { return t.writeReduceInput(stdin, t.newReduceInputPrinter) }
		return t.runCommand("reducer", t.job.Reducer, writeInput, part.writeLines)
	})
	t.groups.closeLast()
	t.taskCounters[streaming.ReduceInputGroups] += t.groups.groupCount
	t.taskCounters[streaming.ReduceInputRecords] += recordCount
	t.taskCounters[streaming.SpilledRecords] += recordCount // Hadoop merges a reducer's input to disk
	return err
}

func (t *task) runReducerWithoutInput() error {
	writeNothing := func(io.Writer) error { return nil }
	return t.runCommand("reducer", t.job.Reducer, writeNothing, func([]byte) error {
		if !t.isRerun() {
			t.warnOnce("a reducer with no input wrote output, which Hadoop discards")
		}
		return nil
	})
}

// writeReduceInput prints the reduce task's partition, and counts its groups.
func (t *task) writeReduceInput(out io.Writer, newPrinter func() extsort.Consumer) error {
	newConsumer := func() extsort.Consumer { return t.groups.wrapConsumer(newPrinter()) }
	return t.scanPartition(t.newSamplingWriter(report.ReduceInput, out), t.sortedMapOutput, t.index, newConsumer)
}

// newReduceInputPrinter prints the lines that a reducer or a combiner reads.
func (t *task) newReduceInputPrinter() extsort.Consumer {
	formatter := t.job.ReduceInput
	if t.job.MapOutput.KeyOnly {
		formatter.Separator += "(null)" // NullWritable.toString
	}
	return t.layout.newLinePrinter(formatter)
}

// newIdentityPrinter prints the lines that the identity reducer writes.
func (t *task) newIdentityPrinter() extsort.Consumer {
	formatter := streaming.KeyValueFormatter{Separator: t.job.Output.Separator, KeyOnly: t.job.MapOutput.KeyOnly}
	return t.layout.newLinePrinter(formatter)
}

func (t *task) scanPartition(
	out io.Writer, sorted *extsort.Sorted, partition int, newConsumer func() extsort.Consumer,
) error {
	options := extsort.ScanOptions{Prefix: t.layout.encodePartition(partition), Jobs: t.budget.total.Jobs, Out: out}
	return sorted.ForEachRange(options, newConsumer)
}

func (t *task) runAggregateReducer(part *partWriter) error {
	aggregator := streaming.Aggregator{Emit: part.writeRecord}
	var keyBuffer []byte
	addRecord := func(sortKey, payload []byte) error {
		key, value := t.layout.decodeRecord(sortKey, payload, &keyBuffer)
		t.samples[report.ReduceInput].AddRecord(key, value)
		return aggregator.Add(key, value)
	}
	// One worker gets the ranges in order, so a key may span ranges.
	options := extsort.ScanOptions{Prefix: t.layout.encodePartition(t.index), Jobs: 1}
	err := t.sortedMapOutput.ForEachRange(options, func() extsort.Consumer {
		return t.groups.wrapConsumer(func(records extsort.Source, _ *parallel.Task) error {
			return extsort.ForEach(records, addRecord, t.ctx.Err)
		})
	})
	if err != nil {
		return err
	}
	return aggregator.Flush()
}
