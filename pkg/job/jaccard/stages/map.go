package stages

import (
	"fmt"
	"io"
	"strconv"

	"mrkit/pkg/engine/intern"
	"mrkit/pkg/job/jaccard/ranking"
	"mrkit/pkg/job/jaccard/similarity"
	"mrkit/pkg/table/input"
	"mrkit/pkg/table/record"
	"mrkit/pkg/text/token"
)

// A Mapper converts documents to sets. It omits documents without words.
type Mapper struct {
	Input *token.Corpus
	Order *WordOrder
	Out   io.Writer
}

// MapOrder prints 'id TAB w1,w2,…': each document's distinct words, rarest first.
func (m *Mapper) MapOrder() error {
	return m.forEachSet(func(set *documentSet) error {
		chunk := set.chunk
		chunk.Out = append(chunk.Out, set.id...)
		chunk.Out = append(chunk.Out, '\t')
		chunk.Out = append(chunk.Out, set.unrankedToken...)
		for i, rank := range set.tokens {
			if i > 0 {
				chunk.Out = append(chunk.Out, ',')
			}
			chunk.Out = append(chunk.Out, m.Order.word(rank)...)
			if err := chunk.Flush(); err != nil {
				return err
			}
		}
		chunk.Out = append(chunk.Out, '\n')
		return chunk.Flush()
	})
}

// MapPrefix emits each set once per prefix token. The predicate's threshold must be above 0.
func (m *Mapper) MapPrefix(predicate similarity.Predicate) error {
	ruleTag := formatRuleTag(predicate)
	return m.forEachSet(func(set *documentSet) error {
		chunk, value := set.chunk, set.encodeValue()
		if set.unrankedToken != nil {
			chunk.Out = append(strconv.AppendQuote(chunk.Out, string(set.unrankedToken)), ruleTag...)
			chunk.Out = append(chunk.Out, value...)
			return chunk.Flush()
		}
		for _, prefixToken := range set.tokens[:predicate.PrefixLength(len(set.tokens))] {
			chunk.Out = append(strconv.AppendUint(chunk.Out, uint64(prefixToken), 10), ruleTag...)
			chunk.Out = append(chunk.Out, value...)
			if err := chunk.Flush(); err != nil {
				return err
			}
		}
		return nil
	})
}

// MapNaive emits each set once per other document in ids.
func (m *Mapper) MapNaive(ids *DocumentIDs) error {
	return m.forEachSet(func(set *documentSet) error {
		index := ids.table.Find(set.id)
		if index == intern.NotFound {
			return set.wrapError(
				fmt.Errorf("the id %s is not in %s; list every document there", record.Quote(set.id), ids.path))
		}
		chunk, value := set.chunk, set.encodeValue()
		for partner := range uint32(ids.table.Len()) {
			if partner == index {
				continue
			}
			chunk.Out = append(strconv.AppendUint(chunk.Out, uint64(min(index, partner)), 10), ',')
			chunk.Out = append(strconv.AppendUint(chunk.Out, uint64(max(index, partner)), 10), value...)
			if err := chunk.Flush(); err != nil {
				return err
			}
		}
		return nil
	})
}

// PrintOrderChecksum must follow MapPrefix and MapNaive.
func (m *Mapper) PrintOrderChecksum() error {
	_, err := fmt.Fprintf(m.Out, "%s\t%s%08x\n", checksumKey, checksumMark, m.Order.computeChecksum())
	return err
}

// A documentSet is a worker's current document.
type documentSet struct {
	chunk         *input.Chunk // which also receives the output
	globalLine    int
	id            []byte
	tokens        []uint32
	unrankedToken []byte // if not nil, the set's only token
	valueBuffer   []byte
}

// encodeValue returns what follows the key in each of the set's rows.
func (s *documentSet) encodeValue() []byte {
	s.valueBuffer = appendValue(s.valueBuffer[:0], s)
	return s.valueBuffer
}

// wrapError adds the document's file and line to err.
func (s *documentSet) wrapError(err error) error {
	line := s.chunk.FirstLine + s.globalLine - s.chunk.FirstGlobalLine
	return &record.LineError{File: s.chunk.FileName, Line: line, Err: err}
}

// forEachSet calls emit, on all cores, for each document that has words.
func (m *Mapper) forEachSet(emit func(*documentSet) error) error {
	order, hasNgrams := m.Order, m.Input.Options().Ngram != 1
	maxUnsortedTokens := 2*len(order.rankByID) + 1<<16 // bounds the repeats in a long line
	return m.Input.ForEachBatch(m.Out, func() func(*token.Batch) error {
		set := new(documentSet)
		var wordIDs []uint32
		return func(batch *token.Batch) error {
			wordIDs = order.table.FindAll(wordIDs, batch.Text, batch.Words)
			set.chunk = batch.Chunk
			wordIndex := 0
			for i := range batch.Docs {
				doc := &batch.Docs[i]
				set.globalLine = doc.Number
				for ; wordIndex < doc.End; wordIndex++ {
					if id := wordIDs[wordIndex]; id != intern.NotFound {
						set.tokens = append(set.tokens, order.rankByID[id])
						continue
					}
					word := batch.Words[wordIndex].In(batch.Text)
					isOnlyToken := doc.IsEnd && len(set.tokens) == 0 && wordIndex == doc.End-1
					if !hasNgrams || !isOnlyToken {
						return set.wrapError(newUnknownWordError(word, order.path))
					}
					set.unrankedToken = word
				}
				if len(set.tokens) > maxUnsortedTokens {
					set.tokens = ranking.SortDistinct(set.tokens)
				}
				if doc.IsEnd && (len(set.tokens) > 0 || set.unrankedToken != nil) {
					set.id = doc.AppendID(set.id[:0])
					set.tokens = ranking.SortDistinct(set.tokens)
					if err := emit(set); err != nil {
						return err
					}
					set.tokens, set.unrankedToken = set.tokens[:0], nil
				}
			}
			return nil
		}
	})
}

func newUnknownWordError(word []byte, path string) error {
	return fmt.Errorf("the word %s is not in %s; count the words of this input, with the same word flags",
		record.Quote(word), path)
}
