package stages

import (
	"bytes"
	"cmp"
	"math"
	"slices"
	"strconv"

	"mrkit/pkg/engine/intern"
	"mrkit/pkg/job/jaccard/listjoin"
)

// A setGroup is the documents that a reducer has received for one key.
type setGroup struct {
	members        []member
	idText         []byte
	tokens         []uint32
	unrankedTokens *intern.Table
	estimatedBytes int // including their memory in a listjoin.ListJoiner
}

// A member is one document of a setGroup.
type member struct {
	idStart, idEnd       uint32
	tokenStart, tokenEnd uint32
	digitCount           uint32 // the id's length if it is all digits, and otherwise math.MaxUint32
}

const memberBytes = 20

func (g *setGroup) id(m member) []byte    { return g.idText[m.idStart:m.idEnd] }
func (g *setGroup) set(m member) []uint32 { return g.tokens[m.tokenStart:m.tokenEnd] }

func (g *setGroup) reset() {
	g.members, g.idText, g.tokens = g.members[:0], g.idText[:0], g.tokens[:0]
	g.estimatedBytes = 0
	if g.unrankedTokens.Len() > 0 {
		g.unrankedTokens.Reset()
	}
}

// addMember parses 'id TAB t1,t2,…', and reports whether value has that format.
func (g *setGroup) addMember(value []byte) (ok bool) {
	id, tokenList, _ := bytes.Cut(value, []byte{'\t'})
	m := member{idStart: uint32(len(g.idText)), tokenStart: uint32(len(g.tokens)), digitCount: uint32(len(id))}
	if slices.ContainsFunc(id, func(c byte) bool { return c-'0' > 9 }) {
		m.digitCount = math.MaxUint32
	}
	if isQuoted(tokenList) {
		g.tokens = append(g.tokens, g.internUnranked(tokenList))
	} else {
		g.tokens, ok = parseTokenList(g.tokens, tokenList)
		if !ok {
			return false
		}
	}
	g.idText = append(g.idText, id...)
	m.idEnd, m.tokenEnd = uint32(len(g.idText)), uint32(len(g.tokens))
	g.members = append(g.members, m)
	tokenCount := len(g.set(m))
	g.estimatedBytes += len(id) + 4*tokenCount + memberBytes + listjoin.EstimateSetBytes(tokenCount)
	return true
}

// internUnranked gives a quoted token a number above all ranks, which is valid within the group.
func (g *setGroup) internUnranked(quoted []byte) uint32 {
	return math.MaxUint32 - 1 - g.unrankedTokens.Intern(quoted)
}

// parseToken parses a rank or a quoted token.
func (g *setGroup) parseToken(text []byte) (uint32, error) {
	if isQuoted(text) {
		return g.internUnranked(text), nil
	}
	rank, err := strconv.ParseUint(string(text), 10, 32)
	return uint32(rank), err
}

// sortMembers replaces the input order, which a shuffle loses. Ids that are all digits come first, by
// length and then bytes; the others follow, by bytes.
func (g *setGroup) sortMembers() {
	slices.SortFunc(g.members, func(a, b member) int {
		if a.digitCount != b.digitCount {
			return cmp.Compare(a.digitCount, b.digitCount)
		}
		if order := bytes.Compare(g.id(a), g.id(b)); order != 0 {
			return order
		}
		return slices.Compare(g.set(a), g.set(b))
	})
}
