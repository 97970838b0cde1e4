package jsonl

// Records of one file differ in their values, but repeat the text between them: punctuation, keys and spaces. A
// layoutGraph is a finite automaton over that text, built lazily from records that parser has accepted.
//
// A state is a context: the key or array index at each open level, just after a value. A step leaves a state by
// matching a literal and then, usually, any valid scalar. For {"id":7,"req":{"path":"/"}} the literals are
//
//	{"id":      ,"req":{"path":      }} and the LF
//
// What a literal means, and whether it is valid, depends only on the context. So every walk from the start state to the
// end of a line is a valid record, even if its steps come from different records, and optional keys or arrays of
// varying length add few steps. Array indexes beyond the last one that is read are one context, which makes a loop.
// Likewise, an object that has had many distinct keys, none of which can be read, is a dictionary: its keys are skipped
// like values.
//
// Memory is about maxGraphBytes for each worker; a full graph is discarded.

import (
	"bytes"
	"encoding/binary"
)

const (
	maxLiteralBytes   = 32 // one vector
	maxAlternatives   = 48 // steps that leave one state
	minDictionaryKeys = 64
	maxGraphBytes     = 384 << 10
	stepBytes         = 64
	mapBytes          = 256
	mapEntryBytes     = 48
)

// action is what a step does after its literal.
type action uint8

const (
	actionFail     action = iota // the placeholder in a state that has no step yet
	actionScalar                 // skip a scalar, which is the slot's value
	actionKey                    // skip a string, which is a key of a dictionary
	actionOpen                   // the slot's value starts with the literal's last byte
	actionClose                  // the slot's value ends here
	actionContinue               // the text before the next action is longer than one literal
	actionAccept                 // the record ends here
)

// step is a transition of the automaton. A state is represented by the first of its steps.
type step struct {
	transition
	next        *step // the target state
	alternative *step // tried if this step does not match
}

type transition struct {
	literal     [maxLiteralBytes]byte
	literalMask uint32 // one bit for each byte of the literal
	length      uint32
	slot        int32
	action      action
}

type layoutGraph struct {
	start     *step
	states    map[string]*step           // by context
	keySets   map[string]map[string]bool // by the context of an object that may be a dictionary
	byteCount int

	dictionaries    map[string]bool // contexts; they outlive the other fields
	dictionaryBytes int
}

// learnLayout adds the steps of line, a valid record with its LF. It sets values as parseRecord does.
func (g *layoutGraph) learnLayout(line []byte, r *parser, p *Projection, values []value) {
	trimmed := bytes.TrimRight(line, whitespace)
	if hasTabOrCR(trimmed) {
		return // so a matched object or array never needs escaping
	}
	if g.start == nil || g.isFull() {
		g.reset()
	}
	r.recorder = &layoutRecorder{graph: g, line: line, state: g.start}
	err := r.parseRecord(trimmed, p, values)
	if err == nil {
		r.recorder.addSteps(len(line), actionAccept, noSlot)
	}
	r.recorder = nil
}

func (g *layoutGraph) reset() {
	if g.start == nil || g.dictionaryBytes > maxGraphBytes/4 {
		g.dictionaries = map[string]bool{}
		g.dictionaryBytes = 0
	}
	g.start = new(step)
	g.states = map[string]*step{}
	g.keySets = map[string]map[string]bool{}
	g.byteCount = g.dictionaryBytes
}

// countKey notes a key of the object at context. If that makes it a dictionary, the graph is marked as full, so that
// the steps for single keys are discarded.
func (g *layoutGraph) countKey(context, key []byte) {
	keys := g.keySets[string(context)]
	if keys[string(key)] || g.isFull() {
		return
	}
	if keys == nil {
		keys = map[string]bool{}
		g.keySets[string(context)] = keys
		g.byteCount += len(context) + mapBytes
	}
	keys[string(key)] = true
	g.byteCount += len(key) + mapEntryBytes
	if len(keys) == minDictionaryKeys {
		g.dictionaries[string(context)] = true
		g.dictionaryBytes += len(context) + mapEntryBytes
		g.byteCount = maxGraphBytes
	}
}

