package graphfile

import (
	"errors"
	"fmt"

	"mrkit/pkg/table/colname"
	"mrkit/pkg/table/record"
)

// resolveFieldsFlag selects the columns that --fields lists.
func (f *format) resolveFieldsFlag(header *record.Header) error {
	fields, err := header.ResolveFields(f.Fields)
	switch {
	case err != nil:
		return fmt.Errorf("--fields: %w", err)
	case len(fields) == 3 && f.Weighted:
		f.weightField = fields[2]
	case len(fields) != 2 || f.Weighted:
		return errors.New("--fields takes FROM,TO or, with --weighted, FROM,TO,WEIGHT")
	}
	f.sourceField, f.targetField = fields[0], fields[1]
	return nil
}

// resolveHeader selects the columns by their names.
func (f *format) resolveHeader(header *record.Header) error {
	if header.Len() < 2 {
		return nil
	}
	candidates := colname.FindEdgeColumns(header.Names(), f.Undirected)
	if len(candidates) != 1 {
		return colname.NewAmbiguityError(header, "fields are the endpoints", f.formatChoices(header, candidates)...)
	}
	edge := candidates[0]
	f.sourceField, f.targetField = edge.Source, edge.Target
	f.endpointsMayBeDates = edge.MayBeRange && header.Len() >= 4
	weightField, isUnique := colname.FindWeightColumn(header.Names(), edge)
	if f.Weighted && !isUnique {
		return colname.NewAmbiguityError(header, "field is the weight", f.formatFieldsFlag("FROM,TO"))
	}
	f.weightField = weightField
	return nil
}

func (f *format) formatChoices(header *record.Header, candidates []colname.EdgeColumns) (choices []string) {
	if len(candidates) == 0 {
		return []string{f.formatFieldsFlag("FROM,TO")}
	}
	for _, edge := range candidates[:2] {
		endpoints := colname.FormatColumn(header, edge.Source) + "," + colname.FormatColumn(header, edge.Target)
		choices = append(choices, fmt.Sprintf("%s for edges from %q to %q",
			f.formatFieldsFlag(endpoints), header.Names()[edge.Source], header.Names()[edge.Target]))
	}
	return choices
}

func (f *format) formatFieldsFlag(endpoints string) string {
	if f.Weighted {
		return "--fields " + endpoints + ",WEIGHT"
	}
	return "--fields " + endpoints
}
