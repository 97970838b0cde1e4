package record

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// hintSampleBytes bounds the text that is copied and searched to choose a hint.
const hintSampleBytes = 1 << 10

var (
	quotedTextPattern     = compileLazily(`"[^"]*"`)
	decimalCommaPattern   = compileLazily(`^[-+]?(\d*|\d{1,3}([. ]\d{3})+),\d+$`)
	currencyPattern       = compileLazily(`^[-+]?(\p{Sc} ?-?[\d.,]+|[\d., ]+\p{Sc})$`)
	nonFiniteValuePattern = compileLazily(`^([-+]?(?i:inf(inity)?)|#(N/A|(DIV/0|VALUE|REF|NUM|NULL)!|NAME\?)|<NA>)$`)
	digitGroupPattern     = compileLazily(`^[-+]?[1-9]\d{0,2}(\d\d|,\d\d)*([^\d.+-])\d{3}(\D|$)`)
)

// compileLazily keeps the cost of patterns that only errors need out of process startup.
func compileLazily(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// RowContext is what the reader knows about a bad row. It selects the hints that can work.
// The zero value yields only hints that hold for any flags.
type RowContext struct {
	CanSkipBad     bool // --skip-bad would drop the row
	CanAddHeader   bool // the row is the first of its file, and -H is not given
	CanSkipTitle   bool // the row is near the start of its file
	HasNumberFlags bool // the tool has --decimal-comma and --thousands
	IsCSV          bool // or another format in which quotes are not data
	Header         *Header
	HasSeparator   bool   // -t is given
	Separator      string // the current separator, if the line was not converted to TSV
}

// hintedError is a row error whose hints depend on a RowContext.
type hintedError struct {
	cause    string
	position int // of the field with which cause starts, from 1; 0 if there is none
	hints    func(RowContext) []string
	context  RowContext
}

func (e *hintedError) Error() string {
	cause := e.cause
	if header := e.context.Header; header.IsOpen() && e.position > 0 && e.position <= header.Len() {
		cause = strings.Replace(cause, strconv.Itoa(e.position), header.names[e.position-1], 1)
	}
	parts := append([]string{cause}, e.hints(e.context)...)
	if e.context.CanSkipBad {
		parts = append(parts, "--skip-bad drops such rows")
	}
	return strings.Join(parts, "; ")
}

// AddHints adds the hints for context to an error from NewTooFewFieldsError, NewFieldError or NewNotANumberError.
// It returns other errors unchanged.
func AddHints(err error, context RowContext) error {
	hinted, isHinted := err.(*hintedError) //nolint:errorlint // a wrapper's message is already formatted
	if !isHinted {
		return err
	}
	return &hintedError{cause: hinted.cause, position: hinted.position, hints: hinted.hints, context: context}
}

func (c RowContext) suggestRowFixes(line string, fieldCount int) []string {
	hints := c.SuggestSeparators(line, fieldCount)
	if c.CanSkipTitle {
		hints = append(hints, "if the row is a title, drop it with --skip N")
	}
	return hints
}

// SuggestSeparators returns a hint for each separator that splits line into at least fieldCount fields,
// the most frequent first. It returns none for a line that has a TAB.
func (c RowContext) SuggestSeparators(line string, fieldCount int) []string {
	if strings.Contains(line, "\t") {
		return nil
	}
	counts := countSeparators(line)
	delete(counts, c.Separator)
	separators := slices.DeleteFunc(CandidateSeparators(), func(separator string) bool {
		return counts[separator] < max(1, fieldCount-1)
	})
	slices.SortStableFunc(separators, func(a, b string) int { return cmp.Compare(counts[b], counts[a]) })
	var hints []string
	for _, separator := range separators {
		hints = append(hints, c.formatSeparatorHint(separator))
	}
	return hints
}

// countSeparators ignores quoted text, and punctuation before a space, as in prose and log messages.
func countSeparators(line string) map[string]int {
	line = quotedTextPattern().ReplaceAllString(line, "_")
	counts := map[string]int{}
	for _, separator := range SingleByteSeparators() {
		counts[separator] = strings.Count(line, separator)
		if separator == ";" || separator == "," {
			counts[separator] -= strings.Count(line, separator+" ")
		}
	}
	commaCount := strings.Count(line, ", ")
	if 2*commaCount >= counts[" "] {
		counts[", "] = commaCount
		counts[" "] -= commaCount
	}
	return counts
}

func (c RowContext) formatSeparatorHint(separator string) string {
	flags := "-t '" + separator + "'"
	switch {
	case c.HasSeparator:
		return fmt.Sprintf("if %q separates the fields, change -t to '%s'", separator, separator)
	case c.IsCSV:
	case separator == ",":
		flags = "--csv"
	case separator == ";":
		flags = "--csv " + flags
	}
	return fmt.Sprintf("if %q separates the fields, add %s", separator, flags)
}

// suggestHeaderFix names a separator only if the header, split at it, has the column called name.
func (h *Header) suggestHeaderFix(name string) string {
	if h.IsOpen() {
		return "give fields of JSON Lines by name"
	}
	if h.HasName(QuoteName(name)) {
		return "if its fields are quoted, add --csv"
	}
	position, isPosition := parsePosition(name)
	for _, separator := range CandidateSeparators() {
		if h.Len() != 1 || len(separator) > 1 || !strings.Contains(h.names[0], separator) {
			continue
		}
		split := NewHeader(strings.Split(strings.ReplaceAll(h.names[0], `"`, ""), separator))
		if !split.HasName(name) && (!isPosition || !split.hasPosition(position)) {
			continue
		}
		if strings.Contains(h.names[0], `"`) {
			return fmt.Sprintf("if its fields are quoted, add --csv and set -t '%s'", separator)
		}
		return fmt.Sprintf("if %q separates the fields, set -t '%[1]s'", separator)
	}
	for _, candidate := range h.names {
		if name != "" && strings.Contains(candidate, ",") && strings.Contains(candidate, name) && h.Len() > 1 {
			return fmt.Sprintf("quote a name that contains a comma, as in '%s'", QuoteName(candidate))
		}
	}
	return "check the name, or drop title rows above the header with --skip N"
}

var missingValueMarkers = []string{"na", "n/a", "nan", "null", "none", `\n`, "-", "?"}

// IsMissingValueMarker reports whether text is a common marker of a missing value, such as NA, in any case.
func IsMissingValueMarker(text string) bool {
	return slices.Contains(missingValueMarkers, strings.ToLower(text))
}

func (c RowContext) suggestNumberFixes(text string, field int) []string {
	var hints []string
	switch {
	case text == "":
		return nil
	case IsMissingValueMarker(text):
		if (MissingValues{}).IsMissingNumber([]byte(text)) {
			return []string{"it stands for a missing value"}
		}
		return []string{fmt.Sprintf("if it stands for a missing value, add --missing='%s'", text)}
	case nonFiniteValuePattern().MatchString(text):
		return []string{fmt.Sprintf("to treat it as a missing value, add --missing='%s'", text)}
	case currencyPattern().MatchString(text):
		return []string{"if it is an amount of money, " + c.suggestNumberFlag("--thousands", field)}
	case !c.IsCSV && (text[0] == '"' || text[len(text)-1] == '"'):
		return []string{"if fields are quoted, add --csv"}
	case strings.Trim(text, "0123456789+-.,'’_ \u00a0\u202f\u2009") == "":
		hints = c.suggestDigitGroupFixes(text, field)
	}
	if hints != nil {
		return hints
	}
	if strings.ContainsAny(text, "0123456789") {
		hints = append(hints, "a number has only a sign, digits, a point and an exponent")
	}
	if c.CanAddHeader {
		hints = append(hints, "if the row is a header add -H")
	}
	if c.CanSkipTitle {
		hints = append(hints, "if the row is a title, drop it with --skip N")
	}
	return hints
}

// suggestNumberFlag returns the hint that applies flag to a field.
func (c RowContext) suggestNumberFlag(flag string, field int) string {
	reference := strconv.Itoa(field + 1)
	if c.Header.IsOpen() {
		reference = "'" + c.Header.names[field] + "'"
	}
	if !c.HasNumberFlags {
		return fmt.Sprintf("convert it first with mr-select %s %s", flag, reference)
	}
	return fmt.Sprintf("add %s %s", flag, reference)
}

// suggestDigitGroupFixes handles text of digits and punctuation.
func (c RowContext) suggestDigitGroupFixes(text string, field int) []string {
	var hints []string
	if decimalCommaPattern().MatchString(text) {
		hints = append(hints, "if that is a decimal comma, "+c.suggestNumberFlag("--decimal-comma", field))
	}
	group := digitGroupPattern().FindStringSubmatch(text)
	if group != nil {
		hints = append(hints, fmt.Sprintf("if %q separates digit groups, %s",
			group[2], c.suggestNumberFlag("--thousands", field)))
	}
	for _, separator := range SingleByteSeparators() {
		if !c.IsCSV && !c.HasSeparator && field == 0 && strings.Contains(text, separator) {
			hints = append(hints, c.formatSeparatorHint(separator))
		}
	}
	return hints
}
