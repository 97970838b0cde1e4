package writer

import (
	"fmt"
	"hash/crc32"

	"github.com/klauspost/compress/s2"
	"github.com/parquet-go/parquet-go/compress"
	"github.com/parquet-go/parquet-go/compress/gzip"
	"github.com/parquet-go/parquet-go/compress/snappy"
	"github.com/parquet-go/parquet-go/compress/uncompressed"
	"github.com/parquet-go/parquet-go/compress/zstd"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// Compression names the codec of the pages.
type Compression string

// The codecs.
const (
	Snappy       Compression = "snappy"
	Zstd         Compression = "zstd"
	Gzip         Compression = "gzip"
	Uncompressed Compression = "none"
)

func (c Compression) newCodec() compress.Codec {
	switch c {
	case Zstd:
		return new(zstd.Codec)
	case Gzip:
		return &gzip.Codec{Level: gzip.DefaultCompression}
	case Uncompressed:
		return new(uncompressed.Codec)
	}
	return new(fastSnappyCodec)
}

// fastSnappyCodec writes the same format as snappy.Codec, whose search for longer matches would dominate the run time.
type fastSnappyCodec struct{ snappy.Codec }

func (*fastSnappyCodec) Encode(dst, src []byte) ([]byte, error) {
	return s2.EncodeSnappy(dst, src), nil
}

// pageInfo describes a data page. Its sizes include its header.
type pageInfo struct {
	storedBytes, uncompressedBytes int
	rowCount                       int
	encoding                       format.Encoding
	statistics
}

// pageEncoder compresses pages and gives them their headers.
type pageEncoder struct {
	codec      compress.Codec
	compressed []byte
}

// appendPage completes header, and appends it and the compressed body. It returns their size without compression.
func (e *pageEncoder) appendPage(dst []byte, header *format.PageHeader, body []byte) (page []byte, size int) {
	compressed, err := e.codec.Encode(e.compressed[:cap(e.compressed)], body)
	if err != nil {
		panic(fmt.Sprintf("compressing in memory cannot fail: %v", err))
	}
	e.compressed = compressed
	header.UncompressedPageSize, header.CompressedPageSize = int32(len(body)), int32(len(compressed))
	header.CRC = int32(crc32.ChecksumIEEE(compressed))
	encodedHeader := encodeThrift(header)
	return append(append(dst, encodedHeader...), compressed...), len(encodedHeader) + len(body)
}

func encodeThrift[T format.PageHeader | format.FileMetaData](value *T) []byte {
	encoded, err := thrift.Marshal(new(thrift.CompactProtocol), value)
	if err != nil {
		panic(fmt.Sprintf("encoding metadata in memory cannot fail: %v", err))
	}
	return encoded
}
