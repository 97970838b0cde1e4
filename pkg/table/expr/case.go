package expr

import (
	"errors"
	"slices"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"
	"golang.org/x/text/transform"

	"mrkit/pkg/engine/memory"
	"mrkit/pkg/table/record"
)

// CaseMapper changes the case of text by Unicode's rules. The zero value is ready for use by one goroutine.
type CaseMapper struct {
	lower, upper *cases.Caser // created on first use
}

// AppendLower appends text in lower case. It fails if text is not UTF-8.
func (m *CaseMapper) AppendLower(dst, text []byte) ([]byte, error) {
	extended, isASCII := appendToggledASCII(dst, text, 'A')
	if isASCII {
		return extended, nil
	}
	if m.lower == nil {
		m.lower = new(cases.Lower(language.Und))
	}
	return appendMapped(extended[:len(dst)], text, m.lower)
}

func (m *CaseMapper) appendUpper(dst, text []byte) ([]byte, error) {
	extended, isASCII := appendToggledASCII(dst, text, 'a')
	if isASCII {
		return extended, nil
	}
	if m.upper == nil {
		m.upper = new(cases.Upper(language.Und))
	}
	return appendMapped(extended[:len(dst)], text, m.upper)
}

// appendToggledASCII appends text, with the case of the 26 letters from firstLetter toggled.
func appendToggledASCII(dst, text []byte, firstLetter byte) (_ []byte, isASCII bool) {
	start := len(dst)
	dst = memory.Append(dst, text)
	var unionOfBytes byte
	for i, char := range text {
		unionOfBytes |= char
		if char-firstLetter < 26 {
			dst[start+i] = char ^ 0x20
		}
	}
	return dst, unionOfBytes < utf8.RuneSelf
}

func appendMapped(dst, text []byte, caser *cases.Caser) ([]byte, error) {
	if !utf8.Valid(text) {
		return dst, record.ErrInvalidUTF8
	}
	// Each attempt restarts, as the mapping of a final sigma depends on the text around it.
	for capacity := len(text) + 16; ; capacity *= 2 {
		dst = slices.Grow(dst, capacity)
		caser.Reset()
		length, _, err := caser.Transform(dst[len(dst):cap(dst)], text, true)
		if !errors.Is(err, transform.ErrShortDst) {
			return dst[:len(dst)+length], err
		}
	}
}
