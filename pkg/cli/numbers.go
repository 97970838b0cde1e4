package cli

import (
	"cmp"
	"fmt"
	"strings"

	"mrkit/pkg/table/cell"
	"mrkit/pkg/table/input"
	"mrkit/pkg/table/record"
)

// NumberFlags holds the flags of a tool that parses fields as numbers.
type NumberFlags struct {
	DecimalComma []string `sep:"none" placeholder:"FIELDS" group:"Input" help:"The fields whose numbers are written as 1.234,5, or none."`
	Thousands    []string `sep:"none" placeholder:"FIELDS" group:"Input" help:"The fields whose numbers are written as 1,200.50, 1 200 or $$1,200."`
}

// HasDecimalCommas reports whether the flag is given, and is not none.
func (n NumberFlags) HasDecimalCommas() bool {
	return n.DecimalComma != nil && !strings.EqualFold(strings.Join(n.DecimalComma, ","), "none")
}

// Apply sets the number format of reader. isNumeric reports whether the tool may parse a field (from 0) as a number.
func (n NumberFlags) Apply(reader *input.Reader, header *record.Header, isNumeric func(field int) bool) error {
	if reader.Options().Header && header == nil { // the input is empty
		return nil
	}
	var numbers input.NumberFormat
	var decimalCommaErr, thousandsErr error
	if n.DecimalComma == nil {
		numbers.IsNumericField = isNumeric
	}
	if n.HasDecimalCommas() {
		numbers.DecimalCommaFields, decimalCommaErr = resolveFlagFields(header, "--decimal-comma", n.DecimalComma)
	}
	if n.Thousands != nil {
		numbers.ThousandsFields, thousandsErr = resolveFlagFields(header, "--thousands", n.Thousands)
	}
	reader.SetNumberFormat(numbers)
	return cmp.Or(decimalCommaErr, thousandsErr)
}

func resolveFlagFields(header *record.Header, flag string, lists []string) ([]int, error) {
	fields, err := header.ResolveFields(strings.Join(lists, ","))
	if err != nil {
		return nil, NewUsageError(fmt.Errorf("%s: %w", flag, err))
	}
	return fields, nil
}

// MissingFlags holds the flag of a tool that gives missing values a meaning.
type MissingFlags struct {
	Missing []string `sep:"none" placeholder:"LIST" group:"Input" help:"More markers of a missing value, such as '?,-999'."`
}

// GetMissingValues returns the value for input.Options.Missing.
func (m MissingFlags) GetMissingValues() record.MissingValues {
	var missing record.MissingValues
	for _, list := range m.Missing {
		missing.Markers = append(missing.Markers, strings.Split(cell.Escape(list), ",")...)
	}
	return missing
}
