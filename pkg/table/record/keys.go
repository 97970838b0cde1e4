package record

import (
	"mrkit/pkg/engine/memory"
	"mrkit/pkg/engine/scan"
)

// A KeyExtractor finds the keys of a batch of rows. A key is the key fields joined by TABs.
// Adjacent fields that need no rewriting are not copied. One goroutine uses it.
type KeyExtractor struct {
	// Text and Spans are the last batch's keys, by row.
	Text  []byte
	Spans []scan.Span

	fields     []int
	options    KeyOptions
	isZeroCopy bool
	buffer     []byte
}

// KeyOptions says how each key field is normalized.
type KeyOptions struct {
	Trim bool // drop surrounding spaces
	// Normalize, if not nil, appends a field's normal form, and reports whether it has one.
	Normalize func(dst, field []byte) ([]byte, bool)
}

// NewKeyExtractor returns a KeyExtractor for fields, which count from 0.
func NewKeyExtractor(fields []int, options KeyOptions) *KeyExtractor {
	isZeroCopy := len(fields) > 0 && options.Normalize == nil && (!options.Trim || len(fields) == 1)
	for i, field := range fields {
		isZeroCopy = isZeroCopy && field == fields[0]+i
	}
	return &KeyExtractor{fields: fields, options: options, isZeroCopy: isZeroCopy}
}

// Extract sets Text and Spans from rows, all of which must have the key fields.
// It returns false if Normalize rejects a field.
func (e *KeyExtractor) Extract(rows *Rows) bool {
	if !e.isZeroCopy {
		return e.copyKeys(rows)
	}
	e.Text = rows.Data
	e.Spans = rows.ColumnSpans(e.Spans, e.fields[0], e.fields[len(e.fields)-1])
	if e.options.Trim {
		for i, span := range e.Spans {
			e.Spans[i] = trimSpan(e.Text, span)
		}
	}
	return true
}

// Key returns the key of row i.
func (e *KeyExtractor) Key(i int) []byte { return e.Spans[i].In(e.Text) }

func (e *KeyExtractor) copyKeys(rows *Rows) bool {
	text := e.buffer[:0]
	e.Spans = memory.Resize(e.Spans, rows.Len())
	for row := range e.Spans {
		start := len(text)
		for i, field := range e.fields {
			if i > 0 {
				text = append(text, '\t')
			}
			span := rows.FieldSpan(row, field, field)
			if e.options.Trim {
				span = trimSpan(rows.Data, span)
			}
			if e.options.Normalize == nil {
				text = memory.Append(text, span.In(rows.Data))
				continue
			}
			var ok bool
			text, ok = e.options.Normalize(text, span.In(rows.Data))
			if !ok {
				return false
			}
		}
		e.Spans[row] = scan.Span{Start: uint32(start), End: uint32(len(text))}
	}
	e.Text, e.buffer = text, text
	return true
}

func trimSpan(text []byte, span scan.Span) scan.Span {
	for span.Start < span.End && text[span.Start] == ' ' {
		span.Start++
	}
	for span.Start < span.End && text[span.End-1] == ' ' {
		span.End--
	}
	return span
}

// CopiesKeys reports whether Extract copies the keys.
func (e *KeyExtractor) CopiesKeys() bool { return !e.isZeroCopy }
