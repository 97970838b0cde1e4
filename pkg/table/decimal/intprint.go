package decimal

import (
	"encoding/binary"
	"math/bits"
)

// AppendInt is strconv.AppendInt in base 10, but prints eight digits at a time, without a branch on their number.
// It may overwrite the unused capacity of dst.
func AppendInt(dst []byte, value int64) []byte {
	if value < 0 {
		return AppendUint(append(dst, '-'), -uint64(value))
	}
	return AppendUint(dst, uint64(value))
}

// AppendUint is AppendInt for an unsigned value.
func AppendUint(dst []byte, value uint64) []byte {
	const asciiZeros = '0' * everyByte
	if value >= 1e8 {
		return binary.LittleEndian.AppendUint64(AppendUint(dst, value/1e8), unpackDigits(value%1e8)|asciiZeros)
	}
	digits := unpackDigits(value)
	leadingZeroCount := bits.TrailingZeros64(digits|1<<56) / 8
	dst = binary.LittleEndian.AppendUint64(dst, (digits|asciiZeros)>>(8*leadingZeroCount&63))
	return dst[:len(dst)-leadingZeroCount]
}
