package token

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// DocKind defines what a document is.
type DocKind string

// The kinds of document.
const (
	Line  DocKind = "line" // a line, or a record without an id
	File  DocKind = "file"
	Keyed DocKind = "keyed" // a row: id TAB text
)

// Options configures tokenization. The steps apply in the order of the fields.
type Options struct {
	FoldsAccents        bool
	Rule                Rule
	Pattern             string // the regular expression of the rule Pattern
	KeepCase            bool
	stopList            *stopList
	StemLanguage        string // "" for no stemming
	MaxWordsPerDocument int    // 0 means all
	Ngram               int
	CharNgram           int // 0 for whole words

	KeepsShortDocuments bool // a document of fewer than Ngram words has one token, rather than none
	Doc                 DocKind
	CacheBytes          int // of each worker's cache of stems, and of its cache of matches

	pattern *tokenPattern // set by Compile
}

// Compile validates the options, and compiles Pattern. Its errors name the flags.
func (o *Options) Compile() (err error) {
	switch {
	case o.MaxWordsPerDocument < 0 || o.Ngram < 1 || o.Ngram > MaxNgram:
		return fmt.Errorf("--first must be at least 0, and --ngram from 1 to %d", MaxNgram)
	case o.CharNgram < 0 || o.CharNgram > MaxCharNgram:
		return fmt.Errorf("--char-ngram must be from 1 to %d, not %d", MaxCharNgram, o.CharNgram)
	case o.CharNgram > 0 && o.Ngram > 1:
		return errors.New("--char-ngram splits words and --ngram joins them; omit one")
	case o.StemLanguage != "" && !slices.Contains(ListStemLanguages(), o.StemLanguage):
		return fmt.Errorf("--stem %q is not a known language; use one of %s",
			o.StemLanguage, strings.Join(ListStemLanguages(), ", "))
	case o.Rule != Pattern:
		return nil
	}
	o.pattern, err = compilePattern(o.Pattern, o.KeepCase)
	if err != nil {
		return fmt.Errorf("--token-pattern: %w; the syntax is RE2's, in which \\pL is any letter", err)
	}
	return nil
}

// decodesText reports whether invalid UTF-8 is an error.
func (o *Options) decodesText() bool {
	return o.Rule == Unicode || o.Rule == UnicodeV1 || o.Rule == Pattern
}

// needsDocumentState reports whether a token depends on the earlier words of its document.
func (o *Options) needsDocumentState() bool { return o.MaxWordsPerDocument > 0 || o.Ngram > 1 }

// hasOverlappingTokens reports whether the tokens can be many times as long as their text.
func (o *Options) hasOverlappingTokens() bool { return o.Ngram > 1 || o.CharNgram > 0 }
