package expr

// The regexp package allocates for each submatch that it returns, so extract runs the same program itself, by
// backtracking. A bitmap of visited (instruction, offset) pairs keeps the search linear in the text's length.
// One character of lookahead prunes most branches, so that a loop such as \S+ rarely needs the stack.
//
// Memory: maxVisitedBits, and a stack entry for each at worst. A longer text or pattern goes to the regexp package.

import (
	"bytes"
	"regexp"
	"regexp/syntax"
	"slices"
	"unicode/utf8"

	"mrkit/pkg/engine/memory"
)

const (
	maxVisitedBits           = 64 << 10
	maxExtractorInstructions = 1000
)

// extractor is an immutable pattern, of which the first group or else the whole match is extracted.
type extractor struct {
	pattern    *regexp.Regexp
	program    *syntax.Prog
	prefix     []byte // of every match
	isAnchored bool
	// lookaheads holds, by instruction, the next bytes with which a thread there may survive.
	// It has every byte that is not ASCII.
	lookaheads []byteSet
}

type byteSet [256]bool

func compileExtractor(pattern *regexp.Regexp) *extractor {
	program := compileProgram(pattern)
	prefix, _ := program.Prefix()
	x := &extractor{
		pattern:    pattern,
		program:    program,
		prefix:     []byte(prefix),
		isAnchored: program.StartCond()&syntax.EmptyBeginText != 0,
	}
	if len(program.Inst) > maxExtractorInstructions {
		return x
	}
	x.lookaheads = make([]byteSet, len(program.Inst))
	for hasChanged := true; hasChanged; {
		hasChanged = false
		for index := range slices.Backward(program.Inst) {
			for char, isMember := range x.lookaheads[index] {
				if !isMember && x.maySurvive(&program.Inst[index], byte(char)) {
					x.lookaheads[index][char] = true
					hasChanged = true
				}
			}
		}
	}
	return x
}

// maySurvive is the equation whose least fixed point is x.lookaheads.
func (x *extractor) maySurvive(instruction *syntax.Inst, char byte) bool {
	switch {
	case char >= utf8.RuneSelf, instruction.Op == syntax.InstMatch:
		return true
	case instruction.Op >= syntax.InstRune:
		return instruction.MatchRune(rune(char))
	case instruction.Op == syntax.InstAlt:
		return x.lookaheads[instruction.Out][char] || x.lookaheads[instruction.Arg][char]
	case instruction.Op == syntax.InstFail,
		instruction.Op == syntax.InstEmptyWidth && syntax.EmptyOp(instruction.Arg)&syntax.EmptyEndText != 0:
		return false
	}
	return x.lookaheads[instruction.Out][char]
}

// backtracker holds the buffers of one goroutine's searches.
type backtracker struct {
	visited []uint64
	stack   []thread
}

// thread is a state of the search. The group's offsets are those of the path that led to it.
type thread struct {
	instruction, offset  uint32
	groupStart, groupEnd uint32
}

// extract returns a part of text, which is empty if there is no match.
func (b *backtracker) extract(x *extractor, text []byte) []byte {
	bitCount := len(x.program.Inst) * (len(text) + 1)
	if bitCount > maxVisitedBits || x.lookaheads == nil {
		submatches := x.pattern.FindSubmatch(text)
		if submatches == nil {
			return nil
		}
		return submatches[min(1, len(submatches)-1)]
	}
	b.visited = memory.Resize(b.visited, (bitCount+63)/64)
	clear(b.visited)
	for start := 0; ; {
		if len(x.prefix) > 0 {
			distance := bytes.Index(text[start:], x.prefix)
			if distance < 0 {
				return nil
			}
			start += distance
		}
		for firstBytes := &x.lookaheads[x.program.Start]; start < len(text) && !firstBytes[text[start]]; {
			start++
		}
		match, found := b.matchAt(x, text, start)
		switch {
		case found && x.pattern.NumSubexp() > 0:
			return text[match.groupStart:match.groupEnd]
		case found:
			return text[start:match.offset]
		case x.isAnchored || start == len(text):
			return nil
		}
		_, size := utf8.DecodeRune(text[start:])
		start += size
	}
}

