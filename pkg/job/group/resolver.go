package group

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"mrkit/pkg/table/cell"
	"mrkit/pkg/table/record"
)

// Resolver parses -k and -a, and resolves their field references to indexes.
type Resolver struct {
	Header *record.Header
	// IgnoresNames is for input without a header to resolve names in, such as partial rows. Every index is then 0.
	IgnoresNames bool
}

// ParseKeys parses the values of -k. The default is the first field; a single empty list means no key fields.
// The names are escaped.
func (r Resolver) ParseKeys(lists []string) (keys []int, names []string, err error) {
	if lists == nil {
		lists = []string{r.Header.FormatPosition(0)}
	}
	if slices.Equal(lists, []string{""}) {
		return nil, nil, nil
	}
	for _, list := range lists {
		if r.IgnoresNames {
			names = append(names, listReferencedNames(list)...)
			keys = make([]int, len(names))
			continue
		}
		fields, err := r.Header.ResolveFields(list)
		if err != nil {
			return nil, nil, fmt.Errorf("-k: %w", err)
		}
		for _, field := range fields {
			keys = append(keys, field)
			names = append(names, r.getFieldName(field))
		}
	}
	return keys, names, nil
}

// listReferencedNames names the fields of a list without a header. An item that is not a numeric range is one field.
func listReferencedNames(list string) (names []string) {
	for _, item := range record.SplitUnquoted(list, ',') {
		fields, err := record.NewHeader(nil).ResolveFields(item)
		if err != nil {
			names = append(names, cell.Escape(trimReference(item)))
		}
		for _, field := range fields {
			names = append(names, Resolver{}.getFieldName(field))
		}
	}
	return names
}

// trimReference removes the syntax around a name or a position.
func trimReference(reference string) string {
	return strings.Trim(strings.TrimPrefix(strings.TrimSpace(reference), "$"), `"`)
}

// getFieldName returns a field's escaped name or, without a header, its position.
func (r Resolver) getFieldName(field int) string {
	if r.Header == nil {
		return strconv.Itoa(field + 1)
	}
	return cell.Escape(r.Header.Names()[field])
}

// ParseAggregates parses lists such as count,mean:2,quantile:2:0.9. The default is the sum of the second field.
func (r Resolver) ParseAggregates(lists ...string) ([]Aggregate, error) {
	if lists == nil {
		lists = []string{"sum:" + r.Header.FormatPosition(1)}
	}
	var aggregates []Aggregate
	for _, list := range lists {
		parsed, err := r.parseList(list)
		if err != nil {
			return nil, err
		}
		aggregates = append(aggregates, parsed...)
	}
	if len(aggregates) > maxAggregates {
		return nil, fmt.Errorf("-a takes up to %d aggregates", maxAggregates)
	}
	return aggregates, nil
}

func (r Resolver) parseList(list string) ([]Aggregate, error) {
	var aggregates []Aggregate
	for _, spec := range record.SplitUnquoted(list, ',') {
		aggregate, err := r.parseAggregate(spec)
		if err == nil {
			aggregates = append(aggregates, aggregate)
			continue
		}
		single, singleErr := r.parseAggregate(list) // aggregate name that contains commas
		if singleErr == nil && r.Header.Len() > 1 {
			return []Aggregate{single}, nil
		}
		return nil, fmt.Errorf("-a %s: %w", spec, err)
	}
	return aggregates, nil
}

func (r Resolver) parseAggregate(spec string) (Aggregate, error) {
	parts := record.SplitUnquoted(spec, ':')
	kind := Kind(strings.ToLower(strings.TrimSpace(parts[0])))
	if !slices.Contains(kinds, kind) {
		return Aggregate{}, fmt.Errorf("%q is not one of %s", parts[0], strings.Join(ListAggregateNames(), ", "))
	}
	aggregate, err := r.parseArguments(newAggregate(kind), parts[1:])
	if err != nil {
		return aggregate, err
	}
	for i, part := range parts {
		parts[i] = trimReference(part)
	}
	aggregate.normalizedSpec = strings.ToLower(strings.Join(parts, ":"))
	aggregate.name = r.formatName(aggregate, parts[1:])
	return aggregate, nil
}

