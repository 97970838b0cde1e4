package source

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"

	"github.com/ulikunitz/xz"
	"github.com/ulikunitz/xz/lzma"
)

func (d *decompressor) openXZ() (io.ReadCloser, error) {
	r := &xzReader{input: xzInput{Reader: d.compressed}}
	config := xz.ReaderConfig{DictCap: min(max(standardWindowBytes, d.windowBytes), lzma.MaxDictCap)}
	var err error
	r.text, err = config.NewReader(bufio.NewReader(&r.input))
	return io.NopCloser(r), err
}

// xzReader detects truncation, which the library takes for the end of the file if it falls between two blocks.
type xzReader struct {
	input xzInput
	text  io.Reader
}

func (r *xzReader) Read(dst []byte) (int, error) {
	n, err := r.text.Read(dst)
	if err != nil && r.input.isAtEOF && string(r.input.tail[:]) != xzFooterMagic {
		return n, io.ErrUnexpectedEOF
	}
	return n, err
}

// xzInput records the last two bytes of a file, apart from the zeros that may pad it.
type xzInput struct {
	io.Reader
	tail    [2]byte
	last    byte // the last byte read, even if it is zero
	isAtEOF bool
}

func (r *xzInput) Read(dst []byte) (int, error) {
	n, err := r.Reader.Read(dst)
	switch trimmed := bytes.TrimRight(dst[:n], "\x00"); len(trimmed) {
	case 0:
	case 1:
		r.tail = [2]byte{r.last, trimmed[0]}
	default:
		r.tail = [2]byte(trimmed[len(trimmed)-2:])
	}
	if n > 0 {
		r.last = dst[n-1]
	}
	r.isAtEOF = errors.Is(err, io.EOF)
	return n, err
}

// hasLargeXZWindow reads the dictionary size in the header of the first block.
func hasLargeXZWindow(file io.ReaderAt) bool {
	const compressedSizeFlag, uncompressedSizeFlag = 0x40, 0x80
	var header [32]byte
	_, _ = file.ReadAt(header[:], xzHeaderBytes) // the decoder reports a read error later
	flags, rest := header[1], header[2:]
	for _, flag := range []byte{compressedSizeFlag, uncompressedSizeFlag} {
		if flags&flag != 0 {
			_, length := binary.Uvarint(rest)
			rest = rest[max(0, length):]
		}
	}
	dictionaryBytes, err := lzma.DecodeDictCap(rest[2]) // after the filter's id and the size of its properties
	return err != nil || dictionaryBytes > standardWindowBytes
}
