package record

import (
	"errors"
	"fmt"
	"strings"
)

// OpenEnd is the Last of a range such as 3-.
const OpenEnd = 1 << 30

// FieldRange is the field indexes (from 0) First to Last, inclusive.
type FieldRange struct{ First, Last int }

// ResolveFields resolves a comma-separated list of field references and ranges such as 2-4.
func (h *Header) ResolveFields(list string) ([]int, error) {
	ranges, err := listParser{Header: h}.parseList(list)
	var fields []int
	for _, fieldRange := range ranges {
		for field := fieldRange.First; field <= fieldRange.Last; field++ {
			fields = append(fields, field)
		}
	}
	return fields, err
}

// FieldRanges is ResolveFields for a list in which a range may lack either end, as in -2,5-.
func (h *Header) FieldRanges(list string) ([]FieldRange, error) {
	return listParser{Header: h, allowsOpenRanges: true}.parseList(list)
}

type listParser struct {
	*Header
	allowsOpenRanges bool
}

func (p listParser) parseList(list string) ([]FieldRange, error) {
	items := SplitUnquoted(list, ',')
	ranges, err := p.parseItems(items)
	// A single column whose name contains commas is a header that was read with the wrong separator.
	if len(items) == 1 || p.BaseLen() < 2 || !p.HasName(list) {
		return ranges, err
	}
	if err != nil {
		return p.parseItems([]string{QuoteName(list)})
	}
	var references []string
	for _, fieldRange := range ranges {
		references = append(references, p.formatRange(fieldRange))
	}
	return nil, fmt.Errorf("%q %w; write '%s' for the column of that name, or '%s' for the list",
		list, ErrAmbiguous, QuoteName(list), strings.Join(references, ","))
}

func (p listParser) parseItems(items []string) ([]FieldRange, error) {
	var ranges []FieldRange
	for _, item := range items {
		fieldRange, err := p.parseItem(item)
		if err != nil {
			return nil, err
		}
		ranges = append(ranges, fieldRange)
	}
	return ranges, nil
}

// parseItem prefers a column name to a range of names, which can be written "a"-"b".
// A column name that is also a range of positions is ambiguous.
func (p listParser) parseItem(item string) (FieldRange, error) {
	_, err := p.resolveExistingField(item)
	if errors.Is(err, ErrAmbiguous) {
		return FieldRange{}, err
	}
	if err != nil {
		fieldRange, rangeErr := p.parseRange(item, err)
		if !p.IsOpen() || !errors.Is(rangeErr, err) {
			return fieldRange, rangeErr
		}
	}
	field, err := p.ResolveField(item)
	if err != nil {
		return FieldRange{}, err
	}
	fieldRange, isRange := p.parsePositionRange(item)
	if isRange && fieldRange != (FieldRange{field, field}) {
		return fieldRange, fmt.Errorf(
			"%q %w; write '%s' for the column of that name, or '%s' for the range of positions",
			item, ErrAmbiguous, QuoteName(item), p.formatRange(fieldRange))
	}
	return FieldRange{field, field}, nil
}

func (p listParser) parsePositionRange(item string) (FieldRange, bool) {
	first, last, hasHyphen := strings.Cut(item, "-")
	fieldRange, err := listParser{allowsOpenRanges: p.allowsOpenRanges}.resolveEndpoints(first, last)
	isInHeader := fieldRange.First < p.BaseLen() && (fieldRange.Last < p.BaseLen() || fieldRange.Last == OpenEnd)
	return fieldRange, hasHyphen && err == nil && fieldRange.First <= fieldRange.Last && isInHeader
}

// parseRange tries each hyphen, as the names may contain hyphens too. It returns fieldErr if item is not a range.
func (p listParser) parseRange(item string, fieldErr error) (FieldRange, error) {
	var candidates []FieldRange
	parts := SplitUnquoted(item, '-')
	for i := 1; i < len(parts); i++ {
		fieldRange, err := p.resolveEndpoints(strings.Join(parts[:i], "-"), strings.Join(parts[i:], "-"))
		if errors.Is(err, ErrAmbiguous) {
			return fieldRange, fmt.Errorf("in the range %s, %w", item, err)
		}
		if err == nil {
			candidates = append(candidates, fieldRange)
		}
	}
	switch {
	case len(candidates) == 0:
		return FieldRange{}, fieldErr
	case len(candidates) > 1:
		return FieldRange{}, fmt.Errorf("the range %q %w; write '%s' or '%s'",
			item, ErrAmbiguous, p.formatRange(candidates[0]), p.formatRange(candidates[1]))
	case candidates[0].Last < candidates[0].First:
		return FieldRange{}, fmt.Errorf("the range %q is descending; list its fields one by one", item)
	}
	return candidates[0], nil
}

func (p listParser) resolveEndpoints(first, last string) (FieldRange, error) {
	fieldRange := FieldRange{0, OpenEnd}
	var firstErr, lastErr error
	if first != "" || last == "" || !p.allowsOpenRanges {
		fieldRange.First, firstErr = p.resolveExistingField(first)
	}
	if last != "" || !p.allowsOpenRanges {
		fieldRange.Last, lastErr = p.resolveExistingField(last)
	}
	// An endpoint that does not exist rules the range out, even if the other is ambiguous.
	if lastErr == nil || firstErr != nil && !errors.Is(firstErr, ErrAmbiguous) {
		return fieldRange, firstErr
	}
	return fieldRange, lastErr
}

func (h *Header) formatRange(fieldRange FieldRange) string {
	switch fieldRange.Last {
	case fieldRange.First:
		return h.FormatPosition(fieldRange.First)
	case OpenEnd:
		return h.FormatPosition(fieldRange.First) + "-"
	}
	return h.FormatPosition(fieldRange.First) + "-" + h.FormatPosition(fieldRange.Last)
}

// ResolveKeyFields returns the field indexes in the arguments of a repeatable key flag, in order.
// Without arguments, the key is the first field.
func (h *Header) ResolveKeyFields(lists []string) ([]int, error) {
	if lists == nil {
		return []int{0}, nil
	}
	var keyFields []int
	for _, list := range lists {
		fields, err := h.ResolveFields(list)
		if err != nil {
			return nil, err
		}
		keyFields = append(keyFields, fields...)
	}
	return keyFields, nil
}
