package streaming

import (
	"io"
	"slices"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"

	"mrkit/pkg/table/source"
)

// isCompressed checks only the suffix, as Hadoop does.
func isCompressed(path string) bool { return source.LookupCodec(path) != nil }

// HasLargeDecoder reports whether decompressing the split takes megabytes of memory.
func (s Split) HasLargeDecoder() bool {
	isLarge := func(file InputFile) bool { return source.LookupCodec(file.Path).HasLargeDecoder() }
	return isLarge(s.InputFile) || slices.ContainsFunc(s.PackedFiles, isLarge)
}

// NeedsLocalEngine reports whether the file is compressed with a codec that Hadoop lacks.
func (f InputFile) NeedsLocalEngine() bool {
	return isCompressed(f.Path) && source.LookupHadoopCodec(f.Path) == nil
}

// codecSuffixes maps each output codec's Java class to the suffix of its part files.
var codecSuffixes = map[string]string{
	"": ".deflate",
	"org.apache.hadoop.io.compress.DefaultCodec":   ".deflate",
	"org.apache.hadoop.io.compress.DeflateCodec":   ".deflate",
	"org.apache.hadoop.io.compress.GzipCodec":      ".gz",
	"org.apache.hadoop.io.compress.ZStandardCodec": ".zst",
}

// NewCompressor returns a writer for CodecSuffix, or nil if the output is not compressed.
func (o *Output) NewCompressor(w io.Writer) (io.WriteCloser, error) {
	switch o.CodecSuffix {
	case ".gz":
		return gzip.NewWriter(w), nil
	case ".deflate":
		return zlib.NewWriter(w), nil
	case ".zst":
		return zstd.NewWriter(w, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<20), zstd.WithZeroFrames(true))
	}
	return nil, nil
}
