package decimal

// These operations serve expressions. Each stays within 128 bits, and so does not allocate, while its result fits.

import (
	"math"
	"math/big"
	"math/bits"
	"strconv"
)

// FromMantissa returns mantissa / 10^scale. scale must not be negative.
func FromMantissa(mantissa int64, scale int) Number {
	return Number{lo: uint64(mantissa), hi: mantissa >> 63, scale: scale}
}

// IsZero reports whether x is 0.
func (x *Number) IsZero() bool { return x.lo == 0 && x.hi == 0 }

// Abs returns |x|.
func (x Number) Abs() Number {
	magnitude, _ := x.splitSign()
	return magnitude
}

// getScaleFactors returns the factors that convert two int64 mantissas to the larger scale. It fails if a mantissa
// or a factor does not fit in an int64.
func getScaleFactors(x, y *Number) (xFactor, yFactor int64, ok bool) {
	index := uint(x.scale - y.scale + maxPower)
	if index >= uint(len(scaleFactors)) || !x.fitsInt64() || !y.fitsInt64() {
		return 0, 0, false
	}
	return scaleFactors[2*uint(maxPower)-index], scaleFactors[index], true
}

// Sum returns x + y.
func Sum(x, y Number) Number {
	xFactor, yFactor, ok := getScaleFactors(&x, &y)
	if !ok {
		x.Add(&y)
		return x
	}
	xLo, xHi := multiplySigned(int64(x.lo), xFactor)
	yLo, yHi := multiplySigned(int64(y.lo), yFactor)
	lo, carry := bits.Add64(xLo, yLo, 0)
	return Number{lo: lo, hi: xHi + yHi + int64(carry), scale: max(x.scale, y.scale)}
}

// countMagnitudeBits returns an n such that the mantissa's magnitude is at most 2^n, or 127 if it is wide.
func (x *Number) countMagnitudeBits() int {
	sign := uint64(x.hi >> 63)
	if uint64(x.hi) != sign {
		return 64 + bits.Len64(uint64(x.hi)^sign)
	}
	return bits.Len64(x.lo ^ sign)
}

// Remainder returns x - y*trunc(x/y), which has the sign of x. y must not be 0.
func Remainder(x, y Number) Number {
	scale := max(x.scale, y.scale)
	dividend, isNegative := x.withScale(scale).splitSign()
	divisor := y.withScale(scale).Abs()
	var remainder Number
	if dividend.wide == nil && divisor.hi == 0 {
		remainder = Number{lo: bits.Rem64(uint64(dividend.hi), dividend.lo, divisor.lo), scale: scale}
	} else {
		remainder = fromBigInt(new(big.Int).Rem(dividend.bigMantissa(), divisor.bigMantissa()), scale)
	}
	return remainder.withSign(isNegative)
}

func (x Number) withSign(isNegative bool) Number {
	if isNegative {
		return x.Neg()
	}
	return x
}

// truncate drops the digits of a non-negative x beyond scale, which may be negative but must not exceed x.scale.
func (x Number) truncate(scale int) (_ Number, isExact bool) {
	if x.wide != nil {
		quotient, remainder := new(big.Int).QuoRem(x.wide, getBigPowerOfTen(x.scale-scale), new(big.Int))
		return fromBigInt(quotient, scale), remainder.Sign() == 0
	}
	isExact = true
	for x.scale > scale {
		step := min(x.scale-scale, maxPower)
		power := powersOfTen[step]
		var remainder uint64
		if x.hi != 0 {
			remainder = uint64(x.hi) % power
			x.hi /= int64(power)
		}
		x.lo, remainder = bits.Div64(remainder, x.lo, power)
		x.scale -= step
		isExact = isExact && remainder == 0
	}
	return x, isExact
}

// Round rounds x to digitCount digits after the point, with halves away from zero. digitCount may be negative.
func (x Number) Round(digitCount int) Number {
	if x.scale <= digitCount {
		return x
	}
	magnitude, isNegative := x.splitSign()
	half := Number{lo: 5, scale: digitCount + 1}
	if magnitude.scale-half.scale > maxPower {
		magnitude, _ = magnitude.truncate(half.scale)
	}
	magnitude, _ = Sum(magnitude, half).truncate(digitCount)
	return magnitude.withScale(max(0, digitCount)).withSign(isNegative)
}

// Floor returns the greatest integer that is not above x.
func (x Number) Floor() Number {
	magnitude, isNegative := x.splitSign()
	magnitude, isExact := magnitude.truncate(0)
	if isNegative && !isExact {
		magnitude = Sum(magnitude, FromInt(1))
	}
	return magnitude.withSign(isNegative)
}

// LimitDigits reports whether x, as printed, has at most MaxDigits digits on either side of the point.
// It may drop trailing zeros from the mantissa.
func (x *Number) LimitDigits() bool {
	return x.scale <= MaxDigits && x.wide == nil || x.limitManyDigits()
}

func (x *Number) limitManyDigits() bool {
	magnitude, isNegative := x.splitSign()
	magnitude, isExact := magnitude.truncate(min(x.scale, MaxDigits))
	*x = magnitude.withSign(isNegative)
	maxMantissaDigits := MaxDigits + x.scale
	if x.wide == nil || x.wide.BitLen() <= 3*maxMantissaDigits {
		return isExact
	}
	return isExact && x.wide.CmpAbs(getBigPowerOfTen(maxMantissaDigits)) < 0
}

// FromFloat returns the number that AppendFloat prints for value, which must be finite.
func FromFloat(value float64) Number {
	integer := int64(value)
	if float64(integer) == value && math.Abs(value) < 1<<53 {
		return FromInt(integer)
	}
	digits, scale, ok := findShortestDigits(value)
	if !ok {
		var storage [32]byte
		number, _ := parseGeneral(strconv.AppendFloat(storage[:0], value, 'e', -1, 64))
		return number
	}
	for digits%1e4 == 0 { // a shorter mantissa keeps later products within 128 bits
		digits /= 1e4
		scale -= 4
	}
	for digits%10 == 0 {
		digits /= 10
		scale--
	}
	return Number{lo: digits, scale: scale}.withSign(value < 0)
}
