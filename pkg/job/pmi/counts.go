package pmi

import (
	"fmt"

	"github.com/dustin/go-humanize"

	"mrkit/pkg/engine/memory"
	"mrkit/pkg/engine/scan"
	"mrkit/pkg/text/vocab"
)

// Counts holds the number of events of each word. Close it when done.
type Counts struct {
	flags       string // set by ReadCounts
	memory      memoryPlan
	table       *vocab.Table
	eventsByID  []int64 // the result of table.MergeCounts
	totalEvents int64
}

func newCounts(budget memory.Budget) (*Counts, error) {
	plan := newMemoryPlan(budget)
	table, err := vocab.NewTable(vocab.Options{Words: plan.vocabulary, Counters: plan.counters})
	return &Counts{memory: plan, table: table}, err
}

// Close frees the memory. It may be called more than once.
func (c *Counts) Close() {
	c.table.Close()
	c.eventsByID = nil
}

// WordCount returns the number of distinct words.
func (c *Counts) WordCount() int { return c.table.KeyCount() }

// internWords is counter.InternAll, but fails once the table is full.
func (c *Counts) internWords(counter *vocab.Counter, dst []uint32, text []byte, words []scan.Span) ([]uint32, error) {
	ids, err := counter.InternAll(dst, text, words)
	if err == nil && c.table.IsFrozen() {
		err = fmt.Errorf("the vocabulary, which cannot spill, outgrew --mem at %s distinct words; increase --mem",
			humanize.Comma(int64(c.WordCount())))
	}
	return ids, err
}

// A ranking is the words that can appear in the output, in byte order. Its Counts are their events.
type ranking struct {
	vocab.Ranking
	totalEvents int64
}

// rankWords keeps the words with at least minCount events, because no pair is more frequent than its words.
func (c *Counts) rankWords(minCount int64) (*ranking, error) {
	words, err := c.table.RankWords(c.memory.wordSorter, minCount)
	if err != nil {
		return nil, err
	}
	return &ranking{Ranking: *words, totalEvents: c.totalEvents}, nil
}
