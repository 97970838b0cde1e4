package reader

import (
	"errors"
	"hash/crc32"
	"sync"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"mrkit/pkg/engine/memory"
)

// cellBytes is the size of a slice header, by which a cell refers to its text.
const cellBytes = 24

// pageHeader is format.PageHeader without the statistics.
type pageHeader struct {
	Type           format.PageType             `thrift:"1,required"`
	Size           int32                       `thrift:"2,required"`
	CompressedSize int32                       `thrift:"3,required"`
	Checksum       thrift.Null[int32]          `thrift:"4,optional"`
	V1             dataHeaderV1                `thrift:"5,optional"`
	Dictionary     format.DictionaryPageHeader `thrift:"7,optional"`
	V2             dataHeaderV2                `thrift:"8,optional"`
}

type dataHeaderV1 struct {
	EntryCount         int32           `thrift:"1,required"`
	Encoding           format.Encoding `thrift:"2,required"`
	DefinitionEncoding format.Encoding `thrift:"3,required"`
	RepetitionEncoding format.Encoding `thrift:"4,required"`
}

type dataHeaderV2 struct {
	EntryCount      int32             `thrift:"1,required"`
	Encoding        format.Encoding   `thrift:"4,required"`
	DefinitionBytes int32             `thrift:"5,required"`
	RepetitionBytes int32             `thrift:"6,required"`
	IsCompressed    thrift.Null[bool] `thrift:"7,optional"`
}

// page is a data page or a dictionary page. It is immutable once decoded is closed.
type page struct {
	header         pageHeader
	bodyOffset     int64
	entryCount     int
	encoding       format.Encoding
	dictionarySize int // of the column chunk, in values
	memoryBytes    int // estimated from the header

	decoded chan struct{}
	err     error
	levels
	values
	rowStarts []int32 // only if it has repetition levels

	dictionaryCells // of a dictionary page, instead of its values
}

func newPage(header pageHeader, bodyOffset int64) *page {
	p := &page{header: header, bodyOffset: bodyOffset, decoded: make(chan struct{})}
	switch header.Type {
	case format.DataPage:
		p.entryCount, p.encoding = int(header.V1.EntryCount), header.V1.Encoding
	case format.DataPageV2:
		p.entryCount, p.encoding = int(header.V2.EntryCount), header.V2.Encoding
	case format.DictionaryPage:
		p.entryCount, p.encoding = int(header.Dictionary.NumValues), format.Plain
	}
	return p
}

func (p *page) isDictionary() bool { return p.header.Type == format.DictionaryPage }

func (p *page) getRowCount() int {
	if p.repetition != nil {
		return len(p.rowStarts)
	}
	return p.entryCount
}

// getRowStart returns the first entry of a row. After the last row, it returns the entry count.
func (p *page) getRowStart(row int) int {
	switch {
	case p.repetition == nil:
		return row
	case row < len(p.rowStarts):
		return int(p.rowStarts[row])
	}
	return p.entryCount
}

// estimateMemory returns the bytes that the page occupies once it is decoded.
func (p *page) estimateMemory(column *leafColumn) int {
	const spanBytes, indexBytes, levelBytes = 8, 4, 1
	if p.isDictionary() {
		return max(p.estimateDictionaryText(column), int(p.header.CompressedSize)) + p.entryCount*indexBytes
	}
	t := &column.leaf.valueType
	bytesPerEntry := levelBytes
	if column.leaf.repetitionLevel > 0 {
		bytesPerEntry += levelBytes + indexBytes
	}
	switch {
	case isDictionaryEncoding(p.encoding):
		bytesPerEntry += indexBytes
	case t.physical == format.ByteArray:
		bytesPerEntry += spanBytes
	case p.encoding != format.Plain || t.physical == format.Boolean:
		bytesPerEntry += t.width
	}
	return int(max(p.header.Size, p.header.CompressedSize)) + p.entryCount*bytesPerEntry
}

