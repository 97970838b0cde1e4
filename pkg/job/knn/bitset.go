package knn

// A bitSet is a set of integers, whose memory grows with the highest of them.
type bitSet []uint64

func (s *bitSet) add(number uint64) {
	missingCount := int(number/64) + 1 - len(*s)
	if missingCount > 0 {
		*s = append(*s, make([]uint64, missingCount)...)
	}
	(*s)[number/64] |= 1 << (number % 64)
}

func (s bitSet) contains(number uint64) bool {
	return number/64 < uint64(len(s)) && s[number/64]>>(number%64)&1 != 0
}
