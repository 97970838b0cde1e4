package graphfile

// A file's preamble (its banner, size line and first rows) may span chunks. Until it has been read,
// its chunks are parsed in order, so no result depends on the chunk size.

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
	"sync/atomic"

	"mrkit/pkg/engine/scan"
	"mrkit/pkg/hadoop/stage"
	"mrkit/pkg/table/colname"
	"mrkit/pkg/table/input"
	"mrkit/pkg/table/record"
)

// maxSampleBytes bounds the first rows that checkSample is given.
const maxSampleBytes = 4 << 10

// A fileState is what the parsers share about one input file.
type fileState struct {
	isScanned  atomic.Bool // from then on, only entryCount changes
	entryCount atomic.Int64

	name     string
	hasText  bool
	banner   banner // nil if there is none
	size     matrixSize
	sizeLine int // 0 until the size line is read

	// headerErr is set if a comment such as "#from to" could also be an edge, unless the ids turn out to be numbers.
	headerErr error

	sample          []string
	sampleLines     []int // the line number of each row of sample
	sampleByteCount int
}

// scanPreamble reads the chunk's part of the preamble, and returns the offset from which to parse rows.
func (p *parser) scanPreamble(chunk *input.Chunk) (rowsOffset int, err error) {
	file := p.file
	if !chunk.IsFirst && !file.isScanned.Load() {
		if err := chunk.WaitForPredecessors(); err != nil {
			return 0, err
		}
	}
	if file.isScanned.Load() {
		return 0, nil
	}
	file.name = chunk.FileName
	for offset, lineNumber := 0, chunk.FirstLine; offset < len(chunk.Data) && !file.isPreambleComplete(); lineNumber++ {
		line := scan.Span{Start: uint32(offset), End: uint32(offset + bytes.IndexByte(chunk.Data[offset:], '\n'))}
		offset = int(line.End) + 1
		if err := p.scanPreambleLine(chunk, line, lineNumber); err != nil {
			return 0, err
		}
		if file.sample == nil {
			rowsOffset = offset
		}
	}
	if !file.isPreambleComplete() && !chunk.IsLast {
		return rowsOffset, nil
	}
	if file.headerErr != nil {
		_, textCount := p.countIDTypes(chunk, file.sample)
		if textCount > 0 || p.NoHeader {
			return 0, file.headerErr
		}
	}
	if file.sample != nil {
		index, err := p.checkSample(chunk, file.sample)
		if err != nil {
			return 0, &record.LineError{File: chunk.FileName, Line: file.sampleLines[index], Err: err}
		}
	}
	file.sample, file.sampleLines = nil, nil
	file.isScanned.Store(true)
	return rowsOffset, nil
}

func (s *fileState) isPreambleComplete() bool {
	return s.sizeLine > 0 || s.sampleByteCount >= maxSampleBytes
}

func (p *parser) scanPreambleLine(chunk *input.Chunk, line scan.Span, lineNumber int) (err error) {
	file := p.file
	text := line.In(chunk.Data)
	if isBlankLine(text) {
		return nil
	}
	words, isBanner := parseBanner(text)
	isFirstLine := !file.hasText
	file.hasText = true
	if isBanner && isFirstLine {
		file.banner = words
		if err := p.checkBanner(words); err != nil {
			return chunk.ErrorAt(int(line.Start), err)
		}
		return nil
	}
	isComment, err := p.isFileComment(chunk, line, file.sample == nil)
	switch {
	case err != nil:
		return err
	case isComment:
		mayBeEdge := p.NoHeader || !colname.HasEndpointSuffix(getFirstField(text))
		if mayBeEdge && file.sample == nil && file.headerErr == nil {
			_, file.headerErr = p.isFileComment(chunk, line, false)
		}
		return nil
	case file.banner.isMatrix():
		file.sizeLine = lineNumber
		file.size, err = parseMatrixSize(text)
		if err != nil {
			return chunk.ErrorAt(int(line.Start), err)
		}
		return nil
	}
	text = text[:min(len(text), maxSampleBytes)]
	file.sample = append(file.sample, string(text))
	file.sampleLines = append(file.sampleLines, lineNumber)
	file.sampleByteCount += len(text) + 1
	return nil
}

