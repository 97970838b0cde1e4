// Package index builds and queries inverted indexes: for each term, the documents that contain it, with its frequency
// in each. docs/index-format.md specifies the file.
//
// The file is a sequence of pages that each end in a checksum (pages.go), so a reader verifies only what it reads.
// Their contents, concatenated, are a header, the sections listed in this file, and a footer with their offsets.
//
// To follow a build, read build.go and then write.go. To follow a query, read query.go, and then scorer.go
// and cachedscorer.go.
// Memory: see budget.go.
package index

import (
	"encoding/binary"
	"errors"
)

const (
	// The first byte is not text, and the last ones detect a copy that converted line endings.
	headerMagic   = "\x89mrindex\r\n\x1a\n"
	formatVersion = 3 // the latest
	headerBytes   = len(headerMagic) + 4
	footerMagic   = "mrindex."
	termsPerBlock = 32 // of the dictionary
)

// The sections, in file order. A column is an array of fixed-width integers (column.go).
const (
	settingsSection     = iota
	postingsSection     // each term's list, as by postings.AppendPosting
	dictionarySection   // see dictionary.go
	blockOffsetsSection // a column: the offset of each block of the dictionary
	docLengthsSection   // a column: each document's number of tokens
	docIDsSection       // each document's id and an LF; empty if the ids are line numbers
	docIDEndsSection    // a column: the offset after each of those
	sectionCount
)

// Totals is the size of the indexed collection.
type Totals struct {
	DocCount     uint64
	TermCount    uint64 // distinct terms
	PostingCount uint64
	TokenCount   uint64 // the sum of all term frequencies
}

func (t *Totals) getMeanDocLength() float64 { return float64(t.TokenCount) / float64(t.DocCount) }

// footer is the last bytes of the contents.
type footer struct {
	SectionOffsets [sectionCount + 1]uint64 // the last is the footer's own
	Totals
	DocNumberLimit uint64 // above all document numbers; a skipped line has a number, but is not in DocCount
	Magic          [len(footerMagic)]byte
}

var footerBytes = binary.Size(footer{})

// The errors for an invalid file.
var (
	ErrNotIndex     = errors.New("this is not an index; create one with mr-index build")
	ErrTruncated    = errors.New("the index is truncated or has trailing bytes; copy or build it again")
	ErrCorrupt      = errors.New("the index is corrupt; copy or build it again")
	ErrNewerVersion = errors.New("the index is from a newer mrkit; upgrade, or build it again")
)

func isFormatError(err error) bool {
	return errors.Is(err, ErrNotIndex) || errors.Is(err, ErrTruncated) || errors.Is(err, ErrCorrupt) ||
		errors.Is(err, ErrNewerVersion)
}
