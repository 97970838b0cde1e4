package cli

import (
	"cmp"

	"mrkit/pkg/table/format"
)

// InputOverrides holds the flags in which one of a tool's inputs differs from the others.
// A tool embeds it once for each input, with a prefix such as "left-".
type InputOverrides struct {
	From      format.Name `enum:",tsv,csv,jsonl,whitespace,text" default:"" placeholder:"FORMAT" help:"--from for this input."`
	Escape    string      `placeholder:"CHAR" help:"--escape for this input."`
	Separator string      `placeholder:"SEP" help:"-t for this input."`
	CSV       *bool       `name:"csv" negatable:"" help:"--csv for this input."`
	Header    *bool       `negatable:"" help:"-H for this input."`
	Skip      *int        `placeholder:"N" help:"--skip for this input."`
	Encoding  string      `placeholder:"NAME" help:"--encoding for this input."`
}

// Apply returns the shared flags, with those that are given for this input replaced.
// Hints about this input then name its flags with prefix.
func (o InputOverrides) Apply(prefix string, reading ReadFlags, table TableFlags) (ReadFlags, TableFlags) {
	table.flagPrefix = prefix
	reading.Encoding = cmp.Or(o.Encoding, reading.Encoding)
	if o.From != "" || o.CSV != nil && (*o.CSV || table.From == format.CSV) {
		table.From, table.CSV = o.From, false
	}
	if o.From != "" && o.From != format.TSV && o.From != format.CSV {
		table.Sep, table.Escape = "", "" // the shared flags describe the other inputs
	}
	table.Sep = cmp.Or(o.Separator, table.Sep)
	table.Escape = cmp.Or(o.Escape, table.Escape)
	table.CSV = *cmp.Or(o.CSV, &table.CSV)
	table.Header = *cmp.Or(o.Header, &table.Header)
	table.Skip = *cmp.Or(o.Skip, &table.Skip)
	return reading, table
}
