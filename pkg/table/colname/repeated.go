package colname

import (
	"bytes"
	"errors"

	"mrkit/pkg/table/record"
)

// ErrRepeatedHeader is the error for a row that IsRepeatedHeader.
var ErrRepeatedHeader = errors.New("this row repeats the header; pass the files as operands instead of " +
	"concatenating them, or replace -H with --skip 1 --no-header if the row is data")

// IsRepeatedHeader reports whether the TAB-separated fields of line are the names of header, which is not empty.
// It ignores surrounding blanks and the BOM of a concatenated file.
func IsRepeatedHeader(line []byte, header *record.Header) bool {
	line = bytes.TrimPrefix(line, []byte("\ufeff"))
	for _, name := range header.Names() {
		var hasName bool
		line, hasName = bytes.CutPrefix(bytes.TrimLeft(line, " "), []byte(name))
		if !hasName {
			return false
		}
		line = bytes.TrimLeft(line, " ")
		if len(line) > 0 && line[0] != '\t' {
			return false
		}
		line = line[min(1, len(line)):]
	}
	return len(line) == 0
}
