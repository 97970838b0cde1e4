package jsonl

// scanner reads a record by recursive descent. It accepts the same records as parser, UTF-8 aside, but it cannot say
// what is wrong with the others. Its methods return offsets as those of scalar.go do.
type scanner struct {
	text       []byte
	projection *Projection
	values     []value
	key        []byte
}

// scanRecord sets values, by slot, for the first line of text, and returns the offset after its LF.
func (s *scanner) scanRecord(text []byte, p *Projection, values []value) int {
	clear(values)
	s.text, s.projection, s.values = text, p, values
	offset := skipSpace(text, 0)
	if text[offset] != '{' {
		return invalid
	}
	offset = s.scanMembers(offset, p.root, 1)
	if offset == invalid {
		return invalid
	}
	offset = skipSpace(text, offset)
	if text[offset] != '\n' {
		return invalid
	}
	return offset + 1
}

// scanMembers scans the object or array that opens at offset.
func (s *scanner) scanMembers(offset int, node *pathNode, depth int) int {
	if depth > MaxDepth {
		return invalid
	}
	text := s.text
	closer := text[offset] + ('}' - '{') // the square brackets are as far apart
	offset = skipSpace(text, offset+1)
	if text[offset] == closer {
		return offset + 1
	}
	for index := 0; ; index++ {
		var child *pathNode
		if closer == '}' {
			child, offset = s.scanKey(offset, node)
			if offset == invalid {
				return invalid
			}
		} else if index < node.getElementLimit() {
			child = node.findElement(index)
		}
		var end int
		hasEscapes := true
		if text[offset] == '{' || text[offset] == '[' {
			end = s.scanMembers(offset, child, depth+1)
		} else {
			end, hasEscapes = skipScalar(text, offset)
		}
		if end == invalid {
			return invalid
		}
		slot := child.getSlot()
		if slot != noSlot {
			if s.values[slot].isPresent() {
				return invalid
			}
			s.values[slot] = newValue(offset, end, hasEscapes)
		}
		offset = skipSpace(text, end)
		if text[offset] == closer {
			return offset + 1
		}
		if text[offset] != ',' {
			return invalid
		}
		offset = skipSpace(text, offset+1)
	}
}

// scanKey scans a key and its colon, and returns the member's node and the offset of its value.
func (s *scanner) scanKey(offset int, node *pathNode) (child *pathNode, valueOffset int) {
	text := s.text
	if text[offset] != '"' {
		return nil, invalid
	}
	end, hasEscapes := skipString(text, offset)
	if end == invalid {
		return nil, invalid
	}
	if node != nil && (node.startsKey[text[offset+1]] || s.projection.rejectsUnknownKeys) {
		key := text[offset+1 : end-1]
		if hasEscapes {
			s.key = AppendStringCell(s.key[:0], text[offset:end])
			key = s.key
		}
		child = node.findKey(key)
		if s.projection.isUnknownKey(node, child) {
			return nil, invalid
		}
	}
	end = skipSpace(text, end)
	if text[end] != ':' {
		return nil, invalid
	}
	return child, skipSpace(text, end+1)
}
