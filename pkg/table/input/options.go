package input

import (
	"cmp"
	"sync/atomic"

	"mrkit/pkg/engine/memory"
	"mrkit/pkg/table/format"
	"mrkit/pkg/table/record"
	"mrkit/pkg/table/source"
)

// Options says what to read and how.
type Options struct {
	Files              []string // none, or "-", is stdin
	Budget             memory.Budget
	Encoding           string
	CR                 format.CRMode
	SkipBad            bool                 // count and drop invalid rows
	SkipLineCount      int                  // title lines to drop from each file
	Header             bool                 // each file has a header
	Separator          string               // "" is TAB or, in CSV, is detected from the first rows
	Format             format.Name          // "" is chosen by each file's suffix
	Escape             byte                 // the escape character, or 0
	Missing            record.MissingValues // for the caller; the reader does not change missing values
	AllowsAbsentFields bool                 // a field of JSON Lines may be in no record
	FreeText           bool                 // lines have no fields, and a bare CR ends a line unless CR says otherwise
	Raw                bool                 // do not convert rows to TSV
	AllowsWideRows     bool                 // rows may have more fields than the header or the first row
	ZeroTerminated     bool                 // NUL ends a line, and CR is data
	Stats              *Stats               // may be nil

	SkipEmpty      bool   // drop every empty row
	HasFormatFlags bool   // the user can declare the format, so undeclared CSV is an error
	UsesFields     bool   // the caller of a Raw reader splits the rows, so undeclared CSV is an error
	Intermediate   bool   // a stage wrote the input: its format is not checked, and it has no empty values
	SideFile       bool   // the user names the file in a flag, so binary data is an error even if Intermediate is set
	StartsMidFile  bool   // the input starts in the middle of a file, so its format is not checked
	IsPartial      bool   // the input is one of several splits of a Streaming job
	ReturnsOnIdle  bool   // the caller prints as it reads, although not through ForEachChunk's out
	FlagPrefix     string // of this input's own flags in hints, such as "left-"
}

// ResolveFormat returns the format of a file's rows: Format, or else the one that its suffix stands for, or else TSV.
// A separator, or lines that end in NUL, rule out the formats that cannot have them.
func (o *Options) ResolveFormat(fileName string) format.Name {
	bySuffix := format.LookupSuffix(source.GetFormatSuffix(fileName))
	if o.ZeroTerminated || bySuffix == format.JSONL && o.Separator != "" {
		bySuffix = ""
	}
	return cmp.Or(o.Format, bySuffix, format.TSV)
}

func (o *Options) lineTerminator() byte {
	if o.ZeroTerminated {
		return 0
	}
	return '\n'
}

// Stats counts what was read.
type Stats struct {
	BytesRead  atomic.Int64 // read so far, before decompression
	TotalBytes atomic.Int64 // of all regular files, before decompression
	Lines      atomic.Int64
	BadRows    atomic.Int64 // rows that SkipBad dropped
	EmptyRows  atomic.Int64 // empty rows that contributed to the result
}
