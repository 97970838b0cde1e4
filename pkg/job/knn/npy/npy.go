// Package npy reads two-dimensional arrays of floats in NumPy's .npy format.
//
// A regular file is read in parallel, in either order of elements. A pipe or a compressed file is read in sequence.
package npy

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"unsafe"

	"mrkit/pkg/table/source"
)

// HasSuffix reports whether path ends in .npy, before any compression suffix.
func HasSuffix(path string) bool { return source.GetFormatSuffix(path) == ".npy" }

// A File is an open array. Its errors do not include its name.
type File struct {
	Header
	file         *os.File
	snapshot     source.Snapshot
	decompressor io.ReadCloser // nil unless the file is compressed
	stream       io.Reader     // nil if the file is read by offset
	nextRow      int
}

// Open reads the header. memoryBytes limits a decompressor. Close the File when done.
func Open(path string, memoryBytes int) (*File, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	f := &File{file: file, stream: file}
	if err := f.prepareReading(source.LookupCodec(path), memoryBytes); err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

func (f *File) prepareReading(codec *source.Codec, memoryBytes int) error {
	info, err := f.file.Stat()
	if err != nil {
		return err
	}
	f.snapshot, err = source.TakeSnapshot(f.file)
	if err == nil && codec != nil {
		f.decompressor, err = codec.NewReader(f.file, memoryBytes)
		f.stream = f.decompressor
	}
	if err != nil {
		return err
	}
	f.Header, err = readHeader(f.stream)
	switch {
	case err != nil:
		return err
	case codec == nil && info.Mode().IsRegular():
		f.stream = nil
		if info.Size() != f.dataOffset+f.countDataBytes() {
			return f.newLengthError()
		}
	case f.isColumnMajor:
		return errors.New("an array in Fortran order must be an uncompressed, regular file; " +
			"save numpy.ascontiguousarray of it")
	}
	return nil
}

func (f *File) newLengthError() error {
	return fmt.Errorf("the data is not %d bytes long, as the shape (%d, %d) requires; copy or save the file again",
		f.countDataBytes(), f.RowCount, f.ColumnCount)
}

// Finish checks, after the last row has been read, that the file has no more data and has not changed.
func (f *File) Finish() error {
	if f.stream != nil {
		_, err := io.ReadFull(f.stream, make([]byte, 1))
		if err == nil {
			return f.newLengthError()
		}
		if !errors.Is(err, io.EOF) {
			return err
		}
	}
	return f.snapshot.Verify(f.file)
}

// Close closes the file.
func (f *File) Close() {
	if f.decompressor != nil {
		_ = f.decompressor.Close()
	}
	_ = f.file.Close()
}

// ClaimRows assigns the next rows of f to dst, and returns the function that fills dst, which may run concurrently
// with later calls. T is float64 if ItemBytes is 8, and otherwise float32.
func ClaimRows[T float32 | float64](f *File, dst []T) (fill func() error) {
	firstRow := f.nextRow
	f.nextRow += len(dst) / f.ColumnCount
	storage := unsafe.Slice((*byte)(unsafe.Pointer(&dst[0])), len(dst)*int(unsafe.Sizeof(dst[0])))
	// Items of float16 are read into the second half, and expanded from the front.
	items := storage[len(storage)-len(dst)*f.ItemBytes:]
	var err error
	if f.stream != nil {
		_, err = io.ReadFull(f.stream, items)
	}
	return func() error {
		if f.stream == nil {
			err = f.readItemsAt(items, firstRow)
		}
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return f.newLengthError()
		}
		f.decodeItems(storage, items)
		return err
	}
}

func (f *File) readItemsAt(items []byte, firstRow int) error {
	rowBytes := f.ColumnCount * f.ItemBytes
	if !f.isColumnMajor {
		_, err := f.file.ReadAt(items, f.dataOffset+int64(firstRow)*int64(rowBytes))
		return err
	}
	columnItems := make([]byte, len(items)/f.ColumnCount)
	for column := range f.ColumnCount {
		firstItem := int64(column)*int64(f.RowCount) + int64(firstRow)
		if _, err := f.file.ReadAt(columnItems, f.dataOffset+firstItem*int64(f.ItemBytes)); err != nil {
			return err
		}
		for row := range len(items) / rowBytes {
			copy(items[row*rowBytes+column*f.ItemBytes:], columnItems[row*f.ItemBytes:][:f.ItemBytes])
		}
	}
	return nil
}

// decodeItems converts items, which are a suffix of storage, to the processor's numbers in storage.
func (f *File) decodeItems(storage, items []byte) {
	isBigEndianProcessor := binary.NativeEndian.Uint16([]byte{0, 1}) == 1
	if f.isBigEndian != isBigEndianProcessor {
		for item := range slices.Chunk(items, f.ItemBytes) {
			slices.Reverse(item)
		}
	}
	if f.ItemBytes != 2 {
		return
	}
	for i := range len(items) / 2 {
		binary.NativeEndian.PutUint32(storage[4*i:], widenFloat16(binary.NativeEndian.Uint16(items[2*i:])))
	}
}

// widenFloat16 returns the bits of the equal float32.
func widenFloat16(half uint16) uint32 {
	const exponentMask, biasDifference = 0x7c00, (127 - 15) << 23
	sign, magnitude := uint32(half&0x8000)<<16, uint32(half&0x7fff)
	switch half & exponentMask {
	case 0:
		return sign | math.Float32bits(float32(magnitude)*0x1p-24)
	case exponentMask:
		return sign | magnitude<<13 | 0xff<<23
	}
	return sign | (magnitude<<13 + biasDifference)
}
