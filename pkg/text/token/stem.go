package token

import (
	"bytes"
	"slices"
	"unicode"
	"unicode/utf8"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/arabic"
	"github.com/blevesearch/snowballstem/danish"
	"github.com/blevesearch/snowballstem/dutch"
	"github.com/blevesearch/snowballstem/english"
	"github.com/blevesearch/snowballstem/finnish"
	"github.com/blevesearch/snowballstem/french"
	"github.com/blevesearch/snowballstem/german"
	"github.com/blevesearch/snowballstem/hungarian"
	"github.com/blevesearch/snowballstem/irish"
	"github.com/blevesearch/snowballstem/italian"
	"github.com/blevesearch/snowballstem/norwegian"
	"github.com/blevesearch/snowballstem/porter"
	"github.com/blevesearch/snowballstem/portuguese"
	"github.com/blevesearch/snowballstem/romanian"
	"github.com/blevesearch/snowballstem/russian"
	"github.com/blevesearch/snowballstem/spanish"
	"github.com/blevesearch/snowballstem/swedish"
	"github.com/blevesearch/snowballstem/tamil"
	"github.com/blevesearch/snowballstem/turkish"

	"mrkit/pkg/table/cell"
)

// maxStemmedBytes is longer than any word of a language. A stemmer copies the word for each change that it makes.
const maxStemmedBytes = 256

type stemmer struct {
	language string
	stem     func(*snowballstem.Env) bool
}

// stemmers is not a map, which would be built at start-up.
var stemmers = []stemmer{
	{"arabic", arabic.Stem},
	{"danish", danish.Stem},
	{"dutch", dutch.Stem},
	{"english", english.Stem},
	{"finnish", finnish.Stem},
	{"french", french.Stem},
	{"german", german.Stem},
	{"hungarian", hungarian.Stem},
	{"irish", irish.Stem},
	{"italian", italian.Stem},
	{"norwegian", norwegian.Stem},
	{"porter", porter.Stem},
	{"portuguese", portuguese.Stem},
	{"romanian", romanian.Stem},
	{"russian", russian.Stem},
	{"spanish", spanish.Stem},
	{"swedish", swedish.Stem},
	{"tamil", tamil.Stem},
	{"turkish", turkish.Stem},
}

// ListStemLanguages returns the values of Options.StemLanguage.
func ListStemLanguages() (languages []string) {
	for _, entry := range stemmers {
		languages = append(languages, entry.language)
	}
	return languages
}

// newStemFunc returns the stemmer of a language in ListStemLanguages, for one goroutine.
func newStemFunc(language string) rewriteFunc {
	stem := stemmers[slices.Index(ListStemLanguages(), language)].stem
	env := snowballstem.NewEnv("")
	return func(tokens *tokenList, word []byte) {
		if canStem(word) {
			env.SetCurrent(string(word))
			stem(env)
			if env.Current() != "" {
				word = []byte(env.Current())
			}
		}
		tokens.addToken(word)
	}
}

// canStem is false for capitals, which the algorithms do not define, and which some use as internal markers.
func canStem(word []byte) bool {
	isText := utf8.Valid(word) && !cell.HasEscapes(word)
	return isText && len(word) <= maxStemmedBytes && !bytes.ContainsFunc(word, unicode.IsUpper)
}
