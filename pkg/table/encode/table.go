package encode

// The table format aligns columns for a terminal. Rows are buffered in pages of pageBytes, which are measured and
// then printed. Pages depend only on the rows, so the output does not depend on how they arrive. The first page sets
// each column's alignment and the scale of the bars, and a later page can only widen columns.
//
// Memory: one page, and a few bytes per column.

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strconv"
	"unicode"
	"unicode/utf8"

	"github.com/rivo/uniseg"

	"mrkit/pkg/table/cell"
	"mrkit/pkg/table/decimal"
	"mrkit/pkg/table/record"
)

const (
	pageBytes      = 1 << 20
	maxColumnWidth = 120 // a wider cell extends its own row, instead of padding all the others
	columnGap      = 2
	barWidth       = 40
)

type tableEncoder struct {
	header      []byte
	page        []byte
	columns     []tableColumn
	barIndex    int     // of the column with bars, or -1
	barScale    float64 // the magnitude of a full bar
	isFirstPage bool
}

type tableColumn struct {
	width             uint8
	isDeclaredNumeric bool
	hasNumber         bool
	hasText           bool
}

func (c tableColumn) isRightAligned() bool { return c.isDeclaredNumeric || c.hasNumber && !c.hasText }

func newTableEncoder(schema Schema) *tableEncoder {
	e := &tableEncoder{
		header:      schema.formatHeader(),
		barIndex:    slices.IndexFunc(schema.Columns, func(column Column) bool { return column.HasBar }),
		isFirstPage: true,
	}
	for _, column := range schema.Columns {
		e.columns = append(e.columns, tableColumn{isDeclaredNumeric: column.Type == Number})
	}
	return e
}

func (e *tableEncoder) Begin(*Buffer) error { return nil }
func (e *tableEncoder) End(out *Buffer)     { e.printPage(out, nil) }
func (e *tableEncoder) IsConcurrent() bool  { return false }

func (e *tableEncoder) Encode(out *Buffer, lines []byte) error {
	for line := range bytes.Lines(lines) {
		if len(e.page)+len(line) > pageBytes {
			e.printPage(out, line)
		} else {
			e.page = append(e.page, line...)
		}
	}
	return nil
}

// printPage prints the buffered rows and then lastLine, which may be too long to buffer, or nil.
func (e *tableEncoder) printPage(out *Buffer, lastLine []byte) {
	parts := [][]byte{e.page, lastLine}
	for _, part := range parts {
		for line := range bytes.Lines(part) {
			e.measureRow(out, line, e.isFirstPage)
		}
	}
	if e.isFirstPage && e.header != nil {
		e.printHeader(out)
	}
	for _, part := range parts {
		for line := range bytes.Lines(part) {
			e.printRow(out, line, true)
		}
	}
	e.page, e.isFirstPage = e.page[:0], false
}

// measureRow widens the columns for line. If setsLayout is true, line also counts for alignment and the bars' scale.
func (e *tableEncoder) measureRow(scratch *Buffer, line []byte, setsLayout bool) {
	for index, text := range splitCells(line) {
		if index == len(e.columns) {
			e.columns = append(e.columns, tableColumn{})
		}
		column := &e.columns[index]
		if width := measureCell(scratch, text); width <= maxColumnWidth {
			column.width = max(column.width, uint8(width))
		}
		switch {
		case !setsLayout:
		case isNumber(text):
			column.hasNumber = true
			if index == e.barIndex {
				e.barScale = max(e.barScale, math.Abs(parseBarValue(text)))
			}
		case !record.MissingValues{}.IsMissingNumber(text):
			column.hasText = true
		}
	}
}

func (e *tableEncoder) printHeader(out *Buffer) {
	e.measureRow(out, e.header, false)
	e.printRow(out, e.header, false)
	var rules [][]byte
	for index := range splitCells(e.header) {
		rules = append(rules, bytes.Repeat([]byte{'-'}, int(e.columns[index].width)))
	}
	e.printRow(out, append(bytes.Join(rules, []byte{'\t'}), '\n'), false)
}

