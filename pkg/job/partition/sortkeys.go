package partition

// A row's shuffle key is its encoded sort keys in hexadecimal, a TAB and the row itself, so the
// byte order of shuffle keys is mr-sort's order of rows. Its range key is the prefix that selects
// its range: all of it or, with --group N, the first N sort keys.

import (
	"encoding/hex"
	"errors"
	"fmt"

	"mrkit/pkg/engine/memory"
	"mrkit/pkg/table/input"
	"mrkit/pkg/table/record"
	"mrkit/pkg/table/sortkey"
)

// maxRetainedRowBytes is the longest row whose buffers a worker reuses.
const maxRetainedRowBytes = 64 << 10

// SortKeys is the sort order of a Stage.
type SortKeys struct {
	// Presence records which keys occur in the rows that the stage has read.
	Presence *sortkey.Presence

	keys          []sortkey.Key
	groupKeyCount int
}

// ParseSortKeys parses the arguments of -k. Rows that are equal in the first groupKeyCount keys stay in one range.
func ParseSortKeys(specs []string, groupKeyCount int) (*SortKeys, error) {
	if groupKeyCount < 0 || groupKeyCount > len(specs) {
		return nil, fmt.Errorf("--group counts keys, and there are %d", len(specs))
	}
	var keys []sortkey.Key
	for _, spec := range specs {
		parsed, err := sortkey.Parse(spec, nil, sortkey.Order{})
		if errors.Is(err, record.ErrNoHeader) {
			err = fmt.Errorf("-k %s: a stage reads no header; give fields by position, as in -k2,2", spec)
		}
		if err != nil {
			return nil, err
		}
		keys = append(keys, parsed...)
	}
	return &SortKeys{Presence: sortkey.NewPresence(keys), keys: keys, groupKeyCount: groupKeyCount}, nil
}

// A keyEncoder makes one worker's shuffle keys.
type keyEncoder struct {
	SortKeys
	copyLimit      record.CopyLimit
	hasSeenAllKeys bool // Presence is complete
	encodedKeys    []byte
	shuffleKey     []byte
}

func (k *SortKeys) newEncoder(budget memory.Budget) *keyEncoder {
	copyLimit := record.CopyLimit{ProportionalBytes: budget.Bytes / 8, MinBytes: 1 << 20}
	return &keyEncoder{SortKeys: *k, copyLimit: copyLimit}
}

// checkRow updates Presence with the row at chunk.Data[offset], and rejects it if its copies would exceed copyLimit.
func (e *keyEncoder) checkRow(chunk *input.Chunk, row []byte, offset int) error {
	if !e.hasSeenAllKeys {
		e.hasSeenAllKeys = e.Presence.Observe(chunk, offset, row, row, sortkey.GetLineSeparator(chunk))
	}
	if len(row) <= e.copyLimit.Bytes()/64 {
		return nil
	}
	byteCount := len(row)
	for i := range e.keys {
		byteCount += hex.EncodedLen(e.keys[i].EstimateEncodedBytes(row, sortkey.GetLineSeparator(chunk)))
	}
	return e.copyLimit.Check("the row and its sort keys", byteCount)
}

// encodeRow returns the shuffle key and the range key of row, which are valid until the next call.
func (e *keyEncoder) encodeRow(row []byte, separator string) (shuffleKey, rangeKey []byte, err error) {
	encodedKeys := e.encodedKeys[:0]
	rangeKeyLength := 0
	for i := range e.keys {
		encodedKeys, err = e.keys[i].AppendEncoded(encodedKeys, row, separator)
		if err != nil {
			return nil, nil, err
		}
		if i+1 == e.groupKeyCount {
			rangeKeyLength = hex.EncodedLen(len(encodedKeys))
		}
	}
	shuffleKey = hex.AppendEncode(e.shuffleKey[:0], encodedKeys)
	shuffleKey = append(shuffleKey, '\t')
	shuffleKey = append(shuffleKey, row...)
	if len(row) <= maxRetainedRowBytes {
		e.encodedKeys, e.shuffleKey = encodedKeys, shuffleKey
	}
	if e.groupKeyCount == 0 {
		rangeKeyLength = len(shuffleKey)
	}
	return shuffleKey, shuffleKey[:rangeKeyLength], nil
}
