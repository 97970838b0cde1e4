package sortkey

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"mrkit/pkg/table/record"
)

// Parse reads one -k: GNU's range F[.C][FLAGS][,F[.C][FLAGS]] or, with a header, a list NAME[:FLAGS],...
// in which each name is a key of that one field. A key with no flags of its own takes defaults.
func Parse(spec string, header *record.Header, defaults Order) ([]Key, error) {
	keys, err := parseKeys(spec, header)
	for i := range keys {
		if keys[i].Order == (Order{}) {
			keys[i].Order = defaults
		}
		err = cmp.Or(err, keys[i].Validate())
	}
	if err != nil {
		return nil, fmt.Errorf("-k %s: %w", spec, err)
	}
	return keys, nil
}

func parseKeys(spec string, header *record.Header) ([]Key, error) {
	items := record.SplitUnquoted(spec, ',')
	endpoints, err := parseEndpoints(items, header)
	if len(items) > 1 && header.Len() > 1 && (!header.IsOpen() || header.HasName(spec)) {
		singleName, singleNameErr := parseEndpoint(spec, header) // a name that contains commas
		switch {
		case singleNameErr == nil && err == nil:
			return nil, fmt.Errorf("the key %w; write '%s' for the column of that name, or %s",
				record.ErrAmbiguous, singleName.format(header), formatAsSeparateKeys(endpoints, header))
		case singleNameErr == nil:
			endpoints, err = []endpoint{singleName}, nil
		}
	}
	if err != nil {
		return nil, err
	}
	return combineEndpoints(endpoints, header)
}

// combineEndpoints interprets names as a list of keys, and positions as a range.
func combineEndpoints(endpoints []endpoint, header *record.Header) ([]Key, error) {
	start, end := endpoints[0], endpoints[len(endpoints)-1]
	hasName := slices.ContainsFunc(endpoints, func(item endpoint) bool { return item.isName })
	hasPosition := slices.ContainsFunc(endpoints, func(item endpoint) bool { return !item.isName })
	switch {
	case len(endpoints) == 1 && hasPosition:
		key, err := newRange(start, endpoint{field: EndOfLine})
		return []Key{key}, err
	case len(endpoints) == 2 && start.field == end.field && end.precedes(start):
		return nil, errors.New("the range ends before it starts, so the key is always empty; swap its two positions")
	case len(endpoints) == 2 && (start.field == end.field || !hasName && !end.precedes(start)):
		key, err := newRange(start, end)
		return []Key{key}, err
	case hasPosition:
		return nil, newPositionListError(endpoints, header, hasName)
	}
	var keys []Key
	for _, item := range endpoints {
		key, err := newRange(item, endpoint{field: item.field})
		if err != nil {
			return nil, err
		}
		keys = append(keys, key)
	}
	return keys, nil
}

func newPositionListError(endpoints []endpoint, header *record.Header, hasName bool) error {
	separateKeys := formatAsSeparateKeys(endpoints, header)
	if len(endpoints) > 2 {
		return fmt.Errorf("positions give a range, which has two ends; write %s", separateKeys)
	}
	start, end := endpoints[0], endpoints[1]
	if hasName && !end.precedes(start) {
		return fmt.Errorf("a name with a position %w; write -k '%s,%s' for the range, or %s",
			record.ErrAmbiguous, start.formatPosition(header), end.formatPosition(header), separateKeys)
	}
	return fmt.Errorf("the range ends before it starts, so no row has this key; write %s", separateKeys)
}

func formatAsSeparateKeys(endpoints []endpoint, header *record.Header) string {
	var flags []string
	for _, item := range endpoints {
		flags = append(flags, fmt.Sprintf("-k '%s,%s'", item.formatPosition(header), formatField(header, item.field)))
	}
	return strings.Join(flags, " ") + " for separate keys"
}

func newRange(start, end endpoint) (Key, error) {
	if start.hasChar && start.char == 0 {
		return Key{}, errCharPosition
	}
	key := Key{StartField: start.field, StartChar: max(0, start.char-1), EndField: end.field, EndChar: end.char}
	key.Order = parseOrder(start.flags, end.flags)
	return key, nil
}
