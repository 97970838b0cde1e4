package jsonl

import (
	"bytes"
	"encoding/json/jsontext"
	"unicode/utf8"

	"mrkit/pkg/table/cell"
)

const whitespace = " \t\r\n"

// parser reads a record with jsontext. It defines which records are valid, and words every error.
type parser struct {
	tokens        jsontext.Decoder
	input         bytes.Buffer
	projection    *Projection
	values        []value
	key           []byte
	unknownKeyErr error            // returned last, as a malformed record is a bad row whatever its keys
	onKey         func(key string) // if set, it gets each top-level key
	recorder      *layoutRecorder  // if set, it gets the record's structure
}

// ListKeys returns the distinct top-level keys of a record, in order. A blank line has none.
func ListKeys(line []byte) ([]string, error) {
	line = bytes.TrimRight(line, whitespace)
	if len(line) == 0 {
		return nil, nil
	}
	var keys []string
	isListed := map[string]bool{}
	r := parser{onKey: func(key string) {
		if !isListed[key] {
			isListed[key] = true
			keys = append(keys, key)
		}
	}}
	err := r.parseRecord(line, NewProjection(nil, false), nil)
	if err != nil {
		return nil, err
	}
	return keys, nil
}

// parseRecord sets values, by slot, to ranges of line, which is not blank and does not end in whitespace.
func (r *parser) parseRecord(line []byte, p *Projection, values []value) error {
	clear(values)
	r.projection, r.values, r.unknownKeyErr = p, values, nil
	r.input = *bytes.NewBuffer(line)
	r.tokens.Reset(&r.input, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	if r.tokens.PeekKind() != '{' {
		return newNotAnObjectError(line)
	}
	if !utf8.Valid(line) {
		return newEncodingError(line)
	}
	err := r.parseValue(p.root)
	if err != nil {
		return describeSyntaxError(line, err)
	}
	if r.getOffset() < len(line) {
		return newTrailingTextError(line, r.getOffset())
	}
	return r.unknownKeyErr
}

func (r *parser) getOffset() int { return int(r.tokens.InputOffset()) }

func (r *parser) parseValue(node *pathNode) error {
	var start int
	var err error
	kind := r.tokens.PeekKind()
	if kind == '{' || kind == '[' {
		start, err = r.parseContainer(node, kind)
	} else {
		start, err = r.parseScalar(node)
	}
	slot := node.getSlot()
	if err != nil || slot == noSlot {
		return err
	}
	if r.values[slot].isPresent() {
		return newTwoValuesError(r.projection.slotPaths[slot], start)
	}
	r.values[slot] = newValue(start, r.getOffset(), kind != 'n')
	return nil
}

func (r *parser) parseScalar(node *pathNode) (start int, err error) {
	text, err := r.tokens.ReadValue()
	if err != nil {
		return 0, err
	}
	start = r.getOffset() - len(text)
	r.recorder.recordScalar(start, r.getOffset(), node.getSlot())
	return start, nil
}

func (r *parser) parseContainer(node *pathNode, kind jsontext.Kind) (start int, err error) {
	_, err = r.tokens.ReadToken()
	if err != nil {
		return 0, err
	}
	start = r.getOffset() - 1
	if r.tokens.StackDepth() > MaxDepth {
		return 0, newDepthError(start)
	}
	r.recorder.recordOpen(r.getOffset(), node.getSlot())
	for index := 0; r.hasMember(); index++ {
		var child *pathNode
		if kind == '{' {
			child, err = r.parseKey(node)
			if err != nil {
				return 0, err
			}
		} else {
			child = node.findElement(index)
			r.recorder.recordElement(min(index, node.getElementLimit()))
		}
		err = r.parseValue(child)
		if err != nil {
			return 0, err
		}
	}
	_, err = r.tokens.ReadToken()
	if err != nil {
		return 0, err
	}
	r.recorder.recordClose(r.getOffset(), node.getSlot())
	return start, nil
}

// hasMember is false on a syntax error too, which the next read returns.
func (r *parser) hasMember() bool {
	next := r.tokens.PeekKind()
	return next != '}' && next != ']' && next != jsontext.KindInvalid
}

func (r *parser) parseKey(node *pathNode) (*pathNode, error) {
	quoted, err := r.tokens.ReadValue()
	if err != nil {
		return nil, err
	}
	r.recorder.recordKey(r.getOffset()-len(quoted), r.getOffset(), r.projection.dependsOnKeys(node))
	r.key = AppendStringCell(r.key[:0], quoted)
	child := node.findKey(r.key)
	if r.onKey != nil && node == r.projection.root {
		r.onKey(cell.Unescape(string(r.key)))
	}
	if r.unknownKeyErr == nil && r.projection.isUnknownKey(node, child) {
		r.unknownKeyErr = &UnknownKeyError{Key: cell.Unescape(string(r.key))}
	}
	return child, nil
}
