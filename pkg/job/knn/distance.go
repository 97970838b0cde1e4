package knn

import (
	"math"

	"mrkit/pkg/job/knn/kernel"
)

// computeVectorDistance defines the numeric metrics.
func (s *Spec) computeVectorDistance(a, b []float64) float64 {
	switch s.Metric {
	case Manhattan:
		return s.kernels.SumTerms(kernel.AbsoluteDifference, a, b, s.Weights)
	case Euclidean:
		return math.Sqrt(s.kernels.SumTerms(kernel.SquaredDifference, a, b, s.Weights))
	case Dot:
		return 0 - s.computeInnerProduct(a, b) // unlike negation, this never gives −0
	}
	a, squaredNormA := s.scaleToSafeRange(a)
	b, squaredNormB := s.scaleToSafeRange(b)
	return convertToCosineDistance(s.computeInnerProduct(a, b), squaredNormA, squaredNormB)
}

func convertToCosineDistance(innerProduct, squaredNormA, squaredNormB float64) float64 {
	if squaredNormA == 0 || squaredNormB == 0 {
		return 1
	}
	return min(max(1-innerProduct/math.Sqrt(squaredNormA*squaredNormB), 0), 2)
}

func (s *Spec) computeInnerProduct(a, b []float64) float64 {
	return s.kernels.SumTerms(kernel.Product, a, b, s.Weights)
}

// isInSafeRange reports whether a product of two such squared norms neither overflows nor underflows.
func isInSafeRange(squaredNorm float64) bool { return squaredNorm >= 1e-100 && squaredNorm <= 1e100 }

// scaleToSafeRange returns vector or a copy that is scaled by a power of two, which changes no cosine.
// The result's squared norm is 0 or in the safe range.
func (s *Spec) scaleToSafeRange(vector []float64) (scaled []float64, squaredNorm float64) {
	squaredNorm = s.computeInnerProduct(vector, vector)
	if isInSafeRange(squaredNorm) {
		return vector, squaredNorm
	}
	var magnitude float64
	for d, weight := range s.Weights {
		if weight != 0 {
			magnitude = max(magnitude, math.Abs(vector[d]))
		}
	}
	if magnitude == 0 {
		return vector, 0
	}
	scaled = make([]float64, len(vector))
	for d, weight := range s.Weights {
		if weight != 0 {
			scaled[d] = math.Ldexp(vector[d], -math.Ilogb(magnitude))
		}
	}
	return scaled, s.computeInnerProduct(scaled, scaled)
}
