package writer

// A column of JSON Lines gets the first of these types from which every value is read back as the same text: string,
// boolean, int64, double, decimal. Otherwise it gets the type json, which holds any value's text.

import (
	"bytes"
	"encoding/json/jsontext"
	"fmt"
	"math/bits"
	"slices"
	"strconv"

	"mrkit/pkg/table/cell"
	"mrkit/pkg/table/decimal"
	"mrkit/pkg/table/jsonl"
	"mrkit/pkg/table/record"
)

// typeSet is a set of candidate types.
type typeSet uint8

const (
	stringCandidate typeSet = 1 << iota
	booleanCandidate
	int64Candidate
	doubleCandidate
	decimalCandidate
	numberCandidate // not a type; it says that a warning is useful
)

// observedValues summarizes JSON values other than null. The zero value has seen none.
type observedValues struct {
	excluded         typeSet
	scales           uint64 // bit n says that a number has n decimals
	maxIntegerDigits int
}

func (o *observedValues) merge(other observedValues) {
	o.excluded |= other.excluded
	o.scales |= other.scales
	o.maxIntegerDigits = max(o.maxIntegerDigits, other.maxIntegerDigits)
}

func (o *observedValues) observeValue(text []byte) {
	var candidates typeSet
	switch text[0] {
	case '"':
		// An escaped lone surrogate has no UTF-8.
		if bytes.IndexByte(text, '\\') < 0 || jsontext.Value(text).IsValid() {
			candidates = stringCandidate
		}
	case 't', 'f':
		candidates = booleanCandidate
	case '{', '[':
	default:
		candidates = numberCandidate | o.observeNumber(text)
	}
	o.excluded |= ^candidates
}

// observeNumber returns the types that print the number as text.
func (o *observedValues) observeNumber(text []byte) (candidates typeSet) {
	const maxExactDigits = 15 // a double prints any decimal of this length as it was written
	literal, length := decimal.ScanLiteral(text)
	integer, fraction := bytes.TrimPrefix(literal.Integer, []byte{'0'}), literal.Fraction
	digitCount := len(integer) + len(fraction)
	isNegativeZero := literal.Negative && len(integer) == 0 && len(bytes.TrimLeft(fraction, "0")) == 0
	if length < len(text) || bytes.IndexByte(text, 'e') >= 0 || bytes.IndexByte(text, 'E') >= 0 || isNegativeZero {
		return 0
	}
	if digitCount <= maxDecimalPrecision {
		candidates |= decimalCandidate
		o.scales |= 1 << len(fraction)
		o.maxIntegerDigits = max(o.maxIntegerDigits, len(integer))
	}
	if len(fraction) == 0 && (digitCount <= maxInt64Precision || fitsInt64(text)) {
		candidates |= int64Candidate
	}
	hasTrailingZero := bytes.HasSuffix(fraction, []byte{'0'})
	if o.excluded&doubleCandidate == 0 && !hasTrailingZero && (digitCount <= maxExactDigits || isShortestDouble(text)) {
		candidates |= doubleCandidate
	}
	return candidates
}

func fitsInt64(text []byte) bool {
	_, err := strconv.ParseInt(string(text), 10, 64)
	return err == nil
}

// isShortestDouble reports whether text is how the nearest double is printed.
func isShortestDouble(text []byte) bool {
	var buffer [64]byte
	value, ok := decimal.ParseFloat(text)
	return ok && bytes.Equal(decimal.AppendFloat(buffer[:0], value), text)
}

func (o *observedValues) chooseType() *columnType {
	scale := bits.TrailingZeros64(o.scales)
	isDecimal := o.excluded&decimalCandidate == 0 && bits.OnesCount64(o.scales) == 1
	switch {
	case o.excluded&stringCandidate == 0:
		return newStringType()
	case o.excluded&booleanCandidate == 0:
		return newBooleanType()
	case o.excluded&int64Candidate == 0:
		return newInt64Type()
	case o.excluded&doubleCandidate == 0 && o.scales != 1: // a large integer is no double
		return newDoubleType()
	case isDecimal && o.maxIntegerDigits+scale <= maxInt64Precision:
		return newDecimalType(maxInt64Precision, scale)
	case isDecimal:
		return newDecimalType(maxDecimalPrecision, scale)
	}
	return newJSONType()
}

func (t *Table) needsInference() bool {
	return slices.ContainsFunc(t.columns, func(c *column) bool { return c.isInferred })
}

func (t *Table) applyInferredTypes(warn func(string)) {
	for _, c := range t.columns {
		if !c.isInferred {
			continue
		}
		c.valueType = c.observed.chooseType()
		if c.valueType.isJSON && c.observed.excluded&numberCandidate == 0 {
			warn(fmt.Sprintf("no numeric type keeps the text of every number in column %s, so its type is json; "+
				"declare it with --type NAME=double, or as a decimal", record.Quote([]byte(c.name))))
		}
	}
}

// appendInferredValue converts the JSON text of a value, from which t was inferred.
func appendInferredValue(dst, text []byte, t *columnType) []byte {
	switch {
	case t.isJSON:
		return append(dst, text...)
	case !t.isString:
		dst, _ = t.parse(dst, text)
		return dst
	case bytes.IndexByte(text, '\\') < 0:
		return append(dst, text[1:len(text)-1]...)
	}
	start := len(dst)
	dst = jsonl.AppendStringCell(dst, text)
	return cell.AppendUnescaped(dst[:start], dst[start:])
}
