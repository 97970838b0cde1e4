package input

// A file's preamble is what precedes its rows: the title lines that --skip drops, Excel's separator line,
// and the header.

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"mrkit/pkg/table/format"
	"mrkit/pkg/table/record"
	"mrkit/pkg/table/source"
)

// unknownFieldCount is the MaxFieldCount of a CSV file whose first row is invalid, or too long to peek at.
const unknownFieldCount = 1 << 30

// readPreamble consumes the preamble, and sets the schema's Separator and MaxFieldCount.
func (f *inputFile) readPreamble() error {
	for range f.opts.SkipLineCount {
		if _, ok, err := f.readLine(); err != nil {
			return err
		} else if !ok {
			break
		}
	}
	if f.schema.IsCSV() {
		if err := f.detectCSVDialect(); err != nil {
			return err
		}
	}
	if f.opts.Header && f.schema.Format != format.JSONL {
		if err := f.readHeader(); err != nil {
			return err
		}
	}
	if f.opts.AllowsWideRows || f.opts.Raw && f.schema.Format == format.Whitespace {
		f.schema.MaxFieldCount = 0
	}
	return nil
}

// readLine reads one line of the preamble, and reports whether there was one.
func (f *inputFile) readLine() (line []byte, ok bool, err error) {
	return f.readLineWithCR(func([]byte) bool { return false })
}

// readLineWithCR is readLine, except that a CR is data if isData is true for the part of the line before it.
func (f *inputFile) readLineWithCR(isData func(prefix []byte) bool) (line []byte, ok bool, err error) {
	for len(line) <= f.reader.plan.maxLineBytes {
		b, err := f.Stream.ReadByte()
		if errors.Is(err, io.EOF) {
			if len(line) > 0 {
				f.preambleLineCount++
			}
			return line, len(line) > 0, nil
		} else if err != nil {
			return nil, false, source.WrapError(f.Name, err)
		}
		if b == '\r' && !f.opts.ZeroTerminated && !isData(line) {
			next, _ := f.Stream.Peek(1)
			switch {
			case string(next) == "\n":
				continue
			case f.opts.CR == format.CRAmbiguous:
				return nil, false, f.newLineError(f.preambleLineCount+1, errBareCR)
			case f.opts.CR == format.CRNewline:
				b = '\n'
			}
		}
		if b == f.opts.lineTerminator() {
			f.preambleLineCount++
			return line, true, nil
		}
		line = append(line, b)
	}
	return nil, false, f.newLineError(f.preambleLineCount+1, f.newLongLineError())
}

// detectCSVDialect finds the separator and the width of the first row.
func (f *inputFile) detectCSVDialect() error {
	schema := &f.schema
	sample := f.peekSample()
	if separator, ok := format.ParseSeparatorLine(sample); ok {
		schema.Separator = separator
		if _, _, err := f.readLine(); err != nil {
			return err
		}
		sample = f.peekSample()
	} else if f.opts.Separator == "" {
		separator, err := format.DetectSeparator(sample)
		if err != nil {
			return f.newLineError(f.preambleLineCount+1, err)
		}
		schema.Separator = separator
	}
	if !format.IsValidCSVSeparator(schema.Separator) {
		return fmt.Errorf("%s: %q cannot separate CSV fields; give -t one character that is not a quote",
			f.Name, schema.Separator)
	}
	if f.opts.Header && format.HasSpaceAfterSeparators(sample, schema.Separator) {
		schema.Separator += " " // column names do not start with a space, so it belongs to the separator
	}
	f.firstRowWidth = format.CountFirstRowFields(sample, schema.Separator)
	schema.MaxFieldCount = cmp.Or(f.firstRowWidth, unknownFieldCount)
	return nil
}

// readRow reads one row of the preamble, which in CSV may have several lines, and reports whether there was one.
func (f *inputFile) readRow() (row []byte, fields []string, ok bool, err error) {
	isInQuotes := func(prefix []byte) bool {
		return len(row)+len(prefix) < source.PeekBytes && f.schema.IsIncompleteRow(slices.Concat(row, prefix))
	}
	for {
		line, hasLine, err := f.readLineWithCR(isInQuotes)
		if err != nil || !hasLine && row == nil {
			return nil, nil, false, err
		}
		row = append(row, line...)
		if !hasLine || !f.schema.IsIncompleteRow(row) || len(row) >= source.PeekBytes {
			break
		}
		row = append(row, '\n')
	}
	fields, err = f.schema.SplitRow(row)
	if err != nil {
		firstLine := f.preambleLineCount - bytes.Count(row, []byte{'\n'})
		return nil, nil, false, f.newLineError(firstLine, f.addQuotingHint(err, row))
	}
	return row, fields, true, nil
}

