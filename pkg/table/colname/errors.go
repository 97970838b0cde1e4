package colname

import (
	"fmt"
	"strconv"
	"strings"

	"mrkit/pkg/table/record"
)

// FormatColumn returns the shell argument that selects the column at index (from 0), for hints.
func FormatColumn(header *record.Header, index int) string {
	position := strconv.Itoa(index + 1)
	if header.HasName(position) {
		return "'" + header.FormatPosition(index) + "'"
	}
	return position
}

// FormatChoice returns the hint that selects the column at index with flag: `--label 3 for "species"`.
func FormatChoice(header *record.Header, flag string, index int) string {
	return fmt.Sprintf("%s %s for %q", flag, FormatColumn(header, index), header.Names()[index])
}

// NewAmbiguityError returns the error for a header with no unique interpretation. question completes
// "does not show which", and each choice is a flag that resolves it.
func NewAmbiguityError(header *record.Header, question string, choices ...string) error {
	return fmt.Errorf("the header %s does not show which %s; give %s",
		record.Quote([]byte(strings.Join(header.Names(), "\t"))), question, strings.Join(choices, ", or "))
}

// NewUndeclaredHeaderError returns the error for a first row of column names that would be read as data.
func NewUndeclaredHeaderError(row []byte, hint string) error {
	return fmt.Errorf("%s looks like a header; %s, or add --no-header if the row is data", record.Quote(row), hint)
}
