package dataset

import (
	"bytes"
	"cmp"
	"strconv"

	"mrkit/pkg/engine/scan"
	"mrkit/pkg/job/knn"
	"mrkit/pkg/table/colname"
	"mrkit/pkg/table/input"
	"mrkit/pkg/table/record"
)

// A rowParser is one worker's state.
type rowParser struct {
	*source
	rows       record.Rows
	parsed     *knn.RowGroup // reused for each chunk
	slab       knn.Slab
	missing    record.MissingValues
	vectorizer *knn.Vectorizer // nil until a chunk needs it

	// These describe the current chunk.
	trimsBlanks            bool // with any separator but TAB, as a blank often follows a comma
	hasEscapes             bool
	lineNumber, lineOffset int // of the last line that was numbered

	// These have the features of the current row.
	spans        []scan.Span
	spanFields   []int // for each of spans, if the row has arrays
	printed      []byte
	numbers      []float64
	texts        [][]byte
	textBuffer   []byte // for the texts that differ from their cells
	isIncomplete bool   // a feature is missing, so the row matches nothing
}

// parseChunk returns a RowGroup that the caller may keep, or nil if there are no rows.
func (p *rowParser) parseChunk(chunk *input.Chunk) (*knn.RowGroup, error) {
	if p.schema.Load() == nil || p.Metric.IsNumeric() && p.layout.Load() == nil {
		// The schema and the layout must come from the input's first rows.
		if err := chunk.WaitForPredecessors(); err != nil {
			return nil, err
		}
	}
	p.lineNumber, p.lineOffset = chunk.FirstGlobalLine, 0
	p.trimsBlanks = chunk.Separator != "\t" && chunk.Separator != "\n"
	p.hasEscapes = chunk.HasEscapes
	for p.rows.Reset(chunk.Data); p.rows.Next(); {
		for row := range p.rows.Len() {
			if err := p.parseRow(chunk, row); err != nil {
				return nil, err
			}
		}
	}
	if p.parsed == nil || p.parsed.Len() == 0 {
		return nil, nil
	}
	rows := p.parsed
	if p.Metric == knn.TFIDF {
		var err error
		rows, err = p.convertToTerms(rows)
		if err != nil {
			return nil, err
		}
	}
	rows = rows.Clone(&p.slab)
	p.parsed.Reset()
	if chunk.HasLongLine() {
		p.parsed, p.vectorizer, p.printed = nil, nil, nil // frees their large buffers
	}
	return rows, nil
}

func (p *rowParser) parseRow(chunk *input.Chunk, row int) (err error) {
	span := p.rows.LineSpan(row)
	line, offset := span.In(chunk.Data), int(span.Start)
	schema := p.schema.Load()
	isFirstRow := schema == nil
	if isFirstRow {
		if isBlankLine(line) {
			return nil
		}
		schema, err = p.resolveSchema(p.newSample(row), chunk, line, offset)
		if schema == nil {
			return err
		}
		p.schema.Store(schema)
	}
	if err := p.parseFeatures(schema, row); err != nil {
		if isBlankLine(line) {
			return nil
		}
		if p.isRepeatedHeader(line) {
			err = colname.ErrRepeatedHeader
		}
		return chunk.RejectRow(offset, err)
	}
	if len(p.texts) > 0 && p.isRepeatedHeader(line) { // as numbers, it has been rejected
		return chunk.ErrorAt(offset, colname.ErrRepeatedHeader)
	}
	if p.featureTypes != nil {
		p.featureTypes.addRow(p.texts, isFirstRow)
	}
	if p.isIncomplete {
		if isBlankLine(line) {
			return nil
		}
		p.incompleteCount.Add(1)
	}
	if !p.isIncomplete || !p.isTraining() {
		p.addRow(chunk, schema, row)
	}
	return nil
}

// addRow adds the row whose features have just been parsed.
func (p *rowParser) addRow(chunk *input.Chunk, schema *schema, row int) {
	var id, label []byte
	var digits [20]byte
	if schema.id != noField {
		id = p.getField(row, schema.id)
	} else {
		offset := int(p.rows.LineSpan(row).Start)
		p.lineNumber += bytes.Count(chunk.Data[p.lineOffset:offset], []byte{'\n'})
		p.lineOffset = offset
		id = strconv.AppendInt(digits[:0], int64(p.lineNumber), 10)
	}
	if schema.label != noField && !p.missing.IsMissingText(p.getField(row, schema.label)) {
		label = p.getField(row, schema.label)
	}
	dimensionCount := p.getTraining().countDimensions() // 0 for texts, or if no query can have a neighbour
	if p.parsed == nil {
		p.parsed = knn.NewRowGroup(p.Metric, cmp.Or(dimensionCount, len(schema.features)))
	}
	p.parsed.StartRow(id, label, p.formatPrinted(row))
	p.parsed.AddNumbers(p.numbers[:dimensionCount]...)
	for _, text := range p.texts {
		p.parsed.AddText(text)
	}
	if p.isIncomplete {
		p.parsed.MarkMissingFeature()
	}
}

// isRepeatedHeader is false for a one-column list, which may well contain its header's word.
func (p *rowParser) isRepeatedHeader(line []byte) bool {
	header := p.input.Reader.Header
	return header.Len() > 1 && !header.IsOpen() && colname.IsRepeatedHeader(line, header)
}

func isBlankLine(line []byte) bool { return len(bytes.Trim(line, " \t")) == 0 }

func (p *rowParser) getField(row, field int) []byte {
	if p.trimsBlanks {
		return bytes.Trim(p.rows.Field(row, field), " ")
	}
	return p.rows.Field(row, field)
}

// countUsedFields returns the number of fields in a row, without trailing empty ones.
func (p *rowParser) countUsedFields(row int) int {
	count := p.rows.FieldCount(row)
	for count > 0 && len(p.getField(row, count-1)) == 0 {
		count--
	}
	return count
}

func (p *rowParser) newSample(row int) sample {
	const maxFieldCount, maxFieldBytes = 1 << 16, 100
	start := sample{header: p.input.Reader.Header}
	for field := range min(p.rows.FieldCount(row), maxFieldCount) {
		text := p.getField(row, field)
		start.firstRow = append(start.firstRow, string(text[:min(len(text), maxFieldBytes)]))
	}
	// A trailing separator adds no feature, unless that could be an empty text.
	usedCount := p.countUsedFields(row)
	switch {
	case start.header.IsOpen():
		start.fieldCount = start.header.BaseLen()
	case start.header != nil:
		start.fieldCount = start.header.Len()
		for start.fieldCount > usedCount && start.header.Names()[start.fieldCount-1] == "" {
			start.fieldCount--
		}
	case p.Metric.IsNumeric():
		start.fieldCount = usedCount
	default:
		start.fieldCount = p.rows.FieldCount(row)
	}
	return start
}
