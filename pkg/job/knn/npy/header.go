package npy

// A file starts with a magic string, two bytes of version, the header's length (in two bytes in version 1, and in four
// later) and the header, which is the text of a Python dictionary. The array's numbers follow.

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
)

const (
	magic          = "\x93NUMPY"
	maxHeaderBytes = 1 << 16
	// These keep an array's size within int64.
	maxColumnCount = 1 << 20
	maxRowCount    = 1 << 39
)

var errNotNPY = errors.New("the file has no valid .npy header; write it with numpy.save")

// A Header describes an array.
type Header struct {
	RowCount, ColumnCount int
	ItemBytes             int // 2, 4 or 8

	isBigEndian, isColumnMajor bool
	dataOffset                 int64
}

func (h *Header) countDataBytes() int64 {
	return int64(h.RowCount) * int64(h.ColumnCount) * int64(h.ItemBytes)
}

// readHeader leaves stream at the first number.
func readHeader(stream io.Reader) (Header, error) {
	prefix := make([]byte, len(magic)+2)
	if err := readHeaderPart(stream, prefix); err != nil {
		return Header{}, err
	}
	version := prefix[len(magic)]
	if string(prefix[:len(magic)]) != magic || version < 1 || version > 3 {
		return Header{}, errNotNPY
	}
	var lengthField [4]byte
	lengthBytes := min(4, 2*int(version))
	if err := readHeaderPart(stream, lengthField[:lengthBytes]); err != nil {
		return Header{}, err
	}
	length := binary.LittleEndian.Uint32(lengthField[:])
	if length > maxHeaderBytes {
		return Header{}, errNotNPY
	}
	text := make([]byte, length)
	if err := readHeaderPart(stream, text); err != nil {
		return Header{}, err
	}
	header, err := parseDictionary(string(text))
	header.dataOffset = int64(len(prefix) + lengthBytes + len(text))
	return header, err
}

func readHeaderPart(stream io.Reader, part []byte) error {
	_, err := io.ReadFull(stream, part)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return errNotNPY
	}
	return err
}

// findValue returns the first group of valuePattern after key in dictionary.
func findValue(dictionary, key, valuePattern string) (value string, isFound bool) {
	match := regexp.MustCompile(`['"]` + key + `['"]\s*:\s*` + valuePattern).FindStringSubmatch(dictionary)
	if match == nil {
		return "", false
	}
	return match[1], true
}

func parseDictionary(dictionary string) (header Header, err error) {
	itemType, hasType := findValue(dictionary, "descr", `(['"][^'"]*|\[)`)
	order, hasOrder := findValue(dictionary, "fortran_order", `(True|False)`)
	shape, hasShape := findValue(dictionary, "shape", `\(([\d\s,L]*)\)`)
	if !hasType || !hasOrder || !hasShape {
		return header, errNotNPY
	}
	header.isColumnMajor = order == "True"
	switch itemType[1:] {
	case "<f2", "<f4", "<f8", ">f2", ">f4", ">f8":
		header.isBigEndian, header.ItemBytes = itemType[1] == '>', int(itemType[3]-'0')
	case "":
		return header, errors.New("the array has a structured type; save a plain array of floats")
	default:
		return header, fmt.Errorf("the array's type is %q, not float16, float32 or float64; "+
			"convert it with astype('float32')", itemType[1:])
	}
	return header, header.parseShape(shape)
}

func (h *Header) parseShape(shape string) error {
	lengths := strings.Fields(strings.NewReplacer(",", " ", "L", " ").Replace(shape)) // Python 2 wrote 3L
	if len(lengths) != 2 {
		return fmt.Errorf("the array's shape is (%s), not (rows, features); reshape it, "+
			"as reshape(1, -1) does for a single vector", shape)
	}
	// A length that overflows is parsed as the highest int.
	h.RowCount, _ = strconv.Atoi(lengths[0])
	h.ColumnCount, _ = strconv.Atoi(lengths[1])
	if h.RowCount > maxRowCount || h.ColumnCount < 1 || h.ColumnCount > maxColumnCount {
		return fmt.Errorf("the array's shape is (%s), but the limits are 2^39 rows of 1 to %d features",
			shape, maxColumnCount)
	}
	return nil
}
