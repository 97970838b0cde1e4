package sortkey

import (
	"bytes"

	"mrkit/pkg/table/cell"
	"mrkit/pkg/table/record"
)

// Key is one -k: from character StartChar of field StartField up to, but not including, character
// EndChar of field EndField. All count from 0. An EndChar of 0 is the end of the field.
type Key struct {
	StartField, StartChar, EndField, EndChar int
	Order
	Seed    uint64               // of the hash of a Random key
	Missing record.MissingValues // a numeric key with a marker sorts last
}

// EndOfLine is the EndField of a key that extends to the end of the line.
const EndOfLine = -1

// IsLinePrefix reports whether the key is a prefix of the line, in byte order.
func (k *Key) IsLinePrefix() bool {
	return k.StartField == 0 && k.StartChar == 0 && k.EndChar == 0 && k.Order == Order{}
}

// EstimateEncodedBytes estimates the size of the encoded key of line, for memory limits.
func (k *Key) EstimateEncodedBytes(line []byte, separator string) int {
	start, end := k.Locate(line, separator)
	return k.ExpansionFactor() * (end - start)
}

// AppendEncoded encodes the key of line. It fails if a numeric key is not empty, missing or a number.
func (k *Key) AppendEncoded(dst, line []byte, separator string) ([]byte, error) {
	start, end := k.Locate(line, separator)
	return k.AppendLocated(dst, line, start, end, separator)
}

// AppendLocated is AppendEncoded for a key that is known to be line[start:end].
func (k *Key) AppendLocated(dst, line []byte, start, end int, separator string) ([]byte, error) {
	text := line[start:end]
	keyOffset := len(dst)
	switch {
	case k.Numeric || k.General || k.Human:
		status := notANumber
		if separator == BlankRuns {
			text = text[skipBlanks(text, 0):]
		}
		if !k.Human && k.Missing.Markers == nil {
			if encoded, ok := appendShortNumber(dst, text); ok {
				dst, status = encoded, validNumber
			}
		}
		if status == notANumber {
			dst, status = k.appendLeadingNumber(dst, text, separator, start == 0)
		}
		if status == notANumber {
			return dst, k.newNumberError(text, line, separator)
		}
		if status == missingNumber {
			return append(dst, encodedMissing...), nil // last in either direction
		}
	case k.Month:
		dst = append(dst, parseMonth(text))
	case k.Version || k.Random || k.Dictionary || k.Printable:
		dst = k.appendTransformedText(dst, text)
	default:
		dst = AppendText(dst, text)
		if k.Fold {
			uppercaseASCII(dst[keyOffset:])
		}
	}
	if k.Reverse {
		Invert(dst[keyOffset:])
	}
	return dst, nil
}

// AppendEncodedCells is AppendEncoded for a TSV line of escaped cells. A key within one cell is taken from the
// unescaped text. A longer key stays escaped, so that a TAB in a cell differs from a separator.
func (k *Key) AppendEncodedCells(dst, line []byte) ([]byte, error) {
	if k.StartField != k.EndField {
		return k.AppendEncoded(dst, line, "\t")
	}
	start := skipFields(line, 0, k.StartField, "\t")
	escaped := line[start:findFieldEnd(line, start, "\t")]
	if !cell.HasEscapes(escaped) {
		return k.AppendEncoded(dst, line, "\t")
	}
	cellKey := *k
	cellKey.StartField, cellKey.EndField = 0, 0
	if k.EndChar == 0 {
		cellKey.EndField = EndOfLine
	}
	text := cell.AppendUnescaped(make([]byte, 0, len(escaped)), escaped)
	encoded, err := cellKey.AppendEncoded(dst, text, "\t")
	if err != nil {
		return dst, record.NewNotANumberError(bytes.Clone(escaped), k.StartField)
	}
	return encoded, nil
}
