package reader

// The text of booleans, numbers and UUIDs. Each function takes a value in the PLAIN encoding.

import (
	"encoding/binary"
	"encoding/hex"
	"math"
	"math/big"
	"slices"
	"strconv"

	"mrkit/pkg/table/decimal"
)

func appendBoolean(dst, value []byte) []byte { return strconv.AppendBool(dst, value[0] != 0) }

// loadSigned loads an INT32 or an INT64.
func loadSigned(value []byte) int64 {
	if len(value) == 4 {
		return int64(int32(binary.LittleEndian.Uint32(value)))
	}
	return int64(binary.LittleEndian.Uint64(value))
}

func appendSigned(dst, value []byte) []byte { return decimal.AppendInt(dst, loadSigned(value)) }

func appendUnsigned(dst, value []byte) []byte {
	if len(value) == 4 {
		return decimal.AppendUint(dst, uint64(binary.LittleEndian.Uint32(value)))
	}
	return decimal.AppendUint(dst, binary.LittleEndian.Uint64(value))
}

// appendBigEndian prints a two's complement integer of any length.
func appendBigEndian(dst, value []byte) []byte {
	var signExtension int64
	if len(value) > 0 {
		signExtension = int64(int8(value[0]) >> 7)
	}
	small := signExtension
	for _, b := range value {
		if small>>55 != signExtension {
			large := new(big.Int).SetBytes(value)
			bias := new(big.Int).Lsh(big.NewInt(signExtension), uint(8*len(value)))
			return large.Add(large, bias).Append(dst, 10)
		}
		small = small<<8 | int64(b)
	}
	return decimal.AppendInt(dst, small)
}

// insertDecimalPoint divides the integer at text[start:] by 10^scale, and keeps all scale decimals.
func insertDecimalPoint(text []byte, start, scale int) []byte {
	if scale == 0 {
		return text
	}
	if text[start] == '-' {
		start++
	}
	for len(text)-start <= scale {
		text = slices.Insert(text, start, '0')
	}
	point := len(text) - scale
	text = append(text, 0)
	copy(text[point+1:], text[point:])
	text[point] = '.'
	return text
}

func appendFloat64(dst, value []byte) []byte {
	return appendFloat(dst, math.Float64frombits(binary.LittleEndian.Uint64(value)), 64)
}

func appendFloat32(dst, value []byte) []byte {
	return appendFloat(dst, float64(math.Float32frombits(binary.LittleEndian.Uint32(value))), 32)
}

// appendFloat prints the fewest digits that identify a float of bitSize bits.
func appendFloat(dst []byte, value float64, bitSize int) []byte {
	switch {
	case math.IsNaN(value):
		return append(dst, "NaN"...)
	case math.IsInf(value, 1):
		return append(dst, "inf"...)
	case math.IsInf(value, -1):
		return append(dst, "-inf"...)
	case bitSize == 32 && value != 0:
		return strconv.AppendFloat(dst, value, 'f', -1, 32)
	}
	return decimal.AppendFloat(dst, value)
}

// appendFloat16 tries ever more digits, as strconv has no half precision.
func appendFloat16(dst, value []byte) []byte {
	const fractionBits, maxExponent = 10, 31
	bits := int(binary.LittleEndian.Uint16(value))
	sign := float64(1 - 2*(bits>>15))
	exponent, mantissa := bits>>fractionBits&maxExponent, bits%(1<<fractionBits)
	switch {
	case exponent == maxExponent && mantissa != 0:
		return appendFloat(dst, math.NaN(), 64)
	case exponent == maxExponent:
		return appendFloat(dst, math.Inf(int(sign)), 64)
	case exponent > 0:
		mantissa += 1 << fractionBits
	}
	gapAbove := math.Ldexp(1, max(exponent, 1)-25)
	gapBelow := gapAbove
	if mantissa == 1<<fractionBits && exponent > 1 {
		gapBelow /= 2
	}
	magnitude := float64(mantissa) * gapAbove
	for precision := 0; ; precision++ {
		var buffer [32]byte
		rounded, _ := strconv.ParseFloat(string(strconv.AppendFloat(buffer[:0], magnitude, 'e', precision, 64)), 64)
		if rounded > magnitude-gapBelow/2 && rounded < magnitude+gapAbove/2 {
			return appendFloat(dst, sign*rounded, 64)
		}
	}
}

func appendUUID(dst, value []byte) []byte {
	for _, groupLength := range [...]int{4, 2, 2, 2} {
		dst = append(hex.AppendEncode(dst, value[:groupLength]), '-')
		value = value[groupLength:]
	}
	return hex.AppendEncode(dst, value)
}
