package jaccard

import (
	"fmt"
	"sync/atomic"

	"github.com/dustin/go-humanize"

	"mrkit/pkg/engine/memory"
	"mrkit/pkg/job/jaccard/similarity"
	"mrkit/pkg/text/token"
)

// A lineSelection has one bit per input line, by its number through all the files. Reading selects the first line of
// each document, and filterNext then removes the documents that are not printed.
type lineSelection struct {
	bitset      []atomic.Uint64
	lineOffsets []int // by file: what is added to a line's number in the file
	nextLine    int   // for filterNext
}

func newLineSelection(budget memory.Budget, fileCount int) (*lineSelection, error) {
	const minBytes = 2 << 20
	bitset, err := memory.Alloc[atomic.Uint64](max(budget.Bytes, minBytes) / 8)
	return &lineSelection{bitset: bitset, lineOffsets: make([]int, fileCount)}, err
}

func (s *lineSelection) close() { memory.Free(s.bitset) }

// addChunk must precede selectLine for the lines of batch.
func (s *lineSelection) addChunk(batch *token.Batch) error {
	chunk := batch.Chunk
	if batch.IsFirst && chunk.IsFirst {
		s.lineOffsets[chunk.FileIndex] = chunk.FirstGlobalLine - chunk.FirstLine
	}
	if limit := 64 * len(s.bitset); len(batch.Docs) > 0 && batch.Docs[len(batch.Docs)-1].Number >= limit {
		return fmt.Errorf("selecting rows needs one bit per line, and the limit is %s lines; increase --mem",
			humanize.Comma(int64(limit-1)))
	}
	return nil
}

func (s *lineSelection) selectLine(line int) { s.bitset[line/64].Or(1 << (line % 64)) }

// isSelected takes a line's number in its file.
func (s *lineSelection) isSelected(fileIndex, lineInFile int) bool {
	line := s.lineOffsets[fileIndex] + lineInFile
	if fileIndex+1 < len(s.lineOffsets) && line > s.lineOffsets[fileIndex+1] { // appended since the first read
		return false
	}
	return line/64 < len(s.bitset) && s.bitset[line/64].Load()>>(line%64)&1 != 0
}

// filterNext consumes one selected line per result, and leaves those of the kept rows, or of the dropped rows.
func (s *lineSelection) filterNext(results []similarity.DedupResult, leavesKept bool) {
	for _, result := range results {
		for s.bitset[s.nextLine/64].Load()>>(s.nextLine%64)&1 == 0 {
			s.nextLine++
		}
		if result.IsKept() != leavesKept {
			s.bitset[s.nextLine/64].And(^(1 << (s.nextLine % 64)))
		}
		s.nextLine++
	}
}
