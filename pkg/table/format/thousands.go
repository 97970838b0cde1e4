package format

import (
	"bytes"
	"slices"
	"unicode"
	"unicode/utf8"

	"mrkit/pkg/table/decimal"
)

var digitGroupSeparators = []string{",", " ", "\u00a0", "\u202f", "\u2009", "'", "’", "_"}

// AppendWithoutCurrency appends field without one currency symbol at either end, as in -$5, $-5 and 5 €.
func AppendWithoutCurrency(dst, field []byte) []byte {
	const blanks = " \u00a0\u202f"
	field = bytes.Trim(field, blanks)
	if len(field) > 0 && (field[0] == '-' || field[0] == '+') {
		dst = append(dst, field[0])
		field = field[1:]
	}
	first, firstLength := utf8.DecodeRune(field)
	last, lastLength := utf8.DecodeLastRune(field)
	if isCurrencySymbol(first) {
		field = bytes.TrimLeft(field[firstLength:], blanks)
	} else if isCurrencySymbol(last) {
		field = bytes.TrimRight(field[:len(field)-lastLength], blanks)
	}
	return append(dst, field...)
}

func isCurrencySymbol(char rune) bool {
	return char == '$' || char >= utf8.RuneSelf && unicode.Is(unicode.Sc, char)
}

// AppendWithoutThousands appends a number such as -1,200.50 as -1200.50. Groups have three digits, except that all but
// the last may have two, as in India. If field is not such a number, it appends nothing and returns false.
func AppendWithoutThousands(dst, field []byte) ([]byte, bool) {
	digits, rest := cutLeadingDigits(field)
	start := len(dst)
	dst = append(dst, field[:len(field)-len(rest)]...)
	index := slices.IndexFunc(digitGroupSeparators, func(separator string) bool { return hasPrefix(rest, separator) })
	if index >= 0 && isLeadingGroup(digits) {
		separator := digitGroupSeparators[index]
		groupLength := 0
		for hasPrefix(rest, separator) {
			group := rest[len(separator):]
			rest = bytes.TrimLeft(group, "0123456789")
			previousLength := groupLength
			groupLength = len(group) - len(rest)
			if groupLength != 3 && (groupLength != 2 || previousLength == 3) {
				return dst[:start], false
			}
			dst = append(dst, group[:groupLength]...)
		}
		if groupLength != 3 {
			return dst[:start], false
		}
	}
	dst = append(dst, rest...)
	if _, length := decimal.ScanLiteral(dst[start:]); length == 0 || start+length < len(dst) {
		return dst[:start], false
	}
	return dst, true
}
