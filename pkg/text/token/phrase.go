package token

import (
	"slices"
	"unicode/utf8"

	"mrkit/pkg/table/record"
)

// PhraseTokenizer tokenizes short texts that are already in memory, such as queries.
type PhraseTokenizer struct {
	splitter splitter
	filter   wordFilter
	batch    Batch
	words    [][]byte
}

// NewPhraseTokenizer returns a PhraseTokenizer for one goroutine.
func NewPhraseTokenizer(options *Options) *PhraseTokenizer {
	return &PhraseTokenizer{splitter: newSplitter(options, false), filter: wordFilter{options: options}}
}

// Tokenize returns the tokens that unescaped text would have as a document. They are valid until the next call.
func (p *PhraseTokenizer) Tokenize(text []byte) ([][]byte, error) {
	if p.filter.options.decodesText() && !utf8.Valid(text) {
		return nil, record.ErrInvalidUTF8
	}
	p.splitter.loadWindow(text)
	p.splitter.splitWindow(false)
	batch := &p.batch
	doc := Doc{End: len(p.splitter.words), IsStart: true, IsEnd: true}
	*batch = Batch{Text: p.splitter.text, Words: p.splitter.words, Docs: append(batch.Docs[:0], doc)}
	p.filter.filterBatch(batch)
	p.words = slices.Grow(p.words[:0], len(batch.Words))
	for _, word := range batch.Words {
		p.words = append(p.words, word.In(batch.Text))
	}
	return p.words, nil
}
