package jsonl

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// recordGenerator draws records from few keys and spacings, so that layouts repeat and recombine.
type recordGenerator struct {
	*rand.Rand
	keys   []string
	spaces []string
}

var (
	sampleKeys = []string{
		"a", "b", "a.b", "0", "1", "", ".", `\u0061`, "é", `t\t`, `q\"`,
		strings.Repeat("k", 27), strings.Repeat("k", 28), strings.Repeat("k", 70),
	}
	samplePaths = []string{
		"a", "b", "a.b", "a.a", "a.0", "a.1", "b.2.a", "a.b.a", "a.0.0", "0", "", ".", "a.", "é", "t\t", `q"`,
		strings.Repeat("k", 27), strings.Repeat("k", 28), strings.Repeat("k", 70) + ".a",
	}
	sampleLiterals = []string{
		"true", "false", "null", "0", "-0", "7", "10", "-120", "0.5", "12.50", "1e5", "0E-07", "-1.5e+10",
		strings.Repeat("9", 31), strings.Repeat("9", 32), "0." + strings.Repeat("1", 40),
	}
	sampleStringParts = []string{
		"x", "word ", "é", "😀", "\x7f", "!#[]{},:", strings.Repeat("y", 29),
		`\n`, `\t`, `\r`, `\f`, `\b`, `\"`, `\\`, `\/`, `\u000b`, `\u0000`, `\u00e9`, `\u4E2D`, `\ud83d\ude00`,
		`\ud83d`, `\ude00`,
	}
)

const mutationBytes = "\"\\{}[],:.-+/eE019uafgntl \t\r\x00\x1f\x80\xc3\xff"

func newRecordGenerator(seed uint64) *recordGenerator {
	g := &recordGenerator{Rand: rand.New(rand.NewPCG(seed, 0)), keys: []string{"a"}}
	for range 1 + g.IntN(4) {
		g.keys = append(g.keys, g.chooseString(sampleKeys))
	}
	g.spaces = [][]string{{""}, {""}, {" "}, {"", "", "", "", "", "", "", " ", "\t", "\r"}}[g.IntN(4)]
	return g
}

func (g *recordGenerator) chooseString(choices []string) string { return choices[g.IntN(len(choices))] }

func (g *recordGenerator) generateColumns() []Column {
	columns := make([]Column, g.IntN(6)*g.IntN(6))
	for i := range columns {
		path := g.chooseString(samplePaths[:1+g.IntN(len(samplePaths))])
		columns[i] = Column{Path: path, IsRaw: g.IntN(4) == 0, IsSkipped: g.IntN(3) == 0}
	}
	return columns
}

// generateLines mutates one line in five, which makes most of them invalid.
func (g *recordGenerator) generateLines(count int) []byte {
	var text []byte
	for range count {
		line := g.generateContainer(true, 2) + g.chooseString(g.spaces)
		if g.IntN(5) == 0 {
			offset := g.IntN(len(line))
			inserted := mutationBytes[g.IntN(len(mutationBytes)):][:min(1, g.IntN(4))]
			line = line[:offset] + inserted + line[offset+g.IntN(2):]
		}
		text = fmt.Appendln(text, line)
	}
	return text
}

func (g *recordGenerator) generateContainer(isObject bool, maxDepth int) string {
	members := make([]string, g.IntN(4))
	for i := range members {
		members[i] = g.chooseString(g.spaces)
		if isObject {
			members[i] += `"` + g.chooseString(g.keys) + `"` + g.chooseString(g.spaces) + ":" + g.chooseString(g.spaces)
		}
		members[i] += g.generateValue(maxDepth) + g.chooseString(g.spaces)
	}
	if isObject {
		return "{" + strings.Join(members, ",") + "}"
	}
	return "[" + strings.Join(members, ",") + "]"
}

func (g *recordGenerator) generateValue(maxDepth int) string {
	switch choice := g.IntN(6); {
	case choice < 2 && maxDepth > 0:
		return g.generateContainer(choice == 0, maxDepth-1)
	case choice%2 == 0:
		return g.chooseString(sampleLiterals)
	}
	parts := make([]string, g.IntN(5))
	for i := range parts {
		parts[i] = g.chooseString(sampleStringParts)
	}
	return `"` + strings.Join(parts, "") + `"`
}
