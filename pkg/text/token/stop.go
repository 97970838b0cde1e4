package token

import (
	"fmt"
	"slices"

	"github.com/dustin/go-humanize"

	"mrkit/pkg/engine/intern"
	"mrkit/pkg/engine/memory"
	"mrkit/pkg/engine/scan"
	"mrkit/pkg/table/input"
)

// stopList holds the stop words, with a Bloom filter of one hash function that rejects most other words.
type stopList struct {
	words       *intern.Table
	bloomFilter [1 << 14]uint8 // 1 at the bloomIndex of each word
}

// bloomIndex hashes the length and three bytes of word, which must not be empty.
func bloomIndex(word []byte) uint32 {
	last := len(word) - 1
	return (uint32(word[0]) | uint32(word[last/2])<<8 | uint32(word[last])<<16 | uint32(last)<<24) * 0x9e3779b1 >> 18
}

// AddStopWord adds a word that is already tokenized, such as one that StopWords returned.
func (o *Options) AddStopWord(word []byte) {
	if o.stopList == nil {
		o.stopList = &stopList{words: intern.New()}
	}
	if len(word) > 0 {
		o.stopList.words.Intern(word)
		o.stopList.bloomFilter[bloomIndex(word)] = 1
	}
}

// GetStopListBytes returns the peak memory of the stop list, while its table grows or StopWords copies it.
func (o *Options) GetStopListBytes() int {
	if o.stopList == nil {
		return 0
	}
	return 4 * o.stopList.words.KeyBytes()
}

// CheckStopListSize returns an error if the stop list, which cannot spill, exceeds half of the process's budget.
func (o *Options) CheckStopListSize(budget memory.Budget) error {
	limit := max(1<<20, budget.Bytes/2)
	if o.GetStopListBytes() <= limit {
		return nil
	}
	return fmt.Errorf("the stop list exceeds its limit of %s (--mem/2) at %s words; increase --mem",
		humanize.IBytes(uint64(limit)), humanize.Comma(int64(o.stopList.words.Len())))
}

// ReadStopWords tokenizes an input by o.Rule, and adds its words, unstemmed, to the stop list.
func (o *Options) ReadStopWords(inputOptions input.Options) error {
	inputOptions.Budget.Jobs = 1
	corpus, err := Open(inputOptions, Options{
		FoldsAccents: o.FoldsAccents, Rule: o.Rule, pattern: o.pattern, KeepCase: o.KeepCase, Doc: Line,
	})
	if err != nil {
		return err
	}
	return corpus.ForEachWordBatch(nil, func() func(*Batch) error {
		return func(batch *Batch) error {
			for _, word := range batch.Words {
				o.AddStopWord(word.In(batch.Text))
			}
			if err := o.CheckStopListSize(inputOptions.Budget); err != nil {
				return fmt.Errorf("%s: %w", batch.Chunk.FileName, err)
			}
			return nil
		}
	})
}

// StopWords returns the stop list in byte order, for a caller that saves the options.
func (o *Options) StopWords() []string {
	if o.stopList == nil {
		return nil
	}
	words := make([]string, o.stopList.words.Len())
	for id := range words {
		words[id] = string(o.stopList.words.Key(uint32(id)))
	}
	slices.Sort(words)
	return words
}

// stopScratch is one goroutine's scratch space for removeFromBatch.
type stopScratch struct {
	candidates       []scan.Span // the words that pass the Bloom filter
	candidateIndexes []uint32    // in Batch.Words
	candidateIDs     []uint32
	keepFlags        []uint32 // by word, 1 or 0; then their exclusive prefix sums
}

// removeFromBatch removes the stop words without a branch per word, because about half of a text's words are stop
// words, in no predictable pattern.
func (l *stopList) removeFromBatch(batch *Batch, scratch *stopScratch) {
	words, text := batch.Words, batch.Text
	scratch.candidates = memory.Resize(scratch.candidates, len(words))
	scratch.candidateIndexes = memory.Resize(scratch.candidateIndexes, len(words))
	scratch.keepFlags = memory.Resize(scratch.keepFlags, len(words)+1)
	candidates, indexes, keepFlags := scratch.candidates, scratch.candidateIndexes, scratch.keepFlags
	candidateCount := 0
	for i, word := range words {
		candidates[candidateCount] = word
		indexes[candidateCount] = uint32(i)
		keepFlags[i] = 1
		candidateCount += int(l.bloomFilter[bloomIndex(word.In(text))])
	}
	scratch.candidateIDs = l.words.FindAll(scratch.candidateIDs, text, candidates[:candidateCount])
	for i, id := range scratch.candidateIDs {
		keepFlags[indexes[i]] = uint32((uint64(id) + 1) / (intern.NotFound + 1)) // 1 if id is NotFound
	}
	newIndexes := keepFlags
	var keptCount uint32
	for i, word := range words {
		isKept := keepFlags[i]
		words[keptCount] = word
		newIndexes[i] = keptCount
		keptCount += isKept
	}
	newIndexes[len(words)] = keptCount
	batch.replaceWords(words[:keptCount], newIndexes)
}