func getFirstField(line []byte) string {
	for field := range bytes.FieldsSeq(line) {
		return string(field)
	}
	return ""
}

// isFileComment is isComment, except that after a banner every % line is a comment.
func (p *parser) isFileComment(chunk *input.Chunk, line scan.Span, precedesRows bool) (bool, error) {
	if p.file.banner == nil || chunk.Data[line.Start] != '%' {
		return p.isComment(chunk, line, precedesRows)
	}
	// KONECT's comments are free text, but a second Matrix Market banner starts another matrix.
	words, _ := parseBanner(line.In(chunk.Data))
	if words.isMatrix() {
		return false, chunk.ErrorAt(int(line.Start), errMisplacedBanner)
	}
	return true, nil
}

// applyBanner checks and counts a matrix's entries, and adds the reverse edges of a symmetric graph.
func (p *parser) applyBanner(chunk *input.Chunk) error {
	if p.file.banner.isMatrix() {
		p.file.entryCount.Add(int64(len(p.batch.Endpoints) / 2))
		for _, id := range p.batch.Endpoints {
			if err := p.file.size.checkIndex(id.In(chunk.Data)); err != nil {
				return chunk.ErrorAt(int(id.Start), err)
			}
		}
	}
	if !p.file.banner.isSymmetric() || p.Undirected {
		return nil
	}
	for edge := range len(p.batch.Endpoints) / 2 {
		source, target := p.batch.Endpoints[2*edge], p.batch.Endpoints[2*edge+1]
		if bytes.Equal(source.In(chunk.Data), target.In(chunk.Data)) {
			continue
		}
		p.batch.Endpoints = append(p.batch.Endpoints, target, source)
		if p.Weighted {
			p.batch.Weights = append(p.batch.Weights, p.batch.Weights[edge])
		}
	}
	return nil
}

func (s *fileState) checkEntryCount() error {
	actual := s.entryCount.Load()
	hint := "the file is truncated or the size line is wrong"
	if stage.InPartialSplit() {
		hint = "one task must read the whole file: compress it with gzip, so that it is not split"
	}
	switch {
	case !s.banner.isMatrix():
		return nil
	case s.sizeLine == 0:
		return &record.LineError{File: s.name, Line: 1, Err: errors.New("the matrix has no size line; " + hint)}
	case actual != s.size.entryCount:
		err := fmt.Errorf("the size line declares %d entries, but there are %d; %s", s.size.entryCount, actual, hint)
		return &record.LineError{File: s.name, Line: s.sizeLine, Err: err}
	}
	return nil
}

// DeclareMatrixNodes is called after all rows are parsed. It checks each matrix's entry count,
// and passes the ids from 1 to the largest matrix's size to declareNodes, in batches.
func (r *Reader) DeclareMatrixNodes(declareNodes func(text []byte, ids []scan.Span) error) error {
	largest := new(fileState)
	for i := range r.files {
		file := &r.files[i]
		if err := file.checkEntryCount(); err != nil {
			return err
		}
		if file.size.nodeCount > largest.size.nodeCount {
			largest = file
		}
	}
	var text []byte
	var ids []scan.Span
	for index := int64(1); index <= largest.size.nodeCount; index++ {
		start := len(text)
		text = strconv.AppendInt(text, index, 10)
		ids = append(ids, scan.Span{Start: uint32(start), End: uint32(len(text))})
		if r.checkListed != nil && r.checkListed(text[start:]) != nil {
			err := fmt.Errorf("the size line declares node %d, which --nodes lacks; omit --nodes", index)
			return &record.LineError{File: largest.name, Line: largest.sizeLine, Err: err}
		}
		if len(ids) == batchFieldCount || index == largest.size.nodeCount {
			if err := declareNodes(text, ids); err != nil {
				return err
			}
			text, ids = text[:0], ids[:0]
		}
	}
	return nil
}
