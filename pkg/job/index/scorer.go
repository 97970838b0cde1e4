package index

// A scorer streams the lists from the file, and sums BM25 weights term at a time, in the accumulators of a window of
// documents. It takes the terms in byte order, so a score does not depend on their order in the query.
//
// For a top-k query it prunes, by Turtle and Flood's MaxScore. Terms whose upper bounds together cannot exceed the
// k-th score so far are non-essential: they yield no candidates. A candidate from the essential terms that could still
// exceed that threshold is rescored over all terms, so pruning does not change the rounding of any score.

import (
	"bytes"
	"cmp"
	"iter"
	"math"
	"slices"

	"mrkit/pkg/engine/parallel"
	"mrkit/pkg/job/tfidf"
)

const (
	// docsPerWindow keeps the accumulators in the CPU cache.
	docsPerWindow = 8 << 10
	// maxTermsForPruning limits the cost of rescoreDocument, which visits every term for each candidate.
	maxTermsForPruning = 256
	// roundingMargin makes an upper bound hold for any rounding of a sum.
	roundingMargin = 1 + 1e-9
)

type scorer struct {
	terms          []queryTerm
	meanDocLength  float64
	docLengthPages *pageCache // separate from Reader.pages, as each query reads from all over the column

	accumulators   []float64 // by document in the window; all 0 between windows
	nonzeroIndexes []uint16  // of accumulators

	essentialTerms    []*queryTerm // by ascending upperBound
	nonEssentialBound float64      // the sum of the other terms' upper bounds
	totalBound        float64      // the sum of all terms' upper bounds
}

type queryTerm struct {
	list        postingIterator // at the next posting to accumulate
	rescoreList postingIterator // at or before the next document to rescore
	idf         float64         // multiplied by the term's frequency in the query
	upperBound  float64         // of its weight in any document
	isEssential bool
}

// scoreQuery adds the matching documents to reader.ranking, except some that cannot enter the result.
func (s *scorer) scoreQuery(reader *Reader, task *parallel.Task, sortedTokens [][]byte) error {
	if err := s.openTerms(reader, task, sortedTokens); err != nil {
		return err
	}
	s.resetBounds()
	if s.accumulators == nil {
		s.accumulators = make([]float64, docsPerWindow)
		// Doubled, because the cache rounds its size down to a power of two.
		pageCount := 2 * int(reader.sections[docLengthsSection].size()/pageContentBytes+2)
		s.docLengthPages = reader.newPageCache(max(2, min(pageCount, reader.plan.docLengthCache.Bytes/pageBytes)))
	}
	for {
		threshold := math.Float64frombits(reader.ranking.getThreshold())
		s.pruneTerms(threshold)
		windowStart, err := s.findNextCandidate()
		if err != nil || windowStart == endOfList {
			return err
		}
		for i := range s.terms {
			if term := &s.terms[i]; term.isEssential {
				s.accumulateTerm(reader, term, windowStart, threshold)
			}
		}
		s.rankWindow(reader, windowStart, threshold)
	}
}

// countRepeats yields each distinct token, and the number of its occurrences.
func countRepeats(sortedTokens [][]byte) iter.Seq2[[]byte, int] {
	return func(yield func([]byte, int) bool) {
		for rest := sortedTokens; len(rest) > 0; {
			count := 1
			for count < len(rest) && bytes.Equal(rest[count], rest[0]) {
				count++
			}
			if !yield(rest[0], count) {
				return
			}
			rest = rest[count:]
		}
	}
}

func countDistinct(sortedTokens [][]byte) (count int) {
	for range countRepeats(sortedTokens) {
		count++
	}
	return count
}

// openTerms sets terms to the distinct tokens that are in the dictionary.
func (s *scorer) openTerms(reader *Reader, task *parallel.Task, sortedTokens [][]byte) error {
	termCount := countDistinct(sortedTokens)
	if err := reader.queryMemory.reserve(task, termCount*bytesPerQueryTerm); err != nil {
		return err
	}
	s.terms = slices.Grow(s.terms[:0], termCount)
	s.meanDocLength = reader.getMeanDocLength()
	for token, queryFrequency := range countRepeats(sortedTokens) {
		entry, err := reader.findTerm(token)
		if err != nil {
			return err
		}
		reader.cachedScorer.cache.countStreamed(entry.documentFrequency)
		if entry.documentFrequency == 0 {
			continue
		}
		if err := reader.queryMemory.reserve(task, 2*int(min(entry.list.size(), decoderBufferBytes))); err != nil {
			return err
		}
		s.terms = s.terms[:len(s.terms)+1] // reuses the buffers of an earlier query
		term := &s.terms[len(s.terms)-1]
		term.idf = float64(queryFrequency) * tfidf.BM25IDF(int64(entry.documentFrequency), int64(reader.DocCount))
		term.upperBound = s.computeUpperBound(term, math.MaxInt64)
		term.isEssential = true
		term.list.openList(reader, entry)
		term.list.next()
		term.rescoreList.openList(reader, entry)
	}
	return nil
}

