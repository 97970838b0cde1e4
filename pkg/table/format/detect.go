package format

// The functions in this file inspect a sample: the first lines of a file, with LF line ends.

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"mrkit/pkg/table/record"
)

// ParseSeparatorLine returns the separator that Excel names in a first line such as "sep=;".
func ParseSeparatorLine(sample []byte) (separator string, ok bool) {
	if len(sample) > 5 && string(sample[:4]) == "sep=" && sample[5] == '\n' {
		return string(sample[4:5]), true
	}
	return "", false
}

// IsValidCSVSeparator reports whether separator is one character, optionally with a space, that CSV allows.
func IsValidCSVSeparator(separator string) bool {
	_, err := newCSVReader(nil, separator).Read()
	return errors.Is(err, io.EOF) && utf8.RuneCountInString(Delimiter(separator)) == 1
}

// HasSpaceAfterSeparators reports whether a space follows every separator in the first line, as in "a, b, c".
func HasSpaceAfterSeparators(sample []byte, separator string) bool {
	line, _, _ := bytes.Cut(sample, []byte{'\n'})
	count, spacedCount := 0, 0
	for i, segment := range bytes.Split(line, []byte{'"'}) {
		if i%2 == 0 { // outside quotes
			count += bytes.Count(segment, []byte(separator))
			spacedCount += bytes.Count(segment, []byte(separator+" "))
		}
	}
	return count > 0 && count == spacedCount && strings.TrimSpace(separator) == separator
}

// CountFirstRowFields returns the field count of the first CSV row, or 0 if that is invalid or incomplete.
func CountFirstRowFields(sample []byte, separator string) int {
	fields, err := newCSVReader(sample, separator).Read()
	if err != nil || bytes.IndexByte(sample, '\n') < 0 {
		return 0
	}
	return len(fields)
}

// separatorMatch ranks how well a separator splits a sample.
type separatorMatch int

const (
	matchesNoRow      separatorMatch = iota
	matchesAfterTitle                // it splits a row below the first line
	matchesFirstRow                  // it splits the first row, but later rows have other field counts
	matchesAllRows
)

// DetectSeparator returns the separator that splits all rows of a CSV sample into the same number of fields,
// at least two. It returns an error if two do so, as in "a;1,5", and the best match if none does.
func DetectSeparator(sample []byte) (string, error) {
	candidates := slices.DeleteFunc(record.SingleByteSeparators(), func(s string) bool { return s == " " })
	var best []string
	bestMatch := matchesNoRow
	for _, separator := range candidates { // the first of equal matches wins
		match := matchSeparator(sample, separator)
		if match > bestMatch {
			best, bestMatch = nil, match
		}
		if match == bestMatch {
			best = append(best, separator)
		}
	}
	// Next to another separator, "|" more often separates a list within a field.
	if bestMatch == matchesAllRows && len(best) > 1 && best[1] != "|" {
		return "", fmt.Errorf("both %q and %q could separate the fields; specify one, as in -t '%s'",
			best[0], best[1], strings.ReplaceAll(best[1], "\t", `\t`))
	}
	return best[0], nil
}

func matchSeparator(sample []byte, separator string) separatorMatch {
	const maxTitleRows, sampleRows = 5, 50
	reader := newCSVReader(sample, separator)
	firstRow, err := reader.Read()
	for i := 0; i < maxTitleRows && err == nil && len(firstRow) < 2; i++ {
		firstRow, err = reader.Read() // the separator below a title lets the reader report that title
	}
	if err != nil || len(firstRow) < 2 {
		return matchesNoRow
	}
	if line, _ := reader.FieldPos(0); line > 1 {
		return matchesAfterTitle
	}
	reader.FieldsPerRecord = len(firstRow)
	for i := 0; i < sampleRows && err == nil; i++ {
		_, err = reader.Read()
	}
	if errors.Is(err, csv.ErrFieldCount) || errors.Is(err, csv.ErrBareQuote) {
		return matchesFirstRow
	}
	return matchesAllRows
}

func newCSVReader(text []byte, separator string) *csv.Reader {
	reader := csv.NewReader(bytes.NewReader(text))
	reader.Comma, _ = utf8.DecodeRuneInString(separator)
	reader.FieldsPerRecord = -1
	reader.ReuseRecord = true
	reader.TrimLeadingSpace = separator != Delimiter(separator)
	return reader
}
