package sink

import (
	"io"
	"slices"

	"mrkit/pkg/engine/parallel"
	"mrkit/pkg/table/source"
)

// CompressedBlockBytes is the size of the text in each gzip member or zstd frame. It is fixed, so that the file
// does not depend on -j and --mem.
const CompressedBlockBytes = source.CompressedBlockBytes

// compressionBytesPerJob is the memory of a worker: its input, its output buffers and its codec's state.
const compressionBytesPerJob = (1+parallel.BuffersPerWorker)*CompressedBlockBytes + source.CompressorBytes

// A compressor cuts a stream into blocks, and compresses them independently.
type compressor struct {
	out      io.Writer
	codec    *source.Codec
	pipeline *parallel.Pipeline // nil for one job
	block    []byte
}

func newCompressor(out io.Writer, codec *source.Codec, jobs int) *compressor {
	c := &compressor{out: out, codec: codec}
	if jobs > 1 {
		c.pipeline = parallel.NewPipeline(parallel.Pool{Jobs: jobs, Out: out, BufferBytes: CompressedBlockBytes},
			func(task *parallel.Task, block []byte) error {
				task.Out = codec.AppendCompressed(task.Out, block)
				return nil
			})
		c.block = c.pipeline.AcquireBlock()
	}
	return c
}

func (c *compressor) Write(data []byte) (int, error) {
	for rest := data; len(rest) > 0; {
		// A full block waits for more data, so that the last block is empty only if the stream is.
		if len(c.block) == CompressedBlockBytes {
			if err := c.writeBlock(); err != nil {
				return 0, err
			}
			c.block = slices.Grow(c.block, CompressedBlockBytes)
		}
		length := min(len(rest), CompressedBlockBytes-len(c.block))
		c.block = append(c.block, rest[:length]...)
		rest = rest[length:]
	}
	return len(data), nil
}

func (c *compressor) writeBlock() error {
	if c.pipeline != nil {
		err := c.pipeline.Submit(c.block)
		c.block = c.pipeline.AcquireBlock()
		return err
	}
	buffer := getBuffer()
	defer buffers.Put(buffer)
	buffer.Data, buffer.Out, buffer.Err = c.codec.AppendCompressed(buffer.Data, c.block), c.out, nil
	buffer.Flush()
	c.block = c.block[:0]
	return buffer.Err
}

func (c *compressor) stop() error {
	if c.pipeline == nil {
		return nil
	}
	return c.pipeline.Close()
}
