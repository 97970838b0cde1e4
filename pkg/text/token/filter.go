package token

import "mrkit/pkg/engine/scan"

// wordFilter converts the splitter's words to tokens, on one goroutine.
type wordFilter struct {
	options *Options
	documentState
	filterBuffers
}

// filterBuffers is the part of a wordFilter that may be dropped between batches.
type filterBuffers struct {
	matcher, stemmer  *rewriter // nil until they are needed
	stopScratch       stopScratch
	joinedWords       []scan.Span // the current document's words in their joined copy
	tokens            []scan.Span
	charNgramSplitter charNgramSplitter
}

// filterBatch replaces the words of batch with its final tokens.
func (f *wordFilter) filterBatch(batch *Batch) {
	options := f.options
	if options.Rule == Pattern {
		if f.matcher == nil {
			f.matcher = newRewriter(newMatchFunc(options), options.CacheBytes)
		}
		f.matcher.rewriteBatch(batch)
	}
	if options.stopList != nil {
		options.stopList.removeFromBatch(batch, &f.stopScratch)
	}
	if options.StemLanguage != "" {
		if f.stemmer == nil {
			f.stemmer = newRewriter(newStemFunc(options.StemLanguage), options.CacheBytes)
		}
		f.stemmer.rewriteBatch(batch)
	}
	if options.needsDocumentState() {
		f.truncateAndJoin(batch)
	}
	if options.CharNgram > 0 {
		f.charNgramSplitter.splitBatch(batch, options.CharNgram)
	}
}
