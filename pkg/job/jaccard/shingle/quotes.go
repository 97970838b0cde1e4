package shingle

import (
	"errors"
	"math/bits"
	"slices"

	"mrkit/pkg/engine/intern"
	"mrkit/pkg/engine/memory"
)

// Quotes is the documents that have fewer words than a shingle. Each matches any text that contains it.
//
// A filter has a bit for the rolling hash of every leading part of every quote. From each word of a text, the search
// adds words for as long as their hash is in the filter, which is usually not even one.
type Quotes struct {
	table    *intern.Table
	rowsByID [][]uint32
	filter   []uint64
	shift    int // converts a hash to an index in filter
	maxWidth int
}

// FindQuotes returns the short documents so far, or nil if there are none. They must fit in budget.
func (s *Store) FindQuotes(budget memory.Budget) (*Quotes, error) {
	const bytesPerQuote, bytesPerQuoteWord, minBytes = 64, 32, 1 << 20
	quotes := &Quotes{table: intern.New()}
	var leadingHashes, wholeHashes []uint64
	cursor := s.NewCursor()
	for row := range s.Texts.Len() {
		err := cursor.visitRow(row, func() {
			words := cursor.getWords()
			if width := words.countWords(); width > 0 && width < s.scheme.Width {
				quotes.addRow(words.text, uint32(row))
				quotes.maxWidth = max(quotes.maxWidth, width)
				leadingHashes = append(leadingHashes, words.hashes[1:]...)
				wholeHashes = append(wholeHashes, words.hashes[width])
			}
		})
		if err != nil {
			return nil, err
		}
		usedBytes := quotes.table.Bytes() + bytesPerQuote*len(wholeHashes) + bytesPerQuoteWord*len(leadingHashes)
		if usedBytes > max(budget.Bytes, minBytes) {
			return nil, errors.New("the texts that are shorter than --ngram do not fit in memory; " +
				"increase --mem, or lower --ngram")
		}
	}
	if len(wholeHashes) == 0 {
		return nil, nil
	}
	quotes.buildFilter(leadingHashes, wholeHashes)
	return quotes, nil
}

func (q *Quotes) addRow(text []byte, row uint32) {
	id := q.table.Intern(text)
	if int(id) == len(q.rowsByID) {
		q.rowsByID = append(q.rowsByID, nil)
	}
	q.rowsByID[id] = append(q.rowsByID[id], row)
}

// In an element of the filter, a hash has one bit of the low half if it leads a quote, and the same bit of the high
// half if it is a whole one.
const wholeQuoteShift = 32

func (q *Quotes) buildFilter(leadingHashes, wholeHashes []uint64) {
	indexBits := bits.Len(uint(len(leadingHashes)))
	q.filter, q.shift = make([]uint64, 1<<indexBits), 64-indexBits
	for _, hash := range leadingHashes {
		q.filter[hash>>q.shift] |= 1 << (hash % wholeQuoteShift)
	}
	for _, hash := range wholeHashes {
		q.filter[hash>>q.shift] |= 1 << (hash%wholeQuoteShift + wholeQuoteShift)
	}
}

// AppendQuotedRows appends the row of each of quotes, which may be nil, that the probe contains, in ascending order.
// It must precede SelectPrefix.
func (w *Workspace) AppendQuotedRows(rows []uint32, quotes *Quotes) []uint32 {
	if quotes == nil {
		return rows
	}
	words := w.getWords()
	var isFound map[uint32]bool // by id
	firstNewIndex := len(rows)
	for start := range words.countWords() {
		scaledStartHash := words.hashes[start]
		for end := start + 1; end <= min(words.countWords(), start+quotes.maxWidth); end++ {
			scaledStartHash *= rollingBase
			hash := words.hashes[end] - scaledStartHash
			flags := quotes.filter[hash>>(quotes.shift&63)] >> (hash % wholeQuoteShift)
			if flags&1 == 0 {
				break
			}
			if flags>>wholeQuoteShift&1 == 0 {
				continue
			}
			id := quotes.table.Find(words.text[words.starts[start]:words.starts[end]])
			if id != intern.NotFound && !isFound[id] {
				if isFound == nil {
					isFound = map[uint32]bool{}
				}
				isFound[id] = true
				rows = append(rows, quotes.rowsByID[id]...)
			}
		}
	}
	slices.Sort(rows[firstNewIndex:])
	return rows
}
