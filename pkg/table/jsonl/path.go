package jsonl

import (
	"bytes"
	"math"
	"strconv"
	"strings"

	"mrkit/pkg/table/cell"
)

// noSlot is the slot of a path that no column reads.
const noSlot = -1

// pathNode is a node of the trie of paths, whose edges are the segments between dots, escaped as cells.
// A nil node stands for any path outside the trie.
type pathNode struct {
	children     map[string]*pathNode
	slot         int
	isColumn     bool
	elementLimit int       // no array element from this index on is read
	startsKey    [256]bool // false if no key that is read starts with this byte
}

func newPathNode() *pathNode { return &pathNode{slot: noSlot} }

func (n *pathNode) insertPath(path string, isRead bool) *pathNode {
	for segment := range strings.SplitSeq(cell.Escape(path), ".") {
		if n.children == nil {
			n.children = map[string]*pathNode{}
		}
		if n.children[segment] == nil {
			n.children[segment] = newPathNode()
		}
		if isRead {
			n.markRead(segment)
		}
		n = n.children[segment]
	}
	n.isColumn = true
	return n
}

func (n *pathNode) markRead(segment string) {
	// A key may start with an escape. An empty segment is followed by a dot or by the closing quote.
	n.startsKey['\\'] = true
	n.startsKey[(segment + ".")[0]] = true
	n.startsKey[(segment + `"`)[0]] = true
	index, err := strconv.Atoi(segment)
	if err == nil && index < math.MaxInt {
		n.elementLimit = max(n.elementLimit, index+1)
	}
}

func (n *pathNode) getSlot() int {
	if n == nil {
		return noSlot
	}
	return n.slot
}

func (n *pathNode) getElementLimit() int {
	if n == nil {
		return 0
	}
	return n.elementLimit
}

// findKey follows one edge per segment of key, which is escaped as a cell.
func (n *pathNode) findKey(key []byte) *pathNode {
	for hasMore := true; hasMore && n != nil; {
		var segment []byte
		segment, key, hasMore = bytes.Cut(key, []byte{'.'})
		n = n.children[string(segment)]
	}
	return n
}

func (n *pathNode) findElement(index int) *pathNode {
	if index >= n.getElementLimit() {
		return nil
	}
	var digits [20]byte
	return n.children[string(strconv.AppendInt(digits[:0], int64(index), 10))]
}
