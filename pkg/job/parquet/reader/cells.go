package reader

import (
	"slices"

	"mrkit/pkg/engine/scan"
	"mrkit/pkg/table/cell"
)

// maxTextBytesPerByte approximates the length of a fixed-width value's text, relative to its width.
const maxTextBytesPerByte = 3

var escapedSet = scan.NewSet(cell.NeedsEscape)

// cellBuffer turns values into cells. A cell refers to the value itself, to a dictionary or to text.
type cellBuffer struct {
	text    []byte // growing it leaves earlier cells in the old array
	mask    []uint64
	offsets []uint32
}

// printSlice sets one cell for each entry of slice. The cell of a null is empty.
func (b *cellBuffer) printSlice(cells [][]byte, slice *pageSlice, column *leafColumn) error {
	p := slice.page
	if p.indexes != nil {
		slice.dictionary.lookupCells(cells, p.indexes[slice.firstValue:][:slice.valueCount])
	} else if err := b.printValues(cells[:slice.valueCount], &p.values, slice.firstValue, column); err != nil {
		return err
	}
	// Move the cells to their entries, from the last, until no null precedes.
	valueCount := slice.valueCount
	for i := len(cells) - 1; i >= valueCount; i-- {
		if p.definition[slice.start+i] == column.leaf.presentLevel {
			valueCount--
			cells[i] = cells[valueCount]
		} else {
			cells[i] = nil
		}
	}
	return nil
}

// printValues sets cells to the text of the values from first on, which are not dictionary indexes.
func (b *cellBuffer) printValues(cells [][]byte, v *values, first int, column *leafColumn) error {
	if len(cells) == 0 {
		return nil
	}
	printer := &column.printer
	if v.spans != nil {
		spans := v.spans[first:][:len(cells)]
		for i, span := range spans {
			cells[i] = span.In(v.data)
		}
		if printer.isVerbatim {
			b.escapeCells(cells, v.data, spans)
			return nil
		}
	} else {
		width := column.leaf.valueType.width
		data := v.data[first*width:]
		for i := range cells {
			cells[i] = data[i*width:][:width]
		}
	}
	text := b.text
	for i, value := range cells {
		text = reserveCell(text, len(value))
		start := len(text)
		var err error
		text, err = printer.appendValue(text, value)
		if err != nil {
			return err
		}
		cells[i] = text[start:]
	}
	b.text = text
	return nil
}

// reserveCell returns text or, if that lacks the capacity for a value of valueBytes, a larger empty buffer.
// Earlier cells keep the old one, so copying it would only waste memory.
func reserveCell(text []byte, valueBytes int) []byte {
	const minBytes = 4 << 10
	if cap(text)-len(text) >= valueBytes+2*paddingBytes {
		return text
	}
	return slices.Grow([]byte(nil), max(minBytes, cap(text)+cap(text)/2, valueBytes+2*paddingBytes))
}

// escapeCells replaces those cells that need escapes. They are the spans of data.
func (b *cellBuffer) escapeCells(cells [][]byte, data []byte, spans []scan.Span) {
	const blockBytes = 8 << 10
	index := 0 // the cells before it are final
	end := spans[len(spans)-1].End
	for start := spans[0].Start; start < end && index < len(spans); start += blockBytes {
		b.mask = escapedSet.Mask(b.mask, data[start:min(start+blockBytes, end)])
		b.offsets = scan.AppendPositions(b.offsets[:0], b.mask, start)
		for _, offset := range b.offsets {
			if index == len(spans) || offset < spans[index].Start {
				continue
			}
			for spans[index].End <= offset {
				index++
			}
			b.text = reserveCell(b.text, len(cells[index])+len(cells[index])/8)
			textStart := len(b.text)
			b.text = cell.AppendEscaped(b.text, cells[index])
			cells[index] = b.text[textStart:]
			index++
		}
	}
}
