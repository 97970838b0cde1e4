package source

import (
	"io"
	"path/filepath"
	"strings"
	"sync/atomic"
)

// A Codec is a compression format. A nil *Codec stands for no compression.
type Codec struct {
	suffix       string
	decoderBytes int // the approximate memory of one decoder, unless hasLargeWindow is true
	openStream   func(*decompressor) (io.ReadCloser, error)

	// Each of these may be nil.
	newSplitter      func(file *io.SectionReader) splitter // returns nil if the file is a single segment
	hasLargeWindow   func(file io.ReaderAt) bool
	appendCompressed func(dst, block []byte) []byte
}

var codecs = []*Codec{
	{
		suffix: ".gz", decoderBytes: 256 << 10, openStream: (*decompressor).openGzip,
		newSplitter: newGzipSplitter, appendCompressed: appendGzipMember,
	},
	{
		suffix: ".zst", decoderBytes: standardWindowBytes + 4<<20, openStream: (*decompressor).openZstd,
		newSplitter: newZstdSplitter, hasLargeWindow: hasLargeZstdWindow, appendCompressed: appendZstdFrame,
	},
	{suffix: ".bz2", decoderBytes: 8 << 20, openStream: (*decompressor).openBzip2, newSplitter: newBzip2Splitter},
	{
		// The library allocates a dictionary for each block, so the previous one may not yet be collected.
		suffix: ".xz", decoderBytes: 2*standardWindowBytes + 1<<20, openStream: (*decompressor).openXZ,
		newSplitter: newXZSplitter, hasLargeWindow: hasLargeXZWindow,
	},
	{suffix: ".deflate", decoderBytes: 256 << 10, openStream: (*decompressor).openZlib},
	{suffix: ".lz4", decoderBytes: 8 << 20, openStream: (*decompressor).openLZ4},
	{suffix: ".snappy", decoderBytes: 768 << 10, openStream: (*decompressor).openSnappy},
}

// LookupCodec returns the codec for the suffix of path, in any case, or nil.
func LookupCodec(path string) *Codec {
	suffix := strings.ToLower(filepath.Ext(path))
	for _, codec := range codecs {
		if codec.suffix == suffix {
			return codec
		}
	}
	return nil
}

// LookupHadoopCodec is LookupCodec for the codecs that Hadoop has too, which are all but xz.
func LookupHadoopCodec(path string) *Codec {
	if codec := LookupCodec(path); codec != nil && codec.suffix != ".xz" {
		return codec
	}
	return nil
}

// Suffix returns the codec's suffix, such as ".gz".
func (c *Codec) Suffix() string { return c.suffix }

// CanCompress reports whether AppendCompressed may be called.
func (c *Codec) CanCompress() bool { return c.appendCompressed != nil }

// AppendCompressed appends a block of up to CompressedBlockBytes as a complete stream. Such streams can be
// concatenated. It may be called concurrently, and its result depends only on block.
func (c *Codec) AppendCompressed(dst, block []byte) []byte { return c.appendCompressed(dst, block) }

// HasLargeDecoder reports whether a decoder takes megabytes of memory.
func (c *Codec) HasLargeDecoder() bool { return c != nil && c.decoderBytes >= 1<<20 }

// DefaultMemoryBytes lets NewReader read any file that the zstd command reads by default.
const DefaultMemoryBytes = 512 << 20

// NewReader returns the decompressed stream. It rejects a zstd or xz window that is larger than both 8 MiB and a
// quarter of memoryBytes. Closing the result does not close compressed.
func (c *Codec) NewReader(compressed io.Reader, memoryBytes int) (io.ReadCloser, error) {
	d := &decompressor{windowBytes: memoryBytes / 4, jobs: 1, bytesRead: new(atomic.Int64)}
	return d.openStream(c, compressed)
}
