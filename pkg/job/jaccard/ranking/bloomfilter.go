package ranking

import (
	"encoding/binary"
	"hash/maphash"
	"math/bits"
	"slices"
	"sync/atomic"

	"mrkit/pkg/engine/extsort"
	"mrkit/pkg/engine/memory"
	"mrkit/pkg/engine/parallel"
)

// A bloomFilter detects words that repeat. Most overflow words occur once, and need not be sorted.
//
// It is two blocked Bloom filters: the low half of each block is "seen", and the high half
// "repeated". An occurrence sets its word's three "seen" bits, or its "repeated" bits if those were
// all set. There are no false negatives. A false positive costs only time, because the sorter
// compares the words themselves.
type bloomFilter struct {
	blocks []atomic.Uint64
	seed   maphash.Seed
}

const repeatedShift = 32

func (f bloomFilter) locateBits(hash uint64) (block *atomic.Uint64, seenBits uint64) {
	index, _ := bits.Mul64(hash, uint64(len(f.blocks)))
	return &f.blocks[index], 1<<(hash&31) | 1<<(hash>>5&31) | 1<<(hash>>10&31)
}

// writeRepeatedWords gives sorter a record for every occurrence of each word that repeats, and
// for a few singletons. The key is the word; the value is the position, then backReferenceCount.
func (s *overflowStore) writeRepeatedWords(sorter *extsort.Sorter, budget memory.Budget) error {
	const wordsPerBlock = 4 // for a false positive rate of about 1%
	blocks, err := memory.Alloc[atomic.Uint64](1 + min(s.words.Len()/wordsPerBlock, budget.Bytes/8))
	if err != nil {
		return err
	}
	defer memory.Free(blocks)
	filter := bloomFilter{blocks, maphash.MakeSeed()}
	err = s.forEachProbeBatch(budget.Jobs, filter, func() func(*probeBatch) error { return filter.insertAll })
	if err != nil {
		return err
	}
	var writers []*extsort.Writer
	err = s.forEachProbeBatch(budget.Jobs, filter, func() func(*probeBatch) error {
		writer := sorter.NewWriter()
		writers = append(writers, writer)
		return func(batch *probeBatch) error { return filter.writeRepeated(writer, batch) }
	})
	for i := 0; i < len(writers) && err == nil; i++ {
		err = writers[i].Flush()
	}
	return err
}

func (f bloomFilter) insertAll(batch *probeBatch) error {
	for i, hash := range batch.hashes {
		block, seenBits := f.locateBits(hash)
		if block.Or(seenBits)&seenBits == seenBits || batch.words[i].backReferenceCount > 0 {
			block.Or(seenBits << repeatedShift)
		}
	}
	return nil
}

func (f bloomFilter) writeRepeated(writer *extsort.Writer, batch *probeBatch) error {
	for i, hash := range batch.hashes {
		_, seenBits := f.locateBits(hash)
		if batch.blocks[i]>>repeatedShift&seenBits == seenBits {
			word := batch.words[i]
			record := memory.Append(writer.BeginRecord(), word.In(batch.text))
			record = appendPosition(record, batch.position+int(word.offset))
			writer.CommitRecord(binary.AppendUvarint(record, uint64(word.backReferenceCount)), word.Len())
		}
	}
	return writer.Err()
}

// A probeBatch is consecutive words of a segment, with their hashes and a copy of their filter blocks.
type probeBatch struct {
	text           []byte
	position       int
	words          []overflowWord
	hashes, blocks []uint64
}

// forEachProbeBatch reads all words on all cores. It loads a batch's blocks in one loop, so that
// the cache misses overlap.
func (s *overflowStore) forEachProbeBatch(
	jobs int, filter bloomFilter, newWorker func() func(*probeBatch) error,
) error {
	const probeBatchSize = 256
	return parallel.Pool{Jobs: jobs}.ForEach(len(s.segments)-1, func() func(*parallel.Task) error {
		var textBuffer []byte
		var wordBuffer []overflowWord
		batch := &probeBatch{blocks: make([]uint64, probeBatchSize)}
		processBatch := newWorker()
		return func(task *parallel.Task) (err error) {
			segment, next := s.segments[task.Sequence], s.segments[task.Sequence+1]
			batch.position = segment.position
			batch.text, err = s.text.View(segment.textOffset, next.textOffset, &textBuffer)
			if err != nil {
				return err
			}
			words, err := s.words.View(segment.firstWord, next.firstWord, &wordBuffer)
			if err != nil {
				return err
			}
			for batch.words = range slices.Chunk(words, probeBatchSize) {
				batch.hashes = batch.hashes[:0]
				for _, word := range batch.words {
					batch.hashes = append(batch.hashes, maphash.Bytes(filter.seed, word.In(batch.text)))
				}
				for i, hash := range batch.hashes {
					block, _ := filter.locateBits(hash)
					batch.blocks[i] = block.Load()
				}
				if err := processBatch(batch); err != nil {
					return err
				}
			}
			return nil
		}
	})
}
