package input

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/dustin/go-humanize"

	"mrkit/pkg/table/format"
	"mrkit/pkg/table/record"
)

var (
	// errLongLine is replaced by newLongLineError once the line number is known.
	errLongLine = errors.New("line too long")
	errBareCR   = errors.New("a carriage return with no line feed after it is ambiguous; " +
		"add --cr newline if it ends a line, or --cr data if it is part of one")
)

func (f *inputFile) newLineError(line int, err error) error {
	return &record.LineError{File: f.Name, Line: line, Err: err}
}

func (f *inputFile) newLongLineError() error {
	limit := f.reader.plan.maxLineBytes
	hint := "increase --mem to four times its length"
	if limit == maxLimitBytes {
		hint = "split it"
	}
	if f.schema.IsCSV() {
		hint = "look for a quote that is never closed, or " + hint
	}
	return record.NewLimitError("the line is longer than %s, the limit; %s", humanize.IBytes(uint64(limit)), hint)
}

// addQuotingHint wraps a CSV syntax error in row.
func (f *inputFile) addQuotingHint(err error, row []byte) error {
	if f.schema.Escape == 0 && bytes.Contains(row, []byte(`\"`)) {
		return fmt.Errorf(`%w; add %s '\' if a backslash escapes quotes, as Spark and MySQL write them`,
			err, f.opts.formatFlag("escape"))
	}
	if f.opts.IsPartial {
		return fmt.Errorf("%w; if a quoted field has a line break, a Streaming job may split its row, "+
			"so convert the input with mr-select --to jsonl first", err)
	}
	return fmt.Errorf("%w; put the whole field in quotes and double those inside it, "+
		"or set %s if %q is not the separator",
		err, f.opts.formatFlag("separator"), format.Delimiter(f.schema.Separator))
}

// formatFlag returns a flag as the user must write it for this input.
func (o *Options) formatFlag(name string) string {
	if name == "separator" && o.FlagPrefix == "" {
		return "-t"
	}
	return "--" + o.FlagPrefix + name
}

// suggestSkip returns the hint for a title that ends at line lineCount.
func (o *Options) suggestSkip(lineCount int) string {
	if o.SkipLineCount > 0 {
		return fmt.Sprintf("increase %s to %d to drop a title row", o.formatFlag("skip"), lineCount)
	}
	return fmt.Sprintf("drop title rows with %s N", o.formatFlag("skip"))
}

// describeRow returns the context that selects the hints for the bad row at Data[offset].
func (c *Chunk) describeRow(offset int) record.RowContext {
	opts := &c.reader.opts
	if c.Format == format.JSONL {
		return record.RowContext{
			CanSkipBad: true, HasNumberFlags: c.reader.hasNumberFlags, IsCSV: true, Header: c.reader.Header,
		}
	}
	isFirstRow := c.IsFirst && !opts.Intermediate && len(bytes.TrimSpace(c.Data[:offset])) == 0
	return record.RowContext{
		CanSkipBad:     !opts.Intermediate,
		CanAddHeader:   isFirstRow && !opts.Header,
		CanSkipTitle:   isFirstRow && !opts.Header,
		HasNumberFlags: c.reader.hasNumberFlags,
		Header:         c.reader.Header,
		IsCSV:          c.IsCSV(),
		HasSeparator:   opts.Separator != "",
	}
}
