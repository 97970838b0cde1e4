package writer

import (
	"fmt"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// parseScaledNaively returns text times 10^scale, or nil if that is not an integer.
func parseScaledNaively(text string, scale int) *big.Int {
	value, _ := new(big.Rat).SetString(text)
	value.Mul(value, new(big.Rat).SetInt(new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(scale)), nil)))
	if !value.IsInt() {
		return nil
	}
	return value.Num()
}

func decodeTwosComplement(encoded []byte) *big.Int {
	if len(encoded) < wideDecimalBytes {
		slices.Reverse(encoded)
	}
	value := new(big.Int).SetBytes(encoded)
	if encoded[0] >= 0x80 {
		value.Sub(value, new(big.Int).Lsh(big.NewInt(1), uint(8*len(encoded))))
	}
	return value
}

func TestExactTypesMatchBigRat(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	generateDigits := func(maxCount int) string {
		digits := make([]byte, 1+random.IntN(maxCount))
		for i := range digits {
			digits[i] = "00199"[random.IntN(5)]
		}
		return string(digits)
	}
	texts := strings.Fields("2147483647 2147483648 -2147483648 -2147483649 9223372036854775807 9223372036854775808 " +
		"-9223372036854775808 -9223372036854775809 18446744073709551617 -0 0e99 1e99 +.5 5.")
	for range 2000 {
		sign := []string{"", "-"}[random.IntN(2)]
		integer, fraction := generateDigits(1+random.IntN(40)), generateDigits(4)
		texts = append(texts, sign+integer, fmt.Sprintf("%s%s.%se%d", sign, integer, fraction, random.IntN(9)-4))
	}
	for _, test := range []struct {
		typeName, limit string // the smallest unscaled value that is too large
		scale           int
	}{
		{"int32", "2147483648", 0}, {"int64", "9223372036854775808", 0},
		{"decimal(9,2)", "1e9", 2}, {"decimal(18,0)", "1e18", 0}, {"decimal(38,3)", "1e38", 3},
	} {
		columnType, err := parseTypeName(test.typeName)
		if err != nil {
			t.Fatal(err)
		}
		limit := parseScaledNaively(test.limit, 0)
		for _, text := range texts {
			expected := parseScaledNaively(text, test.scale)
			isMinInteger := expected != nil && test.typeName[0] == 'i' && expected.Cmp(new(big.Int).Neg(limit)) == 0
			fits := expected != nil && expected.CmpAbs(limit) < 0 || isMinInteger
			encoded, ok := columnType.parse(nil, []byte(text))
			if ok != fits || ok && decodeTwosComplement(encoded).Cmp(expected) != 0 {
				t.Fatalf("%s as %s: got %x, %t; expected %v, %t", text, test.typeName, encoded, ok, expected, fits)
			}
		}
	}
}

func TestTypesRefuseOtherValues(t *testing.T) {
	for typeName, texts := range map[string][]string{
		"double":      {"1e999", "0x10", "1_0", "Infinity"},
		"float":       {"1e39", "0x10", "1,5"},
		"boolean":     {"yes", "2"},
		"date":        {"2024-03", "2024-02-30", "2024-03-01T09:30", "09:30:00.5"},
		"timestamp":   {"2024-03-01T09:30Z", "2024-03-01T09:30:00.0000001", "09:30"},
		"timestamptz": {"2024-03-01T09:30"},
		"json":        {"{", "1 2", "text"},
	} {
		columnType, err := parseTypeName(typeName)
		if err != nil {
			t.Fatal(err)
		}
		for _, text := range texts {
			if _, ok := columnType.parse(nil, []byte(text)); ok {
				t.Errorf("%s accepts %q", typeName, text)
			}
		}
	}
}
