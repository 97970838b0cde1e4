package local

// A map task's records go to a part file (mapToPartFile) or to the shuffle sorter (mapToShuffle). With a combiner they
// first enter a sorter of the task's own, whose partitions are piped through the combiner.

import (
	"cmp"
	"errors"
	"io"
	"slices"

	"mrkit/pkg/engine/extsort"
	"mrkit/pkg/hadoop/report"
	"mrkit/pkg/hadoop/streaming"
)

// runMapper passes a mapper command's output to consumeLines, or the identity mapper's records to consumeRecord.
func (t *task) runMapper(consumeLines func([]byte) error, consumeRecord func(key, value []byte) error) error {
	split := t.splits[t.index]
	sampleAndConsume := func(lines []byte) error {
		t.sampleLines(report.MapOutput, lines)
		return consumeLines(lines)
	}
	if split.PackedFiles != nil {
		return t.runPackedMapper(split.PackedFiles, sampleAndConsume)
	}
	return t.readSplit(split, func(reader *streaming.RecordReader) error {
		if !t.job.Mapper.IsCommand() {
			return t.runIdentityMapper(reader, consumeRecord)
		}
		writeInput := func(stdin io.Writer) error { return t.writeMapInput(stdin, reader) }
		return t.runCommand("mapper", t.job.Mapper, writeInput, sampleAndConsume)
	})
}

// readSplit opens split for consume, and then counts what that has read.
func (t *task) readSplit(split streaming.Split, consume func(*streaming.RecordReader) error) error {
	in := t.job.Input
	in.MemoryBytes = t.budget.total.Bytes
	reader, err := in.OpenSplit(split, &t.inputBytesRead)
	if err != nil {
		return err
	}
	t.warnOnce(reader.Warning)
	err = consume(reader)
	if reader.SkippedCount > 0 {
		t.warnOnce(split.Path + " has lines that mapreduce.input.linerecordreader.line.maxlength drops")
	}
	t.taskCounters[streaming.MapInputRecords] += reader.RecordCount
	t.taskCounters[streaming.BytesRead] += reader.FileBytes
	return errors.Join(cmp.Or(err, reader.CheckUnchanged()), reader.Close())
}

func (t *task) writeMapInput(stdin io.Writer, reader *streaming.RecordReader) error {
	out := t.newSamplingWriter(report.MapInput, stdin)
	return reader.WriteLines(out, t.job.MapInput, t.stdinBuffer, getMaxLineBytes(t.budget.total))
}

func (t *task) runIdentityMapper(reader *streaming.RecordReader, consumeRecord func(key, value []byte) error) error {
	return reader.ForEachRecord(getMaxLineBytes(t.budget.total), func(key, value []byte) error {
		if t.job.TypeMismatchErr != nil {
			return t.job.TypeMismatchErr
		}
		t.samples[report.MapInput].AddRecord(key, value)
		t.samples[report.MapOutput].AddRecord(key, value)
		return consumeRecord(key, value)
	})
}

// runPackedMapper gives files to the mapper as arguments. It also reads them, for the counters and the sample.
func (t *task) runPackedMapper(files []streaming.InputFile, consumeLines func([]byte) error) error {
	mapper := t.job.Mapper
	mapper.Args = slices.Clone(mapper.Args)
	mapper.HasFileArgs = true
	for _, file := range files {
		mapper.Args = append(mapper.Args, t.toAbsolutePath(file.Path))
	}
	discardLines := func(reader *streaming.RecordReader) error { return t.writeMapInput(io.Discard, reader) }
	readFiles := func(io.Writer) error {
		for _, file := range files {
			if err := cmp.Or(t.ctx.Err(), t.readSplit(file.AsSplit(), discardLines)); err != nil {
				return err
			}
		}
		return nil
	}
	return t.runCommand("mapper", mapper, readFiles, consumeLines)
}

// mapToPartFile is the body of a map task in a map-only job.
func (t *task) mapToPartFile() error {
	return t.writePartFile(t.job.MapOutput, streaming.MapOutputRecords, func(part *partWriter) error {
		return t.runMapper(part.writeLines, part.writeRecord)
	})
}

