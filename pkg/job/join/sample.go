package join

import (
	"bytes"
	"slices"

	"mrkit/pkg/table/format"
	"mrkit/pkg/table/record"
)

const (
	sampledChunkCount = 4
	// maxUnmatchedSampleBytes limits the unmatched LEFT rows that are sampled from one chunk.
	maxUnmatchedSampleBytes = 24 << 10
	maxSampledLineBytes     = 4 << 10
)

// A sample is data from a side's first chunks, for mismatch.go and separator.go. It needs no lock:
// the worker of chunk i writes only lines[i], and that of chunk 0 the other fields too.
type sample struct {
	fileName         string
	isDecoded        bool // the format is not TSV, so any remaining quotes and separators are data
	firstRowLocation record.LineError
	hasCSVDelimiter  bool // the first row has a character that --csv could detect as the separator
	// lines has, by chunk, RIGHT's keys or LEFT's unmatched rows. An LF ends each.
	lines [sampledChunkCount][]byte
}

// sampleBatch adds a batch of one of the sampled chunks to the side's sample.
func (p *rowParser) sampleBatch() {
	sample := &p.side.sample
	if p.chunk.Sequence == 0 && sample.fileName == "" && p.rows.Len() > 0 {
		sample.fileName = p.chunk.FileName
		sample.isDecoded = p.chunk.Format != format.TSV
		sample.firstRowLocation = p.chunk.Locate(int(p.getOffset(0)))
		sample.hasCSVDelimiter = containsCSVDelimiter(p.getRow(0))
	}
	if p.isRight() {
		lines := &sample.lines[p.chunk.Sequence]
		for i := range p.rows.Len() {
			*lines = appendSampleLine(*lines, p.keys.Key(i))
		}
	}
}

func containsCSVDelimiter(row []byte) bool {
	return slices.ContainsFunc(record.SingleByteSeparators(), func(separator string) bool {
		return separator != "\t" && separator != " " && bytes.Contains(row, []byte(separator))
	})
}

func (p *printer) sampleUnmatchedRow(row []byte) {
	*p.sampleLines = appendSampleLine(*p.sampleLines, row)
	if len(*p.sampleLines) > maxUnmatchedSampleBytes {
		p.sampleLines = nil
	}
}

func appendSampleLine(lines, line []byte) []byte {
	if len(line) > maxSampledLineBytes {
		return lines
	}
	lines = append(lines, line...)
	return append(lines, '\n')
}

func (s *sample) getFirstLine() []byte {
	line, _, _ := bytes.Cut(s.lines[0], []byte{'\n'})
	return line
}
