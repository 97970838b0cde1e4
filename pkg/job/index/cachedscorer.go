package index

// A cachedScorer finds the top k documents of a short query from cached lists (listcache.go), by MaxScore with random
// access. It scans the lists by descending upper bound, and looks each document up in the later lists, while the bound
// on its score reaches the k-th score so far. The rarest term soon sets a high threshold, so the lists of frequent
// terms are seldom scanned.
//
// A document belongs to the first list that has it, where no earlier term adds to its score. One that passes is scored
// exactly as scorer.go does it, so both print the same digits.

import (
	"cmp"
	"math"
	"slices"

	"mrkit/pkg/job/tfidf"
)

// maxCachedQueryTerms limits the lookups per posting.
const maxCachedQueryTerms = 24

type cachedScorer struct {
	cache      *listCache
	ranking    *ranking
	terms      []cachedTerm  // in byte order
	scanOrder  []*cachedTerm // by descending upperBound
	minScore   float64       // a document whose estimated score is lower cannot enter the result
	meanLength float64
}

type cachedTerm struct {
	listCursor
	queryIDF   float64 // idf, multiplied by the term's frequency in the query
	scale      float64 // the ratio of a weight to its saturation
	upperBound float64 // of its weight in any document
	laterBound float64 // the sum of the upper bounds of the later terms in scanOrder
	isScanned  bool
}

// scoreQuery is scorer.scoreQuery, unless it returns false because the cache does not apply.
func (s *cachedScorer) scoreQuery(reader *Reader, sortedTokens [][]byte) (isScored bool, err error) {
	if reader.ranking.heap == nil || countDistinct(sortedTokens) > maxCachedQueryTerms {
		return false, nil
	}
	isEnabled, err := s.cache.prepare()
	if !isEnabled {
		return false, err
	}
	s.terms = s.terms[:0]
	for term, queryFrequency := range countRepeats(sortedTokens) {
		list, err := s.cache.getList(reader, term)
		if list == nil {
			return false, err
		}
		queryIDF := float64(queryFrequency) * list.idf
		scale := queryIDF * (tfidf.BM25K1 + 1)
		s.terms = append(s.terms, cachedTerm{
			listCursor: listCursor{cachedList: list}, queryIDF: queryIDF, scale: scale,
			upperBound: scale * list.maxSaturation,
		})
	}
	s.ranking = &reader.ranking
	s.meanLength = reader.getMeanDocLength()
	s.minScore = 0
	s.orderTerms()
	for i, term := range s.scanOrder {
		for _, other := range s.scanOrder {
			other.nextIndex = 0
		}
		if err := s.scanList(term, s.scanOrder[i+1:]); err != nil {
			return false, err
		}
		term.isScanned = true
	}
	return true, nil
}

func (s *cachedScorer) orderTerms() {
	s.scanOrder = s.scanOrder[:0]
	for i := range s.terms {
		s.scanOrder = append(s.scanOrder, &s.terms[i])
	}
	slices.SortFunc(s.scanOrder, func(a, b *cachedTerm) int { return cmp.Compare(b.upperBound, a.upperBound) })
	var laterBound float64
	for _, term := range slices.Backward(s.scanOrder) {
		term.laterBound = laterBound
		laterBound += term.upperBound
	}
}

// scanList offers the ranking each document of term that could enter it without the earlier terms.
func (s *cachedScorer) scanList(term *cachedTerm, laterTerms []*cachedTerm) error {
	minWeight := s.minScore - term.laterBound
	if term.upperBound < minWeight {
		return nil
	}
	frequencies := term.frequencies[:len(term.docNumbers)]
	for i, docNumber := range term.docNumbers {
		frequency := float64(frequencies[i])
		norm := s.cache.computeNorm(docNumber)
		if term.scale*frequency < minWeight*(frequency+norm) {
			continue
		}
		if !s.reachesMinScore(docNumber, norm, term.scale*frequency/(frequency+norm), laterTerms) {
			continue
		}
		if err := s.offerDocument(docNumber); err != nil {
			return err
		}
		minWeight = s.minScore - term.laterBound
	}
	return nil
}

// reachesMinScore adds the weights of terms to a document's partial score, while the sum could reach minScore.
func (s *cachedScorer) reachesMinScore(docNumber uint32, norm, score float64, terms []*cachedTerm) bool {
	for _, term := range terms {
		frequency := float64(term.findFrequency(docNumber))
		score += term.scale * frequency / (frequency + norm)
		if score+term.laterBound < s.minScore {
			return false
		}
	}
	return true
}

// offerDocument adds a document with its exact score to the ranking, unless it belongs to an earlier list.
func (s *cachedScorer) offerDocument(docNumber uint32) error {
	docLength := s.cache.docLengths[docNumber]
	var score float64
	for i := range s.terms {
		term := &s.terms[i]
		frequency := term.findFrequency(docNumber)
		switch {
		case frequency == 0:
		case term.isScanned:
			return nil
		case frequency > docLength:
			return ErrCorrupt
		default:
			score += tfidf.BM25Weight(term.queryIDF, int64(frequency), int64(docLength), s.meanLength)
		}
	}
	s.ranking.addHit(hit{math.Float64bits(score), uint64(docNumber)})
	s.minScore = math.Float64frombits(s.ranking.getThreshold()) / roundingMargin
	return nil
}
