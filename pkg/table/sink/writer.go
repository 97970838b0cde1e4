package sink

// A Writer's data passes through up to two ordered pipelines, each of which runs on all cores:
//
//	Write -> blocks of whole lines -> encoder -> blocks of CompressedBlockBytes -> codec -> destination
//
// TSV without escapes bypasses the first. No whole line waits for a later Write, so an idle pipe sees its rows,
// unless they are compressed or aligned.
//
// Memory: Options.Budget, and a copy of a line that arrives in several writes.

import (
	"bytes"
	"cmp"
	"io"
	"slices"
	"sync"

	"mrkit/pkg/engine/memory"
	"mrkit/pkg/engine/parallel"
	"mrkit/pkg/table/cell"
	"mrkit/pkg/table/encode"
	"mrkit/pkg/table/source"
)

const (
	minBlockBytes = 16 << 10 // a smaller write is not worth a goroutine switch
	maxBlockBytes = 256 << 10
	// maxExpansion is the ratio of output to input above which a worker waits for its turn to write.
	maxExpansion = 4
	// blocksPerJob is the memory of an encoding worker: its input, its output buffers, and slack for their growth.
	blocksPerJob = 4 + maxExpansion*parallel.BuffersPerWorker
)

// WriterOptions configures NewWriter.
type WriterOptions struct {
	encode.Options
	Codec *source.Codec // nil for no compression; see CheckName
}

// GetBufferBytes returns the part of total that a Writer should get as its budget.
func (o WriterOptions) GetBufferBytes(total memory.Budget) int {
	return o.getEncodingBytes(total.Jobs, total.Bytes/16) + o.getCompressionBytes(total.Jobs, total.Bytes/4)
}

func (o WriterOptions) getEncodingBytes(jobs, maxBytes int) int {
	if o.IsTSV() && !o.Flattens {
		return 0
	}
	return min(maxBytes, jobs*blocksPerJob*maxBlockBytes)
}

func (o WriterOptions) getCompressionBytes(jobs, maxBytes int) int {
	if o.Codec == nil {
		return 0
	}
	return min(maxBytes, jobs*compressionBytesPerJob)
}

// A Writer encodes and compresses TSV lines of escaped cells. Calls must not overlap. A call may return the error of
// an earlier Write, and every call after an error returns it again. End it with either Close or Abort.
type Writer struct {
	options    WriterOptions
	out        io.Writer   // compressor, or else the destination
	compressor *compressor // may be nil

	isDeclared  bool
	encoder     encode.Encoder     // nil if the lines are written unchanged
	pipeline    *parallel.Pipeline // nil if the budget has only one job's memory
	blockBytes  int
	partialLine []byte
	err         error
}

// buffers holds each *encode.Buffer that is not in use, so that an idle Writer needs none.
var buffers = sync.Pool{New: func() any { return new(encode.Buffer) }}

func getBuffer() *encode.Buffer { return buffers.Get().(*encode.Buffer) }

// NewWriter returns a Writer to destination, which it does not close.
func NewWriter(destination io.Writer, options WriterOptions, budget memory.Budget) *Writer {
	w := &Writer{options: options, out: destination}
	encodingBudget := budget
	encodingBudget.Bytes = options.getEncodingBytes(budget.Jobs, budget.Bytes)
	if options.Codec != nil {
		encodingBudget.Bytes = min(encodingBudget.Bytes, budget.Bytes/5)
		compressionJobs := min(budget.Jobs, (budget.Bytes-encodingBudget.Bytes)/compressionBytesPerJob)
		w.compressor = newCompressor(destination, options.Codec, compressionJobs)
		w.out = w.compressor
	}
	w.blockBytes = encodingBudget.BytesPerJob(blocksPerJob*minBlockBytes, blocksPerJob*maxBlockBytes) / blocksPerJob
	if jobs := min(budget.Jobs, encodingBudget.Bytes/(blocksPerJob*w.blockBytes)); jobs > 1 {
		pool := parallel.Pool{Jobs: jobs, Out: w.out, BufferBytes: maxExpansion * w.blockBytes}
		w.pipeline = parallel.NewPipeline(pool, w.encodeInTask)
	}
	return w
}

// DeclareColumns writes what precedes the rows. It must precede Write, which otherwise declares an empty schema.
func (w *Writer) DeclareColumns(schema encode.Schema) error {
	w.isDeclared = true
	w.encoder, w.err = encode.New(w.options.Options, schema)
	if w.err == nil {
		w.err = w.encodeInline(w.encoder.Begin)
	}
	return w.err
}

// DisableEncoding makes the Writer only compress. It takes the place of DeclareColumns.
func (w *Writer) DisableEncoding() { w.isDeclared = true }

