// Package encode prints TSV lines of escaped cells (see package cell) in an output format. It works on text in
// memory; package sink connects it to files and goroutines.
//
// Read encode.go and buffer.go first. Each format has a file. Its encoder finds the few bytes of a batch of lines
// that need attention with bit masks, and copies the rest. A line that is longer than a batch is encoded cell by cell
// and segment by segment, so that it is not copied.
package encode

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"mrkit/pkg/table/cell"
	"mrkit/pkg/table/format"
)

// An Encoder prints one table. Its methods are called in the order Begin, any number of Encode, End.
type Encoder interface {
	// Begin prints what precedes the rows, such as the header.
	Begin(out *Buffer) error
	// Encode prints lines, each of which ends in LF. After an error, out has the rows before the one that failed.
	Encode(out *Buffer, lines []byte) error
	// End prints the rows that Encode has buffered.
	End(out *Buffer)
	// IsConcurrent reports whether all later calls of Encode are independent of each other, and may overlap.
	IsConcurrent() bool
}

// Options configures New.
type Options struct {
	Format format.Name // "" is TSV
	// Flattens replaces each TAB, LF, CR and CRLF in a cell by a space.
	Flattens bool
	// AllowsCR, if it is set by the time that a cell has a CR, lets TSV print that. It may be nil.
	AllowsCR *atomic.Bool
}

// IsTSV reports whether lines without escapes are their own encoding.
func (o Options) IsTSV() bool { return o.Format == "" || o.Format == format.TSV }

// New returns the encoder for options.Format.
func New(options Options, schema Schema) (Encoder, error) {
	// A name is a label, not data, so TSV flattens a spreadsheet's wrapped title instead of failing.
	schema.Columns = normalizeNames(schema.Columns, options.Flattens || options.IsTSV() && !schema.HasWholeLines)
	encoder, err := newFormatEncoder(options, schema)
	if err == nil && options.Flattens {
		encoder = newFlatteningEncoder(encoder)
	}
	return encoder, err
}

func newFormatEncoder(options Options, schema Schema) (Encoder, error) {
	if schema.HasWholeLines {
		return newTSVEncoder(schema, nil), nil
	}
	switch options.Format {
	case "", format.TSV:
		return newTSVEncoder(schema, options.AllowsCR), nil
	case format.CSV, format.Excel:
		return newCSVEncoder(schema, options.Format == format.Excel), nil
	case format.JSONL:
		return newJSONLEncoder(schema)
	case format.Table:
		return newTableEncoder(schema), nil
	default:
		return nil, fmt.Errorf("%s is not an output format", options.Format)
	}
}

// normalizeNames returns a copy of columns whose names are fully escaped, and optionally flattened.
func normalizeNames(columns []Column, flattens bool) []Column {
	columns = slices.Clone(columns)
	flattener := strings.NewReplacer("\r\n", " ", "\r", " ", "\n", " ", "\t", " ")
	for i, column := range columns {
		name := cell.Unescape(column.Name)
		if flattens {
			name = flattener.Replace(name)
		}
		columns[i].Name = cell.Escape(name)
	}
	return columns
}

// formatHeader returns the header as a line for Encode, or nil if none is printed.
func (s Schema) formatHeader() []byte {
	if !s.PrintsHeader || len(s.Columns) == 0 {
		return nil
	}
	names := make([]string, len(s.Columns))
	for i, column := range s.Columns {
		names[i] = column.Name
	}
	return []byte(strings.Join(names, "\t") + "\n")
}
