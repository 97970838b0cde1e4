// Package source opens files and pipes as streams of UTF-8 text. It handles compression, character
// encodings, idle pipes and files that change during a run, and knows nothing of rows or fields.
//
// Read fileset.go and file.go first. A File's stream passes through these stages:
//
//	file or pipe -> decompressor (codec.go) -> character decoder (encoding.go) -> File.Stream
//
// Decompression is parallel across files (readahead.go), and within a splittable file (segments.go).
package source

import (
	"os"
	"sync/atomic"

	"golang.org/x/text/encoding"

	"mrkit/pkg/engine/parallel"
	"mrkit/pkg/engine/spill"
)

// Options configures a FileSet.
type Options struct {
	Names    []string // "-" is stdin
	Encoding string   // "" is UTF-8, or UTF-16 after its BOM
	Jobs     int
	// BlockBytes is the size of a read-ahead block, and the largest size of a small file.
	BlockBytes int
	Limits     MemoryLimits

	BytesRead  *atomic.Int64 // counts the bytes read, before decompression
	TotalBytes *atomic.Int64 // receives the sum of the files' sizes
}

// MemoryLimits bounds the memory of decompression.
type MemoryLimits struct {
	WindowBytes           int // of one zstd or xz decoder; 8 MiB is always allowed
	SegmentBytesPerJob    int // decoders and buffers for the segments of one file
	ReadAheadQueueBytes   int // decompressed blocks of later files
	ReadAheadDecoderBytes int // read-ahead decoders other than the first
}

// fileKind selects how a file is opened.
type fileKind byte

const (
	sequentialFile fileKind = iota // opened when the files before it have been read
	smallFile                      // regular, and at most one block: may be opened concurrently with others
	compressedFile                 // regular and compressed: may be opened by a read-ahead goroutine
)

// A FileSet is the input files of one reader. Files must be opened in order, except for small ones.
type FileSet struct {
	// ReturnsOnIdle makes File.Peek and File.Fill return early when a pipe is idle.
	ReturnsOnIdle bool
	// Stopped, once set, ends any wait for a pipe.
	Stopped atomic.Bool

	opts      Options
	encoding  encoding.Encoding
	kinds     []fileKind
	versions  []fileVersion // as statFiles found them
	readAhead *readAhead    // nil if no file is read ahead
}

// NewFileSet checks that the encoding and all files exist, so that a wrong name fails before any work is done.
func NewFileSet(opts Options) (*FileSet, error) {
	textEncoding, err := LookupEncoding(opts.Encoding)
	if err != nil {
		return nil, err
	}
	s := &FileSet{opts: opts, encoding: textEncoding}
	if err := s.statFiles(); err != nil {
		return nil, err
	}
	return s, nil
}

// IsSmall reports whether the file at index is regular, uncompressed and at most BlockBytes long.
// Any goroutine may open such a file at any time.
func (s *FileSet) IsSmall(index int) bool { return s.kinds[index] == smallFile }

// statFiles sets kinds and versions.
func (s *FileSet) statFiles() error {
	const filesPerTask = 256
	fileCount := len(s.opts.Names)
	s.kinds = make([]fileKind, fileCount)
	s.versions = make([]fileVersion, fileCount)
	// Each job may have both a small and a compressed file open.
	canOpenConcurrently := fileCount == 1 || spill.DescriptorLimit() >= 4*s.opts.Jobs+16
	statRange := func(_ *parallel.Task, from, to int) error {
		for index := from; index < to; index++ {
			if err := s.statFile(index, canOpenConcurrently); err != nil {
				return err
			}
		}
		return nil
	}
	pool := parallel.Pool{Jobs: s.opts.Jobs}
	return pool.ForRanges(fileCount, filesPerTask, func() func(*parallel.Task, int, int) error { return statRange })
}

func (s *FileSet) statFile(index int, canOpenConcurrently bool) error {
	name := s.opts.Names[index]
	if name == "-" {
		return nil
	}
	info, err := os.Stat(name)
	if err != nil {
		return WrapError(name, err)
	}
	if GetFormatSuffix(name) == ".parquet" {
		return WrapError(name, errParquet)
	}
	s.opts.TotalBytes.Add(info.Size())
	s.versions[index] = newFileVersion(info)
	switch {
	case !info.Mode().IsRegular() || !canOpenConcurrently:
		s.kinds[index] = sequentialFile
	case IsCompressed(name):
		s.kinds[index] = compressedFile
	case info.Size() > 0 && info.Size() <= int64(s.opts.BlockBytes): // the files of /proc report size 0
		s.kinds[index] = smallFile
	}
	return nil
}
