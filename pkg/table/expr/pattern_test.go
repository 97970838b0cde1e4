package expr

import (
	"bytes"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
)

// checkPattern compares the DFA and the backtracker with the regexp package.
func checkPattern(t *testing.T, matcher *lazyDFA, compiled *extractor, field []byte) {
	t.Helper()
	submatches := matcher.pattern.FindSubmatch(field)
	if matcher.match(field) != (submatches != nil) {
		t.Fatalf("%q in %q: expected %v", matcher.pattern, field, submatches != nil)
	}
	var expected []byte
	if submatches != nil {
		expected = submatches[min(1, len(submatches)-1)]
	}
	if actual := new(backtracker).extract(compiled, field); !bytes.Equal(actual, expected) {
		t.Fatalf("%q in %q: extracted %q, expected %q", matcher.pattern, field, actual, expected)
	}
}

func TestPatternsAgreeWithRegexp(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	concatRandom := func(fragments []string, countLimit int) string {
		var text strings.Builder
		for range random.IntN(countLimit) {
			text.WriteString(fragments[random.IntN(len(fragments))])
		}
		return text.String()
	}
	patterns := []string{`a[ab]{12}$`, `[^\x00-\x{10FFFF}]`, `\x{FFFD}`, `a\x{FFFD}b`}
	patternFragments := strings.Fields(`a b ab é K . ^ $ \b \B \w \pL [^a] ( ) (a|b)
		(a*) (\w+?) (.*) | * + ? {2} (?i) (?m)`)
	for range 3000 {
		patterns = append(patterns, concatRandom(patternFragments, 7))
	}
	for i, text := range patterns {
		pattern, err := regexp.Compile(text)
		if err != nil {
			continue
		}
		matcher, compiled := newLazyDFA(pattern, 4<<20), compileExtractor(pattern)
		letters := []string{"a", "b", "A", "é", "É", "k", "\u212a", " ", "\n", "\xff"}
		fieldCount := 40
		if i == 0 { // this pattern has more states than the cache holds
			letters = letters[:2]
			fieldCount = 2000
		}
		for fieldIndex := range fieldCount {
			field := []byte(concatRandom(letters, 5+fieldIndex%2*60))
			checkPattern(t, matcher, compiled, field)
		}
	}
}

func FuzzPatterns(f *testing.F) {
	f.Add(`(?i)^\w+é|b$`, []byte("aÉ"))
	f.Fuzz(func(t *testing.T, text string, field []byte) {
		pattern, err := regexp.Compile(text)
		if err != nil {
			t.Skip()
		}
		checkPattern(t, newLazyDFA(pattern, 0), compileExtractor(pattern), field)
	})
}
