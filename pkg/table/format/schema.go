// Package format decodes delimited text: CSV, and lines with any other separator. It works on
// text in memory, and knows nothing of files, chunks or line numbers.
//
// Read decoder.go first. A Decoder converts text to TSV (tsv.go), or yields each row with its
// fields (csv.go). Both use a bit mask of the quoted bytes (quotemask.go), and fall back on
// parser.go for text that the mask cannot describe. detect.go infers a Schema's separator.
package format

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"mrkit/pkg/table/record"
)

// CRMode is the meaning of a bare CR, which is one that no LF follows.
type CRMode string

// The meanings of a bare CR.
const (
	CRAmbiguous CRMode = "" // an error
	CRNewline   CRMode = "newline"
	CRData      CRMode = "data"
)

// Schema describes the rows of one file.
type Schema struct {
	Format    Name   // TSV stands for any separator without quoting
	Separator string // see Delimiter; a space for Whitespace, and LF for Text and JSONL
	Escape    byte   // the escape character, or 0
	CR        CRMode
	// TableWidth is the field count of the header, or else of the first row; 0 if the input is not a table.
	TableWidth int
	// MaxFieldCount is the field count above which a row is invalid; 0 if there is no limit.
	MaxFieldCount int
	SkipsEmpty    bool // no empty row is data
}

// IsCSV reports whether fields may be quoted.
func (s *Schema) IsCSV() bool { return s.Format == CSV }

// MaySpanLines reports whether a row may contain a line break.
func (s *Schema) MaySpanLines() bool { return s.IsCSV() || s.Escape != 0 }

// IsIncompleteRow reports whether the row continues after the line break that follows it.
func (s *Schema) IsIncompleteRow(row []byte) bool {
	if s.IsCSV() {
		return bytes.Count(s.NeutralizeEscapes(row), []byte{'"'})%2 == 1
	}
	return endsWithEscape(row, s.Escape)
}

// NeutralizeEscapes returns a sample with the same rows and fields, for code that knows no escape character.
func (s *Schema) NeutralizeEscapes(sample []byte) []byte {
	if s.Escape == 0 {
		return sample
	}
	escape := string(s.Escape)
	pairs := []string{escape + escape, "__", escape + `"`, `""`}
	if !s.IsCSV() {
		pairs = append(pairs, escape+s.Separator, "__", escape+"\n", "__")
	}
	return []byte(strings.NewReplacer(pairs...).Replace(string(sample)))
}

// Delimiter returns a CSV separator without its trailing space. That space, as in ", ", means that
// the leading spaces of each field are dropped.
func Delimiter(separator string) string {
	if len(separator) > 1 {
		return strings.TrimSuffix(separator, " ")
	}
	return separator
}

// isSingleASCII reports whether separator can be found with a byte mask.
func isSingleASCII(separator string) bool { return len(separator) == 1 && separator[0] < utf8.RuneSelf }

// SplitRow returns the fields of one row. It allocates, so it is for headers and error messages.
func (s *Schema) SplitRow(row []byte) ([]string, error) {
	if s.Format == Whitespace && !record.IsEmpty(row) {
		return strings.FieldsFunc(string(row), func(char rune) bool { return char == ' ' || char == '\t' }), nil
	}
	if !s.MaySpanLines() || len(row) == 0 {
		return strings.Split(string(row), s.Separator), nil
	}
	var parser rowParser
	if _, err := parser.parseRow(row, s); err != nil {
		return nil, err
	}
	fields := make([]string, len(parser.fields))
	for i, field := range parser.fields {
		fields[i] = string(field)
	}
	return fields, nil
}

// CountEmptyFields returns the field count of a raw row that is empty, which means that its fields
// hold only spaces. It returns 0 for any other row.
func (s *Schema) CountEmptyFields(row []byte) int {
	if s.Format == Whitespace {
		return boolToInt(record.IsEmpty(row))
	}
	startsWithText := len(row) > 0 && row[0] > '"' && row[0] != s.Separator[0]
	if startsWithText || len(bytes.TrimLeft(row, s.Separator+` "`)) > 0 {
		return 0
	}
	if isSingleASCII(s.Separator) && bytes.IndexByte(row, '"') < 0 {
		return bytes.Count(row, []byte(s.Separator)) + 1
	}
	fields, err := s.SplitRow(row)
	if err != nil || strings.Trim(strings.Join(fields, ""), " ") != "" {
		return 0
	}
	return len(fields)
}

// SkipsRow reports whether a raw row is empty and not data. An empty row is data if it is as wide as the table
// (see record.KeepsEmptyRow), unless it is CSV without quotes, which spreadsheets write for unused rows.
func (s *Schema) SkipsRow(row []byte) bool {
	fieldCount := s.CountEmptyFields(row)
	if fieldCount == 0 {
		return false
	}
	isUnusedRow := s.IsCSV() && fieldCount > 1 && bytes.IndexByte(row, '"') < 0
	return s.SkipsEmpty || isUnusedRow || !record.KeepsEmptyRow(fieldCount, s.TableWidth)
}

// PlaceholderLine returns the TSV line that replaces a dropped line, so that later lines keep their numbers.
// It is an empty row of another width than the table's, so record.Rows skips it.
func (s *Schema) PlaceholderLine() string {
	if s.TableWidth == 1 {
		return "\t"
	}
	return ""
}
