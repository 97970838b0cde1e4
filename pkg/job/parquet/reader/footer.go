package reader

// A Parquet file is "PAR1", its pages, a Thrift footer, the footer's length in four bytes, and "PAR1" again.
// The structs here are subsets of those in package format: the decoder skips statistics and indexes, which would take
// most of its time and memory.

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"mrkit/pkg/table/record"
)

const (
	magic          = "PAR1"
	encryptedMagic = "PARE"
	trailerBytes   = 8
)

var errEncrypted = errors.New("the file is encrypted; write it again without encryption")

// schemaFooter is the part of the footer that Open reads.
type schemaFooter struct {
	Schema thrift.Slice[format.SchemaElement] `thrift:"2,required"`
}

// fullFooter is the part of the footer that PrintRows reads.
type fullFooter struct {
	Schema    thrift.Slice[format.SchemaElement] `thrift:"2,required"`
	RowGroups thrift.Slice[rowGroupMetadata]     `thrift:"4,required"`
}

type rowGroupMetadata struct {
	Chunks   thrift.Slice[chunkLocation] `thrift:"1,required"`
	RowCount int64                       `thrift:"3,required"`
}

type chunkLocation struct {
	ExternalPath string                `thrift:"1,optional"`
	Metadata     chunkMetadata         `thrift:"3,optional"`
	Encryption   thrift.Null[struct{}] `thrift:"8,optional"`
}

type chunkMetadata struct {
	Codec                format.CompressionCodec `thrift:"4,required"`
	EntryCount           int64                   `thrift:"5,required"`
	DataPageOffset       int64                   `thrift:"9,required"`
	DictionaryPageOffset int64                   `thrift:"11,optional"`
}

// newCorruptionError returns the error for content that violates the format.
func newCorruptionError(layout string, args ...any) error {
	return fmt.Errorf("the file is corrupt: %w; download or generate it again", fmt.Errorf(layout, args...))
}

// recoverDecoderPanic must be deferred. The libraries' decoders do not validate every length in their input.
func recoverDecoderPanic(err *error) {
	if cause := recover(); cause != nil {
		*err = newCorruptionError("%v", cause)
	}
}

// decodeThrift decodes the struct at the start of data, and returns its length.
func decodeThrift[T any](data []byte, value *T) (length int, err error) {
	defer recoverDecoderPanic(&err)
	input := new(thrift.CompactProtocol).NewReaderFromBytes(data)
	err = thrift.NewDecoder(input).Decode(value)
	if err != nil {
		return 0, newCorruptionError("invalid metadata (%s)", err.Error())
	}
	return input.BytesRead(), nil
}

// readFooter decodes the footer of file into footer, and returns its offset, at which the pages end.
func readFooter[T schemaFooter | fullFooter](file *os.File, footer *T, limit record.CopyLimit) (int64, error) {
	offset, length, err := locateFooter(file)
	if err != nil {
		return 0, err
	}
	if err := limit.Check("the footer's metadata", length); err != nil {
		return 0, err
	}
	data := make([]byte, length)
	if err := readExactly(file, data, offset); err != nil {
		return 0, err
	}
	_, err = decodeThrift(data, footer)
	return offset, err
}

func locateFooter(file *os.File) (offset int64, length int, err error) {
	info, err := file.Stat()
	if err != nil {
		return 0, 0, err
	}
	var head [len(magic)]byte
	var trailer [trailerBytes]byte
	_, err = file.ReadAt(head[:], 0)
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return 0, 0, err
	case info.Size() == 0:
		return 0, 0, errors.New("the file is empty, so it is not Parquet; download or generate it again")
	case string(head[:]) == encryptedMagic:
		return 0, 0, errEncrypted
	case string(head[:]) != magic:
		return 0, 0, errors.New("the file is not Parquet, which starts with PAR1; " +
			"decompress it first, or convert text with mr-parquet write")
	case info.Size() < int64(len(magic)+trailerBytes):
		return 0, 0, io.ErrUnexpectedEOF
	}
	if err := readExactly(file, trailer[:], info.Size()-trailerBytes); err != nil {
		return 0, 0, err
	}
	if string(trailer[4:]) != magic {
		return 0, 0, io.ErrUnexpectedEOF
	}
	length = int(binary.LittleEndian.Uint32(trailer[:]))
	offset = info.Size() - trailerBytes - int64(length)
	if offset < int64(len(magic)) {
		return 0, 0, newCorruptionError("its footer of %d bytes is longer than the file", length)
	}
	return offset, length, nil
}

// readExactly returns io.ErrUnexpectedEOF if the file ends before data is full.
func readExactly(file *os.File, data []byte, offset int64) error {
	_, err := file.ReadAt(data, offset)
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}
