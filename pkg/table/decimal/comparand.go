package decimal

// Comparand is a constant that is prepared for many comparisons: it is rounded to every short scale in advance.
type Comparand struct {
	bounds [maxPower + 1]struct{ floor, ceiling int64 } // of value * 10^scale
	// scaleCount is the number of leading bounds that fit in an int64.
	scaleCount int
}

// NewComparand prepares value.
func NewComparand(value Number) *Comparand {
	c := &Comparand{}
	for scale, power := range powersOfTen {
		scaled := value.Mul(FromInt(int64(power)))
		floor, hasFloor := scaled.Floor().Int64()
		ceiling, hasCeiling := scaled.Neg().Floor().Neg().Int64()
		if !hasFloor || !hasCeiling {
			break
		}
		c.bounds[scale].floor, c.bounds[scale].ceiling = floor, ceiling
		c.scaleCount++
	}
	return c
}

// TryCompare compares x with the constant, if x is short enough for the fast path, which Null is not.
func (c *Comparand) TryCompare(x *Number) (comparison int, ok bool) {
	if x.scale >= c.scaleCount || !x.fitsInt64() {
		return 0, false
	}
	bounds := &c.bounds[x.scale]
	if int64(x.lo) > bounds.floor {
		comparison = 1
	}
	if int64(x.lo) < bounds.ceiling {
		comparison = -1
	}
	return comparison, true
}
