package streaming

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
)

// Split is the part of a file that one map task reads: the records that start in (Start, Start+Length], and the
// file's first record if Start is 0.
type Split struct {
	InputFile
	Start, Length int64
	InputIndex    int // the split's index in input order
	// PackedFiles, if not nil, replaces InputFile. The split is all of these files, and Length is their total size.
	PackedFiles []InputFile
}

func (s Split) String() string {
	if s.PackedFiles != nil {
		return fmt.Sprintf("%d files, starting with %s", len(s.PackedFiles), s.PackedFiles[0].Path)
	}
	return fmt.Sprintf("%s:%d+%d", s.Path, s.Start, s.Length)
}

// IsSplittable reports whether the file may have more than one split.
func (f InputFile) IsSplittable() bool { return !isCompressed(f.Path) && !f.decodesUTF16 }

// AsSplit returns the split that covers the whole file.
func (f InputFile) AsSplit() Split { return Split{InputFile: f, Length: f.Size} }

// ComputeSplits divides files into splits. A split's index is its map task's number; the largest comes first.
func (in *Input) ComputeSplits(files []InputFile) ([]Split, error) {
	// While the slice grows, it takes about a quarter of bytesPerSplit per element.
	const bytesPerSplit = 1 << 10
	maxSplitCount := max(len(files), 1<<15, cmp.Or(in.MemoryBytes, 1<<30)/bytesPerSplit)
	maxSplitCount = min(maxSplitCount, 1<<20)
	var totalBytes int64
	for _, file := range files {
		totalBytes += file.Size
	}
	splitBytes := max(in.MinSplitBytes, min(totalBytes/int64(in.MapCountHint), in.BlockBytes))
	var splits []Split
	for _, file := range files {
		var err error
		if in.Format == NLineFormat {
			splits, err = in.appendLineSplits(splits, file, maxSplitCount)
		} else {
			splits = appendByteSplits(splits, file, splitBytes, maxSplitCount)
		}
		if err == nil && len(splits) > maxSplitCount {
			err = fmt.Errorf("the job would have over %d map tasks; use larger splits or fewer files", maxSplitCount)
		}
		if err != nil {
			return nil, &SubmissionError{err}
		}
	}
	if in.PacksFiles {
		splits = packSplits(splits, splitBytes)
	}
	for i := range splits {
		splits[i].InputIndex = i
	}
	slices.SortStableFunc(splits, func(a, b Split) int { return cmp.Compare(b.Length, a.Length) })
	return splits, nil
}

// WithSplitSize returns the command line with the properties that make the splits splitBytes long.
func (c CommandLine) WithSplitSize(splitBytes int, isOnHadoop bool) CommandLine {
	minSplitBytes, mapCountHint := 1, 1
	if isOnHadoop {
		// A file on HDFS has a block size of its own. With this many maps, the minimum size applies instead.
		minSplitBytes, mapCountHint = splitBytes, 1_000_000
	}
	return c.withProperty("fs.local.block.size", strconv.Itoa(splitBytes)).
		withProperty("mapreduce.input.fileinputformat.split.minsize", strconv.Itoa(minSplitBytes)).
		withProperty("mapreduce.job.maps", strconv.Itoa(mapCountHint))
}

func appendByteSplits(splits []Split, file InputFile, splitBytes int64, maxSplitCount int) []Split {
	const splitSlop = 1.1 // as in FileInputFormat: the last split may be this much larger
	var start int64
	for file.IsSplittable() && len(splits) <= maxSplitCount &&
		float64(file.Size-start)/float64(splitBytes) > splitSlop {
		splits = append(splits, Split{InputFile: file, Start: start, Length: splitBytes})
		start += splitBytes
	}
	return append(splits, Split{InputFile: file, Start: start, Length: file.Size - start})
}

func (in *Input) appendLineSplits(splits []Split, file InputFile, maxSplitCount int) (_ []Split, err error) {
	if isCompressed(file.Path) {
		return nil, fmt.Errorf("NLineInputFormat cannot split %s; decompress it first", file.Path)
	}
	content, err := os.Open(file.Path)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, content.Close()) }()
	lines := newOffsetScanner(io.LimitReader(content, file.Size), "")
	var firstLineOffset int64
	lineCount := 0
	for lines.Scan() && len(splits) <= maxSplitCount {
		lineCount++
		if lineCount == in.LinesPerMap || lines.end == file.Size {
			// Hadoop moves each boundary back one byte, so that the split contains exactly these lines.
			start := max(0, firstLineOffset-1)
			splits = append(splits, Split{InputFile: file, Start: start, Length: lines.end - 1 - start})
			firstLineOffset = lines.end
			lineCount = 0
		}
	}
	return splits, lines.Err()
}

// findRecordRange returns the byte range of an uncompressed split's records.
func (in *Input) findRecordRange(file *os.File, split Split) (start, end int64, err error) {
	splitEnd := split.Start + split.Length
	if split.Start > 0 {
		start, err = in.findNextRecord(file, split.Start, splitEnd, split.Size)
		if err != nil || start-int64(max(1, len(in.RecordDelimiter))) >= splitEnd {
			return 0, 0, err // no delimiter starts within the split
		}
	}
	end, err = in.findNextRecord(file, splitEnd, split.Size, split.Size)
	return start, end, err
}

// findNextRecord returns the end of the first delimiter that starts at or after offset. The search stops a few bytes
// after searchLimit.
func (in *Input) findNextRecord(file *os.File, offset, searchLimit, fileSize int64) (int64, error) {
	if offset >= fileSize {
		return fileSize, nil
	}
	delimiterBytes := int64(len(in.RecordDelimiter))
	scanStart := offset
	if delimiterBytes > 1 {
		var err error
		scanStart, err = in.rewindPastDelimiters(file, offset)
		if err != nil {
			return 0, err
		}
	}
	scanEnd := min(fileSize, searchLimit+2+delimiterBytes)
	records := newOffsetScanner(io.NewSectionReader(file, scanStart, scanEnd-scanStart), in.RecordDelimiter)
	for records.Scan() {
		if scanStart+records.end-delimiterBytes >= offset {
			break
		}
	}
	return scanStart + records.end, records.Err()
}

// rewindPastDelimiters moves offset back until it cannot be inside a delimiter. A scan from there matches a
// self-overlapping delimiter, such as two LFs, at the same offsets as a scan from the start of the file.
func (in *Input) rewindPastDelimiters(file *os.File, offset int64) (int64, error) {
	window := make([]byte, 4<<10)
	for offset > 0 {
		window = window[:min(int64(len(window)), offset)]
		if _, err := file.ReadAt(window, offset-int64(len(window))); err != nil {
			return 0, err
		}
		for _, c := range slices.Backward(window) {
			if strings.IndexByte(in.RecordDelimiter, c) < 0 {
				return offset, nil
			}
			offset--
		}
	}
	return 0, nil
}
