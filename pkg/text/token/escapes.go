package token

// A token is an escaped cell (package cell). A table's text is escaped already, and free text is not. To most rules,
// the codes are separators like the bytes that they stand for, so only Space and Pattern need this file.

import (
	"mrkit/pkg/engine/scan"
	"mrkit/pkg/table/cell"
)

var codeStartSet = scan.NewSet(isCodeStart)

// isSeparatorCode reports whether text, which starts with a code, starts with that of a separator.
func (s *splitter) isSeparatorCode(text []byte) bool {
	char, _ := cell.Decode(text[0], text[1])
	return !s.runSet.Has(char)
}

// blankSeparatorCodes replaces the codes of separators in s.text with TABs.
func (s *splitter) blankSeparatorCodes() {
	s.scratchMask = codeStartSet.Mask(s.scratchMask, s.text)
	s.runBounds = appendPositions(s.runBounds[:0], s.scratchMask)
	var codeEnd uint32
	for _, offset := range s.runBounds {
		if offset < codeEnd || int(offset)+1 == len(s.text) {
			continue
		}
		codeEnd = offset + 2
		if s.isSeparatorCode(s.text[offset:]) {
			copy(s.text[offset:], "\t\t")
		}
	}
}

// findEscapedRunEnd returns the offset of the first separator or separator's code from data[offset] on.
// No code spans windowStart.
func (s *splitter) findEscapedRunEnd(data []byte, windowStart, offset int) int {
	codesStart := offset
	for codesStart > windowStart && isCodeStart(data[codesStart-1]) {
		codesStart--
	}
	offset = min(offset+(offset-codesStart)%2, len(data)) // past the second byte of a code
	for offset < len(data) {
		isCode := isCodeStart(data[offset]) && offset+1 < len(data)
		switch {
		case isCode && !s.isSeparatorCode(data[offset:]):
			offset += 2
		case !isCode && s.runSet.Has(data[offset]):
			offset++
		default:
			return offset
		}
	}
	return offset
}

// escapeRun is the slow path of the rule Space in free text, for a word with a VT or an FF.
func (s *splitter) escapeRun(words []scan.Span, run scan.Span) []scan.Span {
	start := len(s.text)
	s.text = cell.AppendEscaped(s.text, run.In(s.text))
	return append(words, newSpan(start, len(s.text)))
}
