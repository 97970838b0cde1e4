package partition

// Map prints "token TAB shuffle key" for each row. The token is a word that Hadoop's
// KeyFieldBasedPartitioner routes to the reducer of the row's range. The shuffle sorts whole lines.

import (
	"bytes"
	"errors"
	"sort"

	"mrkit/pkg/hadoop/streaming"
	"mrkit/pkg/table/input"
	"mrkit/pkg/table/sortkey"
)

var errNotTagged = errors.New(
	"this row is not tagged; give the shuffled output of mr-partition map, with each whole line as its key")

// Map tags each row with its range, given the splitters from ReadSplitters.
func (s Stage) Map(keys *SortKeys, splitters []string) error {
	tokens := generateTokens(s.PartCount)
	return s.forEachRow(s.Out, func() rowFunc {
		encoder := keys.newEncoder(s.Budget)
		return func(chunk *input.Chunk, row []byte, offset int) error {
			if err := encoder.checkRow(chunk, row, offset); err != nil {
				return err
			}
			shuffleKey, rangeKey, err := encoder.encodeRow(row, sortkey.GetLineSeparator(chunk))
			if err != nil {
				return err
			}
			partIndex := sort.Search(len(splitters), func(i int) bool { return string(rangeKey) < splitters[i] })
			chunk.Out = append(chunk.Out, tokens[partIndex]...)
			chunk.Out = append(chunk.Out, shuffleKey...)
			chunk.Out = append(chunk.Out, '\n')
			return nil
		}
	})
}

// generateTokens returns, for each reducer, a word that Hadoop routes to it, followed by a TAB.
func generateTokens(reducerCount int) []string {
	// Hadoop's hash is a polynomial in 31, so consecutive numbers in that base have consecutive hashes.
	const base = 31
	partitioner := streaming.NewFirstFieldPartitioner(reducerCount)
	tokens := make([]string, reducerCount)
	for i := range reducerCount {
		word := []byte{
			'A' + byte(i/(base*base*base)), 'A' + byte(i/(base*base)%base), 'A' + byte(i/base%base), 'A' + byte(i%base),
		}
		tokens[partitioner.Partition(word)] = string(word) + "\t"
	}
	return tokens
}

// Reduce prints the row in each line of Map's shuffled output.
func (s Stage) Reduce() error {
	tab := []byte{'\t'}
	return s.forEachRow(s.Out, func() rowFunc {
		return func(chunk *input.Chunk, line []byte, _ int) error {
			_, shuffleKey, _ := bytes.Cut(line, tab)
			_, row, isTagged := bytes.Cut(shuffleKey, tab)
			row, isShuffled := bytes.CutSuffix(row, tab) // Hadoop appends it to a key that has no value
			if !isTagged || !isShuffled {
				return errNotTagged
			}
			chunk.Out = append(chunk.Out, row...)
			chunk.Out = append(chunk.Out, '\n')
			return nil
		}
	})
}
