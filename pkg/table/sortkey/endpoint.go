package sortkey

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"mrkit/pkg/table/record"
)

var errCharPosition = errors.New("a character position is a number from 1, as in 2.3")

// endpoint is one comma-separated item of a -k.
type endpoint struct {
	field, char     int // char counts from 1
	hasChar, isName bool
	flags           string
}

// endpointSyntax is one way to split an endpoint's text, as in "2", ".3" and "nr".
type endpointSyntax struct{ reference, charSuffix, flags string }

// precedes reports whether a range from start to e is empty in every row.
func (e endpoint) precedes(start endpoint) bool {
	if e.char == 0 {
		return e.field < start.field
	}
	skipsMoreBlanks := strings.Contains(e.flags, "b") && !strings.Contains(start.flags, "b")
	return e.field == start.field && e.char < start.char && !skipsMoreBlanks
}

func parseEndpoints(items []string, header *record.Header) ([]endpoint, error) {
	var endpoints []endpoint
	for _, item := range items {
		parsed, err := parseEndpoint(item, header)
		if err != nil {
			return nil, err
		}
		endpoints = append(endpoints, parsed)
	}
	return endpoints, nil
}

// parseEndpoint tries text as FIELD, as FIELD:FLAGS and as F[.C][FLAGS]. Exactly one must be valid.
func parseEndpoint(text string, header *record.Header) (endpoint, error) {
	parses := []endpointSyntax{{reference: text}}
	if reference, flags, hasColon := strings.CutLast(text, ":"); hasColon {
		parses = append(parses, endpointSyntax{reference: reference, flags: flags})
	}
	length := cmp.Or(record.QuotedLength(text), len(text)-len(strings.TrimLeft(text, "$0123456789")))
	flags := strings.TrimLeft(text[length:], ".0123456789")
	if length > 0 && length < len(text) && !strings.Contains(flags, ":") {
		parses = append(parses, endpointSyntax{text[:length], text[length : len(text)-len(flags)], flags})
	}

	if header.IsOpen() {
		parses = selectPathSyntax(parses, header)
	}

	var candidates []endpoint
	var lastErr error
	for _, parse := range parses {
		candidate, err := newEndpoint(header, parse.reference, parse.charSuffix, parse.flags)
		switch {
		case errors.Is(err, record.ErrAmbiguous):
			return candidate, err
		case err == nil:
			candidates = append(candidates, candidate)
		}
		lastErr = err
	}
	switch len(candidates) {
	case 0:
		return endpoint{}, lastErr
	case 1:
		return candidates[0], nil
	}
	return endpoint{}, fmt.Errorf("%q %w; write '%s' or '%s'",
		text, record.ErrAmbiguous, candidates[0].format(header), candidates[1].format(header))
}

// selectPathSyntax chooses among parses for an open header, in which any name is valid. It keeps those that name a
// known column. If there is none, a valid suffix is taken as flags.
func selectPathSyntax(parses []endpointSyntax, header *record.Header) []endpointSyntax {
	valid := slices.DeleteFunc(parses, func(parse endpointSyntax) bool {
		return strings.Trim(parse.flags, flagLetters) != "" || parse.reference == "$" && parse.flags != ""
	})
	known := slices.DeleteFunc(slices.Clone(valid), func(parse endpointSyntax) bool {
		return !header.HasName(parse.reference)
	})
	if len(known) > 0 {
		return known
	}
	return valid[max(0, len(valid)-1):]
}

func newEndpoint(header *record.Header, reference, charSuffix, flags string) (endpoint, error) {
	field, err := header.ResolveField(reference)
	// Invalid flags rule the candidate out, even if its field is ambiguous.
	invalid := []rune(strings.TrimLeft(flags, flagLetters))
	if len(invalid) > 0 && (err == nil || errors.Is(err, record.ErrAmbiguous)) {
		err = fmt.Errorf("%q is not a key flag; the flags are n, g, h, M, V, R, d, i, f, r and b", invalid[0])
	}
	if err != nil {
		return endpoint{}, err
	}
	position, err := record.NewHeader(nil).ResolveField(reference)
	parsed := endpoint{field: field, isName: err != nil || position != field, flags: flags, hasChar: charSuffix != ""}
	if !parsed.hasChar {
		return parsed, nil
	}
	char, err := strconv.ParseUint(charSuffix[1:], 10, 31)
	if err != nil || charSuffix[0] != '.' {
		return parsed, errCharPosition
	}
	parsed.char = int(char)
	return parsed, nil
}

// format returns an unambiguous spelling of e.
func (e endpoint) format(header *record.Header) string {
	if e.isName {
		return record.QuoteName(header.Names()[e.field]) + e.formatSuffix()
	}
	return header.FormatPosition(e.field) + e.formatSuffix()
}

func (e endpoint) formatPosition(header *record.Header) string {
	return formatField(header, e.field) + e.formatSuffix()
}

func (e endpoint) formatSuffix() string {
	if e.hasChar {
		return fmt.Sprintf(".%d%s", e.char, e.flags)
	}
	return e.flags
}

func formatField(header *record.Header, field int) string {
	if header == nil {
		return strconv.Itoa(field + 1)
	}
	return header.FormatPosition(field)
}
