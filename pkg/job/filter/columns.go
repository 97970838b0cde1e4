package filter

import (
	"errors"
	"slices"
	"strings"

	"mrkit/pkg/table/expr"
	"mrkit/pkg/table/record"
)

// column is a range of adjacent input fields that is printed with one copy, or a computed field.
// A computed field's range is that of the JSON text that it copies, or else expr.NoField.
type column struct {
	record.FieldRange
	computed     *expr.ComputedField
	isLowercased bool
}

func (c *column) printsComputedCells() bool { return c.First == expr.NoField }

// listInputFields requires that the range is not open.
func (c *column) listInputFields() (fields []int) {
	for field := c.First; field <= c.Last && field != expr.NoField; field++ {
		fields = append(fields, field)
	}
	return fields
}

// selection is the items of -f or --exclude, in order.
type selection []column

func (s selection) listInputRanges() fieldSet {
	var set fieldSet
	for _, item := range s {
		if item.computed == nil {
			set = append(set, item.FieldRange)
		}
	}
	return set
}

func (s selection) containsComputed(field *expr.ComputedField) bool {
	return slices.ContainsFunc(s, func(item column) bool { return item.computed == field })
}

// parseSelection parses lists of input fields and new computed fields.
func (p *Plan) parseSelection(lists []string) (selection, error) {
	isComputed := func(item string) bool { return p.program.FindComputedField(item) != nil }
	var items selection
	for _, list := range lists {
		references := record.SplitUnquoted(list, ',')
		for len(references) > 0 {
			if isComputed(references[0]) {
				items = append(items, column{computed: p.program.FindComputedField(references[0])})
				references = references[1:]
				continue
			}
			// The header gets a run of input fields at once, as one of its names may contain commas.
			runLength := slices.IndexFunc(references, isComputed)
			if runLength < 0 {
				runLength = len(references)
			}
			ranges, err := p.header.FieldRanges(strings.Join(references[:runLength], ","))
			if err != nil {
				return nil, err
			}
			for _, fields := range ranges {
				items = append(items, column{FieldRange: fields})
			}
			references = references[runLength:]
		}
	}
	return items, nil
}

// selectAllFields returns the default of -f: the input's fields, and then the new ones.
func (p *Plan) selectAllFields() selection {
	items := selection{{FieldRange: record.FieldRange{First: 0, Last: record.OpenEnd}}}
	for _, field := range p.program.ComputedFields() {
		if field.ReplacedField == expr.NoField {
			items = append(items, column{computed: field})
		}
	}
	return items
}

func (p *Plan) planColumns(selected, excluded selection) error {
	if selected == nil {
		selected = p.selectAllFields()
	}
	selected = slices.DeleteFunc(selected, func(item column) bool {
		return item.computed != nil && excluded.containsComputed(item.computed)
	})
	for i, item := range selected {
		if item.computed != nil {
			p.addColumn(p.newComputedColumn(item.computed))
			continue
		}
		fields := item.FieldRange
		if fields.Last == record.OpenEnd {
			p.readsAllFields = true
			if p.header.IsOpen() { // the columns after these are paths that were named
				fields.Last = max(fields.First, p.header.BaseLen()) - 1
			} else if i < len(selected)-1 {
				p.requireField(p.header.Len() - 1) // in a shorter row, the columns after an open range would shift
			}
		}
		p.addInputColumns(fields, excluded.listInputRanges())
	}
	if len(p.columns) == 0 && excluded != nil && (!p.header.IsOpen() || p.header.BaseLen() > 0) {
		return errors.New("--exclude leaves no field to print")
	}
	return nil
}

// addInputColumns splits fields into parts that are printed alike, and adds those that are not excluded.
func (p *Plan) addInputColumns(fields record.FieldRange, excluded fieldSet) {
	boundaries := slices.Concat(excluded, p.lowercaseFields)
	for _, field := range p.program.ComputedFields() {
		boundaries = append(boundaries, record.FieldRange{First: field.ReplacedField, Last: field.ReplacedField})
	}
	for first := fields.First; first <= fields.Last; {
		last := fields.Last
		for _, boundary := range boundaries {
			if boundary.First > first {
				last = min(last, boundary.First-1)
			} else if boundary.Last >= first {
				last = min(last, boundary.Last)
			}
		}
		if !excluded.contains(first) {
			p.addInputColumn(first, last)
			if fields.Last != record.OpenEnd {
				p.requireField(last)
			} else if first == fields.First {
				p.requireField(first)
			}
		}
		first = last + 1
	}
}

func (p *Plan) addInputColumn(first, last int) {
	replacement := p.program.FindReplacement(first)
	isLowercased := p.lowercaseFields.contains(first)
	switch {
	case replacement != nil:
		p.requireField(first)
		p.addColumn(p.newComputedColumn(replacement))
	case p.keepsJSONValues && !isLowercased:
		for field := first; field <= last; field++ {
			jsonField := p.resolveJSONField(field)
			p.addColumn(column{FieldRange: record.FieldRange{First: jsonField, Last: jsonField}})
		}
	default:
		p.addColumn(column{FieldRange: record.FieldRange{First: first, Last: last}, isLowercased: isLowercased})
	}
}

// resolveJSONField returns the field with the JSON text of field, or field itself if the reader rewrites its numbers.
func (p *Plan) resolveJSONField(field int) int {
	if p.convertedFields.contains(field) {
		return field
	}
	return p.header.ResolveRawJSON(field)
}

// newComputedColumn marks field as printed. An unchanged copy of a JSON value keeps its type.
func (p *Plan) newComputedColumn(field *expr.ComputedField) column {
	field.MarkPrinted()
	source := expr.NoField
	if p.keepsJSONValues && field.SourceField != expr.NoField && !p.convertedFields.contains(field.SourceField) {
		source = p.header.ResolveRawJSON(field.SourceField)
	}
	return column{FieldRange: record.FieldRange{First: source, Last: source}, computed: field}
}

// addColumn appends next, or coalesces it with the previous column.
func (p *Plan) addColumn(next column) {
	if len(p.columns) > 0 {
		previous := &p.columns[len(p.columns)-1]
		isAlike := previous.computed == nil && next.computed == nil && previous.isLowercased == next.isLowercased
		if isAlike && previous.Last+1 == next.First {
			previous.Last = next.Last
			return
		}
	}
	p.columns = append(p.columns, next)
}
