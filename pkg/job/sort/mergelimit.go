package sort

// A streaming merge holds a line of every file at once, so each file's reader gets a part of the budget,
// which bounds its lines. Where a line could exceed that bound, -m checks the order and sorts instead,
// with the same result.

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"mrkit/pkg/engine/spill"
	"mrkit/pkg/table/record"
	"mrkit/pkg/table/sortkey"
	"mrkit/pkg/table/source"
)

const (
	// linesPerReaderBudget is the ratio of a reader's budget to its line limit.
	linesPerReaderBudget = 4
	// copiesPerMergedByte counts the reader's chunk, the order check's keys, the stream's records and the output.
	copiesPerMergedByte = 5
	// minUnprobedLineLimit is the minimum limit at which pipes and compressed files are streamed.
	// It also admits zstd's default window.
	minUnprobedLineLimit = 8 << 20
)

// canStreamMerge reports whether there are descriptors and memory to read all the files at once.
// --top would end a streaming merge before the order of all the rows is checked.
// The readers of JSON Lines would each have columns of their own.
func (j *Job) canStreamMerge() bool {
	const reservedDescriptors = 16
	paths := j.inputOptions.Files
	fileCount := len(paths)
	if fileCount < 2 || j.options.Top != nil || j.readsJSON() {
		return false
	}
	if fileCount > min(spill.DescriptorLimit()-reservedDescriptors, max(2, j.options.Budget.Bytes/bytesPerFile)) {
		return false
	}
	limit := j.computeMergeLineLimit()
	return !slices.ContainsFunc(paths, func(path string) bool { return !j.canStreamFile(path, limit) })
}

// computeMergeLineLimit returns the maximum line length at which one line of each file fits in memory, with its keys.
// It runs before the header is read, so it estimates the keys from their text.
func (j *Job) computeMergeLineLimit() int {
	specs := strings.Join(j.options.KeySpecs, "")
	keyCount := len(j.options.KeySpecs)
	if j.inputOptions.Header { // a list of names is several keys
		keyCount += strings.Count(specs, ",")
	}
	keyExpansion := max(1, keyCount)
	if j.options.DefaultOrder.Version || strings.Contains(specs, "V") {
		keyExpansion *= sortkey.Order{Version: true}.ExpansionFactor()
	}
	fileBytes := max(bytesPerFile, j.options.Budget.Bytes/len(j.inputOptions.Files))
	return fileBytes / (copiesPerMergedByte * (1 + keyExpansion))
}

func (j *Job) canStreamFile(path string, lineLimit int) bool {
	info, err := os.Stat(path)
	if err != nil || path == "-" || !info.Mode().IsRegular() || source.IsCompressed(path) {
		return lineLimit >= minUnprobedLineLimit
	}
	// If each window has a line end, lines are shorter than half the limit, as CSV rows must be.
	windowBytes := int64(lineLimit / 4)
	if info.Size() <= windowBytes {
		return true
	}
	file, err := os.Open(path)
	if err != nil {
		return false // the sort's reader reports it
	}
	defer func() { _ = file.Close() }() // it was only read
	return hasLineEndInEachWindow(file, info.Size(), windowBytes, j.getLineEnd())
}

// hasLineEndInEachWindow reads each full window only up to its first line end, which is usually one small read.
func hasLineEndInEachWindow(file io.ReaderAt, size, windowBytes int64, lineEnd byte) bool {
	reader := bufio.NewReaderSize(nil, 1<<10)
	for offset := int64(0); offset+windowBytes <= size; offset += windowBytes {
		reader.Reset(io.NewSectionReader(file, offset, windowBytes))
		err := bufio.ErrBufferFull
		for errors.Is(err, bufio.ErrBufferFull) {
			_, err = reader.ReadSlice(lineEnd)
		}
		if err != nil {
			return false
		}
	}
	return true
}

// rewriteLimitError replaces a limit error's hint, which is for a reader that has the whole budget.
func rewriteLimitError(path string, err error) error {
	if !record.IsLimitError(err) {
		return err
	}
	cause := errors.New("the input needs more than this file's part of --mem in a merge; omit -m")
	if lineErr, hasLine := errors.AsType[*record.LineError](err); hasLine {
		return &record.LineError{File: lineErr.File, Line: lineErr.Line, Err: cause}
	}
	return fmt.Errorf("%s: %w", path, cause)
}
