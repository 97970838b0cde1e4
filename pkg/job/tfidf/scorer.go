package tfidf

import (
	"cmp"
	"fmt"
	"math"

	"mrkit/pkg/engine/memory"
	"mrkit/pkg/table/decimal"
)

// Scheme names a term weighting formula.
type Scheme string

// The schemes; docs/mr-tfidf.md has the formulas.
const (
	Basic   Scheme = "basic"
	Sklearn Scheme = "sklearn"
	BM25    Scheme = "bm25"
	// Count is the term frequency itself. A Job with this scheme is the first Streaming mapper.
	Count Scheme = "count"
)

// Options selects the rows to print, and their scores.
type Options struct {
	Scheme         Scheme
	MinDF, MaxDF   Threshold
	Top            int // if not 0, print the Top highest scores of each document, by document and highest first
	CollectionSize     // a Job counts the fields that are 0
}

// CollectionSize is the totals of all documents.
type CollectionSize struct{ DocCount, TokenCount int64 }

// NeedsDocumentVector reports whether a row depends on the other weights of its document.
func (o *Options) NeedsDocumentVector() bool { return o.Top > 0 || o.Scheme == Sklearn }

// BM25IDF is Lucene's inverse document frequency, which is positive for any documentFrequency.
func BM25IDF(documentFrequency, docCount int64) float64 {
	return math.Log1p((float64(docCount-documentFrequency) + 0.5) / (float64(documentFrequency) + 0.5))
}

// SklearnIDF is scikit-learn's smoothed inverse document frequency, which is at least 1.
func SklearnIDF(documentFrequency, docCount int64) float64 {
	return math.Log(float64(1+docCount)/float64(1+documentFrequency)) + 1
}

// The parameters of BM25.
const (
	BM25K1 = 1.2
	BM25B  = 0.75
)

// BM25Weight is the weight of a term in a document.
func BM25Weight(idf float64, termFrequency, docLength int64, meanDocLength float64) float64 {
	const k1, b = BM25K1, BM25B
	n := float64(termFrequency)
	// The conversions prevent a fused multiply-add, which would round differently on some processors.
	return idf * n * (k1 + 1) / (n + float64(k1*(1-b+float64(b*(float64(docLength)/meanDocLength)))))
}

// A scorer applies Options to one collection. A score is a weight divided by its document's norm.
type scorer struct {
	Options
	minDocumentFrequency, maxDocumentFrequency int64
	meanDocLength                              float64
}

func newScorer(options Options, counted CollectionSize) (*scorer, error) {
	if options.DocCount > 0 && options.DocCount < counted.DocCount {
		return nil, fmt.Errorf("--docs is %d, but the input has %d documents; increase it, or omit it",
			options.DocCount, counted.DocCount)
	}
	if options.TokenCount > 0 && options.TokenCount < counted.TokenCount {
		return nil, fmt.Errorf("--total-words is %d, but the input has %d words; increase it, or omit it",
			options.TokenCount, counted.TokenCount)
	}
	s := &scorer{Options: options}
	s.DocCount = cmp.Or(s.DocCount, counted.DocCount)
	s.TokenCount = cmp.Or(s.TokenCount, counted.TokenCount)
	s.meanDocLength = float64(s.TokenCount) / float64(s.DocCount)
	s.minDocumentFrequency, _ = s.MinDF.resolveCount(s.DocCount, 0)
	_, s.maxDocumentFrequency = s.MaxDF.resolveCount(s.DocCount, math.MaxInt64)
	if s.minDocumentFrequency > s.maxDocumentFrequency && s.DocCount > 0 {
		return nil, fmt.Errorf("of %d documents, --min-df is %d and --max-df is %d, which excludes every word; "+
			"decrease the minimum or increase the maximum", s.DocCount, s.minDocumentFrequency, s.maxDocumentFrequency)
	}
	return s, nil
}

func (s *scorer) isIncluded(documentFrequency int64) bool {
	return s.minDocumentFrequency <= documentFrequency && documentFrequency <= s.maxDocumentFrequency
}

func (s *scorer) computeIDF(documentFrequency int64) float64 {
	switch s.Scheme {
	case Sklearn:
		return SklearnIDF(documentFrequency, s.DocCount)
	case BM25:
		return BM25IDF(documentFrequency, s.DocCount)
	}
	return math.Log(float64(s.DocCount) / float64(documentFrequency))
}

func (s *scorer) computeWeight(termFrequency, docLength int64, idf float64) float64 {
	switch s.Scheme {
	case Basic:
		return float64(termFrequency) / float64(docLength) * idf
	case Sklearn:
		return float64(termFrequency) * idf
	case BM25:
		return BM25Weight(idf, termFrequency, docLength, s.meanDocLength)
	}
	return float64(termFrequency)
}

// mantissaBits is the number of fraction bits of a float64. Sklearn's weights are at least 1, so their squares are
// integer multiples of 2^-mantissaBits, and add up exactly in any order.
const mantissaBits = 52

// squareWeight returns weight² × 2^mantissaBits, or 0 if the scheme has no norm.
func (s *scorer) squareWeight(weight float64) decimal.Number {
	if s.Scheme != Sklearn {
		return decimal.Number{}
	}
	bits := math.Float64bits(weight * weight)
	square := decimal.FromInt(int64(bits&(1<<mantissaBits-1) | 1<<mantissaBits))
	for exponent := int(bits>>mantissaBits) - 1023; exponent > 0; exponent -= 62 {
		square = square.Mul(decimal.FromInt(1 << min(exponent, 62)))
	}
	return square
}

// computeNorm takes the sum of squareWeight over a document. It returns 1 if the scheme has no norm.
func (s *scorer) computeNorm(sumOfSquares decimal.Number) float64 {
	if s.Scheme != Sklearn {
		return 1
	}
	return math.Sqrt(sumOfSquares.Float64() / (1 << mantissaBits))
}

// appendKeyFields starts a row with two fields, each followed by a TAB.
func appendKeyFields(dst, first, second []byte) []byte {
	dst = append(memory.Append(dst, first), '\t')
	return append(memory.Append(dst, second), '\t')
}

func appendScoreRow(dst []byte, floatCache *decimal.FloatCache, term, docID []byte, score float64) []byte {
	dst = appendKeyFields(dst, term, docID)
	return append(floatCache.Append(dst, score), '\n')
}
