package sortkey

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"mrkit/pkg/table/decimal"
	"mrkit/pkg/table/record"
)

// checkOrder also checks that neither key is a prefix of the other, by putting opposite bytes after them.
func checkOrder(t *testing.T, a, b []byte, expected int, description string) {
	t.Helper()
	extendedOrder := bytes.Compare(append(a, byte(128-127*expected)), append(b, byte(128+127*expected)))
	if bytes.Compare(a, b) != expected || extendedOrder != expected {
		t.Fatalf("%s: keys %x and %x, expected order %d", description, a, b, expected)
	}
}

func TestNumberEncodingPreservesOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	generateDigits := func() (text string) {
		for range random.IntN(1 + random.IntN(12)) {
			text += string("00019"[random.IntN(5)])
		}
		return text
	}
	generateNumber := func() (string, []byte, *big.Rat) {
		text := []string{"", "-", "+"}[random.IntN(3)] + generateDigits() + "0"[:random.IntN(2)]
		text += []string{"1", "0", ".0", "1."}[random.IntN(4)] + generateDigits()
		if random.IntN(4) == 0 {
			text += fmt.Sprint("e", random.IntN(150)-75)
		}
		key, ok := AppendNumberText(nil, []byte(text + "1234567812345678")[:len(text)])
		if literal, _ := decimal.ScanLiteral([]byte(text)); !ok || !bytes.Equal(key, AppendNumber(nil, literal)) {
			t.Fatalf("%s: the fast path gives %x", text, key)
		}
		value, _ := new(big.Rat).SetString(text)
		return text, key, value
	}
	for range 50_000 {
		textA, a, valueA := generateNumber()
		textB, b, valueB := generateNumber()
		checkOrder(t, a, b, valueA.Cmp(valueB), textA+" against "+textB)
	}
}

func TestTextEncodingPreservesOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	generateText := func() (b []byte) {
		for range random.IntN(1 + random.IntN(20)) {
			b = append(b, "\x00\x01\x02\x02\x02\x02\x02\xff"[random.IntN(8)])
		}
		return b
	}
	for range 50_000 {
		a, b := generateText(), generateText()
		key := AppendText(nil, a)
		if !bytes.Equal(DecodeText(nil, key), a) || MeasureText(append(key, 0)) != len(key) {
			t.Fatalf("%q does not round-trip through %q", a, key)
		}
		checkOrder(t, key, AppendText(nil, b), bytes.Compare(a, b), fmt.Sprintf("%q against %q", a, b))
	}
}

func TestFloatEncodingPreservesOrder(t *testing.T) {
	floats := []float64{math.Inf(-1), -2, -1e-300, math.Copysign(0, -1), 0, 5e-324, 1, math.Inf(1)}
	for _, a := range floats {
		for _, b := range floats {
			checkOrder(t, AppendFloat(nil, a), AppendFloat(nil, b), cmp.Compare(a, b), fmt.Sprint(a, b))
		}
	}
}

func TestKeysSortInTheListedOrder(t *testing.T) {
	for spec, texts := range map[string][]string{
		"1h":  {"-1G", "-2000K", "-5", "", ".5", "+2B", "9999", "0.5K", "1KiB", " 2kB x", "1M", "1.E", "1Q", "NA"},
		"1hf": {"1", "1k", "1mib", "1G"},
		"1hr": {"1M", "1K", "0K", "-1K", `\N`},
		"1n":  {"-1", "", "1e3", " null "},
		"1gr": {"1", "-1", "", "NaN"},
		"1M":  {"ja", " January", "FEB", "may", "Dec 1"},
	} {
		keys, err := Parse(spec, nil, Order{})
		if err != nil {
			t.Fatal(err)
		}
		var previous []byte
		for i, text := range texts {
			encoded, err := keys[0].AppendEncoded(nil, []byte(text), "\t")
			if err != nil {
				t.Fatalf("-k %s: %v", spec, err)
			}
			if i > 0 {
				checkOrder(t, previous, encoded, -1, fmt.Sprintf("-k %s at %q", spec, text))
			}
			previous = encoded
		}
	}
}

func TestUppercaseChangesOnlyASCIILetters(t *testing.T) {
	for char := range 256 {
		text, expected := bytes.Repeat([]byte{byte(char)}, 9), byte(char)
		if 'a' <= char && char <= 'z' {
			expected -= 'a' - 'A'
		}
		uppercaseASCII(text)
		if bytes.Count(text, []byte{expected}) != len(text) {
			t.Errorf("%#x becomes %x", char, text)
		}
	}
}

func TestInvalidSizesAreErrors(t *testing.T) {
	key := Key{EndField: EndOfLine, Human: true}
	for _, text := range []string{"K", "1m", "1KK", "1.5 GB", "1 200", "1..2K", "1e3", "-", "1/2", "5%", "1iB"} {
		if encoded, err := key.AppendEncoded(nil, []byte(text), "\t"); err == nil {
			t.Errorf("%q is encoded as %x", text, encoded)
		}
	}
}

func FuzzKeySpec(f *testing.F) {
	for _, seed := range []string{
		"2,2nr", "1.3b,2.0", "name:V", "2,1", "0", "1.", ",", "a,b:f", `"a".2n,$2`, "99999999999999999999",
		"2h", "1Rd,2fV", "3Mb",
	} {
		f.Add(seed, "a\t 12.5\tb")
	}
	f.Fuzz(func(t *testing.T, spec, line string) {
		for _, header := range []*record.Header{nil, record.NewHeader([]string{"name", "a", "b"})} {
			keys, err := Parse(spec, header, Order{})
			if err != nil {
				continue
			}
			key := keys[len(keys)-1]
			separator := []string{"\t", BlankRuns}[len(line)%2]
			if start, end := key.Locate([]byte(line), separator); start < 0 || end < start || end > len(line) {
				t.Fatalf("-k %s spans offsets %d to %d in %q", spec, start, end, line)
			}
			if encoded, err := key.AppendEncoded(nil, []byte(line), separator); err == nil && len(encoded) == 0 {
				t.Fatalf("-k %s encodes %q as an empty key", spec, line)
			}
		}
	})
}
