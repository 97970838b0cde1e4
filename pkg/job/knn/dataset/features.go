package dataset

// As in SQL, a distance that needs a missing value is missing, so a row with a missing feature matches nothing, unless
// that feature's weight is 0. Jaccard and TFIDF are defined for empty texts, so there only a row without any feature
// matches nothing.

import (
	"fmt"
	"math"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"mrkit/pkg/engine/memory"
	"mrkit/pkg/job/knn"
	"mrkit/pkg/table/cell"
	"mrkit/pkg/table/decimal"
	"mrkit/pkg/table/record"
	"mrkit/pkg/text/token"
)

// parseFeatures sets numbers or texts, and isIncomplete.
func (p *rowParser) parseFeatures(schema *schema, row int) error {
	extraCount := p.rows.FieldCount(row) - schema.minFieldCount
	isWrongWidth := extraCount < 0 || extraCount > 0 && p.countUsedFields(row) > schema.minFieldCount
	if schema.usesAllFields && isWrongWidth && !schema.header.IsOpen() {
		return fmt.Errorf("the row %s has %s where %d are expected; "+
			"correct it, drop title rows with --skip N, or drop such rows with --skip-bad",
			record.Quote(p.rows.LineSpan(row).In(p.rows.Data)),
			formatFeatureCount(max(0, len(schema.features)+extraCount)), len(schema.features))
	}
	minFieldCount := max(schema.minFieldCount, p.minShownFieldCount)
	if p.rows.FieldCount(row) < minFieldCount {
		return record.NewTooFewFieldsError(p.rows.LineSpan(row).In(p.rows.Data), minFieldCount)
	}
	p.isIncomplete = false
	if p.Metric.IsNumeric() {
		return p.parseNumbers(schema.features, row)
	}
	return p.parseTexts(schema.features, row)
}

func (p *rowParser) parseNumbers(fields []int, row int) error {
	layout := p.layout.Load()
	if layout == nil {
		return p.parseFirstVector(fields, row)
	}
	if layout.fieldLengths != nil {
		if _, err := p.splitArrays(fields, row, layout); err != nil {
			return err
		}
		return p.parseSpans(p.spanFields)
	}
	p.spans = memory.Resize(p.spans, len(fields))
	for i, field := range fields {
		p.spans[i] = p.rows.FieldSpan(row, field, field)
	}
	return p.parseSpans(fields)
}

// parseSpans sets numbers from spans, each of which is in the corresponding one of fields.
func (p *rowParser) parseSpans(fields []int) error {
	p.numbers = memory.Resize(p.numbers, len(fields))
	for i := 0; i < len(fields); i++ {
		if p.missing.Markers == nil { // a marker may be a number, such as -999
			i += decimal.ParseFloats(p.numbers[i:], p.rows.Data, p.spans[i:])
		}
		if i < len(fields) {
			if err := p.parseNumberOrMarker(i, fields[i]); err != nil {
				return err
			}
		}
	}
	for i, value := range p.numbers {
		if math.Abs(value) > knn.MaxMagnitude {
			return &record.LimitError{Err: fmt.Errorf("field %d, %s, is beyond ±%g; scale the feature",
				fields[i]+1, record.Quote(p.spans[i].In(p.rows.Data)), knn.MaxMagnitude)}
		}
	}
	return nil
}

func (p *rowParser) parseNumberOrMarker(feature, field int) error {
	text := p.spans[feature].In(p.rows.Data)
	if p.missing.IsMissingNumber(text) {
		p.numbers[feature] = 0
		p.isIncomplete = p.isIncomplete || p.hasWeight(feature)
		return nil
	}
	var isNumber bool
	p.numbers[feature], isNumber = decimal.ParseFloat(text)
	if !isNumber {
		return record.NewNotANumberError(text, field)
	}
	return nil
}

func (p *rowParser) parseTexts(fields []int, row int) error {
	p.texts, p.textBuffer = p.texts[:0], p.textBuffer[:0]
	hasAnyFeature := false
	for feature, field := range fields {
		text := p.getField(row, field)
		isMissing := p.missing.IsMissingText(text)
		if isMissing {
			text = nil
		}
		if p.hasWeight(feature) {
			p.isIncomplete = p.isIncomplete || isMissing
			hasAnyFeature = hasAnyFeature || !isMissing
		}
		text, err := p.normalizeText(text)
		if err != nil {
			return err
		}
		p.texts = append(p.texts, text)
	}
	if p.Metric != knn.Edit {
		p.isIncomplete = !hasAnyFeature
	}
	return nil
}

// normalizeText unescapes a cell and converts it to Unicode NFC, so that the encoding of an accent costs no edit.
// Under TFIDF, normalization is left to the tokenizer.
func (p *rowParser) normalizeText(text []byte) ([]byte, error) {
	if p.hasEscapes && cell.HasEscapes(text) {
		start := len(p.textBuffer)
		p.textBuffer = cell.AppendUnescaped(p.textBuffer, text)
		text = p.textBuffer[start:]
		if p.Metric == knn.Jaccard {
			replaceSeparators(text)
		}
	}
	isValid := utf8.Valid(text)
	switch {
	case !isValid && (p.FoldsCase || p.Metric != knn.Jaccard):
		return nil, token.InvalidUTF8Error{FlagPrefix: p.input.Reader.Options().FlagPrefix}
	case p.FoldsCase:
		start := len(p.textBuffer)
		p.textBuffer, _ = token.Fold(p.textBuffer, text)
		return p.textBuffer[start:], nil
	case isValid && p.Metric != knn.TFIDF && norm.NFC.QuickSpan(text) < len(text):
		return norm.NFC.Bytes(text), nil
	}
	return text, nil
}

// replaceSeparators replaces each TAB and line break with a space, at which Jaccard splits words.
func replaceSeparators(text []byte) {
	for i, char := range text {
		if char == '\t' || char == '\n' || char == '\r' {
			text[i] = ' '
		}
	}
}