// mapToShuffle is the body of a map task in a job with reducers.
func (t *task) mapToShuffle() error {
	first, err := t.openCollector(t.combinerPasses)
	if err != nil {
		return err
	}
	defer t.closeCollector(first)
	spills := []*outputCollector{first}
	collect := first.collect
	if t.hasTwoSpills {
		second, err := t.openCollector(t.combinerPasses)
		if err != nil {
			return err
		}
		defer t.closeCollector(second)
		spills = append(spills, second)
		collect = distributeUnevenly(first, second)
	}
	getCollectorErr := func() error { return cmp.Or(first.Err(), spills[len(spills)-1].Err()) }

	parser := streaming.NewBlockParser(t.job.MapOutput)
	consumeLines := func(lines []byte) error {
		if err := t.observeRecordSize(len(lines)); err != nil {
			return err
		}
		parser.ForEachRecord(lines, collect)
		return getCollectorErr()
	}
	consumeRecord := func(key, value []byte) error {
		if err := t.observeRecordSize(len(key) + len(value)); err != nil {
			return err
		}
		collect(key, value)
		return getCollectorErr()
	}
	if err := t.runMapper(consumeLines, consumeRecord); err != nil {
		return err
	}
	t.taskCounters[streaming.MapOutputMaterializedBytes] += int64(t.job.ReducerCount) * streaming.SegmentOverheadBytes
	for _, spill := range spills {
		t.taskCounters[streaming.MapOutputBytes] += spill.sizes.GetSerializedBytes()
		t.taskCounters[streaming.MapOutputRecords] += spill.recordCount
		if err := t.combineAndFlush(spill, t.combinerPasses); err != nil {
			return err
		}
	}
	return nil
}

// distributeUnevenly divides records in the golden ratio. The sequence is aperiodic, so it cannot follow a pattern in
// the keys.
func distributeUnevenly(smaller, larger *outputCollector) func(key, value []byte) {
	const step = 0x61c88647 // 2^32 / φ²
	var phase uint32
	return func(key, value []byte) {
		if phase < step {
			smaller.collect(key, value)
		} else {
			larger.collect(key, value)
		}
		phase -= step
	}
}

// combineAndFlush takes a collector's records through the remaining combiner passes into the shuffle sorter.
func (t *task) combineAndFlush(collector *outputCollector, remainingPasses int) error {
	if remainingPasses == 0 {
		for partition, recordCount := range collector.partitionCounts {
			t.partitionRecordCounts[partition].Add(recordCount)
		}
		t.taskCounters[streaming.MapOutputMaterializedBytes] += collector.sizes.GetMaterializedBytes()
		t.taskCounters[streaming.SpilledRecords] += collector.recordCount // Hadoop writes all map output to disk
		return collector.flush()
	}
	combined, err := t.openCollector(remainingPasses - 1)
	if err != nil {
		return err
	}
	defer t.closeCollector(combined)
	if err := t.runCombiner(collector, combined); err != nil {
		return err
	}
	return t.combineAndFlush(combined, remainingPasses-1)
}

// openCollector returns a collector for the shuffle sorter or, if a combiner pass remains, for a new sorter.
func (t *task) openCollector(remainingPasses int) (*outputCollector, error) {
	if remainingPasses == 0 {
		if t.shuffleWriter == nil {
			t.shuffleWriter = t.shuffleSorter.NewWriter()
		}
		return t.newOutputCollector(t.shuffleSorter, t.shuffleWriter), nil
	}
	sorterCount := t.combinerPasses
	if t.hasTwoSpills {
		sorterCount++
	}
	budget := t.budget.combiners
	budget.Bytes /= sorterCount
	sorter, err := extsort.New(extsort.Options{Budget: budget})
	if err != nil {
		return nil, err
	}
	return t.newOutputCollector(sorter, sorter.NewWriter()), nil
}

func (t *task) closeCollector(collector *outputCollector) {
	if collector.sorter != t.shuffleSorter {
		collector.sorter.Close()
	}
}

// runCombiner runs the combiner once for each non-empty partition of input.
func (t *task) runCombiner(input, output *outputCollector) error {
	if err := input.flush(); err != nil {
		return err
	}
	sorted, err := input.sorter.Finish()
	if err != nil {
		return err
	}
	parser := streaming.NewBlockParser(t.job.ReduceOutput)
	isSorted := true
	for partition, recordCount := range input.partitionCounts {
		if recordCount == 0 {
			continue
		}
		writeInput := func(stdin io.Writer) error {
			return t.scanPartition(stdin, sorted, partition, t.newReduceInputPrinter)
		}
		err := t.runCommand("combiner", t.job.Combiner, writeInput, func(lines []byte) error {
			t.sampleLines(report.CombineOutput, lines)
			parser.ForEachRecord(lines, func(key, value []byte) {
				if !output.collectCombined(partition, key, value) {
					isSorted = false
				}
			})
			return output.Err()
		})
		if err != nil {
			return err
		}
	}
	if !isSorted {
		t.warnOnce("the combiner prints keys out of order, and Hadoop does not sort them again, " +
			"so the reducers' input is unsorted; see mr-run --check")
	}
	t.taskCounters[streaming.CombineInputRecords] += input.recordCount
	t.taskCounters[streaming.CombineOutputRecords] += output.recordCount
	return nil
}
