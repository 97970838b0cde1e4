package reader

import (
	"bytes"
	"fmt"
	"math/bits"

	"github.com/parquet-go/parquet-go/format"
)

// levels is the repetition and definition levels of a page's entries. An entry is a value, a null or an empty list.
type levels struct {
	repetition []uint8 // nil unless the leaf is in a list or map
	definition []uint8 // nil if every entry is a value
}

// decodeLevels decodes count levels from the hybrid encoding.
func decodeLevels(src []byte, count int, maxLevel uint8) ([]uint8, error) {
	wide := make([]int32, count)
	if err := decodeHybrid(wide, src, bits.Len8(maxLevel)); err != nil {
		return nil, err
	}
	narrow := make([]uint8, count)
	for i, level := range wide {
		if level > int32(maxLevel) {
			return nil, fmt.Errorf("level %d exceeds the maximum of %d", level, maxLevel)
		}
		narrow[i] = uint8(level)
	}
	return narrow, nil
}

// decodeRuns takes the levels of count entries of leaf, each kind in the hybrid encoding.
func (l *levels) decodeRuns(repetition, definition []byte, leaf *node, count int) (err error) {
	if leaf.repetitionLevel > 0 {
		l.repetition, err = decodeLevels(repetition, count, leaf.repetitionLevel)
	}
	if err == nil && leaf.presentLevel > 0 && !isSingleRun(definition, count, leaf.presentLevel) {
		l.definition, err = decodeLevels(definition, count, leaf.presentLevel)
	}
	return err
}

// countValues returns how many of the entries from start to end are values.
func (l *levels) countValues(start, end int, leaf *node) int {
	if l.definition == nil {
		return end - start
	}
	return bytes.Count(l.definition[start:end], []byte{leaf.presentLevel})
}

// findRowStarts returns the entries that start a row.
func (l *levels) findRowStarts() []int32 {
	starts := make([]int32, 0, bytes.Count(l.repetition, []byte{0}))
	for i, level := range l.repetition {
		if level == 0 {
			starts = append(starts, int32(i))
		}
	}
	return starts
}

// cutLevels splits one kind of levels from the start of a version 1 data page.
func cutLevels(body []byte, levelEncoding format.Encoding, maxLevel uint8) (encoded, rest []byte, err error) {
	switch {
	case maxLevel == 0:
		return nil, body, nil
	case levelEncoding != format.RLE:
		return nil, nil, fmt.Errorf("its levels have the obsolete encoding %s", levelEncoding)
	}
	return cutLengthPrefixed(body)
}
