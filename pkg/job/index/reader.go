package index

import (
	"slices"
	"strconv"

	"mrkit/pkg/engine/memory"
	"mrkit/pkg/table/cell"
	"mrkit/pkg/text/token"
)

// A Reader runs queries on one goroutine. It holds the caches and buffers that they reuse.
type Reader struct {
	*Index
	plan  readerMemoryPlan
	pages *pageCache

	queryOptions token.Options
	tokenizer    *token.PhraseTokenizer
	queryMemory  queryMemory

	block        blockIterator
	list         postingIterator
	scorer       scorer
	cachedScorer cachedScorer
	ranking      ranking

	termPrefix, scoreSuffix []byte // formatted fields that consecutive rows share
}

// GetQueryOptions returns the options with which queries are tokenized.
func (x *Index) GetQueryOptions() token.Options {
	options := x.Text
	options.Rule = x.queryRule
	options.MaxWordsPerDocument = 0 // it truncates documents, not queries
	return options
}

// newReader returns a Reader that stays within budget, except that a long query may use up to maxQueryBytes more.
func (x *Index) newReader(cache *listCache, budget memory.Budget, maxQueryBytes int) *Reader {
	r := &Reader{Index: x, plan: newReaderMemoryPlan(budget), queryOptions: x.GetQueryOptions()}
	r.cachedScorer.cache = cache
	r.pages = x.newPageCache(max(4, min(4096, r.plan.pageCache.Bytes/pageBytes)))
	r.tokenizer = token.NewPhraseTokenizer(&r.queryOptions)
	r.queryMemory = queryMemory{maxShortBytes: max(32<<10, r.plan.shortQuery.Bytes), maxBytes: maxQueryBytes}
	return r
}

// appendDocID appends the id escaped.
func (r *Reader) appendDocID(dst []byte, docNumber uint64) (_ []byte, err error) {
	if r.docIDEnds.length == 0 {
		return strconv.AppendUint(dst, docNumber+1, 10), nil
	}
	var start uint64
	if docNumber > 0 {
		start, err = r.pages.readColumnValue(r.docIDEnds, docNumber-1)
		if err != nil {
			return dst, err
		}
	}
	end, err := r.pages.readColumnValue(r.docIDEnds, docNumber)
	if err != nil {
		return dst, err
	}
	docIDs := r.sections[docIDsSection]
	if start >= end || end > docIDs.size() {
		return dst, ErrCorrupt
	}
	idBytes := end - start - 1 // without the LF
	if err := r.pages.checkTextLength(idBytes); err != nil {
		return dst, err
	}
	idOffset := len(dst)
	dst, err = r.pages.appendBytes(dst, docIDs.start+start, idBytes)
	if slices.ContainsFunc(dst[idOffset:], cell.NeedsEscape) {
		dst = cell.AppendEscaped(dst[:idOffset], slices.Clone(dst[idOffset:]))
	}
	return dst, err
}