// computeUpperBound bounds a term's weight up to maxTermFrequency, by a document that has no other term.
func (s *scorer) computeUpperBound(term *queryTerm, maxTermFrequency int64) float64 {
	return roundingMargin * tfidf.BM25Weight(term.idf, maxTermFrequency, maxTermFrequency, s.meanDocLength)
}

func (s *scorer) resetBounds() {
	s.essentialTerms = make([]*queryTerm, len(s.terms))
	s.nonEssentialBound = 0
	s.totalBound = 0
	for i := range s.terms {
		s.essentialTerms[i] = &s.terms[i]
		s.totalBound += s.terms[i].upperBound
	}
	if len(s.terms) > maxTermsForPruning {
		s.essentialTerms = nil // so that pruneTerms changes none
	}
	slices.SortFunc(s.essentialTerms, func(a, b *queryTerm) int { return cmp.Compare(a.upperBound, b.upperBound) })
}

// pruneTerms makes terms non-essential while the sum of their upper bounds does not exceed threshold.
func (s *scorer) pruneTerms(threshold float64) {
	for len(s.essentialTerms) > 0 && s.nonEssentialBound+s.essentialTerms[0].upperBound <= threshold {
		s.nonEssentialBound += s.essentialTerms[0].upperBound
		s.essentialTerms[0].isEssential = false
		s.essentialTerms = s.essentialTerms[1:]
	}
}

// findNextCandidate returns the first unscored document of the essential terms, or endOfList, or any list's error.
func (s *scorer) findNextCandidate() (uint64, error) {
	docNumber := uint64(endOfList)
	for i := range s.terms {
		term := &s.terms[i]
		if term.list.err != nil || term.rescoreList.err != nil {
			return 0, cmp.Or(term.list.err, term.rescoreList.err)
		}
		if term.isEssential {
			docNumber = min(docNumber, term.list.docNumber)
		}
	}
	return docNumber, nil
}

// computeWeight returns the weight of list's current posting. It records an error in list.
func (s *scorer) computeWeight(reader *Reader, list *postingIterator, idf float64) float64 {
	var docLength uint64
	docLength, list.err = s.docLengthPages.readColumnValue(reader.docLengths, list.docNumber)
	if !list.require(list.termFrequency <= docLength && docLength <= min(reader.TokenCount, math.MaxInt64)) {
		return 0
	}
	return tfidf.BM25Weight(idf, int64(list.termFrequency), int64(docLength), s.meanDocLength)
}

// accumulateTerm adds the weights of the term's postings in the window.
func (s *scorer) accumulateTerm(reader *Reader, term *queryTerm, windowStart uint64, threshold float64) {
	// If a document with one occurrence cannot exceed threshold, its length need not be read.
	skipsFrequencyOne := roundingMargin*(s.totalBound-term.upperBound+s.computeUpperBound(term, 1)) <= threshold
	for list := &term.list; list.docNumber-windowStart < docsPerWindow; list.next() {
		if skipsFrequencyOne && list.termFrequency == 1 {
			continue
		}
		index := list.docNumber - windowStart
		accumulator := &s.accumulators[index]
		if *accumulator == 0 {
			s.nonzeroIndexes = append(s.nonzeroIndexes, uint16(index))
		}
		*accumulator += s.computeWeight(reader, list, term.idf)
	}
}

// rankWindow adds the window's documents that exceed threshold to reader.ranking, and clears the accumulators.
func (s *scorer) rankWindow(reader *Reader, windowStart uint64, threshold float64) {
	candidates := s.nonzeroIndexes[:0]
	for _, index := range s.nonzeroIndexes {
		if roundingMargin*s.accumulators[index]+s.nonEssentialBound > threshold {
			candidates = append(candidates, index)
		} else {
			s.accumulators[index] = 0
		}
	}
	needsRescoring := s.nonEssentialBound > 0
	if needsRescoring {
		slices.Sort(candidates) // rescoreList only moves forward
	}
	for _, index := range candidates {
		docNumber := windowStart + uint64(index)
		score := s.accumulators[index]
		s.accumulators[index] = 0
		if needsRescoring {
			score = s.rescoreDocument(reader, docNumber)
		}
		if score > threshold { // a tie goes to the document of an earlier window
			reader.ranking.addHit(hit{math.Float64bits(score), docNumber})
		}
	}
	s.nonzeroIndexes = s.nonzeroIndexes[:0]
}

func (s *scorer) rescoreDocument(reader *Reader, docNumber uint64) (score float64) {
	for i := range s.terms {
		term := &s.terms[i]
		term.rescoreList.seek(docNumber)
		if term.rescoreList.docNumber == docNumber {
			score += s.computeWeight(reader, &term.rescoreList, term.idf)
		}
	}
	return score
}