// Write implements io.Writer. data need not end at a line end.
func (w *Writer) Write(data []byte) (int, error) {
	if !w.isDeclared {
		w.err = w.DeclareColumns(encode.Schema{})
	}
	if w.err == nil {
		w.err = w.writeData(data)
	}
	if w.err != nil {
		return 0, w.err
	}
	return len(data), nil
}

func (w *Writer) writeData(data []byte) error {
	if w.encoder == nil || w.options.IsTSV() && len(w.partialLine) == 0 && !cell.HasEscapes(data) {
		if err := w.waitForPipeline(); err != nil {
			return err
		}
		_, err := w.out.Write(data)
		return err
	}
	if firstEnd := bytes.IndexByte(data, '\n') + 1; len(w.partialLine) > 0 && firstEnd > 0 {
		w.extendPartialLine(data[:firstEnd])
		if err := w.encodeLines(w.partialLine); err != nil {
			return err
		}
		w.partialLine, data = w.partialLine[:0], data[firstEnd:]
	}
	lastEnd := bytes.LastIndexByte(data, '\n') + 1
	if lastEnd > 0 && cap(w.partialLine) > maxBlockBytes {
		w.partialLine = nil // only consecutive long lines reuse its storage
	}
	w.extendPartialLine(data[lastEnd:])
	return w.encodeLines(data[:lastEnd])
}

// extendPartialLine leaves spare capacity after a long cell, so that the rest of its row does not copy it again.
func (w *Writer) extendPartialLine(data []byte) {
	if len(data) > cap(w.partialLine)-len(w.partialLine) {
		w.partialLine = slices.Grow(w.partialLine, len(data)+len(data)/8)
	}
	w.partialLine = append(w.partialLine, data...)
}

func (w *Writer) encodeLines(lines []byte) error {
	for block := range encode.SplitLines(lines, w.blockBytes) {
		var err error
		if w.shouldSubmit(block) {
			err = w.pipeline.Submit(append(w.pipeline.AcquireBlock(), block...))
		} else {
			err = w.encodeInline(func(buffer *encode.Buffer) error { return w.encoder.Encode(buffer, block) })
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// shouldSubmit reports whether block is for the pipeline. A long line is not, as that would copy it.
func (w *Writer) shouldSubmit(block []byte) bool {
	if w.pipeline == nil || len(block) > w.blockBytes || !w.encoder.IsConcurrent() {
		return false
	}
	return len(block) > minBlockBytes/2 || !w.pipeline.IsIdle()
}

func (w *Writer) waitForPipeline() error {
	if w.pipeline == nil {
		return nil
	}
	return w.pipeline.Wait()
}

// encodeInline calls fill on this goroutine, and writes its output after that of the pipeline.
func (w *Writer) encodeInline(fill func(*encode.Buffer) error) error {
	if err := w.waitForPipeline(); err != nil {
		return err
	}
	buffer := getBuffer()
	defer buffers.Put(buffer)
	buffer.Out, buffer.MaxBytes, buffer.Err = w.out, maxBlockBytes, nil
	err := fill(buffer)
	buffer.Flush()
	return cmp.Or(buffer.Err, err)
}

func (w *Writer) encodeInTask(task *parallel.Task, block []byte) error {
	buffer := getBuffer()
	defer buffers.Put(buffer)
	ownData := buffer.Data
	buffer.Data, buffer.Out, buffer.MaxBytes, buffer.Err = task.Out, task, maxExpansion*w.blockBytes, nil
	task.Out = nil // the buffer has its storage, and Task.Write does not copy more than Pool.BufferBytes
	err := w.encoder.Encode(buffer, block)
	task.Out, buffer.Data = buffer.Data, ownData
	return err
}

// Close writes all that is buffered. It adds a line end to a last line that it has to encode.
func (w *Writer) Close() error {
	if len(w.partialLine) > 0 {
		_, _ = w.Write([]byte{'\n'}) // it sets w.err
	}
	if w.err == nil && w.encoder != nil {
		w.err = w.encodeInline(func(buffer *encode.Buffer) error {
			w.encoder.End(buffer)
			return nil
		})
	}
	if w.err == nil && w.compressor != nil {
		w.err = w.compressor.writeBlock()
	}
	return w.Abort()
}

// Abort waits for the blocks in progress, and drops what is buffered. It returns the first error of any Write.
func (w *Writer) Abort() error {
	if w.pipeline != nil {
		w.err = cmp.Or(w.err, w.pipeline.Close())
	}
	if w.compressor != nil {
		w.err = cmp.Or(w.err, w.compressor.stop())
	}
	w.pipeline, w.compressor, w.encoder = nil, nil, nil
	return w.err
}
