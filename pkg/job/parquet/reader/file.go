package reader

import (
	"errors"
	"io"
	"os"
	"slices"

	"golang.org/x/term"

	"mrkit/pkg/engine/memory"
	"mrkit/pkg/engine/spill"
	"mrkit/pkg/table/source"
)

// inputFile is one file of a dataset. It is opened once for its schema, and again for its rows.
type inputFile struct {
	name       string
	isStdin    bool
	copy       *os.File // of a pipe, as the footer is at the end; nil for a regular file
	size       int64
	schema     *fileSchema // shared by the files that have the same one
	partitions []partition
}

// openFile is an inputFile whose rows are being read.
type openFile struct {
	*inputFile
	handle       *os.File
	footerOffset int64
	rowGroups    []rowGroupMetadata // that have rows
	layout       *layout
}

// openHandle opens the file, or returns its copy. Release the result with closeHandle.
func (f *inputFile) openHandle(budget memory.Budget) (*os.File, error) {
	if f.copy != nil {
		return f.copy, nil
	}
	if f.isStdin {
		if term.IsTerminal(int(os.Stdin.Fd())) {
			return nil, errors.New("stdin is a terminal; name a Parquet file")
		}
		return f.copyStream(os.Stdin, budget)
	}
	handle, err := os.Open(f.name)
	if err != nil {
		return nil, err
	}
	info, err := handle.Stat()
	if err == nil && info.Mode().IsRegular() {
		f.size = info.Size()
		return handle, nil
	}
	defer f.closeHandle(handle)
	if err != nil {
		return nil, err
	}
	return f.copyStream(handle, budget)
}

func (f *inputFile) copyStream(stream io.Reader, budget memory.Budget) (*os.File, error) {
	var err error
	f.copy, err = spill.CreateTemp(budget)
	if err != nil {
		return nil, err
	}
	f.size, err = io.Copy(f.copy, stream)
	if err != nil {
		return nil, spill.WrapError(err)
	}
	return f.copy, nil
}

func (f *inputFile) closeHandle(handle *os.File) {
	if handle != f.copy {
		_ = handle.Close() // it is read-only
	}
}

// openFile reads the whole footer of input.
func (s *Selection) openFile(input *inputFile) (*openFile, error) {
	handle, err := input.openHandle(s.dataset.opts.Budget)
	if err != nil {
		return nil, source.WrapError(input.name, err)
	}
	f := &openFile{inputFile: input, handle: handle}
	if err := f.readMetadata(s); err != nil {
		f.close()
		return nil, source.WrapError(input.name, err)
	}
	return f, nil
}

func (f *openFile) readMetadata(selection *Selection) (err error) {
	var footer fullFooter
	f.footerOffset, err = readFooter(f.handle, &footer, selection.dataset.plan.footerLimit)
	if err != nil {
		return err
	}
	schema, err := parseSchema(footer.Schema)
	if err != nil {
		return err
	}
	if schema.signature != f.schema.signature {
		return source.ErrChanged
	}
	for _, group := range footer.RowGroups {
		if group.RowCount < 0 || len(group.Chunks) != len(schema.leaves) {
			return newCorruptionError("a row group has %d rows and %d columns, and the schema has %d columns",
				group.RowCount, len(group.Chunks), len(schema.leaves))
		}
	}
	f.rowGroups = slices.DeleteFunc(footer.RowGroups, func(group rowGroupMetadata) bool { return group.RowCount == 0 })
	f.layout, err = selection.newLayout(f.inputFile)
	return err
}

func (f *openFile) newRowGroup(index int) *rowGroup {
	metadata := &f.rowGroups[index]
	group := &rowGroup{file: f, rowCount: metadata.RowCount, isLastInFile: index == len(f.rowGroups)-1}
	for _, column := range f.layout.columns {
		group.scanners = append(group.scanners, newChunkScanner(f, column, &metadata.Chunks[column.leaf.firstLeaf]))
	}
	return group
}

// close does nothing if f is nil or closed.
func (f *openFile) close() {
	if f != nil {
		f.closeHandle(f.handle)
	}
}
