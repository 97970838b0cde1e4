package format

// Name is a value of --from or --to. The empty name means that the user has chosen none.
type Name string

// The formats. Whitespace and Text are only read; Excel and Table are only written.
const (
	TSV        Name = "tsv"
	CSV        Name = "csv"
	JSONL      Name = "jsonl"
	Whitespace Name = "whitespace" // fields are runs of bytes other than space and TAB
	Text       Name = "text"       // a line is one field
	Excel      Name = "excel"
	Table      Name = "table"
)

// LookupSuffix returns the format that a lower-case file suffix such as ".csv" stands for, or "".
func LookupSuffix(suffix string) Name {
	switch suffix {
	case ".tsv":
		return TSV
	case ".csv":
		return CSV
	case ".jsonl", ".ndjson", ".json":
		return JSONL
	}
	return ""
}
