package sort

import (
	"io"

	"mrkit/pkg/engine/extsort"
	"mrkit/pkg/table/input"
)

// A streaming merge needs bytesPerFile for each file, and bytesPerMergeJob for each job after the first.
const (
	bytesPerFile     = 2 << 20
	bytesPerMergeJob = 6 << 20
)

func (j *Job) computeMergeJobCount() int {
	freeBytes := max(0, j.options.Budget.Bytes-len(j.inputOptions.Files)*bytesPerFile)
	return min(j.inputOptions.Budget.Jobs, 1+freeBytes/bytesPerMergeJob)
}

// openMergeInputs opens a reader for each file, and checks that their headers agree.
func (j *Job) openMergeInputs() error {
	paths := j.inputOptions.Files
	options := j.inputOptions
	options.Budget.Jobs = max(1, j.computeMergeJobCount()/len(paths))
	options.Budget.Bytes = linesPerReaderBudget * j.computeMergeLineLimit()
	for _, path := range paths {
		options.Files = []string{path}
		reader, err := input.Open(options)
		if err != nil {
			return rewriteLimitError(path, err)
		}
		j.readers = append(j.readers, reader)
	}
	j.headerReader = j.readers[0]
	for _, reader := range j.readers[1:] {
		if j.headerReader.Header == nil {
			j.headerReader = reader
		} else if err := j.headerReader.CheckSameHeader(reader); err != nil {
			return err
		}
	}
	return nil
}

// mergeStreams is a k-way merge of the files, with no temporary file.
func (j *Job) mergeStreams(out io.Writer) error {
	const copiesPerChunk = 16 // at most, per job: in the reader, as keys, in the stream and in output buffers
	jobCount := j.computeMergeJobCount()
	longChunkBytes := max(bytesPerMergeJob, j.options.Budget.Bytes/(jobCount+len(j.readers))) / copiesPerChunk
	streams := make([]*extsort.Stream, len(j.readers))
	for i, reader := range j.readers {
		streams[i] = extsort.NewStream(1 + 2*(jobCount-1)/len(j.readers))
		go func() {
			err := j.fillStream(streams[i], reader, longChunkBytes)
			streams[i].Close(rewriteLimitError(j.inputOptions.Files[i], err))
		}()
	}
	if err := extsort.MergeStreams(streams, jobCount, out, j.getCombinerFactory(), j.layout.newPrinter); err != nil {
		return err
	}
	return j.checkKeyPresence()
}

// fillStream encodes one file's rows into stream, and checks their order.
func (j *Job) fillStream(stream *extsort.Stream, reader *input.Reader, longChunkBytes int) error {
	validator, presences := j.newOrderValidator(), j.newFilePresences()
	return reader.ForEachChunk(nil, func() func(*input.Chunk) error {
		writer := stream.NewWriter()
		encoder := &encoder{layout: j.layout, filePresences: presences, stream: writer}
		encoder.orderChecker = validator.NewChecker()
		return func(chunk *input.Chunk) error {
			isLong := chunk.HasLongLine() || len(chunk.Data) > longChunkBytes
			if err := encoder.encodeBounded(chunk, validator, isLong); err != nil {
				return err
			}
			writer.Flush(isLong) // in input order, because the order check has waited for all earlier chunks
			return nil
		}
	})
}
