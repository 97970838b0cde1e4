package reader

// Record assembly: the entries of a nested field's leaves become one JSON value for each row. A null or empty value has
// one entry in each of its leaves, so the levels of its first leaf decide its structure.

import (
	"encoding/json/jsontext"

	"mrkit/pkg/engine/memory"
)

// leafEntries is a batch's entries of one leaf. The levels are set only for the leaves of nested fields.
type leafEntries struct {
	cells                  [][]byte
	repetition, definition []uint8
	next                   int // the assembler's position
}

type assembler struct {
	field *field
	// leaves holds the field's leaves. The leaves of a node start at its firstLeaf minus that of the field's node.
	leaves    []leafEntries
	isCorrupt bool
}

// assembleRows sets cells to the field's value in each row, and appends their text to buffer.
func (a *assembler) assembleRows(cells [][]byte, buffer *cellBuffer) error {
	root := a.field.node
	text := buffer.text
	for row := range cells {
		text = reserveCell(text, len(cells[max(0, row-1)]))
		start := len(text)
		if a.peekDefinition(root) < root.presentLevel {
			a.skipEntry(root)
		} else {
			text = a.appendValue(text, root)
		}
		cells[row] = text[start:]
	}
	buffer.text = text
	for i := range a.leaves {
		if a.isCorrupt || a.leaves[i].next != len(a.leaves[i].cells) {
			return newCorruptionError("the levels of its leaves disagree")
		}
	}
	return nil
}

func (a *assembler) getFirstLeaf(n *node) *leafEntries {
	return &a.leaves[n.firstLeaf-a.field.node.firstLeaf]
}

func (a *assembler) peekDefinition(n *node) uint8 {
	leaf := a.getFirstLeaf(n)
	if leaf.next >= len(leaf.definition) {
		a.isCorrupt = true
		return 0
	}
	return leaf.definition[leaf.next]
}

// skipEntry consumes a null or empty value.
func (a *assembler) skipEntry(n *node) {
	offset := a.field.node.firstLeaf
	for i := n.firstLeaf; i < n.endLeaf; i++ {
		a.leaves[i-offset].next++
	}
}

func (a *assembler) appendValue(dst []byte, n *node) []byte {
	definition := a.peekDefinition(n)
	switch {
	case definition < n.presentLevel || a.isCorrupt:
		a.skipEntry(n)
		return append(dst, "null"...)
	case n.kind == leafNode:
		leaf := a.getFirstLeaf(n)
		leaf.next++
		return memory.Append(dst, leaf.cells[leaf.next-1])
	case n.kind == structNode:
		separator := byte('{')
		for _, child := range n.children {
			dst = append(dst, separator)
			dst = append(dst, child.jsonKey...)
			dst = a.appendValue(dst, child)
			separator = ','
		}
		return append(dst, '}')
	}
	brackets := "[]"
	if n.kind == mapNode {
		brackets = "{}"
	}
	dst = append(dst, brackets[0])
	if definition == n.presentLevel {
		a.skipEntry(n)
	} else {
		dst = a.appendElements(dst, n)
	}
	return append(dst, brackets[1])
}

// appendElements prints the elements of a list or the entries of a map, of which there is at least one.
func (a *assembler) appendElements(dst []byte, n *node) []byte {
	leaf := a.getFirstLeaf(n)
	for {
		if n.kind == mapNode {
			dst = a.appendMapEntry(dst, n)
		} else {
			dst = a.appendValue(dst, n.children[0])
		}
		if leaf.next >= len(leaf.repetition) || leaf.repetition[leaf.next] < n.repetitionLevel {
			return dst
		}
		dst = append(dst, ',')
	}
}

// appendMapEntry quotes the JSON text of a key that is not a string.
func (a *assembler) appendMapEntry(dst []byte, n *node) []byte {
	start := len(dst)
	dst = a.appendValue(dst, n.children[0])
	if dst[start] != '"' {
		dst = appendJSONString(dst[:start], string(dst[start:]))
	}
	dst = append(dst, ':')
	if len(n.children) == 1 {
		return append(dst, "null"...)
	}
	return a.appendValue(dst, n.children[1])
}

// appendJSONString quotes a name. Invalid UTF-8, which the format forbids there, becomes U+FFFD.
func appendJSONString(dst []byte, name string) []byte {
	dst, _ = jsontext.AppendQuote(dst, name)
	return dst
}
