package source

// Hadoop's SnappyCodec and Lz4Codec write raw compressed chunks in a framing of their own. Lengths are big-endian:
//
//	file  = block*
//	block = uncompressedLength:4 (chunkLength:4 chunk)*     with as many chunks as make up uncompressedLength
//
// It has no magic number, checksum or end mark, so a file that ends between two blocks passes for complete.
// The standard framings of both codecs have the same suffixes, and are recognized by their magic numbers.

import (
	"encoding/binary"
	"errors"
	"io"

	"github.com/klauspost/compress/s2"
	"github.com/pierrec/lz4/v4"

	"mrkit/pkg/engine/memory"
)

// maxChunkBytes bounds a chunk before and after decompression. Hadoop's default is 256 KiB.
const maxChunkBytes = 8 << 20

var errInvalidBlock = errors.New("invalid compressed block")

func (d *decompressor) openSnappy() (io.ReadCloser, error) {
	const streamMagic = "\xff\x06\x00\x00sNaPpY"
	if head, _ := d.compressed.Peek(len(streamMagic)); string(head) == streamMagic {
		return io.NopCloser(s2.NewReader(d.compressed, s2.ReaderMaxBlockSize(64<<10))), nil
	}
	return io.NopCloser(&hadoopBlockReader{compressed: d.compressed, decompress: decompressSnappyChunk}), nil
}

func decompressSnappyChunk(chunk, dst []byte) (int, error) {
	length, err := s2.DecodedLen(chunk)
	if err != nil || length > len(dst) {
		return 0, errInvalidBlock
	}
	_, err = s2.Decode(dst, chunk)
	return length, err
}

func (d *decompressor) openLZ4() (io.ReadCloser, error) {
	const frameMagic, legacyMagic, skippableMagic = 0x184d2204, 0x184c2102, 0x184d2a50
	if head, _ := d.compressed.Peek(4); len(head) == 4 {
		magic := binary.LittleEndian.Uint32(head)
		if magic == frameMagic || magic == legacyMagic || magic&^15 == skippableMagic {
			return io.NopCloser(lz4.NewReader(d.compressed)), nil
		}
	}
	return io.NopCloser(&hadoopBlockReader{compressed: d.compressed, decompress: lz4.UncompressBlock}), nil
}

type hadoopBlockReader struct {
	compressed io.Reader
	decompress func(chunk, dst []byte) (int, error)

	remainingBytes int // of the current block, after decompression
	chunk, text    []byte
	unread         []byte // a suffix of text
}

func (r *hadoopBlockReader) Read(dst []byte) (int, error) {
	for len(r.unread) == 0 {
		var err error
		if r.remainingBytes == 0 {
			r.remainingBytes, err = r.readLength()
		} else {
			err = r.readChunk()
		}
		if errors.Is(err, io.EOF) && r.remainingBytes > 0 {
			return 0, io.ErrUnexpectedEOF
		}
		if err != nil {
			return 0, err
		}
	}
	n := copy(dst, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

func (r *hadoopBlockReader) readLength() (int, error) {
	var length [4]byte
	_, err := io.ReadFull(r.compressed, length[:])
	return int(binary.BigEndian.Uint32(length[:])), err
}

func (r *hadoopBlockReader) readChunk() error {
	chunkLength, err := r.readLength()
	if err != nil {
		return err
	}
	if chunkLength == 0 || chunkLength > maxChunkBytes {
		return errInvalidBlock
	}
	r.chunk = memory.Resize(r.chunk, chunkLength)
	if _, err := io.ReadFull(r.compressed, r.chunk); err != nil {
		return err
	}
	r.text = memory.Resize(r.text, min(r.remainingBytes, maxChunkBytes))
	length, err := r.decompress(r.chunk, r.text)
	if err != nil {
		return errInvalidBlock
	}
	r.unread = r.text[:length]
	r.remainingBytes -= length
	return nil
}
