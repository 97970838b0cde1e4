// Package ranking converts the words of documents to tokens: ranks in ascending order of frequency.
// The prefix filter is correct for any total order of words, and fastest when rare words come first.
// A word that occurs only once is a singleton. It cannot be in any overlap, so it gets no rank.
//
// # Method
//
// The vocabulary may be far larger than the memory. Read in this order:
//
//  1. writer.go stores each word as a code. While the vocab.Table has capacity, the code is derived
//     from the word's id. A word that the frozen table lacks is an overflow word: it is stored as
//     Singleton, and its text and position are recorded in the overflow store (overflow.go).
//  2. bloomfilter.go discards most of the overflow words that really are singletons.
//  3. patches.go sorts the rest by word, ranks those that repeat, and sorts their positions
//     into patches, each of which replaces one Singleton code with a token.
//  4. rank.go ranks the table's words, and reads the documents back with the patches applied.
//  5. sets.go sorts each document's tokens into a set, and prefixes.go gives the sets to package countjoin.
//
// Steps 2 and 3 are skipped if the table never froze. budget.go divides the memory.
package ranking

import (
	"mrkit/pkg/engine/memory"
	"mrkit/pkg/engine/spill"
	"mrkit/pkg/text/vocab"
)

// Codes and tokens share these reserved values.
const (
	EndOfDocument = iota
	Singleton     // equals intern.NotFound + firstWordCode, modulo 2³²
	firstWordCode // the code of the word with id 0, and the lowest rank
)

// backReference flags a code whose other bits are the distance back to the same overflow word.
const backReference = 1 << 31

// Documents is a sequence of documents, numbered from row 0. Add them through Writers, call
// AssignRanks, and read them back with ForEachSet.
type Documents struct {
	memory memoryPlan

	codes    *spill.Spool[uint32] // each document is followed by EndOfDocument
	batches  []batch              // followed by a sentinel, at which the next batch will start
	rowCount int

	table    *vocab.Table
	overflow *overflowStore

	// Set by AssignRanks:
	tokenByCode       []uint32
	firstTokenByClass [classCount]int
	patches           *spill.Spool[patch] // nil without overflow words
}

// A batch is the whole documents from its position in Documents.codes to the next batch's.
type batch struct{ position, firstRow, firstPatch int }

// NewDocuments returns an empty sequence. Close it when done.
func NewDocuments(budget memory.Budget) (*Documents, error) {
	d := &Documents{memory: newMemoryPlan(budget), batches: []batch{{}}}
	tableOptions := vocab.Options{Words: d.memory.table, Counters: d.memory.counters, MinWordsForHitRateCheck: 1 << 21}
	var err error
	d.codes, err = spill.NewSpool[uint32](d.memory.codes)
	if err == nil {
		d.table, err = vocab.NewTable(tableOptions)
	}
	if err == nil {
		d.overflow, err = newOverflowStore(d.memory.overflowText, d.memory.overflowWords)
	}
	if err != nil {
		d.Close()
		return nil, err
	}
	return d, nil
}

// RowCount returns the number of documents committed.
func (d *Documents) RowCount() int { return d.rowCount }

// WordCount returns the number of words committed, including repeats.
func (d *Documents) WordCount() int { return d.codes.Len() - d.rowCount }

// Close frees the memory and the files. It may be called more than once.
func (d *Documents) Close() {
	if d.codes != nil {
		d.codes.Close()
	}
	if d.table != nil {
		d.table.Close()
	}
	if d.overflow != nil {
		d.overflow.close()
	}
	if d.patches != nil {
		d.patches.Close()
	}
	d.tokenByCode = nil
}