// readHeader reads the first row that is not empty, if there is one, as the header.
func (f *inputFile) readHeader() error {
	var firstEmptyRow []byte
	lastEmptyLine := 0
	row, names, ok, err := f.readRow()
	for ; ok && strings.TrimSpace(strings.Join(names, "")) == ""; row, names, ok, err = f.readRow() {
		if lastEmptyLine == 0 {
			firstEmptyRow = row
		}
		lastEmptyLine = f.preambleLineCount
	}
	if err != nil {
		return err
	}
	f.schema.MaxFieldCount = len(names)
	if !f.opts.FreeText {
		f.schema.TableWidth = cmp.Or(len(names), f.schema.CountEmptyFields(firstEmptyRow))
	}
	// A file of one empty line has no rows, whether or not that line is the header.
	if lastEmptyLine > 1 || lastEmptyLine == 1 && ok {
		err = f.checkEmptyHeader(firstEmptyRow, lastEmptyLine)
	}
	if err != nil || !ok {
		return err
	}
	if f.isTitle(names) {
		return f.newLineError(f.preambleLineCount, fmt.Errorf(
			"%s looks like a title, as it names fewer fields than the rows below have; %s",
			record.Quote(row), f.opts.suggestSkip(f.preambleLineCount)))
	}
	if err := f.checkUndeclaredFormat(row); err != nil {
		return err
	}
	for i, name := range names {
		names[i] = strings.TrimSpace(name)
	}
	r := f.reader
	origin := headerOrigin{fileName: f.Name, line: f.preambleLineCount, separator: f.schema.Separator}
	if r.Header == nil {
		r.Header = record.NewHeader(names)
		r.HeaderLine = row
		r.headerOrigin = origin
	}
	return r.checkHeader(record.NewHeader(names), origin)
}

// checkEmptyHeader fails if the first row is empty and as wide as the table. It is either a header
// without names, as mr-select prints for an unnamed column, or padding above the header.
func (f *inputFile) checkEmptyHeader(firstRow []byte, emptyLineCount int) error {
	if f.opts.FreeText || f.opts.SkipLineCount > 0 || f.schema.SkipsRow(firstRow) {
		return nil
	}
	return f.newLineError(1, fmt.Errorf("the first row is empty, so the header is ambiguous; "+
		"add %[1]s %[2]d if the header follows it, or replace -H by %[1]s 1 if it is the header",
		f.opts.formatFlag("skip"), emptyLineCount))
}

// isTitle reports whether names has text only in its first field, unlike one of the next rows.
func (f *inputFile) isTitle(names []string) bool {
	const sampleRows = 10
	if hasTextAfterFirstField(names) {
		return false
	}
	rowCount := 0
	for line := range bytes.Lines(f.peekSample()) {
		fields, _ := f.schema.SplitRow(bytes.TrimSuffix(line, []byte{'\n'}))
		if hasTextAfterFirstField(fields) {
			return true
		}
		rowCount++
		if rowCount == sampleRows {
			break
		}
	}
	return false
}

func hasTextAfterFirstField(fields []string) bool {
	return len(fields) > 1 && slices.ContainsFunc(fields[1:], func(field string) bool { return field != "" })
}

// headerOrigin says where a header was read.
type headerOrigin struct {
	fileName  string
	line      int
	separator string
}

// CheckSameHeader returns an error if other has a header that differs from r's.
func (r *Reader) CheckSameHeader(other *Reader) error {
	if other.Header == nil || other.Header.IsOpen() {
		return nil
	}
	return r.checkHeader(other.Header, other.headerOrigin)
}

// checkHeader compares the header of a later file with r's.
func (r *Reader) checkHeader(header *record.Header, origin headerOrigin) error {
	var err error
	switch first := r.headerOrigin; {
	case r.opts.Raw && origin.separator != first.separator:
		err = fmt.Errorf("%q separates the fields, but %q does in %s, and rows are printed unchanged; "+
			"convert the files to TSV with mr-select", origin.separator, first.separator, first.fileName)
	case !slices.EqualFunc(r.Header.Names(), header.Names(), record.IsSameName):
		err = fmt.Errorf("the header %s differs from %s in %s; give the files the same fields in the same order",
			quoteHeader(header), quoteHeader(r.Header), first.fileName)
	default:
		return nil
	}
	return &record.LineError{File: origin.fileName, Line: origin.line, Err: err}
}

func quoteHeader(header *record.Header) string {
	return record.Quote([]byte(strings.Join(header.Names(), "\t")))
}
