package encode

import (
	"slices"

	"mrkit/pkg/engine/scan"
	"mrkit/pkg/table/cell"
)

// flatteningEncoder replaces the TABs and line breaks in cells by spaces, before another encoder prints them.
// It makes one copy of a long line that has escapes.
type flatteningEncoder struct {
	Encoder
	codeSet *scan.Set
}

func newFlatteningEncoder(next Encoder) *flatteningEncoder {
	return &flatteningEncoder{Encoder: next, codeSet: scan.SetOf(cell.VT, cell.FF)}
}

func (e *flatteningEncoder) Encode(out *Buffer, lines []byte) error {
	for batch := range SplitLines(lines, batchBytes) {
		if cell.HasEscapes(batch) {
			batch = e.flatten(out, batch)
		}
		err := e.Encoder.Encode(out, batch)
		if len(batch) > batchBytes {
			out.flattened = nil
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// flatten returns a copy of text in scratch. The codes of VT and FF stay.
func (e *flatteningEncoder) flatten(scratch *Buffer, text []byte) []byte {
	dst := slices.Grow(scratch.flattened[:0], len(text))
	copiedEnd, decodedEnd, crEnd := 0, 0, -1
	for base := 0; base < len(text); base += batchBytes {
		scratch.masks[0] = e.codeSet.Mask(scratch.masks[0], text[base:min(base+batchBytes, len(text))])
		scratch.events = scan.AppendPositions(scratch.events[:0], scratch.masks[0], 0)
		for _, event := range scratch.events {
			offset := base + int(event)
			if offset < decodedEnd {
				continue
			}
			b, length := decodeByte(text, offset)
			decodedEnd = offset + length
			if b == cell.VT || b == cell.FF {
				continue
			}
			dst = append(dst, text[copiedEnd:offset]...)
			if b != '\n' || offset != crEnd {
				dst = append(dst, ' ')
			}
			if b == '\r' {
				crEnd = decodedEnd
			}
			copiedEnd = decodedEnd
		}
	}
	scratch.flattened = append(dst, text[copiedEnd:]...)
	return scratch.flattened
}
