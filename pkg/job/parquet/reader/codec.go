package reader

// Page decompression. The codecs are called directly, because parquet-go's wrappers would let a corrupt page grow
// beyond the size in its header.

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"
)

var errWrongSize = errors.New("its size differs from that in its header")

var getZstdDecoder = sync.OnceValues(func() (*zstd.Decoder, error) {
	return zstd.NewReader(nil, zstd.WithDecoderConcurrency(0), zstd.WithDecodeAllCapLimit(true))
})

// decompressFunc fills dst exactly.
type decompressFunc func(dst, src []byte) error

func lookupCodec(codec format.CompressionCodec) (decompressFunc, error) {
	switch codec {
	case format.Uncompressed:
		return copyUncompressed, nil
	case format.Snappy:
		return decompressSnappy, nil
	case format.Gzip:
		return decompressGzip, nil
	case format.Brotli:
		return decompressBrotli, nil
	case format.Zstd:
		return decompressZstd, nil
	case format.Lz4Raw:
		return decompressLZ4, nil
	case format.Lz4:
		return decompressHadoopLZ4, nil
	}
	return nil, fmt.Errorf("codec %d (%s) is not supported; write the file again with snappy or zstd", codec, codec)
}

func checkSize(dst []byte, size int, err error) error {
	if err == nil && size != len(dst) {
		return errWrongSize
	}
	return err
}

func copyUncompressed(dst, src []byte) error {
	copy(dst, src)
	return checkSize(dst, len(src), nil)
}

func decompressSnappy(dst, src []byte) error {
	size, err := snappy.DecodedLen(src)
	if err := checkSize(dst, size, err); err != nil {
		return err
	}
	_, err = snappy.Decode(dst, src)
	return err
}

func decompressZstd(dst, src []byte) error {
	decoder, err := getZstdDecoder()
	if err != nil {
		return err
	}
	decoded, err := decoder.DecodeAll(src, dst[:0])
	if len(decoded) > 0 && len(dst) > 0 && &decoded[0] != &dst[0] {
		copy(dst, decoded)
	}
	return checkSize(dst, len(decoded), err)
}

func decompressGzip(dst, src []byte) error {
	stream, err := gzip.NewReader(bytes.NewReader(src))
	if err != nil {
		return err
	}
	return readWholeStream(dst, stream)
}

func decompressBrotli(dst, src []byte) error {
	return readWholeStream(dst, brotli.NewReader(bytes.NewReader(src)))
}

// readWholeStream reads on to the end of stream, where its checksum is verified.
func readWholeStream(dst []byte, stream io.Reader) error {
	if _, err := io.ReadFull(stream, dst); err != nil {
		return err
	}
	excess, err := io.Copy(io.Discard, io.LimitReader(stream, 1))
	return checkSize(dst, len(dst)+int(excess), err)
}

func decompressLZ4(dst, src []byte) error {
	size, err := lz4.UncompressBlock(src, dst)
	return checkSize(dst, size, err)
}

// decompressHadoopLZ4 reads blocks that each follow their two big-endian sizes. Some writers give a bare block the
// same codec number.
func decompressHadoopLZ4(dst, src []byte) error {
	unfilled, unread := dst, src
	for len(unread) >= 8 {
		size, compressedSize := int(binary.BigEndian.Uint32(unread)), int(binary.BigEndian.Uint32(unread[4:]))
		block := unread[8:]
		if size > len(unfilled) || compressedSize > len(block) {
			break
		}
		if decompressLZ4(unfilled[:size], block[:compressedSize]) != nil {
			break
		}
		unfilled, unread = unfilled[size:], block[compressedSize:]
	}
	if len(unfilled) == 0 && len(unread) == 0 {
		return nil
	}
	return decompressLZ4(dst, src)
}
