package reader

import (
	"errors"
	"fmt"

	"github.com/parquet-go/parquet-go/format"
)

// maxHeaderBytes allows for long values in a page header's statistics.
const maxHeaderBytes = 4 << 20

// chunkScanner reads the page headers of one column chunk in order.
type chunkScanner struct {
	file       *openFile
	column     *leafColumn
	decompress decompressFunc

	startOffset       int64
	offset            int64 // of the next header
	entryCount        int64 // of the whole chunk
	scannedEntryCount int64
	dictionarySize    int
	nextPage          *page   // its header is read, but it is not being decoded
	queue             []*page // being decoded, or decoded
	err               error   // the result of the page after the queue
}

func newChunkScanner(file *openFile, column *leafColumn, location *chunkLocation) *chunkScanner {
	metadata := &location.Metadata
	s := &chunkScanner{file: file, column: column, offset: metadata.DataPageOffset, entryCount: metadata.EntryCount}
	if metadata.DictionaryPageOffset > 0 { // writers set 0 if there is none
		s.offset = min(s.offset, metadata.DictionaryPageOffset)
	}
	s.startOffset = s.offset
	s.decompress, s.err = lookupCodec(metadata.Codec)
	switch {
	case location.Encryption.Valid:
		s.err = errEncrypted
	case location.ExternalPath != "":
		s.err = fmt.Errorf("its pages are in another file, %q; read that file instead", location.ExternalPath)
	}
	return s
}

// hasUnstartedPages reports whether peekPage may find a page.
func (s *chunkScanner) hasUnstartedPages() bool {
	return s.err == nil && s.scannedEntryCount < s.entryCount
}

// getProgress returns the fraction of the entries that are in started pages.
func (s *chunkScanner) getProgress() float64 {
	return float64(s.scannedEntryCount) / float64(s.entryCount)
}

// peekPage returns the first page that is not started, or nil at the end or after an error.
func (s *chunkScanner) peekPage() *page {
	for s.nextPage == nil && s.hasUnstartedPages() {
		var p *page
		p, s.err = s.readHeader()
		if s.err == nil && p.entryCount > 0 {
			p.dictionarySize = s.dictionarySize
			p.memoryBytes = p.estimateMemory(s.column)
			s.nextPage = p
		}
	}
	return s.nextPage
}

// startPage decodes the result of peekPage in a new goroutine, and adds it to the queue.
func (s *chunkScanner) startPage() {
	p := s.passPage()
	s.queue = append(s.queue, p)
	go p.load(s)
}

// passPage advances beyond the result of peekPage, and returns it.
func (s *chunkScanner) passPage() *page {
	p := s.nextPage
	s.nextPage = nil
	if p.isDictionary() {
		s.dictionarySize = p.entryCount
	} else {
		s.scannedEntryCount += int64(p.entryCount)
	}
	return p
}

// findPeakMemory reads all headers again, and returns the memory of the dictionary and the largest data page.
func (s *chunkScanner) findPeakMemory() int {
	rescanner := chunkScanner{file: s.file, column: s.column, offset: s.startOffset, entryCount: s.entryCount}
	dictionaryBytes, maxPageBytes := 0, 0
	for rescanner.peekPage() != nil {
		p := rescanner.passPage()
		if p.isDictionary() {
			dictionaryBytes = p.memoryBytes
		} else {
			maxPageBytes = max(maxPageBytes, p.memoryBytes)
		}
	}
	return dictionaryBytes + maxPageBytes
}

// readHeader advances to the next page. A header's length is not stored, so it retries with ever more bytes.
func (s *chunkScanner) readHeader() (*page, error) {
	availableBytes := s.file.footerOffset - s.offset
	if s.offset < int64(len(magic)) || availableBytes <= 0 {
		return nil, newCorruptionError("a page at byte %d is outside the data", s.offset)
	}
	for size := int64(256); ; size *= 4 {
		data := make([]byte, min(size, availableBytes))
		if err := readExactly(s.file.handle, data, s.offset); err != nil {
			return nil, err
		}
		var header pageHeader
		length, err := decodeThrift(data, &header)
		if err != nil && size < min(availableBytes, maxHeaderBytes) {
			continue
		}
		if err != nil {
			return nil, err
		}
		p := newPage(header, s.offset+int64(length))
		s.offset = p.bodyOffset + int64(header.CompressedSize)
		if err := s.checkHeader(p); err != nil {
			return nil, newCorruptionError("the page at byte %d: %w", p.bodyOffset, err)
		}
		return p, nil
	}
}

func (s *chunkScanner) checkHeader(p *page) error {
	switch {
	case p.header.Size < 0 || p.header.CompressedSize < 0 || s.offset > s.file.footerOffset:
		return errors.New("its size is invalid")
	case p.header.Type < format.DataPage || p.header.Type > format.DataPageV2:
		return fmt.Errorf("its type %d is unknown", p.header.Type)
	case p.isDictionary() && s.dictionarySize > 0:
		return errors.New("it is a second dictionary")
	case p.entryCount < 0 || !p.isDictionary() && int64(p.entryCount) > s.entryCount-s.scannedEntryCount:
		return fmt.Errorf("its %d values exceed those of its column chunk", p.entryCount)
	}
	return nil
}
