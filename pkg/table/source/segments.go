package source

// Some compressed files consist of segments that can be decompressed independently: bzip2 and xz blocks,
// zstd frames, and gzip members that state their length. A splitter finds the segments, and a pool decompresses
// them. Splitting is speculative: if a segment fails, the file is decompressed again sequentially, and that result
// counts.
//
// Memory: a decoder and three output buffers per job, within decompressor.parallelBytes.

import (
	"encoding/binary"
	"errors"
	"io"
	"os"
	"slices"

	"github.com/klauspost/compress/zstd"

	"mrkit/pkg/engine/parallel"
)

// minSegmentBytes is the smallest compressed size that is worth a task.
const minSegmentBytes = 128 << 10

// A splitter returns the next segment as a complete compressed stream, or nil after the last.
type splitter func() (io.Reader, error)

// openFile decompresses file, in parallel if it has several segments. codec may be nil.
func (d *decompressor) openFile(codec *Codec, file *os.File) (io.ReadCloser, error) {
	if codec == nil {
		return d.openStream(nil, file)
	}
	bufferBytes := max(2<<20, min(32<<20, d.parallelBytes/d.jobs/4))
	jobs := min(d.jobs, d.parallelBytes/(codec.decoderBytes+3*bufferBytes))
	if jobs < 2 || codec.newSplitter == nil {
		return d.openStream(codec, file)
	}
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() || info.Size() < minSegmentBytes {
		return d.openStream(codec, file)
	}
	content := io.NewSectionReader(file, 0, info.Size())
	nextSegment := codec.newSplitter(content)
	if nextSegment == nil {
		return d.openStream(codec, file)
	}
	readEnd, writeEnd := io.Pipe()
	go func() {
		out := &countingWriter{Writer: writeEnd}
		err := d.decompressSegments(codec, nextSegment, parallel.Pool{Jobs: jobs, Out: out, BufferBytes: bufferBytes})
		if err != nil && !errors.Is(err, io.ErrClosedPipe) {
			err = d.newSequential().copyFromOffset(writeEnd, codec, content, out.count)
		}
		writeEnd.CloseWithError(err)
	}()
	return readEnd, nil
}

// newSequential returns a decompressor with d's limits, one job and its own decoders.
func (d *decompressor) newSequential() *decompressor {
	return &decompressor{jobs: 1, windowBytes: d.windowBytes, bytesRead: d.bytesRead}
}

// decompressSegments writes the decompressed segments to pool.Out, in order.
func (d *decompressor) decompressSegments(codec *Codec, nextSegment splitter, pool parallel.Pool) error {
	return pool.Run(func() parallel.Worker {
		var segment io.Reader
		sequential := d.newSequential()
		return parallel.Worker{
			Claim: func() (_ bool, err error) {
				segment, err = nextSegment()
				return segment != nil, err
			},
			Process: func(task *parallel.Task) error { return sequential.decompressSegment(task, codec, segment) },
		}
	})
}

