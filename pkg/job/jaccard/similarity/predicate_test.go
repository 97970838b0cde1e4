package similarity

import (
	"flag"
	"testing"

	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "5") // the command line may still override it
	m.Run()
}

func TestThresholdIsParsedExactly(t *testing.T) {
	for text, expected := range map[string]Threshold{
		"0.8": {4, 5}, ".80": {4, 5}, "8e-1": {4, 5}, "2/3": {2, 3}, "010/100": {1, 10},
		"80%": {4, 5}, "1": {1, 1}, "0": {0, 1}, "0.123456789": {123456789, 1e9},
	} {
		var actual Threshold
		if err := actual.UnmarshalText([]byte(text)); err != nil || actual != expected {
			t.Errorf("%s: got %v, %v; expected %v", text, actual, err, expected)
		}
	}
	for _, text := range []string{
		"", "80", "-0.1", "0,8", "1/0", "3/2", "nan", "0x1p-1", "0.1234567891", "1e-999999999",
	} {
		if err := new(Threshold).UnmarshalText([]byte(text)); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}

func FuzzThreshold(f *testing.F) {
	for _, seed := range []string{"0.8", "2/3", "80%", "1e-9", "1/0"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var actual Threshold
		if actual.UnmarshalText([]byte(text)) != nil {
			return
		}
		if actual.Numerator > actual.Denominator || actual.Denominator < 1 || actual.Denominator > maxDenominator {
			t.Errorf("%q gave %v", text, actual)
		}
	})
}

func TestBoundsAgreeWithIsMatch(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		denominator := rapid.SampledFrom([]uint32{1, 2, 3, 5, 10, 100, maxDenominator}).Draw(t, "denominator")
		numerator := rapid.Uint32Range(1, denominator).Draw(t, "numerator")
		predicate := Predicate{Measure(rapid.IntRange(0, 3).Draw(t, "measure")), Threshold{numerator, denominator}}
		for range 20 {
			n := rapid.IntRange(1, 1<<30).Draw(t, "n")
			m := n + rapid.IntRange(0, n).Draw(t, "m - n")
			minOverlap := predicate.MinOverlap(n, m)
			if !predicate.IsMatch(minOverlap, n, m) || predicate.IsMatch(minOverlap-1, n, m) {
				t.Fatalf("minOverlap(%d, %d) = %d", n, m, minOverlap)
			}
			if minOverlap > n {
				continue
			}
			if int(predicate.MaxPartnerSize(minOverlap, n)) < m || predicate.MinOverlapWithAny(m, 1) > minOverlap {
				t.Fatalf("a bound excludes sizes %d and %d, which match with overlap %d", n, m, minOverlap)
			}
		}
	})
}

func TestPrefixLengthAtIntegerBoundaries(t *testing.T) {
	for n, expected := range map[int]int{0: 0, 1: 1, 4: 1, 5: 2, 9: 2, 10: 3, 35: 8} {
		if actual := (Predicate{Jaccard, Threshold{4, 5}}).PrefixLength(n); actual != expected {
			t.Errorf("%d words: prefix %d, expected %d", n, actual, expected)
		}
	}
}
