package reader

// The prefetcher opens row groups, and starts to decode their pages before the batcher needs them. Within a row group
// it advances the columns that are furthest behind, which approximates the order in which the pages are needed.
// An error is stored where it occurs, so it is reported only after the rows before it.

import "slices"

// pagesAheadPerJob keeps every core busy although pages differ in size.
const pagesAheadPerJob = 3

// rowGroup is an open row group.
type rowGroup struct {
	file         *openFile
	rowCount     int64
	scanners     []*chunkScanner // one for each of file.layout.columns
	isLastInFile bool
	err          error // if set, the other fields are not
}

type prefetcher struct {
	selection     *Selection
	maxAheadBytes int
	maxAheadCount int // of pages, and of row groups

	nextFileIndex  int
	file           *openFile // nil if all its row groups have been opened
	nextGroupIndex int

	groups                 []*rowGroup     // opened, and not yet taken by the batcher
	scannedGroup           *rowGroup       // the last one opened
	laggingScanners        []*chunkScanner // of scannedGroup, whose next pages are to be started in this order
	aheadBytes, aheadCount int             // of the pages in the scanners' queues
}

// takeRowGroup returns the next row group, or nil after the last.
func (p *prefetcher) takeRowGroup() *rowGroup {
	if len(p.groups) == 0 && !p.openRowGroup() {
		return nil
	}
	group := p.groups[0]
	p.groups = slices.Delete(p.groups, 0, 1)
	return group
}

// takePage returns the next page of scanner, which may still be decoding, or nil after the last. It calls admit with
// the page first, and starts to decode it only if that succeeds.
func (p *prefetcher) takePage(scanner *chunkScanner, admit func(*page) error) (*page, error) {
	isStarted := len(scanner.queue) > 0
	var next *page
	if isStarted {
		next = scanner.queue[0]
	} else {
		next = scanner.peekPage()
	}
	if next == nil {
		return nil, scanner.err
	}
	if err := admit(next); err != nil {
		return nil, err
	}
	if isStarted {
		p.aheadBytes -= next.memoryBytes
		p.aheadCount--
	} else {
		scanner.startPage()
	}
	scanner.queue = slices.Delete(scanner.queue, 0, 1)
	p.startPages()
	return next, nil
}

// startPages starts pages until a limit is reached.
func (p *prefetcher) startPages() {
	for p.aheadCount < p.maxAheadCount {
		if len(p.laggingScanners) == 0 {
			p.findLaggingScanners()
		}
		if len(p.laggingScanners) == 0 {
			if len(p.groups) >= p.maxAheadCount || !p.openRowGroup() {
				return
			}
			continue
		}
		scanner := p.laggingScanners[0]
		next := scanner.peekPage()
		if next != nil {
			if p.aheadBytes+next.memoryBytes > p.maxAheadBytes {
				return
			}
			p.aheadBytes += next.memoryBytes
			p.aheadCount++
			scanner.startPage()
		}
		if next == nil || !next.isDictionary() {
			p.laggingScanners = p.laggingScanners[1:]
		}
	}
}

func (p *prefetcher) findLaggingScanners() {
	minProgress := 1.0
	for _, scanner := range p.scannedGroup.scanners {
		if !scanner.hasUnstartedPages() || scanner.getProgress() > minProgress {
			continue
		}
		if scanner.getProgress() < minProgress {
			minProgress = scanner.getProgress()
			p.laggingScanners = p.laggingScanners[:0]
		}
		p.laggingScanners = append(p.laggingScanners, scanner)
	}
}

// openRowGroup appends the next row group to p.groups, and reports whether there was one.
func (p *prefetcher) openRowGroup() bool {
	files := p.selection.dataset.files
	group := new(rowGroup)
	for p.file == nil && group.err == nil {
		if p.nextFileIndex == len(files) {
			return false
		}
		p.file, group.err = p.selection.openFile(files[p.nextFileIndex])
		p.nextFileIndex++
		p.nextGroupIndex = 0
		if group.err != nil {
			p.nextFileIndex = len(files)
		} else if len(p.file.rowGroups) == 0 {
			p.closeFile()
		}
	}
	if group.err == nil {
		group = p.file.newRowGroup(p.nextGroupIndex)
		p.nextGroupIndex++
		if group.isLastInFile {
			p.file = nil
		}
	}
	p.groups = append(p.groups, group)
	p.scannedGroup, p.laggingScanners = group, nil
	return true
}

func (p *prefetcher) closeFile() {
	p.file.close()
	p.file = nil
}

// close closes the files that the batcher has not reached.
func (p *prefetcher) close() {
	p.file.close()
	for _, group := range p.groups {
		group.file.close()
	}
}
