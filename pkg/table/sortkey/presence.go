package sortkey

import (
	"bytes"
	"fmt"
	"math"
	"strings"
	"sync"
	"sync/atomic"

	"mrkit/pkg/table/input"
	"mrkit/pkg/table/record"
)

// hasStart reports whether line has the field, and the character, at which the key starts.
func (k *Key) hasStart(line []byte, separator string) bool {
	if separator != BlankRuns && k.StartChar == 0 {
		return bytes.Count(line, []byte(separator)) >= k.StartField
	}
	return skipFields(line, 0, k.StartField, separator)+k.StartChar < len(line)
}

// endsBeforeStart reports whether the key of line is empty because of its end position, as 2.2,1.2 mostly is.
func (k *Key) endsBeforeStart(line []byte, separator string) bool {
	start, end := k.Locate(line, separator)
	return k.EndChar > 0 && end == start && start < len(line)
}

// hasText reports whether the key of line has anything but blanks and separators.
func (k *Key) hasText(line []byte, separator string) bool {
	start, end := k.Locate(line, separator)
	for text := line[start:end]; len(text) > 0; {
		switch {
		case separator != BlankRuns && bytes.HasPrefix(text, []byte(separator)):
			text = text[len(separator):]
		case isBlank(text[0]):
			text = text[1:]
		default:
			return true
		}
	}
	return false
}

// Presence finds missing keys: those that some row lacks, and that have no text in any other. By GNU's rules
// such a key is always empty, so that all rows tie and -u keeps only one. It is safe for concurrent use.
type Presence struct {
	keys   []Key
	states []keyState // parallel to keys
	mu     sync.Mutex // guards each firstRow
}

// keyState is what a Presence has observed of one key.
type keyState struct {
	hasText       atomic.Bool
	firstRow      *MissingKeyError // the earliest row that lacks the key and is not empty, or nil
	firstSequence atomic.Int64     // of firstRow's chunk
}

// NewPresence returns a Presence that has observed no rows.
func NewPresence(keys []Key) *Presence {
	p := &Presence{keys: keys, states: make([]keyState, len(keys))}
	for i, key := range keys {
		p.states[i].firstSequence.Store(math.MaxInt64)
		p.states[i].hasText.Store(key.StartField == 0 && key.StartChar == 0) // no row can lack this key
	}
	return p
}

// IsComplete reports whether no key can be missing, so that no more rows need be observed.
func (p *Presence) IsComplete() bool {
	for i := range p.states {
		if !p.states[i].hasText.Load() {
			return false
		}
	}
	return true
}

// Observe records the keys of the row at chunk.Data[offset], whose fields separator delimits. It returns IsComplete.
func (p *Presence) Observe(chunk *input.Chunk, offset int, row, fields []byte, separator string) bool {
	for i := range p.keys {
		key, state := &p.keys[i], &p.states[i]
		switch {
		case state.hasText.Load():
		case key.hasText(fields, separator):
			state.hasText.Store(true)
		case int64(chunk.Sequence) >= state.firstSequence.Load():
		case record.IsEmpty(row):
		case key.endsBeforeStart(fields, separator):
			p.recordFirstRow(i, chunk, offset, row, true)
		case !key.hasStart(fields, separator):
			p.recordFirstRow(i, chunk, offset, row, false)
		}
	}
	return p.IsComplete()
}

func (p *Presence) recordFirstRow(keyIndex int, chunk *input.Chunk, offset int, row []byte, endsBeforeStart bool) {
	const sampleBytes = 1 << 10
	p.mu.Lock()
	defer p.mu.Unlock()
	state := &p.states[keyIndex]
	if int64(chunk.Sequence) < state.firstSequence.Load() {
		state.firstSequence.Store(int64(chunk.Sequence))
		state.firstRow = &MissingKeyError{
			key:             &p.keys[keyIndex],
			file:            chunk.FileName,
			line:            chunk.FirstLine + bytes.Count(chunk.Data[:offset], []byte{'\n'}),
			row:             string(row[:min(len(row), sampleBytes)]),
			endsBeforeStart: endsBeforeStart,
			context:         record.RowContext{IsCSV: chunk.IsCSV(), Separator: chunk.Separator},
		}
	}
}

// FindMissing returns the error for the first missing key, or nil. hasSeparator says whether -t is given.
// It must follow all calls of Observe, unless IsComplete is true.
func (p *Presence) FindMissing(hasSeparator bool) *MissingKeyError {
	for i := range p.states {
		state := &p.states[i]
		if !state.hasText.Load() && state.firstRow != nil {
			state.firstRow.context.HasSeparator = hasSeparator
			return state.firstRow
		}
	}
	return nil
}

// MissingKeyError is a missing key, with the first row that lacks it as an example.
type MissingKeyError struct {
	key       *Key
	file, row string
	line      int
	context   record.RowContext

	endsBeforeStart bool // the row has the key's start, but its end is not after that
}

// SuggestsSeparator reports whether the first row would have the key's field under another separator.
func (e *MissingKeyError) SuggestsSeparator() bool { return e.suggestSeparators() != nil }

func (e *MissingKeyError) suggestSeparators() []string {
	if e.key.StartField == 0 || e.endsBeforeStart {
		return nil
	}
	return e.context.SuggestSeparators(e.row, e.key.StartField+1)
}

func (e *MissingKeyError) Error() string {
	if e.endsBeforeStart {
		return fmt.Sprintf("%s:%d: a sort key ends before it starts in the row %s, and has no text in any other row; "+
			"check the end position in -k", e.file, e.line, record.Quote([]byte(e.row)))
	}
	start := fmt.Sprintf("field %d", e.key.StartField+1)
	if e.key.StartChar > 0 {
		start = fmt.Sprintf("character %d of %s", e.key.StartChar+1, start)
	}
	hints := e.suggestSeparators()
	if hints != nil && !e.context.IsCSV && !e.context.HasSeparator && len(strings.Fields(e.row)) > e.key.StartField {
		hints = append(hints, "for fields between runs of blanks, as in GNU sort, add --from whitespace")
	}
	hints = append(hints, "check the field's position")
	return fmt.Sprintf("%s:%d: a sort key starts at %s, which the row %s lacks, and where no other row has text; %s",
		e.file, e.line, start, record.Quote([]byte(e.row)), strings.Join(hints, "; "))
}
