package encode

// CSV is written as RFC 4180 says, with quotes only where they are needed. Beyond that, quotes keep the text from
// being misread: on a row of blank cells, which readers skip, and in the first rows, from which they detect the
// separator and the encoding.
//
// encodeBatch replaces all TABs at once, and visits only the bytes that may need more. encodeRow takes any row.

import (
	"bytes"
	"math/bits"
	"unicode/utf8"

	"mrkit/pkg/engine/memory"
	"mrkit/pkg/engine/scan"
	"mrkit/pkg/table/cell"
	"mrkit/pkg/table/decimal"
)

const (
	byteOrderMark = "\ufeff"
	// detectionRowCount is the number of rows in which format.DetectSeparator looks for the first to split.
	detectionRowCount = 6
)

type csvEncoder struct {
	header   []byte
	isExcel  bool
	lineEnd  string
	rowCount int // up to detectionRowCount

	tabSet, newlineSet *scan.Set
	specialSet         *scan.Set // the bytes that a cell cannot have without quotes or unescaping
	blankStartSet      *scan.Set // the bytes with which a row of blank cells can start
	formulaStartSet    *scan.Set
}

func newCSVEncoder(schema Schema, isExcel bool) *csvEncoder {
	e := &csvEncoder{
		header:        schema.formatHeader(),
		isExcel:       isExcel,
		lineEnd:       "\n",
		tabSet:        scan.SetOf('\t'),
		newlineSet:    scan.SetOf('\n'),
		specialSet:    scan.SetOf(',', '"', '\r', cell.VT, cell.FF),
		blankStartSet: scan.SetOf(' ', '\t', '\n', cell.VT),
	}
	if isExcel {
		e.lineEnd = "\r\n"
		e.formulaStartSet = scan.SetOf('=', '+', '-', '@', utf8.RuneSelf)
	}
	return e
}

func (e *csvEncoder) Begin(out *Buffer) error {
	if e.isExcel {
		out.Data = append(out.Data, byteOrderMark...)
	}
	return e.Encode(out, e.header)
}

func (e *csvEncoder) End(*Buffer)        {}
func (e *csvEncoder) IsConcurrent() bool { return e.rowCount == detectionRowCount }

func (e *csvEncoder) Encode(out *Buffer, lines []byte) error {
	for ; e.rowCount < detectionRowCount && len(lines) > 0; e.rowCount++ {
		line := lines[:bytes.IndexByte(lines, '\n')+1]
		// Below a first row that has a comma, other separators are no longer candidates.
		e.encodeRow(out, line, e.rowCount == 0 || bytes.IndexByte(line, '\t') < 0)
		lines = lines[len(line):]
	}
	for batch := range SplitLines(lines, batchBytes) {
		if len(batch) > batchBytes {
			e.encodeRow(out, batch, false)
		} else {
			e.encodeBatch(out, batch)
		}
		out.flushIfFull()
	}
	return nil
}

func (e *csvEncoder) encodeBatch(out *Buffer, lines []byte) {
	out.masks[0] = e.tabSet.Mask(out.masks[0], lines)
	out.text = append(out.text[:0], lines...)
	withCommas := out.text
	scan.FillMasked(withCommas, out.masks[0], ',')
	events := e.findEvents(out, lines)
	cellEnds := out.masks[0]

	copiedEnd := 0
	for len(events) > 0 {
		offset := int(events[0])
		start, end := findLastBitEnd(cellEnds, offset), findNextBit(cellEnds, offset)
		isRowStart := offset == 0 || lines[offset-1] == '\n'
		switch b := lines[offset]; {
		case isRowStart && isBlankRow(lines[offset:]):
			end = offset + bytes.IndexByte(lines[offset:], '\n') + 1
			out.Data = append(out.Data, withCommas[copiedEnd:offset]...)
			e.encodeRow(out, lines[offset:end], false)
		case b == '\n': // only Excel has this event
			end++
			out.Data = append(append(out.Data, withCommas[copiedEnd:offset]...), '\r', '\n')
		case b == '\t': // an empty cell at the start of a row that is not blank
			events = events[1:]
			continue
		case b == ',' || b == '"': // the first event of a formula would be its first byte
			out.Data = append(out.Data, withCommas[copiedEnd:start]...)
			out.Data = appendQuotedCell(out.Data, lines[:end], start, events)
		default:
			out.Data = append(out.Data, withCommas[copiedEnd:start]...)
			e.encodeCell(out, lines[start:end], false)
		}
		copiedEnd = end
		for len(events) > 0 && int(events[0]) < end {
			events = events[1:]
		}
	}
	out.Data = append(out.Data, withCommas[copiedEnd:]...)
}

// appendQuotedCell appends text[start:] in quotes. events starts with the offsets of its special bytes.
func appendQuotedCell(dst, text []byte, start int, events []uint32) []byte {
	dst = append(dst, '"')
	for _, event := range events {
		offset := int(event)
		if offset >= len(text) {
			break
		}
		if offset < start || text[offset] == ',' {
			continue
		}
		b, length := decodeByte(text, offset)
		dst = append(memory.Append(dst, text[start:offset]), b)
		if b == '"' {
			dst = append(dst, '"')
		}
		start = offset + length
	}
	return append(memory.Append(dst, text[start:]), '"')
}

