package cell

import (
	"bytes"
	"testing"

	"pgregory.net/rapid"
)

func TestEscapingIsLosslessAndPreservesOrder(t *testing.T) {
	generator := rapid.SliceOfN(rapid.SampledFrom([]byte("\x00\b\t\n\v\f\r\x0e\x0f a\xff")), 0, 6)
	rapid.Check(t, func(t *rapid.T) {
		a, b := generator.Draw(t, "a"), generator.Draw(t, "b")
		escapedA, escapedB := AppendEscaped(nil, a), AppendEscaped(nil, b)
		if bytes.ContainsAny(escapedA, "\t\n\r") || HasEscapes(escapedA) == bytes.Equal(a, escapedA) {
			t.Fatalf("%q is escaped as %q", a, escapedA)
		}
		if bytes.Compare(a, b) != bytes.Compare(escapedA, escapedB) {
			t.Fatalf("%q and %q compare differently once escaped", a, b)
		}
		if actual := AppendUnescaped(escapedA[:0], escapedA); !bytes.Equal(actual, a) {
			t.Fatalf("got %q, expected %q", actual, a)
		}
	})
}

func TestBytesThatStartNoCodeAreKept(t *testing.T) {
	if actual := Unescape("a\vb\f"); actual != "a\vb\f" {
		t.Errorf("got %q", actual)
	}
}
