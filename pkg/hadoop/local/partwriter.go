package local

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"mrkit/pkg/hadoop/report"
	"mrkit/pkg/hadoop/streaming"
)

// partWriter writes a task's part file, like Hadoop's TextOutputFormat.
type partWriter struct {
	out         io.Writer
	parser      *streaming.BlockParser
	formatter   streaming.KeyValueFormatter
	buffer      []byte
	recordCount int64
}

const partFlushBytes = 64 << 10

func (t *task) getPartName() string {
	return fmt.Sprintf("part-%05d%s", t.index, t.job.Output.CodecSuffix)
}

// writePartFile creates the task's part file, calls produce to fill it, and adds its record count to counter.
func (t *task) writePartFile(
	parser streaming.KeyValueParser, counter streaming.Counter, produce func(*partWriter) error,
) error {
	path := filepath.Join(t.getAttemptOutputDir(), t.getPartName())
	var file *os.File
	err := t.runUnlessAborted(func() (err error) {
		file, err = os.Create(path)
		return err
	})
	if err != nil {
		return err
	}
	part := &partWriter{
		out:       file,
		parser:    streaming.NewBlockParser(parser),
		formatter: streaming.KeyValueFormatter{Separator: t.job.Output.Separator},
	}
	compressor, err := t.job.Output.NewCompressor(file)
	if err == nil && compressor != nil {
		part.out = compressor
	}
	part.out = t.newSamplingWriter(report.JobOutput, part.out)
	if err == nil {
		err = produce(part)
	}
	if err == nil {
		err = part.flush()
	}
	if err == nil && compressor != nil {
		err = compressor.Close()
	}
	fileBytes, seekErr := file.Seek(0, io.SeekCurrent)
	if err := errors.Join(err, seekErr, file.Close()); err != nil {
		return err
	}
	t.taskCounters[counter] += part.recordCount
	if part.recordCount == 0 && t.job.Output.IsLazy {
		return os.Remove(path)
	}
	t.taskCounters[streaming.BytesWritten] += fileBytes
	return nil
}

// writeLines writes a block of a command's output, parsed into records and formatted again as in Hadoop.
func (w *partWriter) writeLines(lines []byte) error {
	w.recordCount += int64(bytes.Count(lines, []byte{'\n'}))
	if w.parser.IsRoundTripSafe(lines, w.formatter.Separator) {
		_, err := w.out.Write(lines)
		return err
	}
	w.parser.ForEachRecord(lines, func(key, value []byte) { w.buffer = w.formatter.AppendLine(w.buffer, key, value) })
	return w.flush()
}

func (w *partWriter) writeRecord(key, value []byte) error {
	w.recordCount++
	w.buffer = w.formatter.AppendLine(w.buffer, key, value)
	if len(w.buffer) < partFlushBytes {
		return nil
	}
	return w.flush()
}

func (w *partWriter) flush() error {
	if len(w.buffer) == 0 {
		return nil
	}
	_, err := w.out.Write(w.buffer)
	w.buffer = w.buffer[:0]
	return err
}