func (d *decompressor) decompressSegment(task *parallel.Task, codec *Codec, segment io.Reader) error {
	stream, err := d.openStream(codec, segment)
	for err == nil {
		var n int
		task.Out = slices.Grow(task.Out, PeekBytes)
		n, err = stream.Read(task.Out[len(task.Out):cap(task.Out)])
		task.Out = task.Out[:len(task.Out)+n]
		if err == nil {
			err = task.Flush()
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// copyFromOffset writes the decompressed stream to w, without its first offset bytes.
func (d *decompressor) copyFromOffset(w io.Writer, codec *Codec, compressed io.Reader, offset int64) error {
	stream, err := d.openStream(codec, compressed)
	if err == nil {
		_, err = io.CopyN(io.Discard, stream, offset)
	}
	if errors.Is(err, io.EOF) {
		return newChangeError("truncated")
	} else if err == nil {
		_, err = io.Copy(w, struct{ io.Reader }{stream}) // hides the decoder's WriteTo, which cannot follow a Read
	}
	return err
}

type countingWriter struct {
	io.Writer
	count int64
}

func (w *countingWriter) Write(data []byte) (int, error) {
	n, err := w.Writer.Write(data)
	w.count += int64(n)
	return n, err
}

func newGzipSplitter(file *io.SectionReader) splitter {
	return newFrameSplitter(file, readGzipMemberLength)
}

func newZstdSplitter(file *io.SectionReader) splitter {
	return newFrameSplitter(file, readZstdFrameLength)
}

// newFrameSplitter groups frames into segments, or returns nil if there is only one segment.
// readLength returns the length of the frame at offset, or 0 if that is unknown.
func newFrameSplitter(file *io.SectionReader, readLength func(file io.ReaderAt, offset int64) int64) splitter {
	// A boundary needs a known frame on both sides, so that trailing data is read with the last frame.
	findSegmentEnd := func(start int64) int64 {
		end := start
		for length := readLength(file, start); length > 0; {
			end += length
			length = readLength(file, end)
			if length > 0 && end-start >= minSegmentBytes {
				return end
			}
		}
		return file.Size()
	}
	start, end := int64(0), findSegmentEnd(0)
	if end == file.Size() {
		return nil
	}
	return func() (io.Reader, error) {
		if start == file.Size() {
			return nil, nil
		}
		segment := io.NewSectionReader(file, start, end-start)
		start, end = end, findSegmentEnd(end)
		return segment, nil
	}
}

// readGzipMemberLength returns the length that bgzip or appendGzipMember stores in a member's header, or 0.
func readGzipMemberLength(file io.ReaderAt, offset int64) int64 {
	const bgzipSubfield = "BC\x02\x00"
	var header [20]byte
	_, err := file.ReadAt(header[:], offset)
	if err != nil || string(header[:4]) != gzipMagicWithExtraField {
		return 0
	}
	switch string(header[12:16]) {
	case bgzipSubfield:
		return int64(binary.LittleEndian.Uint16(header[16:])) + 1
	case memberLengthSubfield:
		return int64(binary.LittleEndian.Uint32(header[16:]))
	}
	return 0
}

// readZstdFrameLength follows a frame's block headers. It returns 0 if the frame is too large for a segment.
func readZstdFrameLength(file io.ReaderAt, offset int64) int64 {
	const (
		maxFrameBytes    = 32 << 20
		blockHeaderBytes = 3
		lastBlockFlag    = 1
		blockTypeMask    = 6
		runLengthBlock   = 2
	)
	frame, ok := readZstdHeader(file, offset)
	if !ok || hasLargeWindow(frame) {
		return 0
	}
	length := int64(frame.HeaderSize)
	if frame.Skippable {
		return length + int64(frame.SkippableSize)
	}
	for length < maxFrameBytes {
		var buffer [4]byte
		if _, err := file.ReadAt(buffer[:blockHeaderBytes], offset+length); err != nil {
			break
		}
		blockHeader := binary.LittleEndian.Uint32(buffer[:])
		length += blockHeaderBytes
		if blockHeader&blockTypeMask == runLengthBlock {
			length++
		} else {
			length += int64(blockHeader >> 3)
		}
		if blockHeader&lastBlockFlag != 0 {
			if frame.HasCheckSum {
				length += 4
			}
			return length
		}
	}
	return 0
}

func readZstdHeader(file io.ReaderAt, offset int64) (frame zstd.Header, ok bool) {
	var buffer [zstd.HeaderMaxSize]byte
	n, _ := file.ReadAt(buffer[:], offset) // the decoder reports a read error later
	err := frame.Decode(buffer[:n])
	return frame, err == nil
}

func hasLargeWindow(frame zstd.Header) bool {
	return frame.WindowSize > standardWindowBytes || frame.SingleSegment && frame.FrameContentSize > standardWindowBytes
}

func hasLargeZstdWindow(file io.ReaderAt) bool {
	frame, ok := readZstdHeader(file, 0)
	return ok && hasLargeWindow(frame)
}
