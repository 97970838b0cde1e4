package stages

import (
	"bytes"
	"cmp"
	"errors"
	"strconv"
	"unsafe"

	"mrkit/pkg/job/knn"
	"mrkit/pkg/table/decimal"
)

var errNotCandidate = errors.New("this is not a candidate row; give this stage the output of 'mr-knn map'")

// The fields of candidate.text, before the label.
const (
	distanceField = iota
	fileField
	offsetField
	rowField
	idField
)

// A candidate is a candidate row from its distance field on.
type candidate struct {
	distance    float64
	offset, row int64
	text        []byte
	fieldEnds   [idField + 1]uint32 // offsets of the TABs in text
}

// parseText copies text, and reports whether it is valid.
func (c *candidate) parseText(text []byte) bool {
	c.text = append(c.text[:0], text...)
	start := 0
	for i := range c.fieldEnds {
		length := bytes.IndexByte(text[start:], '\t')
		if length < 0 {
			return false
		}
		c.fieldEnds[i] = uint32(start + length)
		start += length + 1
	}
	var isNumber bool
	var offsetErr, rowErr error
	c.distance, isNumber = decimal.ParseFloat(text[:c.fieldEnds[distanceField]])
	c.offset, offsetErr = strconv.ParseInt(string(c.getField(offsetField)), 10, 64)
	c.row, rowErr = strconv.ParseInt(string(c.getField(rowField)), 10, 64)
	return isNumber && offsetErr == nil && rowErr == nil
}

// getField returns a field from fileField to idField.
func (c *candidate) getField(field int) []byte {
	return c.text[c.fieldEnds[field-1]+1 : c.fieldEnds[field]]
}

// getSize returns the bytes that a candidate takes, with its pointer and its Neighbour.
func (c *candidate) getSize() int {
	return len(c.text) + int(unsafe.Sizeof(c)+unsafe.Sizeof(*c)+unsafe.Sizeof(knn.Neighbour{}))
}

// maxReusedTextBytes bounds the capacity that getSize does not count.
const maxReusedTextBytes = 256

// releaseLongTexts prepares candidates for reuse.
func releaseLongTexts(candidates []*candidate) {
	for _, c := range candidates {
		if cap(c.text) > maxReusedTextBytes {
			c.text = nil
		}
	}
}

func (c *candidate) toNeighbour() knn.Neighbour {
	tail := c.text[c.fieldEnds[idField]+1:]
	label, _, _ := bytes.Cut(tail, []byte{'\t'})
	shown := tail[len(label):]
	return knn.Neighbour{Distance: c.distance, Row: c.row, ID: c.getField(idField), Label: label, Shown: shown}
}

func compareCandidates(a, b *candidate) int {
	if a.distance != b.distance {
		return cmp.Compare(a.distance, b.distance)
	}
	return cmp.Or(
		bytes.Compare(a.getField(fileField), b.getField(fileField)),
		cmp.Compare(a.offset, b.offset),
		cmp.Compare(a.row, b.row),
		bytes.Compare(a.text, b.text),
	)
}
