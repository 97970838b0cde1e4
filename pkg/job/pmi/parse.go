package pmi

import (
	"bytes"
	"errors"

	"mrkit/pkg/engine/scan"
	"mrkit/pkg/table/decimal"
)

var (
	errInvalidPair = errors.New(
		"the row is not 'word word TAB count'; give this stage the sorted output of mr-pmi pairs map")
	errInvalidStripe = errors.New(
		"the row is not 'word TAB word:count …'; give this stage the sorted output of mr-pmi stripes map")
)

// A cellParser parses mapper output into matrix cells, each a column word and a count.
type cellParser struct {
	data    []byte      // up to the end of the last line parsed
	word    []byte      // the row word of that line
	columns []scan.Span // of data
	counts  []int64

	spaceMask []uint64
	cellEnds  []uint32
}

var spaceSet = scan.SetOf(' ')

func (p *cellParser) reset() { p.truncate(0) }

func (p *cellParser) truncate(cellCount int) {
	p.columns, p.counts = p.columns[:cellCount], p.counts[:cellCount]
}

// parseLine appends the cells of line, which is a span of data.
func (p *cellParser) parseLine(formulation Formulation, data []byte, line scan.Span) error {
	data = data[:line.End]
	p.data = data
	lineStart := int(line.Start)
	tab := lineStart + bytes.IndexByte(data[lineStart:], '\t')
	if formulation == Pairs {
		space := lineStart + bytes.IndexByte(data[lineStart:max(tab, lineStart)], ' ')
		if space <= lineStart || !p.parseCell(space+1, tab, len(data)) {
			return errInvalidPair
		}
		p.word = data[lineStart:space]
		return nil
	}
	if tab <= lineStart {
		return errInvalidStripe
	}
	p.word = data[lineStart:tab]
	p.spaceMask = spaceSet.Mask(p.spaceMask, data[tab:])
	p.cellEnds = append(scan.AppendPositions(p.cellEnds[:0], p.spaceMask, uint32(tab)), uint32(len(data)))
	start := tab + 1
	for _, end := range p.cellEnds {
		last := int(end) - 1
		if last-1 > start && data[last-1] == ':' && data[last]-'1' < 9 { // most counts are one digit
			p.columns = append(p.columns, scan.Span{Start: uint32(start), End: end - 2})
			p.counts = append(p.counts, int64(data[last]-'0'))
		} else if !p.parseCell(start, start+bytes.LastIndexByte(data[start:end], ':'), int(end)) {
			return errInvalidStripe
		}
		start = int(end) + 1
	}
	return nil
}

// parseCell appends p.data[start:end], and reports whether it is a word, a separator and a positive count.
func (p *cellParser) parseCell(start, separator, end int) bool {
	if separator <= start {
		return false
	}
	count, ok := decimal.ParseCount(p.data[separator+1 : end])
	p.columns = append(p.columns, scan.Span{Start: uint32(start), End: uint32(separator)})
	p.counts = append(p.counts, count)
	return ok && count > 0
}
