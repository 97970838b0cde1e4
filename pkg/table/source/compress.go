package source

// Compressed output is a series of gzip members or zstd frames, which every decoder reads as one stream.
// segments.go finds their ends without decompressing them: a member's header has its length in an extra field.

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"sync"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/zstd"
)

const (
	// CompressedBlockBytes is the largest block for Codec.AppendCompressed.
	CompressedBlockBytes = 1 << 20
	// CompressorBytes is the approximate memory of one call of Codec.AppendCompressed.
	CompressorBytes = 3 << 20

	// On tables and prose these levels are up to twice as fast as the defaults, for files a few percent larger.
	deflateLevel = 2
	zstdLevel    = zstd.SpeedFastest

	gzipMagicWithExtraField = "\x1f\x8b\x08\x04"
	// memberLengthSubfield is the id and size of the subfield that holds a member's length.
	memberLengthSubfield = "MR\x04\x00"
)

// These hold each *flate.Writer and *zstd.Encoder that is not in use.
var deflateEncoders, zstdEncoders sync.Pool

func appendGzipMember(dst, block []byte) []byte {
	const noTimeUnknownOS, extraFieldLength = "\x00\x00\x00\x00\x00\xff", "\x08\x00"
	start := len(dst)
	dst = append(dst, gzipMagicWithExtraField+noTimeUnknownOS+extraFieldLength+memberLengthSubfield...)
	lengthOffset := len(dst)
	member := bytes.NewBuffer(binary.LittleEndian.AppendUint32(dst, 0))

	// The level is valid and a bytes.Buffer cannot fail, so there are no errors.
	encoder, ok := deflateEncoders.Get().(*flate.Writer)
	if !ok {
		encoder, _ = flate.NewWriter(nil, deflateLevel)
	}
	defer deflateEncoders.Put(encoder)
	encoder.Reset(member)
	_, _ = encoder.Write(block)
	_ = encoder.Close()

	dst = binary.LittleEndian.AppendUint32(member.Bytes(), crc32.ChecksumIEEE(block))
	dst = binary.LittleEndian.AppendUint32(dst, uint32(len(block)))
	binary.LittleEndian.PutUint32(dst[lengthOffset:], uint32(len(dst)-start))
	return dst
}

func appendZstdFrame(dst, block []byte) []byte {
	encoder, ok := zstdEncoders.Get().(*zstd.Encoder)
	if !ok {
		encoder, _ = zstd.NewWriter(nil, // the options are valid
			zstd.WithEncoderLevel(zstdLevel), zstd.WithEncoderConcurrency(1),
			zstd.WithWindowSize(CompressedBlockBytes), zstd.WithLowerEncoderMem(true), zstd.WithZeroFrames(true))
	}
	defer zstdEncoders.Put(encoder)
	return encoder.EncodeAll(block, dst)
}
