package knn

import (
	"math/bits"
	"unicode/utf8"

	"mrkit/pkg/job/knn/kernel"
)

// An alphabet numbers the code points of the training rows densely.
type alphabet struct {
	symbols []kernel.Symbol // by code point; Padding if absent
	size    int             // Padding included
}

func newAlphabet() alphabet {
	a := alphabet{make([]kernel.Symbol, utf8.RuneSelf), 1 + utf8.RuneSelf}
	for r := range a.symbols {
		a.symbols[r] = kernel.NewSymbol(1 + r)
	}
	return a
}

func (a *alphabet) addRunes(runes bitSet) {
	a.symbols = append(a.symbols, make([]kernel.Symbol, max(0, 64*len(runes)-len(a.symbols)))...)
	for i, word := range runes {
		for ; word != 0; word &= word - 1 {
			r := 64*i + bits.TrailingZeros64(word)
			if a.symbols[r] == kernel.Padding {
				a.symbols[r] = kernel.NewSymbol(a.size)
				a.size++
			}
		}
	}
}

// appendSymbols appends the symbols of text, with Padding for unknown characters.
func (a *alphabet) appendSymbols(symbols []kernel.Symbol, text []byte) []kernel.Symbol {
	for _, r := range string(text) {
		symbol := kernel.Padding
		if int(r) < len(a.symbols) {
			symbol = a.symbols[r]
		}
		symbols = append(symbols, symbol)
	}
	return symbols
}