// findNextBit returns the offset of the first set bit of mask that is not before offset. There must be one.
func findNextBit(mask []uint64, offset int) int {
	word := mask[offset>>6] >> (offset & 63)
	for word == 0 {
		offset = offset&^63 + 64
		word = mask[offset>>6]
	}
	return offset + bits.TrailingZeros64(word)
}

// findLastBitEnd returns the offset after the last set bit of mask that is before offset, or 0.
func findLastBitEnd(mask []uint64, offset int) int {
	index := offset >> 6
	word := mask[index] & (1<<(offset&63) - 1)
	for word == 0 && index > 0 {
		index--
		word = mask[index]
	}
	return 64*index + bits.Len64(word)
}

// findEvents returns the offsets at which encodeBatch cannot just copy. It adds the line ends to out.masks[0],
// which marks the TABs.
func (e *csvEncoder) findEvents(out *Buffer, lines []byte) []uint32 {
	out.masks[1] = e.newlineSet.Mask(out.masks[1], lines)
	out.masks[2] = e.specialSet.Mask(out.masks[2], lines)
	out.masks[3] = e.blankStartSet.Mask(out.masks[3], lines)
	cellEnds, newlines, events := out.masks[0], out.masks[1], out.masks[2]
	carry := uint64(1)
	for i, blanks := range out.masks[3] {
		events[i] |= blanks & (newlines[i]<<1 | carry)
		cellEnds[i] |= newlines[i]
		carry = newlines[i] >> 63
	}
	if e.isExcel {
		out.masks[3] = e.formulaStartSet.Mask(out.masks[3], lines)
		carry = 1
		for i, formulaStarts := range out.masks[3] {
			events[i] |= newlines[i] | formulaStarts&(cellEnds[i]<<1|carry)
			carry = cellEnds[i] >> 63
		}
	}
	out.events = scan.AppendPositions(out.events[:0], events, 0)
	return out.events
}

// encodeRow prints one line. affectsDetection says that a reader infers the file's dialect from it.
func (e *csvEncoder) encodeRow(out *Buffer, line []byte, affectsDetection bool) {
	isBlank := isBlankRow(line)
	for index, text := range splitCells(line) {
		if index > 0 {
			out.Data = append(out.Data, ',')
		}
		e.encodeCell(out, text, isBlank || affectsDetection && misleadsDetection(text))
		out.flushIfFull()
	}
	out.Data = append(out.Data, e.lineEnd...)
}

func (e *csvEncoder) encodeCell(out *Buffer, text []byte, isQuoted bool) {
	isPlain := true
	for offset := 0; offset < len(text) && (isPlain || !isQuoted); offset++ {
		if !e.specialSet.Has(text[offset]) {
			continue
		}
		b, length := decodeByte(text, offset)
		isQuoted = isQuoted || b == ',' || b == '"' || b == '\n' || b == '\r'
		isPlain = false
		offset += length - 1
	}
	if isQuoted {
		out.Data = append(out.Data, '"')
	}
	if e.isExcel && isFormula(text) {
		out.Data = append(out.Data, '\'')
	}
	if isPlain {
		out.writeSegments(text, appendBytes)
	} else {
		out.writeSegments(text, appendCSVText)
	}
	if isQuoted {
		out.Data = append(out.Data, '"')
	}
}

// appendCSVText unescapes text, and doubles its quotes.
func appendCSVText(dst, text []byte) []byte {
	copiedEnd := 0
	for offset, b := range text {
		if b != '"' && b-cell.VT > cell.FF-cell.VT || offset < copiedEnd {
			continue
		}
		decoded, length := decodeByte(text, offset)
		dst = append(memory.Append(dst, text[copiedEnd:offset]), decoded)
		if b == '"' {
			dst = append(dst, '"')
		}
		copiedEnd = offset + length
	}
	return memory.Append(dst, text[copiedEnd:])
}

// isBlankRow reports whether the cells of the first of lines have only spaces and TABs.
func isBlankRow(lines []byte) bool {
	for offset := 0; lines[offset] != '\n'; {
		b, length := decodeByte(lines, offset)
		if b != ' ' && b != '\t' {
			return false
		}
		offset += length
	}
	return true
}

// misleadsDetection reports whether a cell, without quotes, could pass for a byte order mark, Excel's separator
// line, the space of the separator ", ", or several cells with another separator.
func misleadsDetection(text []byte) bool {
	for _, prefix := range []string{byteOrderMark, "\xfe\xff", "\xff\xfe", "sep=", " "} {
		if bytes.HasPrefix(text, []byte(prefix)) {
			return true
		}
	}
	tabCode := cell.Encode('\t')
	return bytes.ContainsAny(text, ";|") || bytes.Contains(text, tabCode[:])
}

// isFormula reports whether a spreadsheet could evaluate the cell, other than as a number.
func isFormula(text []byte) bool {
	if len(text) < 2 {
		return false
	}
	switch b, _ := decodeByte(text, 0); b {
	case '=', '@', '\t', '\r', '\n':
		return true
	case '+', '-':
		_, length := decimal.ScanLiteral(text)
		return length < len(text)
	}
	// Spreadsheets in East Asian locales accept the full-width forms.
	for _, prefix := range []string{"＝", "＋", "－", "＠"} {
		if bytes.HasPrefix(text, []byte(prefix)) {
			return true
		}
	}
	return false
}
