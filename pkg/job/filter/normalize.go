package filter

import (
	"bytes"

	"golang.org/x/text/unicode/norm"

	"mrkit/pkg/table/cell"
	"mrkit/pkg/table/record"
)

// normalizer applies --trim, --unquote and --compose to TSV lines.
type normalizer struct {
	trims, unquotes, composes bool
}

// ComposeArguments converts each string to NFC in place, so that it can equal input under Options.Compose.
func ComposeArguments(lists ...[]string) {
	for _, list := range lists {
		for i, text := range list {
			list[i] = norm.NFC.String(text)
		}
	}
}

// normalizeHeader does not modify header, because the reader compares later files' headers with it.
func (n normalizer) normalizeHeader(header *record.Header) *record.Header {
	if header == nil || header.IsOpen() || !n.unquotes && !n.composes {
		return header
	}
	n.trims = true
	var names []string
	for _, name := range header.Names() {
		line := n.normalizeLines([]byte(cell.Escape(name) + "\n"))
		names = append(names, cell.Unescape(string(line[:len(line)-1])))
	}
	return record.NewHeader(names)
}

// normalizeLines may overwrite data, which must end in LF.
func (n normalizer) normalizeLines(data []byte) []byte {
	if n.trims {
		data = trimFields(data)
	}
	if n.unquotes && bytes.IndexByte(data, '"') >= 0 {
		data = unquoteFields(data)
		if n.trims {
			data = trimFields(data)
		}
	}
	if n.composes && !isComposed(data) {
		data = norm.NFC.Bytes(data)
	}
	return data
}

// isComposed is the NFC quick check: it may be false for text that is in NFC.
func isComposed(data []byte) bool { return norm.NFC.QuickSpan(data) == len(data) }

// trimFields removes the spaces at both ends of each field, in place.
func trimFields(data []byte) []byte {
	writeOffset := 0
	for readOffset := 0; readOffset < len(data); {
		length := bytes.IndexByte(data[readOffset:], ' ')
		if length < 0 {
			return data[:writeOffset+copy(data[writeOffset:], data[readOffset:])]
		}
		writeOffset += copy(data[writeOffset:], data[readOffset:readOffset+length])
		readOffset += length
		spacesEnd := len(data) - len(bytes.TrimLeft(data[readOffset:], " ")) // in range, as data ends in LF
		if writeOffset > 0 && !isFieldTerminator(data[writeOffset-1]) && !isFieldTerminator(data[spacesEnd]) {
			writeOffset += copy(data[writeOffset:], data[readOffset:spacesEnd])
		}
		readOffset = spacesEnd
	}
	return data[:writeOffset]
}

func isFieldTerminator(char byte) bool { return char == '\t' || char == '\n' }

// unquoteFields removes the quotes that enclose a field, and unescapes doubled ones within it, in place.
func unquoteFields(data []byte) []byte {
	result := data[:0]
	for len(data) > 0 {
		end := bytes.IndexAny(data, "\t\n")
		field := data[:end]
		if end >= 2 && field[0] == '"' && field[end-1] == '"' {
			// If an inner quote is not doubled, as in `"a" or "b"`, the outer two do not enclose the field.
			inner := field[1 : end-1]
			if bytes.IndexByte(inner, '"') < 0 {
				field = inner
			} else if bytes.Count(inner, []byte(`"`)) == 2*bytes.Count(inner, []byte(`""`)) {
				field = bytes.ReplaceAll(inner, []byte(`""`), []byte(`"`))
			}
		}
		result = append(result, field...)
		result = append(result, data[end])
		data = data[end+1:]
	}
	return result
}