func (p *page) estimateDictionaryText(column *leafColumn) int {
	if column.leaf.valueType.physical == format.ByteArray {
		return int(p.header.Size)
	}
	return int(p.header.Size) * maxTextBytesPerByte
}

// compressedBuffers holds values of type *[]byte.
var compressedBuffers = sync.Pool{New: func() any { return new([]byte) }}

// load reads and decodes the page, and closes p.decoded.
func (p *page) load(chunk *chunkScanner) {
	defer close(p.decoded)
	defer recoverDecoderPanic(&p.err)
	buffer := compressedBuffers.Get().(*[]byte)
	defer compressedBuffers.Put(buffer)
	*buffer = memory.Resize(*buffer, int(p.header.CompressedSize))
	p.err = readExactly(chunk.file.handle, *buffer, p.bodyOffset)
	if p.err != nil {
		return
	}
	if err := p.decodeBody(*buffer, chunk); err != nil {
		p.err = newCorruptionError("the page at byte %d: %s", p.bodyOffset, err.Error())
	} else if p.isDictionary() {
		textBytes := p.estimateDictionaryText(chunk.column)
		p.dictionaryCells, p.err = printDictionary(&p.values, p.entryCount, textBytes, chunk.column)
		p.values = values{}
	}
}

func (p *page) decodeBody(compressed []byte, chunk *chunkScanner) error {
	checksum, hasChecksum := p.header.Checksum.Get()
	if hasChecksum && crc32.ChecksumIEEE(compressed) != uint32(checksum) {
		return errors.New("its checksum is wrong")
	}
	body, err := p.decompressBody(compressed, chunk.decompress)
	if err != nil {
		return err
	}
	leaf := chunk.column.leaf
	if !p.isDictionary() {
		body, err = p.decodeLevels(body, leaf)
		if err != nil {
			return err
		}
	}
	p.values, err = decodeValues(body, p.encoding, &leaf.valueType, p.countValues(0, p.entryCount, leaf))
	if err != nil {
		return err
	}
	return p.checkIndexes(p.dictionarySize)
}

// decompressBody returns a new padded buffer. In a version 2 page the levels are not compressed.
func (p *page) decompressBody(compressed []byte, decompress decompressFunc) ([]byte, error) {
	body := make([]byte, p.header.Size, int(p.header.Size)+paddingBytes)
	levelBytes := 0
	if p.header.Type == format.DataPageV2 {
		v2 := p.header.V2
		levelBytes = int(v2.RepetitionBytes) + int(v2.DefinitionBytes)
		if min(v2.RepetitionBytes, v2.DefinitionBytes) < 0 || levelBytes > min(len(body), len(compressed)) {
			return nil, errors.New("its levels exceed its size")
		}
		if v2.IsCompressed.Valid && !v2.IsCompressed.V {
			decompress = copyUncompressed
		}
	}
	copy(body, compressed[:levelBytes])
	if levelBytes == len(body) { // writers differ in how they compress nothing
		return body, nil
	}
	return body, decompress(body[levelBytes:], compressed[levelBytes:])
}

// decodeLevels returns the rest of body, which is the values.
func (p *page) decodeLevels(body []byte, leaf *node) (rest []byte, err error) {
	var repetition, definition []byte
	if p.header.Type == format.DataPageV2 {
		repetition, body = body[:p.header.V2.RepetitionBytes], body[p.header.V2.RepetitionBytes:]
		definition, body = body[:p.header.V2.DefinitionBytes], body[p.header.V2.DefinitionBytes:]
	} else {
		repetition, body, err = cutLevels(body, p.header.V1.RepetitionEncoding, leaf.repetitionLevel)
		if err == nil {
			definition, body, err = cutLevels(body, p.header.V1.DefinitionEncoding, leaf.presentLevel)
		}
	}
	if err == nil {
		err = p.decodeRuns(repetition, definition, leaf, p.entryCount)
	}
	p.rowStarts = p.findRowStarts()
	return body, err
}
