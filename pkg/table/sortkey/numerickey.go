package sortkey

// The syntax of a key with the flag n, g or h: blanks, and then nothing, a missing-value marker, or a number that
// ends at a blank or at the end of its field. Under h a unit may follow the number.

import (
	"bytes"
	"slices"
	"strings"

	"mrkit/pkg/table/decimal"
)

type numberStatus int

const (
	notANumber numberStatus = iota
	validNumber
	missingNumber
)

const (
	// encodedEmpty is an empty key under -g. It precedes all numbers and, if it is inverted, still encodedMissing.
	encodedEmpty   = "\x00\xff"
	encodedMissing = "\xff\xff"
	// unitLetters are the units of -h, in ascending order.
	unitLetters = "KMGTPEZYRQ"
)

// appendLeadingNumber encodes the number that text starts with. It appends nothing unless the status is validNumber.
func (k *Key) appendLeadingNumber(dst, text []byte, separator string, startsRow bool) ([]byte, numberStatus) {
	padding := skipBlanks(text, 0)
	field := text[padding:]
	if k.EndField != k.StartField || k.EndChar > 0 { // otherwise the key ends with its field
		field = text[padding:findFieldEnd(text, padding, separator)]
	}
	if k.Missing.Markers != nil && k.hasListedMarker(text, field, separator) {
		return dst, missingNumber
	}
	if len(field) == 0 && k.General {
		return append(dst, encodedEmpty...), validNumber
	}
	var encoded []byte
	var rest []byte // of field, after the number
	if k.Human {
		encoded, rest = k.appendSize(dst, field)
	} else {
		encoded, rest = appendNumberPrefix(dst, field)
	}
	length := len(field) - len(rest)
	switch {
	case len(rest) == 0:
	case length == 0 && k.Missing.IsMissingNumber(field[:findFieldEnd(field, 0, BlankRuns)]):
		return dst, missingNumber
	case length == 0 || !isBlank(rest[0]):
		return dst, notANumber
	case startsRow && isUniqCount(padding, length):
	case continuesInDigitGroups(field) || k.Human && isDetachedUnit(rest):
		return dst, notANumber
	}
	return encoded, validNumber
}

// hasListedMarker reports whether the key's first field, with or without its leading blanks, is listed in --missing.
func (k *Key) hasListedMarker(text, trimmedField []byte, separator string) bool {
	field := text[:findFieldEnd(text, 0, separator)]
	trimmedField = bytes.TrimRight(trimmedField, " ")
	return slices.ContainsFunc(k.Missing.Markers, func(marker string) bool {
		return marker == string(field) || marker == string(trimmedField)
	})
}

// appendNumberPrefix encodes the longest number at the start of text, or 0, and returns the text after it.
func appendNumberPrefix(dst, text []byte) (encoded, rest []byte) {
	if len(text) <= 16 {
		if encoded, ok := appendShortNumber(dst, text); ok {
			return encoded, nil
		}
	}
	literal, length := decimal.ScanLiteral(text)
	return AppendNumber(dst, literal), text[length:]
}

// appendSize is appendNumberPrefix for a size such as 1.5K, 2GiB or 512B. As in GNU sort, sizes are ordered by sign,
// then by unit, and only then by number.
func (k *Key) appendSize(dst, text []byte) (encoded, rest []byte) {
	length := 0
	for length < len(text) && (text[length]-'-' <= '9'-'-' || text[length] == '+') {
		length++
	}
	rankOffset := len(dst)
	dst, rest = appendNumberPrefix(append(dst, encodedZero), text[:length])
	if length == 0 || len(rest) > 0 {
		return dst, text[length-len(rest):]
	}
	rank, rest := cutUnit(text[length:], k.Fold)
	if dst[rankOffset+1] > encodedZero {
		dst[rankOffset] += rank
	} else if dst[rankOffset+1] < encodedZero {
		dst[rankOffset] -= rank
	}
	return dst, rest
}

// cutUnit removes a unit such as k, Mi, GB or B from the start of text. The rank of K is 1, and that of no unit is 0.
func cutUnit(text []byte, ignoresCase bool) (rank byte, rest []byte) {
	cutLetter := func(letter byte) {
		if len(text) > 0 && (text[0] == letter || ignoresCase && text[0]^0x20 == letter) {
			text = text[1:]
		}
	}
	if len(text) == 0 {
		return 0, nil
	}
	letter := text[0]
	if letter == 'k' || ignoresCase && isLetter(letter) {
		letter &^= 0x20
	}
	rank = byte(strings.IndexByte(unitLetters, letter) + 1)
	if rank > 0 {
		text = text[1:]
		cutLetter('i')
	}
	cutLetter('B')
	return rank, text
}

// isDetachedUnit reports whether rest is a space and a unit, as in 1.5 GB. GNU sort would silently ignore that unit.
func isDetachedUnit(rest []byte) bool {
	rank, afterUnit := cutUnit(rest[1:], false)
	return rank > 0 && len(afterUnit) == 0 && rest[len(rest)-1] == 'B'
}
