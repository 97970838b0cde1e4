package join

// A row of JSON Lines has its printed columns first, which are the top-level keys. Hidden columns follow: the nested
// key fields and, if the printed cells are JSON text, the plain text of every key field. Rows are truncated to Width.

import (
	"encoding/json/jsontext"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"mrkit/pkg/table/cell"
	"mrkit/pkg/table/jsonl"
	"mrkit/pkg/table/record"
)

// A side is a Table and the statistics that its parsers collect.
type side struct {
	Table
	name             string // "left" or "right", as in the flags
	printedKeyFields []int  // KeyFields, or the columns that hold their JSON text
	hasJSONCells     bool   // the printed cells are JSON text
	fill             string // Options.Fill as such a cell

	firstRowWidth atomic.Int64 // 0 until it is known
	sample        sample

	mutex        sync.Mutex // guards the fields below
	maxWidth     int
	widestRow    locatedRowWidth
	narrowestRow locatedRowWidth
}

// initialize chooses the columns that the side's reader decodes.
func (s *side) initialize(name string, table Table, options *Options) error {
	s.Table, s.name = table, name
	s.printedKeyFields = table.KeyFields
	s.fill = options.Fill
	header := s.getHeader()
	if s.IsProjected {
		s.Reader.Project(s.KeyFields)
	}
	if !header.IsOpen() || s.IsProjected {
		return nil
	}
	s.Width = header.BaseLen()
	if name == "left" && options.Kind == Full { // an unmatched RIGHT row needs a column for each key field
		s.Width = header.Len()
	}
	if table.Width != 0 && table.Width != s.Width {
		return fmt.Errorf("--%s-width is %d, but the JSON records have %d columns; set it to %[3]d",
			name, table.Width, s.Width)
	}
	if !options.PrintsJSON {
		return nil
	}
	if options.PrintsLeftLines && name == "left" {
		s.selectWholeRecords()
		return nil
	}
	s.KeyFields = header.ConvertToRawJSON(s.KeyFields)
	s.hasJSONCells = true
	fill, err := appendJSONString(nil, []byte(options.Fill))
	s.fill = string(fill)
	return err
}

// selectWholeRecords makes the record's line the only printed column, so that a record may have any keys.
func (s *side) selectWholeRecords() {
	s.KeyFields = s.getHeader().ReplaceByRawColumn(jsonl.RecordPath, s.KeyFields)
	s.printedKeyFields = s.KeyFields
	s.Width = 1
	s.Reader.Project(append([]int{0}, s.KeyFields...))
}

// appendJSONString converts a cell to JSON text. An empty cell stays empty, which stands for null.
func appendJSONString(dst, text []byte) ([]byte, error) {
	if len(text) == 0 {
		return dst, nil
	}
	if cell.HasEscapes(text) {
		text = cell.AppendUnescaped(nil, text)
	}
	dst, err := jsontext.AppendQuote(dst, text)
	if err != nil {
		return dst, fmt.Errorf("%s is not UTF-8, so JSON cannot hold it; set --encoding, or use --to csv",
			record.Quote(text))
	}
	return dst, nil
}

// getHeader returns nil if the side has no header or no reader.
func (s *side) getHeader() *record.Header {
	if s.Reader == nil {
		return nil
	}
	return s.Reader.Header
}

// hasHiddenKeyFields reports whether a printed row lacks any of KeyFields.
func (s *side) hasHiddenKeyFields() bool {
	return s.getHeader().IsOpen() && slices.Max(s.KeyFields) >= s.Width
}

// getWidth returns the side's field count: Width if it is set, or else the maximum so far.
func (s *side) getWidth() int {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return max(s.Width, s.maxWidth)
}

// getPrintedWidth is getWidth for LEFT. It includes the key fields, and the chunks that are still being parsed.
func (s *side) getPrintedWidth() int {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.Width > 0 {
		return s.Width
	}
	return max(s.widestRow.fieldCount, slices.Max(s.printedKeyFields)+1)
}

func (s *side) updateMaxWidth(width int) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.maxWidth = max(s.maxWidth, width)
}