// matchAt returns the first thread, in the pattern's order of preference, that matches from text[start].
func (b *backtracker) matchAt(x *extractor, text []byte, start int) (thread, bool) {
	instructions := x.program.Inst
	b.stack = b.stack[:0]
	t := thread{instruction: uint32(x.program.Start), offset: uint32(start)}
	for {
		instruction := &instructions[t.instruction]
		isAlive := b.markVisited(t.offset*uint32(len(instructions)) + t.instruction)
		next := instruction.Out
		switch {
		case !isAlive:
		case instruction.Op >= syntax.InstRune:
			size := x.consumeCharacter(t.instruction, text[t.offset:])
			t.offset += uint32(size)
			isAlive = size > 0
		case instruction.Op == syntax.InstAlt:
			next, isAlive = b.chooseBranch(x, text, &t)
		case instruction.Op == syntax.InstCapture && instruction.Arg == 2:
			t.groupStart = t.offset
		case instruction.Op == syntax.InstCapture && instruction.Arg == 3:
			t.groupEnd = t.offset
		case instruction.Op == syntax.InstEmptyWidth:
			isAlive = instruction.MatchEmptyWidth(getAdjacentCharacters(text, int(t.offset)))
		case instruction.Op == syntax.InstMatch:
			return t, true
		case instruction.Op == syntax.InstFail:
			isAlive = false
		}
		t.instruction = next
		if isAlive {
			continue
		}
		if len(b.stack) == 0 {
			return thread{}, false
		}
		t = b.stack[len(b.stack)-1]
		b.stack = b.stack[:len(b.stack)-1]
	}
}

// markVisited reports whether the bit was clear.
func (b *backtracker) markVisited(bit uint32) bool {
	word := &b.visited[bit/64]
	isNew := *word&(1<<(bit%64)) == 0
	*word |= 1 << (bit % 64)
	return isNew
}

// chooseBranch returns the instruction that follows an alternation, and pushes the other if both may match.
// While only a branch that consumes one character and returns here may match, it advances t without leaving.
func (b *backtracker) chooseBranch(x *extractor, text []byte, t *thread) (next uint32, isAlive bool) {
	instructions := x.program.Inst
	first, second := instructions[t.instruction].Out, instructions[t.instruction].Arg
	firstBytes, secondBytes := &x.lookaheads[first], &x.lookaheads[second]
	for int(t.offset) < len(text) && firstBytes[text[t.offset]] != secondBytes[text[t.offset]] {
		next = second
		if firstBytes[text[t.offset]] {
			next = first
		}
		if instructions[next].Op < syntax.InstRune || instructions[next].Out != t.instruction {
			return next, true
		}
		t.offset++
		if !b.markVisited(t.offset*uint32(len(instructions)) + t.instruction) {
			return 0, false
		}
	}
	if int(t.offset) < len(text) && !firstBytes[text[t.offset]] {
		return 0, false
	}
	b.stack = append(b.stack, thread{second, t.offset, t.groupStart, t.groupEnd})
	return first, true
}

// consumeCharacter returns the size of the first character of text if instruction matches it, and otherwise 0.
func (x *extractor) consumeCharacter(instruction uint32, text []byte) int {
	if len(text) > 0 && text[0] < utf8.RuneSelf {
		if x.lookaheads[instruction][text[0]] {
			return 1
		}
		return 0
	}
	char, size := utf8.DecodeRune(text)
	if !x.program.Inst[instruction].MatchRune(char) {
		return 0
	}
	return size
}

// getAdjacentCharacters returns the bytes around offset, which suffice because assertions know only ASCII.
func getAdjacentCharacters(text []byte, offset int) (before, after rune) {
	before, after = endOfText, endOfText
	if offset > 0 {
		before = rune(text[offset-1])
	}
	if offset < len(text) {
		after = rune(text[offset])
	}
	return before, after
}
