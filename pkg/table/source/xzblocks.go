package source

// An xz stream is a header, independent blocks, an index of the blocks' sizes, and a footer. xz writes several
// blocks when it runs on several threads. Each becomes a segment: a stream of its own, with an index of one record.

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"io"
)

const (
	xzHeaderBytes   = 12
	xzFooterBytes   = 12
	xzFooterMagic   = "YZ"
	maxXZIndexBytes = 1 << 20
)

// xzBlock is a record of the index.
type xzBlock struct{ unpaddedBytes, uncompressedBytes uint64 }

func (b xzBlock) getFileBytes() int64 { return int64(b.unpaddedBytes+3) &^ 3 }

// newXZSplitter returns nil unless file is exactly one stream of several blocks.
func newXZSplitter(file *io.SectionReader) splitter {
	header := make([]byte, xzHeaderBytes)
	if _, err := file.ReadAt(header, 0); err != nil || hasLargeXZWindow(file) {
		return nil
	}
	streamFlags := header[6:8]
	blocks := readXZIndex(file, streamFlags)
	if len(blocks) < 2 {
		return nil
	}
	offset := int64(xzHeaderBytes)
	return func() (io.Reader, error) {
		if len(blocks) == 0 {
			return nil, nil
		}
		content := io.NewSectionReader(file, offset, blocks[0].getFileBytes())
		trailer := formatXZTrailer(blocks[:1], streamFlags)
		offset += content.Size()
		blocks = blocks[1:]
		return io.MultiReader(bytes.NewReader(header), content, bytes.NewReader(trailer)), nil
	}
}

// readXZIndex returns the index at the end of file, or nil unless that is valid and accounts for the whole file.
func readXZIndex(file *io.SectionReader, streamFlags []byte) (blocks []xzBlock) {
	var footer [xzFooterBytes]byte
	_, err := file.ReadAt(footer[:], file.Size()-xzFooterBytes)
	indexBytes := 4 * (int64(binary.LittleEndian.Uint32(footer[4:])) + 1)
	if err != nil || indexBytes > maxXZIndexBytes {
		return nil
	}
	trailer := make([]byte, indexBytes+xzFooterBytes)
	trailerOffset := file.Size() - int64(len(trailer))
	if _, err := file.ReadAt(trailer, trailerOffset); err != nil {
		return nil
	}
	records := bytes.NewReader(trailer[1:])
	readNumber := func() uint64 {
		number, _ := binary.ReadUvarint(records) // the comparison below detects any error
		return number
	}
	offset := int64(xzHeaderBytes)
	for range min(readNumber(), uint64(indexBytes)) {
		block := xzBlock{unpaddedBytes: min(readNumber(), uint64(file.Size())), uncompressedBytes: readNumber()}
		blocks = append(blocks, block)
		offset += block.getFileBytes()
	}
	if offset != trailerOffset || !bytes.Equal(trailer, formatXZTrailer(blocks, streamFlags)) {
		return nil
	}
	return blocks
}

// formatXZTrailer returns the index and the footer of a stream of blocks.
func formatXZTrailer(blocks []xzBlock, streamFlags []byte) []byte {
	index := binary.AppendUvarint([]byte{0}, uint64(len(blocks)))
	for _, block := range blocks {
		index = binary.AppendUvarint(index, block.unpaddedBytes)
		index = binary.AppendUvarint(index, block.uncompressedBytes)
	}
	index = append(index, make([]byte, -len(index)&3)...)
	index = binary.LittleEndian.AppendUint32(index, crc32.ChecksumIEEE(index))

	footerFields := append(binary.LittleEndian.AppendUint32(nil, uint32(len(index)/4-1)), streamFlags...)
	trailer := binary.LittleEndian.AppendUint32(index, crc32.ChecksumIEEE(footerFields))
	return append(append(trailer, footerFields...), xzFooterMagic...)
}
