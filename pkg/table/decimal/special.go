package decimal

// A column of Numbers can also hold two kinds of values that are not numbers. Both fail the test of every fast path,
// so a column without them pays nothing. Neither may be printed or used in arithmetic.

import "math"

const (
	nullSentinel = math.MinInt64 // the hi of Null, which no mantissa has
	ordinalScale = 1 << 30       // the scale of an ordinal, which no number has
)

// Null returns the missing value. A sum or an extreme that is Null takes its first value. Encode stores it.
func Null() Number { return Number{hi: nullSentinel} }

// IsNull reports whether x is the missing value.
func (x *Number) IsNull() bool { return x.hi == nullSentinel }

// FromOrdinal returns an ordinal: a value, such as a time, that Compare and UpdateExtremes order by high and then low,
// after all numbers. Encode stores it. high must be positive.
func FromOrdinal(high int64, low uint64) Number {
	return Number{lo: low, hi: high, scale: ordinalScale}
}

// Ordinal returns the arguments of FromOrdinal, and whether x is an ordinal.
func (x *Number) Ordinal() (high int64, low uint64, ok bool) {
	return x.hi, x.lo, x.scale == ordinalScale
}
