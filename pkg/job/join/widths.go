package join

// RIGHT's fields follow LEFT's, so they are in the same columns only if LEFT's rows have one width.

import (
	"cmp"
	"fmt"

	"mrkit/pkg/table/format"
	"mrkit/pkg/table/input"
	"mrkit/pkg/table/record"
)

// A locatedRowWidth is the field count and location of a row.
type locatedRowWidth struct {
	fieldCount int
	chunkIndex int
	location   record.LineError
}

// updateExtremeRows is called for a batch whose minWidth or maxWidth is a new extreme for the worker.
func (p *rowParser) updateExtremeRows(minWidth, maxWidth int) {
	for _, width := range []int{minWidth, maxWidth} {
		for i := range p.rows.Len() {
			if p.rows.FieldCount(i) == width {
				p.side.updateExtremeRow(p.chunk, p.getOffset(i), width)
				break
			}
		}
	}
}

// updateExtremeRow updates narrowestRow and widestRow with the row at chunk.Data[offset]. The earliest row wins a tie.
func (s *side) updateExtremeRow(chunk *input.Chunk, offset uint32, width int) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	updateExtreme := func(extreme *locatedRowWidth, excess int) {
		if extreme.fieldCount == 0 || cmp.Or(excess, extreme.chunkIndex-chunk.Sequence) > 0 {
			location := chunk.Locate(int(offset))
			*extreme = locatedRowWidth{fieldCount: width, chunkIndex: chunk.Sequence, location: location}
		}
	}
	updateExtreme(&s.narrowestRow, s.narrowestRow.fieldCount-width)
	updateExtreme(&s.widestRow, width-s.widestRow.fieldCount)
}

// checkLeftWidths runs after LEFT's last row, as the hint needs the maximum width.
func (j *Joiner) checkLeftWidths() error {
	earlier, later := j.left.narrowestRow, j.left.widestRow
	if earlier.fieldCount == later.fieldCount || !j.options.Kind.printsRightFields() {
		return nil
	}
	if cmp.Or(earlier.chunkIndex-later.chunkIndex, earlier.location.Line-later.location.Line) > 0 {
		earlier, later = later, earlier
	}
	later.location.Err = fmt.Errorf("the row has %d fields but %s:%d has %d, so RIGHT's fields would be misaligned; "+
		"to pad the shorter rows, add --left-width %d",
		later.fieldCount, earlier.location.File, earlier.location.Line, earlier.fieldCount, j.left.widestRow.fieldCount)
	return &later.location
}

// checkWidth returns an error if row i exceeds widthLimit.
func (p *rowParser) checkWidth(i int) error {
	width := p.rows.FieldCount(i)
	if p.widthLimit == 0 || width <= p.widthLimit {
		return nil
	}
	limitSource := "the first row"
	if p.side.Width > 0 && p.side.Width != p.side.Reader.Header.Len() {
		if record.IsEmpty(p.rows.FieldSpan(i, p.widthLimit, width-1).In(p.rows.Data)) {
			return nil
		}
		limitSource = "the table"
	}
	quotingHint := "quote a field that contains the separator"
	if p.chunk.Format == format.Whitespace {
		quotingHint = "remove the blanks within a field"
	} else if !p.chunk.IsCSV() {
		quotingHint += " and add --" + p.side.name + "-csv"
	}
	return fmt.Errorf("the row has %d fields but %s has %d, so the columns would be misaligned; "+
		"%s; drop title rows with --%s-skip N; if the rows differ in width, add --%[5]s-width %[1]d",
		width, limitSource, p.widthLimit, quotingHint, p.side.name)
}
