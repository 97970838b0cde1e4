// Package similarity holds what the join algorithms of package jaccard share: the predicate and its bounds
// (predicate.go), the overlap of two sorted sets (overlap.go), and a join's options and results (join.go).
package similarity

// In the formulas of this file, n and m are the sizes of two sets, and the threshold is num/den.

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"math/big"
	"math/bits"
	"slices"
	"strings"

	"mrkit/pkg/table/decimal"
)

// Measure is a set similarity function.
type Measure int

// The measures, for sets of sizes n and m with overlap o.
const (
	Jaccard     Measure = iota // o / (n + m − o)
	Cosine                     // o / √(n·m)
	Dice                       // 2o / (n + m)
	Containment                // o / min(n, m)
	Overlap                    // o; see NewOverlapPredicate
)

var measureNames = []string{"jaccard", "cosine", "dice", "containment"}

// UnmarshalText parses a measure's name, in any letter case.
func (m *Measure) UnmarshalText(name []byte) error {
	index := slices.Index(measureNames, strings.ToLower(string(name)))
	if index < 0 {
		return fmt.Errorf("unknown measure %q; use one of %s", name, strings.Join(measureNames, ", "))
	}
	*m = Measure(index)
	return nil
}

// Threshold is an exact fraction from 0 to 1.
type Threshold struct{ Numerator, Denominator uint32 }

// maxDenominator keeps the products in IsMatch within 64 bits, and their squares within 128.
const maxDenominator = 1_000_000_000

// UnmarshalText parses a decimal such as 0.8, a fraction such as 2/3, or a percentage such as 80%.
func (t *Threshold) UnmarshalText(text []byte) error {
	dividendText, divisorText, isFraction := bytes.Cut(text, []byte("/"))
	if percent, ok := bytes.CutSuffix(text, []byte("%")); ok {
		dividendText, divisorText = percent, []byte("100")
	} else if !isFraction {
		divisorText = []byte("1")
	}
	value, divisor := parseRational(dividendText), parseRational(divisorText)
	if value == nil || divisor == nil || divisor.Sign() <= 0 || value.Sign() < 0 || value.Cmp(divisor) > 0 {
		return fmt.Errorf("%q is not a number from 0 to 1; write it like 0.8, 2/3 or 80%%", text)
	}
	value.Quo(value, divisor)
	if value.Denom().Cmp(big.NewInt(maxDenominator)) > 0 {
		return errors.New("over 9 decimals, or a denominator above 10^9; round it, or write a fraction like 2/3")
	}
	*t = Threshold{uint32(value.Num().Uint64()), uint32(value.Denom().Uint64())}
	return nil
}

// parseRational returns nil if text is not a number.
func parseRational(text []byte) *big.Rat {
	number, ok := decimal.ParseNumber(text)
	if !ok {
		return nil
	}
	return number.Rat()
}

// Predicate is the join predicate: two sets match if their similarity is at least Threshold.
type Predicate struct {
	Measure   Measure
	Threshold Threshold
}

// NewOverlapPredicate returns the predicate by which two sets match if they share at least minOverlap elements.
// Its Threshold is that count, and so is not a fraction.
func NewOverlapPredicate(minOverlap uint32) Predicate {
	return Predicate{Overlap, Threshold{minOverlap, 1}}
}

// ComputeSimilarity returns the value to print. It is rounded, so it never decides whether a pair matches.
func (r Predicate) ComputeSimilarity(overlap, n, m int) float64 {
	o := float64(overlap)
	switch r.Measure {
	case Jaccard:
		return o / float64(n+m-overlap)
	case Cosine:
		return o / math.Sqrt(float64(n)*float64(m))
	case Dice:
		return 2 * o / float64(n+m)
	case Overlap:
		return o
	default:
		return o / float64(min(n, m))
	}
}

// IsMatch evaluates the predicate exactly, in integer arithmetic.
func (r Predicate) IsMatch(overlap, n, m int) bool {
	num := uint64(r.Threshold.Numerator)
	scaledOverlap := uint64(overlap) * uint64(r.Threshold.Denominator)
	switch r.Measure {
	case Jaccard:
		return scaledOverlap >= num*uint64(n+m-overlap)
	case Cosine:
		actualHigh, actualLow := bits.Mul64(scaledOverlap, scaledOverlap)
		requiredHigh, requiredLow := bits.Mul64(num*uint64(n), num*uint64(m))
		return actualHigh > requiredHigh || actualHigh == requiredHigh && actualLow >= requiredLow
	case Dice:
		return 2*scaledOverlap >= num*uint64(n+m)
	case Overlap:
		return scaledOverlap >= num
	default:
		return scaledOverlap >= num*uint64(min(n, m))
	}
}

// MinOverlap returns the smallest overlap at which the sets match. It is non-decreasing in n and m.
func (r Predicate) MinOverlap(n, m int) int {
	num, den := int(r.Threshold.Numerator), int(r.Threshold.Denominator)
	switch r.Measure {
	case Jaccard:
		return ceilDiv(num*(n+m), num+den)
	case Cosine:
		overlap := int(float64(num) / float64(den) * math.Sqrt(float64(n)*float64(m)))
		for !r.IsMatch(overlap, n, m) {
			overlap++
		}
		return overlap
	case Dice:
		return ceilDiv(num*(n+m), 2*den)
	case Overlap:
		return num
	default:
		return ceilDiv(num*min(n, m), den)
	}
}

// MinOverlapWithAny returns the smallest overlap at which a set of size n matches any set of at
// least minPartnerSize, which must not exceed n.
func (r Predicate) MinOverlapWithAny(n, minPartnerSize int) int {
	// The smallest possible partner is a subset, so its size is also its overlap.
	num, den := int(r.Threshold.Numerator), int(r.Threshold.Denominator)
	subsetSize := 1
	switch r.Measure {
	case Jaccard:
		subsetSize = ceilDiv(num*n, den)
	case Cosine:
		subsetSize = ceilDiv(num*(num*n/den), den) // rounded down, which only lengthens a prefix
	case Dice:
		subsetSize = ceilDiv(num*n, 2*den-num)
	}
	return r.MinOverlap(n, max(subsetSize, minPartnerSize, 1))
}

// MaxPartnerSize is the length filter's bound: no larger set matches a set of size n with this overlap.
func (r Predicate) MaxPartnerSize(overlap, n int) uint32 {
	ratio := float64(overlap) * float64(r.Threshold.Denominator) / float64(r.Threshold.Numerator)
	size := math.Inf(1)
	switch r.Measure {
	case Jaccard:
		size = ratio + float64(overlap-n)
	case Cosine:
		size = ratio * ratio / float64(n)
	case Dice:
		size = 2*ratio - float64(n)
	}
	const roundingMargin = 0.01
	return uint32(min(size+roundingMargin, math.MaxUint32))
}

// The prefix filter: if two sorted sets share at least o tokens, then the first of those is among
// the first n − o + 1 tokens of each set, where n is that set's size.

// PrefixLength returns how many of a set's size words, rarest first, must include one that it shares
// with any set that matches it. For Jaccard and a threshold t, that is size − ⌈t·size⌉ + 1.
func (r Predicate) PrefixLength(size int) int {
	return max(0, min(size, size-r.MinOverlapWithAny(size, 1)+1))
}

// ShortPrefixLength is PrefixLength for partners that are at least as large as the set.
func (r Predicate) ShortPrefixLength(size int) int {
	return max(0, min(size, size-r.MinOverlap(size, size)+1))
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }
