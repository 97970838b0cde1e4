package expr

// The regexp package simulates an NFA, and so visits a set of instructions for every byte. lazyDFA does the
// subset construction on demand instead, as RE2 does: it computes each transition once, and caches it.
// When the cache is full, a match that needs a new state falls back to regexp.
//
// Memory: up to bytesPerState for each of maxStateCount states.

import (
	"bytes"
	"encoding/binary"
	"regexp"
	"regexp/syntax"
	"slices"
	"unicode/utf8"
)

// A stateID is an index in lazyDFA.states. The IDs below startState are sentinels.
type stateID uint16

const (
	notComputed stateID = iota
	matchState
	deadState
	cacheFull
	startState
)

const (
	minCachedStates         = 16
	maxCachedStates         = 1024
	maxStateInstructions    = 256
	runeTransitionsPerState = 16      // on average
	bytesPerState           = 3 << 10 // at most, including its part of lazyDFA.runeTransitions

	endOfText = -1 // a rune, as syntax.EmptyOpContext takes it
)

// transitionRow holds one state's transitions on each ASCII character and, at endOfTextIndex, on endOfText.
type transitionRow [utf8.RuneSelf + 1]stateID

const endOfTextIndex = utf8.RuneSelf

// lazyDFA is not safe for concurrent use.
type lazyDFA struct {
	pattern   *regexp.Regexp
	program   *syntax.Prog
	prefix    []byte // of every match
	isLiteral bool   // prefix is the whole pattern

	maxStateCount    int
	states           []dfaState
	stateIDs         map[string]stateID
	asciiTransitions []transitionRow // by state
	runeTransitions  map[transitionKey]stateID
}

// dfaState is a set of NFA instructions, before their epsilon closure.
type dfaState struct {
	instructions []uint32
	previousRune rune // represents the previous character's class, for ^ and \b: endOfText, '\n', 'a' or ' '
}

type transitionKey struct {
	from stateID
	char rune
}

func compileProgram(pattern *regexp.Regexp) *syntax.Prog {
	tree, _ := syntax.Parse(pattern.String(), syntax.Perl) // cannot fail, as regexp has parsed it
	program, _ := syntax.Compile(tree.Simplify())
	return program
}

func newLazyDFA(pattern *regexp.Regexp, maxBytes int) *lazyDFA {
	program := compileProgram(pattern)
	prefix, isLiteral := program.Prefix()
	d := &lazyDFA{
		pattern:          pattern,
		program:          program,
		prefix:           []byte(prefix),
		isLiteral:        isLiteral,
		maxStateCount:    max(minCachedStates, min(maxCachedStates, maxBytes/bytesPerState)),
		states:           make([]dfaState, startState),
		stateIDs:         map[string]stateID{},
		asciiTransitions: make([]transitionRow, startState),
		runeTransitions:  map[transitionKey]stateID{},
	}
	d.internState(dfaState{previousRune: endOfText})
	return d
}

// match reports whether text contains a match.
func (d *lazyDFA) match(text []byte) bool {
	rest := text
	if d.isLiteral || len(d.prefix) > 0 && len(text) > 32 {
		offset := bytes.Index(text, d.prefix)
		if offset < 0 || d.isLiteral {
			return offset >= 0
		}
		rest = text[offset:] // a pattern with a literal prefix does not depend on the preceding text
	}
	state := startState
	table := d.asciiTransitions
	for i := 0; i < len(rest) && state >= startState; {
		firstByte := rest[i]
		if firstByte < utf8.RuneSelf && table[state][firstByte] != notComputed {
			state = table[state][firstByte]
			i++
			continue
		}
		char, size := utf8.DecodeRune(rest[i:])
		state = d.getTransition(state, char)
		i += size
		table = d.asciiTransitions // it may have been reallocated
	}
	if state >= startState {
		if table[state][endOfTextIndex] == notComputed {
			table[state][endOfTextIndex] = d.computeTransition(state, endOfText) // adds no state
		}
		return table[state][endOfTextIndex] == matchState
	}
	return state == matchState || state == cacheFull && d.pattern.Match(text)
}

// getTransition is the slow path of match, for a new transition or a character that is not ASCII.
func (d *lazyDFA) getTransition(from stateID, char rune) stateID {
	if char < utf8.RuneSelf {
		to := d.computeTransition(from, char)
		d.asciiTransitions[from][char] = to
		return to
	}
	if to, ok := d.runeTransitions[transitionKey{from, char}]; ok {
		return to
	}
	if len(d.runeTransitions) == runeTransitionsPerState*d.maxStateCount {
		return cacheFull
	}
	to := d.computeTransition(from, char)
	d.runeTransitions[transitionKey{from, char}] = to
	return to
}

// computeTransition takes the epsilon closure of a state, and advances it over char.
// The closure includes the program's start, because a match may begin at any character.
func (d *lazyDFA) computeTransition(from stateID, char rune) stateID {
	assertions := syntax.EmptyOpContext(d.states[from].previousRune, char)
	stack := append(slices.Clone(d.states[from].instructions), uint32(d.program.Start))
	isVisited := map[uint32]bool{}
	next := dfaState{previousRune: ' '}
	for len(stack) > 0 {
		index := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		if isVisited[index] {
			continue
		}
		isVisited[index] = true
		instruction := &d.program.Inst[index]
		switch instruction.Op {
		case syntax.InstMatch:
			return matchState
		case syntax.InstAlt, syntax.InstAltMatch:
			stack = append(stack, instruction.Out, instruction.Arg)
		case syntax.InstCapture, syntax.InstNop:
			stack = append(stack, instruction.Out)
		case syntax.InstEmptyWidth:
			if syntax.EmptyOp(instruction.Arg)&^assertions == 0 {
				stack = append(stack, instruction.Out)
			}
		case syntax.InstRune, syntax.InstRune1, syntax.InstRuneAny, syntax.InstRuneAnyNotNL:
			if instruction.MatchRune(char) {
				next.instructions = append(next.instructions, instruction.Out)
			}
		}
	}
	if char == endOfText || next.instructions == nil && d.program.StartCond()&syntax.EmptyBeginText != 0 {
		return deadState
	}
	if syntax.IsWordChar(char) {
		next.previousRune = 'a'
	} else if char == '\n' {
		next.previousRune = char
	}
	slices.Sort(next.instructions)
	next.instructions = slices.Compact(next.instructions)
	return d.internState(next)
}

// internState returns the ID of state, which it adds if it is new and the cache has capacity.
func (d *lazyDFA) internState(state dfaState) stateID {
	key := []byte{byte(state.previousRune)}
	for _, index := range state.instructions {
		key = binary.AppendUvarint(key, uint64(index))
	}
	if id, ok := d.stateIDs[string(key)]; ok {
		return id
	}
	if len(d.states) == d.maxStateCount || len(state.instructions) > maxStateInstructions {
		return cacheFull
	}
	id := stateID(len(d.states))
	d.stateIDs[string(key)] = id
	d.states = append(d.states, state)
	d.asciiTransitions = append(d.asciiTransitions, transitionRow{})
	return id
}
