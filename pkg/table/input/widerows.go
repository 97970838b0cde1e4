package input

// A row with more fields than the header, or than a CSV file's first row, is a bad row even if the extra
// fields are empty: an unquoted separator within a value shifts an empty last field in exactly that way.

import (
	"bytes"
	"fmt"
	"unicode/utf8"

	"mrkit/pkg/engine/scan"
	"mrkit/pkg/table/format"
	"mrkit/pkg/table/record"
)

// eraseWideLines rejects the wide rows of a chunk that has been converted to TSV.
func (c *Chunk) eraseWideLines() error {
	if !c.decoder.HasWideTSVLine() {
		return nil
	}
	return c.ForEachLine(func(line []byte, offset int) error {
		fieldCount := bytes.Count(line, []byte{'\t'}) + 1
		if fieldCount <= c.file.schema.MaxFieldCount {
			return nil
		}
		if record.IsEmpty(line) && !record.KeepsEmptyRow(fieldCount, c.EmptyRowWidth) {
			return nil
		}
		return c.eraseLine(line, offset, c.file.newTooManyFieldsError(fieldCount))
	})
}

// filterRawLines removes the wide rows and, under SkipEmpty, the empty rows of a Raw chunk that is not CSV.
func (c *Chunk) filterRawLines() error {
	schema := &c.file.schema
	mayHaveWideLine := schema.MaxFieldCount > 0 && (c.reader.opts.ZeroTerminated || c.decoder.MayHaveWideLine())
	if !mayHaveWideLine && !schema.SkipsEmpty {
		return nil
	}
	c.removalMask = scan.NewEmptyMask(c.removalMask, len(c.Data))
	separator := []byte(schema.Separator)
	var removedOffsets []int
	removedBytes := 0
	err := c.ForEachLine(func(line []byte, offset int) error {
		isWide := mayHaveWideLine && bytes.Count(line, separator) >= schema.MaxFieldCount && !schema.SkipsRow(line)
		if !isWide && (!schema.SkipsEmpty || !schema.SkipsRow(line)) {
			return nil
		}
		scan.MarkRange(c.removalMask, offset, offset+len(line)+1)
		removedOffsets = append(removedOffsets, offset-removedBytes)
		removedBytes += len(line) + 1
		if isWide {
			return c.RejectRow(offset, c.file.newTooManyFieldsError(bytes.Count(line, separator)+1))
		}
		return nil
	})
	if err == nil && removedOffsets != nil {
		c.Data = scan.RemoveMasked(c.Data, c.removalMask)
		c.removedOffsets = removedOffsets
	}
	return err
}

func (f *inputFile) newTooManyFieldsError(fieldCount int) error {
	delimiter := format.Delimiter(f.schema.Separator)
	hint := fmt.Sprintf("quote any field that contains %q", delimiter)
	if utf8.RuneCountInString(delimiter) > 1 { // CSV cannot have this separator
		hint = fmt.Sprintf("remove %q from within the fields", f.schema.Separator)
	} else if !f.schema.IsCSV() {
		hint += " and add " + f.opts.formatFlag("csv")
	}
	if f.opts.Header {
		hint += ", or give the header a name for every field, even an empty last one"
	} else {
		hint += ", or " + f.opts.suggestSkip(f.preambleLineCount+1)
	}
	return fmt.Errorf("the row has %d fields but the first row has %d; %s", fieldCount, f.schema.MaxFieldCount, hint)
}
