package reader

import (
	"encoding/binary"
	"errors"

	"github.com/parquet-go/bitpack"
)

// paddingBytes is the capacity that a page's buffer has beyond its length, which bitpack.Unpack and memory.Append read.
const paddingBytes = 64

var errInvalidRun = errors.New("a run of levels or indexes is incomplete")

// decodeHybrid fills dst from the RLE/bit-packing hybrid encoding. src must be padded. Unlike parquet-go's decoder, it
// stops at len(dst), so a corrupt run length cannot exhaust memory.
func decodeHybrid(dst []int32, src []byte, bitWidth int) error {
	if bitWidth > 32 {
		return errInvalidRun
	}
	if bitWidth == 0 {
		clear(dst)
		return nil
	}
	for len(dst) > 0 {
		header, headerLength := binary.Uvarint(src)
		if headerLength <= 0 {
			return errInvalidRun
		}
		src = src[headerLength:]
		isBitPacked := header&1 != 0
		count := int(min(header>>1, uint64(len(dst))))
		byteCount := (bitWidth + 7) / 8
		if isBitPacked {
			count = min(8*count, len(dst))
			byteCount = (count*bitWidth + 7) / 8
		}
		if byteCount > len(src) {
			return errInvalidRun
		}
		if isBitPacked {
			bitpack.Unpack(dst[:count], src[:byteCount+bitpack.PaddingInt32], uint(bitWidth))
		} else {
			var padded [4]byte
			copy(padded[:], src[:byteCount])
			fillSlice(dst[:count], int32(binary.LittleEndian.Uint32(padded[:])))
		}
		dst, src = dst[count:], src[byteCount:]
	}
	return nil
}

// isSingleRun reports whether src, whose values fit in a byte, starts with at least count repetitions of value.
func isSingleRun(src []byte, count int, value uint8) bool {
	header, headerLength := binary.Uvarint(src)
	if headerLength <= 0 || headerLength == len(src) {
		return false
	}
	return header&1 == 0 && header>>1 >= uint64(count) && src[headerLength] == value
}

func fillSlice[T any](dst []T, value T) {
	for i := range dst {
		dst[i] = value
	}
}
