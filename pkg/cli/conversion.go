package cli

import (
	"errors"
	"slices"

	"mrkit/pkg/table/cell"
	"mrkit/pkg/table/encode"
	"mrkit/pkg/table/format"
	"mrkit/pkg/table/input"
)

// ConvertsRows reports whether a tool that prints rows as they came must convert them, as the flags choose another
// format than the input's.
func (f OutputFlags) ConvertsRows(options *input.Options) (bool, error) {
	outputFormat := f.OutputFormat()
	needsConversion := func(fileName string) bool {
		inputFormat := options.ResolveFormat(fileName)
		if inputFormat != format.TSV || options.Separator == "" || options.Separator == "\t" {
			// CSV input may have another separator or escape than --to csv promises.
			return inputFormat != outputFormat || f.To == format.CSV || options.Escape != 0 && f.To != ""
		}
		// As in sort -t, -o x.csv, such lines are CSV already.
		return f.To != "" || outputFormat != format.CSV || options.Separator != "," && options.Separator != ";"
	}
	fileNames := options.Files
	if len(fileNames) == 0 {
		fileNames = []string{"-"}
	}
	convertsRows := outputFormat != "" && slices.ContainsFunc(fileNames, needsConversion)
	if f.Flatten && !convertsRows {
		return false, NewUsageError(errors.New(
			"--flatten applies to converted rows, but these are printed unchanged; add --to tsv, or omit --flatten"))
	}
	return convertsRows, nil
}

// PrintsTextLines reports whether whole lines of inputFormat need no encoding, so that a TAB in them is no error.
func (f OutputFlags) PrintsTextLines(inputFormat format.Name) bool {
	return inputFormat == format.Text && f.OutputFormat() == ""
}

// DescribeInputColumns returns the schema of an output that has the columns of reader, as text.
func DescribeInputColumns(reader *input.Reader) encode.Schema {
	schema := encode.Schema{PrintsHeader: reader.Options().Header}
	for _, name := range reader.Header.Names()[:reader.Header.BaseLen()] {
		schema.Columns = append(schema.Columns, encode.Column{Name: cell.Escape(name)})
	}
	return schema
}