// formatName returns a column name such as mean_balance or quantile0.9_2.
func (r Resolver) formatName(aggregate Aggregate, arguments []string) string {
	words := []string{string(aggregate.Kind) + aggregate.Probability}
	if r.IgnoresNames {
		if aggregate.Kind == Quantile {
			arguments = arguments[:len(arguments)-1]
		}
		return cell.Escape(strings.Join(append(words, arguments...), "_"))
	}
	for _, field := range []int{aggregate.Field, aggregate.OrderField} {
		if field != NoField {
			words = append(words, r.getFieldName(field))
		}
	}
	return strings.Join(words, "_")
}

func (r Resolver) parseArguments(aggregate Aggregate, arguments []string) (_ Aggregate, err error) {
	syntax := aggregate.Kind.getArgumentSyntax()
	switch {
	case len(arguments) < strings.Count(syntax, ":")-strings.Count(syntax, "["):
		return aggregate, aggregate.Kind.newSyntaxError()
	case len(arguments) == 0:
		return aggregate, nil
	case strings.Contains(syntax, "BY"):
		return r.resolveFieldPair(aggregate, arguments)
	case aggregate.Kind == Median:
		aggregate.quantileBillionths = billion / 2
	case aggregate.Kind == Quantile:
		aggregate.Probability = arguments[len(arguments)-1]
		arguments = arguments[:len(arguments)-1]
		aggregate.quantileBillionths, err = parseBillionths(aggregate.Probability)
		if err != nil {
			return aggregate, err
		}
	}
	aggregate.Field, err = r.resolveField(arguments)
	if err != nil && len(arguments) > 1 && !isAmbiguous(err) {
		if _, err := r.resolveField(arguments[:1]); err == nil {
			return aggregate, aggregate.Kind.newSyntaxError()
		}
	}
	return aggregate, err
}

func isAmbiguous(err error) bool { return errors.Is(err, record.ErrAmbiguous) }

func (k Kind) newSyntaxError() error { return fmt.Errorf("write it as %s%s", k, k.getArgumentSyntax()) }

// resolveField resolves the reference that was split at its colons into parts.
func (r Resolver) resolveField(parts []string) (int, error) {
	if r.IgnoresNames {
		return 0, nil
	}
	reference := strings.Join(parts, ":")
	// An open header would take any wrongly split text for a path.
	hasDelimiter := len(parts) > 1 || len(record.SplitUnquoted(reference, ',')) > 1
	if r.Header.IsOpen() && hasDelimiter && !r.Header.HasName(reference) {
		return 0, fmt.Errorf("the first records have no key %q; if it is one name, write '%s'",
			reference, record.QuoteName(reference))
	}
	return r.Header.ResolveField(reference)
}

// resolveFieldPair tries each colon as the one between F and BY, as names may contain colons too.
func (r Resolver) resolveFieldPair(aggregate Aggregate, parts []string) (Aggregate, error) {
	var candidates []Aggregate
	var firstErr error
	for i := 1; i < len(parts) || i == len(parts) && aggregate.Kind != Argmin && aggregate.Kind != Argmax; i++ {
		var fieldErr, orderErr error
		aggregate.Field, fieldErr = r.resolveField(parts[:i])
		aggregate.OrderField = NoField
		if i < len(parts) {
			aggregate.OrderField, orderErr = r.resolveField(parts[i:])
		}
		err := cmp.Or(fieldErr, orderErr)
		if err == nil {
			candidates = append(candidates, aggregate)
		} else if isAmbiguous(err) && (orderErr == nil || isAmbiguous(orderErr)) {
			return aggregate, err
		}
		firstErr = cmp.Or(firstErr, err)
	}
	switch {
	case len(candidates) == 0:
		return aggregate, firstErr
	case len(candidates) > 1 && !r.IgnoresNames:
		return aggregate, fmt.Errorf("the aggregate %w; write '%s' or '%s'",
			record.ErrAmbiguous, r.formatAggregate(candidates[0]), r.formatAggregate(candidates[1]))
	}
	return candidates[0], nil
}

func (r Resolver) formatAggregate(aggregate Aggregate) string {
	spec := string(aggregate.Kind) + ":" + r.Header.FormatPosition(aggregate.Field)
	if aggregate.OrderField != NoField {
		spec += ":" + r.Header.FormatPosition(aggregate.OrderField)
	}
	return spec
}
