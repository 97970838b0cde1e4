package token

// DisableNgrams makes the corpus yield single words, for a caller that forms the n-grams itself. It returns the
// Options.Ngram that the corpus was opened with, and must precede reading.
func (c *Corpus) DisableNgrams() (ngram int) {
	ngram, c.options.Ngram = c.options.Ngram, 1
	return ngram
}
