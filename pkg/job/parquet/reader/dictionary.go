package reader

import (
	"errors"
	"math"

	"mrkit/pkg/engine/memory"
)

// dictionaryCells is the text of a dictionary page's values, so each is printed once however many rows have it.
type dictionaryCells struct {
	text         []byte
	offsets      []uint32 // of each cell in text, and the end of the last
	maxCellBytes int
}

// printDictionary prints count values. textBytes is an estimate of their text's length.
func printDictionary(v *values, count, textBytes int, column *leafColumn) (dictionaryCells, error) {
	const blockSize = 256
	d := dictionaryCells{text: make([]byte, 0, textBytes+paddingBytes), offsets: make([]uint32, 1, count+1)}
	block := make([][]byte, min(count, blockSize))
	var buffer cellBuffer
	for first := 0; first < count; first += blockSize {
		cells := block[:min(blockSize, count-first)]
		buffer.text = buffer.text[:0]
		if err := buffer.printValues(cells, v, first, column); err != nil {
			return d, err
		}
		for _, text := range cells {
			d.text = memory.Append(d.text, text)
			d.offsets = append(d.offsets, uint32(len(d.text)))
			d.maxCellBytes = max(d.maxCellBytes, len(text))
		}
	}
	if len(d.text) > math.MaxUint32 {
		return d, errors.New("the text of its dictionary exceeds 4 GiB; write the file again with smaller row groups")
	}
	return d, nil
}

// lookupCells sets one cell for each index.
func (d *dictionaryCells) lookupCells(cells [][]byte, indexes []int32) {
	text, offsets := d.text, d.offsets
	for i, index := range indexes {
		cells[i] = text[offsets[index]:offsets[index+1]]
	}
}
