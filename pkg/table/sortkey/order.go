package sortkey

import (
	"errors"
	"strings"
)

// flagLetters are the modifiers of a key.
const flagLetters = "nghMVRdifrb"

// Order is GNU sort's ordering flags, for one key or as the default for all.
type Order struct {
	Numeric, General, Human bool // n, g, h
	Month, Version, Random  bool // M, V, R
	Dictionary, Printable   bool // d, i
	Fold, Reverse           bool // f, r
	StartBlanks, EndBlanks  bool // b, on the start or the end position
}

// parseOrder takes the flag letters of a key's start and end positions.
func parseOrder(startFlags, endFlags string) Order {
	hasFlag := func(letter string) bool { return strings.Contains(startFlags+endFlags, letter) }
	return Order{
		Numeric: hasFlag("n"), General: hasFlag("g"), Human: hasFlag("h"),
		Month: hasFlag("M"), Version: hasFlag("V"), Random: hasFlag("R"),
		Dictionary: hasFlag("d"), Printable: hasFlag("i"),
		Fold: hasFlag("f"), Reverse: hasFlag("r"),
		StartBlanks: strings.Contains(startFlags, "b"), EndBlanks: strings.Contains(endFlags, "b"),
	}
}

// Validate returns an error if the flags are mutually exclusive.
func (o Order) Validate() error {
	orderCount := 0
	for _, isSet := range []bool{o.Numeric, o.General, o.Human, o.Month, o.transformsText()} {
		if isSet {
			orderCount++
		}
	}
	if orderCount > 1 {
		return errors.New("n, g, h and M exclude each other, and V, R, d and i; choose one order")
	}
	return nil
}

// IsNumeric reports whether the key is parsed as a number.
func (o Order) IsNumeric() bool { return o.Numeric || o.General || o.Human }

// transformsText reports whether the key is text that is not compared byte by byte, case aside.
func (o Order) transformsText() bool { return o.Version || o.Random || o.Dictionary || o.Printable }

// ExpansionFactor returns the encoded bytes per byte of text. It is 0 if the encoding is shorter than the text.
func (o Order) ExpansionFactor() int {
	switch {
	case o.Version && !o.Random:
		return 4
	case o.IsNumeric() || o.Month:
		return 0
	}
	return 1
}
