package join

// A key is a row's key fields, normalized as the options specify and joined by TABs.
//
// A key is missing if all its fields are empty, or any is \N or a marker. Like SQL's NULL, it matches nothing.
// extractKeys replaces the second kind by an empty key, so the algorithms test only isEmptyKey.

import (
	"bytes"
	"slices"

	"mrkit/pkg/engine/memory"
	"mrkit/pkg/table/record"
	"mrkit/pkg/text/token"
)

func (j *Joiner) newKeyExtractor(keyFields []int) *record.KeyExtractor {
	options := record.KeyOptions{Trim: j.options.TrimKeys}
	if j.options.FoldKeys || j.options.NumericKeys {
		options.Normalize = j.appendNormalizedField
	}
	return record.NewKeyExtractor(keyFields, options)
}

// appendNormalizedField never fails, as rowParser.validateBatch rejects invalid UTF-8 first.
func (j *Joiner) appendNormalizedField(dst, field []byte) ([]byte, bool) {
	if j.options.NumericKeys {
		if extended, isNumber := appendCanonicalNumber(dst, field); isNumber {
			return extended, true
		}
	}
	if !j.options.FoldKeys {
		return memory.Append(dst, field), true
	}
	dst, _ = token.Fold(dst, field)
	return dst, true
}

// isEmptyKey reports whether key has only the TABs between its fields.
func (j *Joiner) isEmptyKey(key []byte) bool { return len(key) < len(j.left.KeyFields) }

// extractKeys sets the keys of the current batch.
func (p *rowParser) extractKeys() {
	p.keys.Extract(&p.rows)
	p.originalKeySpans = p.originalKeySpans[:0]
	if p.joiner.options.Missing.Markers == nil && bytes.IndexByte(p.getBatchText(), '\\') < 0 {
		return
	}
	p.originalKeySpans = append(p.originalKeySpans, p.keys.Spans...)
	for i, span := range p.keys.Spans {
		if p.hasMarkerInKey(i) {
			p.keys.Spans[i].End = span.Start
		}
	}
}

func (p *rowParser) hasMarkerInKey(i int) bool {
	options := &p.joiner.options
	for _, field := range p.side.KeyFields {
		text := p.rows.Field(i, field)
		if options.TrimKeys {
			text = bytes.Trim(text, " ")
		}
		if options.Missing.IsMissingText(text) && (len(text) > 0 || slices.Contains(options.Missing.Markers, "")) {
			return true
		}
	}
	return false
}

// getOriginalKey returns the key of row i, even if it is missing.
func (p *rowParser) getOriginalKey(i int) []byte {
	if len(p.originalKeySpans) == 0 {
		return p.keys.Key(i)
	}
	return p.originalKeySpans[i].In(p.keys.Text)
}

// compareKeys orders keys field by field, as mr-sort does: a TAB sorts before every other byte.
func (j *Joiner) compareKeys(a, b []byte) int {
	if len(j.left.KeyFields) == 1 {
		return bytes.Compare(a, b)
	}
	for i := range min(len(a), len(b)) {
		switch x, y := a[i], b[i]; {
		case x == y:
		case x == '\t' || x < y && y != '\t':
			return -1
		default:
			return 1
		}
	}
	return len(a) - len(b)
}
