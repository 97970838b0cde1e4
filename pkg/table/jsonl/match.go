package jsonl

// matchPaddingBytes is how far past a line's LF the vector loads of a matcher may reach.
const matchPaddingBytes = 64

// batch is the values of consecutive records.
type batch struct {
	values      []value // slotCount for each row; all absent before a match
	slotCount   int
	maxRowCount int
	isASCII     bool // set by a matcher if it knows that the matched strings are ASCII, hence valid UTF-8
}

func (b *batch) getRow(index int) []value { return b.values[index*b.slotCount:][:b.slotCount] }

// matchRecordsGo walks the automaton over the lines of text until one does not match or the batch is full.
// It returns the number and the length of the lines that matched, and may leave values in one more row.
// The caller must validate their UTF-8 unless b.isASCII is set.
func matchRecordsGo(start *step, text []byte, b *batch) (rowCount, length int) {
	b.isASCII = false
	for rowCount < b.maxRowCount && length < len(text) {
		end := matchRecord(start, text, length, b.getRow(rowCount))
		if end == invalid {
			break
		}
		length = end
		rowCount++
	}
	return rowCount, length
}

func matchRecord(current *step, text []byte, offset int, values []value) int {
	for current != nil && current.action != actionFail {
		start := offset + int(current.length)
		end := invalid
		hasEscapes := false
		if start <= len(text) && string(text[offset:start]) == string(current.literal[:current.length]) {
			switch {
			case current.action == actionScalar, current.action == actionKey && text[start] == '"':
				end, hasEscapes = skipScalar(text, start)
			case current.action != actionKey:
				end = start
			}
		}
		switch {
		case end == invalid:
			current = current.alternative
			continue
		case current.action == actionAccept:
			return end
		case current.slot == noSlot:
		case current.action == actionClose:
			values[current.slot].end = uint32(end)
		case values[current.slot].isPresent():
			return invalid
		case current.action == actionOpen:
			values[current.slot] = newValue(start-1, end, false)
		default:
			values[current.slot] = newValue(start, end, hasEscapes)
		}
		current, offset = current.next, end
	}
	return invalid
}
