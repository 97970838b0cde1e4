package decimal

import (
	"encoding/binary"
	"math/bits"
)

// AppendNumber is x.Append(dst), with a fast path for an int64 mantissa and up to eight digits after the point.
// It may overwrite the unused capacity of dst.
func AppendNumber(dst []byte, x *Number) []byte {
	const wordDigits = 8
	switch {
	case !x.fitsInt64() || x.scale > wordDigits:
		return x.Append(dst)
	case x.scale == 0:
		return AppendInt(dst, int64(x.lo))
	}
	magnitude := x.lo
	if x.hi < 0 {
		dst = append(dst, '-')
		magnitude = -magnitude
	}
	integer, fraction := magnitude/powersOfTen[x.scale], magnitude%powersOfTen[x.scale]
	dst = AppendUint(dst, integer)
	if fraction == 0 {
		return dst
	}
	digits := unpackDigits(fraction * powersOfTen[wordDigits-x.scale])
	dst = binary.LittleEndian.AppendUint64(append(dst, '.'), digits|'0'*everyByte)
	return dst[:len(dst)-bits.LeadingZeros64(digits)/8]
}
