package report

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Text is any bytes from a user. It is printed and saved with escapes, such as \xff, for invalid UTF-8 and for the
// control characters other than TAB and LF. html/template then escapes the markup.
type Text string

func (t Text) String() string {
	var escaped []byte
	for rest := string(t); rest != ""; {
		character, width := utf8.DecodeRuneInString(rest)
		isControl := unicode.IsControl(character) && character != '\t' && character != '\n'
		switch {
		case width == 1 && (character == utf8.RuneError || isControl):
			escaped = fmt.Appendf(escaped, `\x%02x`, rest[0])
		case isControl || unicode.Is(unicode.Bidi_Control, character):
			escaped = fmt.Appendf(escaped, `\u%04x`, character)
		default:
			escaped = append(escaped, rest[:width]...)
		}
		rest = rest[width:]
	}
	return string(escaped)
}

// MarshalText applies the escapes, because JSON cannot hold invalid UTF-8.
func (t Text) MarshalText() ([]byte, error) { return []byte(t.String()), nil }

// SplitFields splits the text at each TAB.
func (t Text) SplitFields() []string { return strings.Split(t.String(), "\t") }

// maxRowBytes limits a key or a sample row.
const maxRowBytes = 120

// TruncateRow returns a copy of at most maxRowBytes of row, with an ellipsis if that omits any.
func TruncateRow(row []byte) Text {
	if len(row) <= maxRowBytes {
		return Text(row)
	}
	end := maxRowBytes
	for end > maxRowBytes-utf8.UTFMax && !utf8.RuneStart(row[end]) {
		end--
	}
	return Text(row[:end]) + "…"
}
