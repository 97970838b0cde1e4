package sortkey

import (
	"bytes"
	"fmt"
	"strings"
	"unicode"

	"mrkit/pkg/table/decimal"
	"mrkit/pkg/table/record"
)

// newNumberError returns the error for text, the numeric key of line. If an unsplit line starts with a number,
// another separator and a word, as in "3 200 OK" or "3,OK", it suggests that separator.
func (k *Key) newNumberError(text, line []byte, separator string) error {
	trimmed := text[skipBlanks(text, 0):]
	_, length := decimal.ScanLiteral(trimmed)
	rest := trimmed[length:]
	if length > 0 {
		if err := k.newUnitError(trimmed[:findFieldEnd(trimmed, 0, separator)], length); err != nil {
			return err
		}
	}
	isUnsplit := separator == "\t" && len(text) == len(line) && bytes.IndexByte(line, '\t') < 0
	if !isUnsplit || length == 0 || !bytes.ContainsFunc(rest, unicode.IsLetter) {
		return record.NewNotANumberError(text, k.StartField)
	}
	candidate := string(rest[:1])
	if bytes.HasPrefix(rest, []byte(", ")) {
		candidate = ", "
	}
	hints := record.RowContext{}.SuggestSeparators(candidate, 2)
	if hints == nil {
		return record.NewNotANumberError(text, k.StartField)
	}
	if continuesInDigitGroups(trimmed) || countDigitsAfter(rest, ',') == 3 {
		hints = append(hints, fmt.Sprintf("if %q separates digit groups, remove it from the input", candidate))
	}
	return fmt.Errorf("field 1, %s, is not a number; %s", record.Quote(text), strings.Join(hints, "; "))
}

// newUnitError returns the error for a field whose number, of numberLength bytes, has a unit; or else nil.
func (k *Key) newUnitError(field []byte, numberLength int) error {
	suffix := field[min(numberLength, len(field)):]
	rank, rest := cutUnit(suffix, false)
	description := fmt.Sprintf("field %d, %s,", k.StartField+1, record.Quote(field))
	switch {
	case len(suffix) == 0:
	case !k.Human && rank > 0 && len(rest) == 0:
		return fmt.Errorf("%s is not a number; sort sizes with -h, or with the key flag h", description)
	case k.Human && isDetachedUnit(suffix):
		return fmt.Errorf("%s has a blank before its unit; remove that blank from the input", description)
	case k.Human && isLetter(suffix[0]):
		return fmt.Errorf("%s is not a size such as 512, 1.5K or 2GiB; for units in lower case, add f to h",
			description)
	}
	return nil
}