func (g *layoutGraph) isFull() bool { return g.byteCount >= maxGraphBytes }

// findOrAddStep returns the step of state that has the transition. Its next is nil if it is new.
func (g *layoutGraph) findOrAddStep(state *step, t transition) *step {
	current := state
	for count := 1; current.transition != t; count++ {
		if current.action == actionFail || count == maxAlternatives {
			*current = step{transition: t}
			g.byteCount += stepBytes
			break
		}
		if current.alternative == nil {
			current.alternative = new(step)
		}
		current = current.alternative
	}
	return current
}

func (g *layoutGraph) findOrAddState(context []byte) *step {
	state := g.states[string(context)]
	if state == nil {
		state = new(step)
		g.states[string(context)] = state
		g.byteCount += len(context) + mapEntryBytes
	}
	return state
}

// A context has, for each open level, a quoted key or one of these tags.
const (
	afterBracket = iota // followed by the opening bracket
	inElement           // followed by the index
	afterAnyKey
	inAnyMember
)

// layoutRecorder turns the events of a parser into steps. A nil recorder ignores them.
type layoutRecorder struct {
	graph       *layoutGraph
	line        []byte
	offset      int   // the steps so far cover line up to here
	state       *step // and lead to this state
	context     []byte
	levelStarts []int // offsets in context
}

func (r *layoutRecorder) recordScalar(start, end, slot int) {
	if r != nil {
		r.addSteps(start, actionScalar, slot)
		r.offset = end
	}
}

// recordOpen gets the offset after the opening bracket.
func (r *layoutRecorder) recordOpen(end, slot int) {
	if r == nil {
		return
	}
	r.levelStarts = append(r.levelStarts, len(r.context))
	r.context = append(r.context, afterBracket, r.line[end-1])
	if slot != noSlot {
		r.addSteps(end, actionOpen, slot)
	}
}

// recordClose gets the offset after the closing bracket.
func (r *layoutRecorder) recordClose(end, slot int) {
	if r == nil {
		return
	}
	r.truncateLevel()
	r.levelStarts = r.levelStarts[:len(r.levelStarts)-1]
	if slot != noSlot {
		r.addSteps(end, actionClose, slot)
	}
}

func (r *layoutRecorder) recordKey(start, end int, isSignificant bool) {
	if r == nil {
		return
	}
	r.truncateLevel()
	if !isSignificant && r.graph.dictionaries[string(r.context)] {
		r.context = append(r.context, afterAnyKey)
		r.addSteps(start, actionKey, noSlot)
		r.offset = end
		r.context[len(r.context)-1] = inAnyMember
		return
	}
	if !isSignificant {
		r.graph.countKey(r.context, r.line[start:end])
	}
	r.context = append(r.context, r.line[start:end]...)
}

func (r *layoutRecorder) recordElement(index int) {
	if r != nil {
		r.truncateLevel()
		r.context = binary.AppendUvarint(append(r.context, inElement), uint64(index))
	}
}

func (r *layoutRecorder) truncateLevel() { r.context = r.context[:r.levelStarts[len(r.levelStarts)-1]] }

// addSteps covers line up to end with steps, the last of which has the action and leads to the current context.
// Only actionContinue has a literal of full length, so that it cannot hide an alternative.
func (r *layoutRecorder) addSteps(end int, last action, slot int) {
	for isLast := false; !isLast && !r.graph.isFull(); {
		t := transition{action: actionContinue, slot: noSlot}
		t.length = uint32(copy(t.literal[:], r.line[r.offset:end]))
		t.literalMask = 1<<t.length - 1
		isLast = t.length < maxLiteralBytes
		if isLast {
			t.action, t.slot = last, int32(slot)
		}
		added := r.graph.findOrAddStep(r.state, t)
		switch {
		case added.next != nil:
		case isLast:
			added.next = r.graph.findOrAddState(r.context)
		default:
			added.next = new(step)
		}
		r.state = added.next
		r.offset += int(t.length)
	}
}