func (e *tableEncoder) printRow(out *Buffer, line []byte, hasBar bool) {
	pendingSpaces := 0 // printed only before text, so that no line ends in spaces
	printSpaces := func() {
		for ; pendingSpaces > 0; pendingSpaces-- {
			out.Data = append(out.Data, ' ')
			out.flushIfFull()
		}
	}
	for index, text := range splitCells(line) {
		column := e.columns[index]
		padding := max(0, int(column.width)-measureCell(out, text))
		if column.isRightAligned() {
			pendingSpaces += padding
			padding = 0
		}
		if len(text) > 0 {
			printSpaces()
			out.writeSegments(text, appendVisibleText)
		}
		pendingSpaces += padding + columnGap
		if index != e.barIndex {
			continue
		}
		var bar []byte
		if hasBar && e.barScale > 0 {
			bar = appendBar(out.text[:0], parseBarValue(text)/e.barScale)
		}
		if len(bar) > 0 {
			printSpaces()
			out.Data = append(out.Data, bar...)
		}
		pendingSpaces += barWidth - utf8.RuneCount(bar) + columnGap
	}
	out.Data = append(out.Data, '\n')
	out.flushIfFull()
}

// parseBarValue returns 0 for a cell that is not a finite number.
func parseBarValue(text []byte) float64 {
	value, ok := decimal.ParseFloat(text)
	if !ok || math.IsInf(value, 0) {
		return 0
	}
	return value
}

// appendBar draws fraction of a full bar, in eighths of a character. A negative one is shaded, and one that
// exceeds the scale ends in an arrow.
func appendBar(dst []byte, fraction float64) []byte {
	const fullBlock = '█' // the next seven code points are 7/8 to 1/8 of it
	eighthCount := int(math.Round(min(math.Abs(fraction), 1) * 8 * barWidth))
	block := fullBlock
	if fraction < 0 {
		block = '░'
		eighthCount = (eighthCount + 4) / 8 * 8
	}
	for i := range eighthCount / 8 {
		if i == barWidth-1 && math.Abs(fraction) > 1 {
			block = '>'
		}
		dst = utf8.AppendRune(dst, block)
	}
	if remainder := eighthCount % 8; remainder > 0 {
		dst = utf8.AppendRune(dst, fullBlock+rune(8-remainder))
	}
	return dst
}

// measureCell returns the number of terminal columns that a cell takes, or some number over maxColumnWidth.
func measureCell(scratch *Buffer, text []byte) int {
	if len(text) > batchBytes {
		return len(text)
	}
	if !slices.ContainsFunc(text, func(b byte) bool { return !isPrintableASCII(b) }) {
		return len(text)
	}
	scratch.text = appendVisibleText(scratch.text[:0], text)
	return uniseg.StringWidth(string(scratch.text))
}

func isPrintableASCII(b byte) bool { return ' ' <= b && b <= '~' }

// appendVisibleText appends a cell with backslash escapes for whatever could move the cursor, reorder the line or
// command the terminal, and for invalid UTF-8.
func appendVisibleText(dst, text []byte) []byte {
	for len(text) > 0 {
		character, length := utf8.DecodeRune(text)
		if character == cell.VT || character == cell.FF {
			var b byte
			b, length = decodeByte(text, 0)
			character = rune(b)
		}
		switch {
		case isPrintableASCII(text[0]):
			dst = append(dst, text[0])
		case character == utf8.RuneError && length == 1:
			dst = fmt.Appendf(dst, `\x%02x`, text[0])
		case unicode.In(character, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp):
			quoted := strconv.QuoteRuneToASCII(character)
			dst = append(dst, quoted[1:len(quoted)-1]...)
		default:
			dst = append(dst, text[:length]...)
		}
		text = text[length:]
	}
	return dst
}
