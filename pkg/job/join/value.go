package join

// Every algorithm stores a RIGHT row as a key (key.go) and a value. The value is:
//
//	position    8 bytes, big-endian; only in a full join, which sorts unmatched rows by it
//	key fields  each after a TAB, not normalized; only if Joiner.valueHasKey
//	the rest    each non-key field after a TAB
//
// So an output row is a LEFT row followed by the last part. In a semi or anti join the value is empty.

import (
	"bytes"
	"encoding/binary"
	"slices"

	"mrkit/pkg/engine/memory"
)

const positionBytes = 8

// A fieldRange is the fields from first to last, inclusive.
type fieldRange struct{ first, last int }

// listValueRanges returns the maximal ranges of fields that are not in keyFields.
func listValueRanges(keyFields []int) (ranges []fieldRange) {
	first := 0
	for _, keyField := range slices.Sorted(slices.Values(keyFields)) {
		if keyField > first {
			ranges = append(ranges, fieldRange{first, keyField - 1})
		}
		first = keyField + 1
	}
	return append(ranges, fieldRange{first, unlimitedWidth})
}

// encodeValue returns the value of RIGHT's row i. It is valid until the next call.
func (p *rowParser) encodeValue(i int) []byte {
	kind := p.joiner.options.Kind
	if !kind.printsRightFields() {
		return nil
	}
	rows := &p.rows
	if len(p.valueRanges) == 1 && kind != Full && p.hasExpectedWidths { // the value is the row's suffix after the key
		return rows.Data[rows.FieldSpan(i, 0, p.requiredWidth-1).End:rows.LineSpan(i).End]
	}
	value := p.rowBuffer[:0]
	if kind == Full {
		value = appendPosition(value, p.chunk.Position(p.getOffset(i)))
	}
	if p.joiner.valueHasKey {
		keyFields := p.side.KeyFields
		if p.joiner.left.hasJSONCells { // they may be printed in LEFT's columns
			keyFields = p.side.printedKeyFields
		}
		for _, field := range keyFields {
			value = append(value, '\t')
			value = memory.Append(value, rows.Field(i, field))
		}
	}
	width := p.getTruncatedWidth(i)
	for _, fields := range p.valueRanges {
		if fields.first < width {
			value = append(value, '\t')
			value = memory.Append(value, rows.FieldSpan(i, fields.first, min(fields.last, width-1)).In(rows.Data))
		}
	}
	p.rowBuffer = appendEmptyFields(value, p.fixedWidth-width)
	return p.rowBuffer
}

// copiesValues reports whether encodeValue may copy a row.
func (p *rowParser) copiesValues() bool {
	kind := p.joiner.options.Kind
	return kind.printsRightFields() && (len(p.valueRanges) > 1 || kind == Full || p.side.Width > 0)
}

func appendPosition(dst []byte, position uint64) []byte {
	return binary.BigEndian.AppendUint64(dst, position)
}

// cutFields splits text, in which a TAB precedes each field, after fieldCount fields.
func cutFields(text []byte, fieldCount int) (fields, rest []byte) {
	offset := 0
	for ; fieldCount > 0 && offset < len(text); fieldCount-- {
		fieldLength := bytes.IndexByte(text[offset+1:], '\t')
		if fieldLength < 0 {
			return text, nil
		}
		offset += 1 + fieldLength
	}
	return text[:offset], text[offset:]
}
