package similarity

// CountOverlap merges the ascending sets x and y, and returns the number of shared tokens. It stops early, with a
// count below minOverlap, once minOverlap is unreachable.
func CountOverlap(x, y []uint32, minOverlap int) int {
	overlap := 0
	for i, k := 0, 0; i < len(x) && k < len(y); {
		if overlap+min(len(x)-i, len(y)-k) < minOverlap {
			break
		}
		a, b := x[i], y[k]
		overlap += BoolToInt(a == b)
		i += BoolToInt(a <= b)
		k += BoolToInt(b <= a)
	}
	return overlap
}

// Compare verifies two non-empty sets, with no filter. similarity is valid only if isMatch is true.
func (r Predicate) Compare(x, y []uint32) (similarity float64, isMatch bool) {
	minOverlap := r.MinOverlap(len(x), len(y))
	overlap := CountOverlap(x, y, minOverlap)
	return r.ComputeSimilarity(overlap, len(x), len(y)), overlap >= minOverlap
}

// BoolToInt compiles without a branch.
func BoolToInt(condition bool) int {
	if condition {
		return 1
	}
	return 0
}
