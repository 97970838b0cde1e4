package reader

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"mrkit/pkg/engine/scan"
	"mrkit/pkg/table/cell"
)

func TestDecodeHybridInvertsLibraryEncoder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for bitWidth := 1; bitWidth <= 31; bitWidth++ {
		var expected []int32
		for range 40 {
			value := int32(random.Int64N(1 << bitWidth))
			expected = append(expected, slices.Repeat([]int32{value}, 1+random.IntN(2)*random.IntN(30))...)
		}
		encoded, err := (&rle.Encoding{BitWidth: bitWidth}).EncodeInt32(nil, expected)
		if err != nil {
			t.Fatal(err)
		}
		encoded = slices.Grow(encoded, paddingBytes)
		actual := make([]int32, len(expected)-random.IntN(20))
		if err := decodeHybrid(actual, encoded, bitWidth); err != nil || !slices.Equal(actual, expected[:len(actual)]) {
			t.Errorf("bit width %d: error %v, got %v, expected %v", bitWidth, err, actual, expected)
		}
		if decodeHybrid(make([]int32, len(expected)+1), encoded, bitWidth) == nil {
			t.Errorf("bit width %d: a value beyond the last run was accepted", bitWidth)
		}
	}
}

func TestEscapeCellsMatchesAppendEscaped(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var data []byte
	var spans []scan.Span
	var cells [][]byte
	for range 2000 {
		text := bytes.Repeat([]byte{'x'}, random.IntN(1<<random.IntN(15))>>random.IntN(8))
		for i := 0; len(text) > 0 && i < random.IntN(3); i++ {
			text[random.IntN(len(text))] = byte(8 + random.IntN(7))
		}
		data = append(data, "    "[:4*random.IntN(2)]...)
		spans = append(spans, scan.Span{Start: uint32(len(data)), End: uint32(len(data) + len(text))})
		data, cells = append(data, text...), append(cells, text)
	}
	new(cellBuffer).escapeCells(cells, data, spans)
	for i, span := range spans {
		if expected := cell.AppendEscaped(nil, span.In(data)); !bytes.Equal(cells[i], expected) {
			t.Fatalf("cell %d is %q, expected %q", i, cells[i], expected)
		}
	}
}

func TestDecimalsMatchBigRat(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		value := make([]byte, 1+random.IntN(20))
		filler, fillerCount := byte(0xff*random.IntN(2)), random.IntN(len(value)+1)
		for i := range value {
			value[i] = byte(random.Uint32())
			if i < fillerCount {
				value[i] = filler
			}
		}
		unscaled := new(big.Int).SetBytes(value)
		if value[0] >= 0x80 {
			unscaled.Sub(unscaled, new(big.Int).Lsh(big.NewInt(1), uint(8*len(value))))
		}
		scale := random.IntN(25)
		divisor := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(scale)), nil)
		expected := "x" + new(big.Rat).SetFrac(unscaled, divisor).FloatString(scale)
		actual := newDecimalType(&format.DecimalType{Scale: int32(scale)}, false).appendText([]byte("x"), value)
		if string(actual) != expected {
			t.Fatalf("%x with scale %d: got %s, expected %s", value, scale, actual, expected)
		}
	}
}

func TestTimestampsMatchPackageTimeAndSortAsText(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		nanoseconds := int64(random.Uint64()) / int64(math.Pow10(random.IntN(12))) * int64(math.Pow10(random.IntN(12)))
		expected := time.Unix(0, nanoseconds).UTC().Format("2006-01-02T15:04:05.999999999-07:00")
		actual := string(appendTimestamp(nil, nanoseconds, time.Nanosecond, true))
		successor := string(appendTimestamp(nil, nanoseconds+1, time.Nanosecond, true))
		if actual != expected || actual >= successor {
			t.Fatalf("%d: got %s and then %s, expected %s first", nanoseconds, actual, successor, expected)
		}
	}
}

// TestFloat16TextsAscend shows that no two values share a text.
func TestFloat16TextsAscend(t *testing.T) {
	const infinityBits = 0x7c00
	previous := -1.0
	for bits := range uint16(infinityBits) {
		text := string(appendFloat16(nil, binary.LittleEndian.AppendUint16(nil, bits)))
		value, err := strconv.ParseFloat(text, 64)
		digits := strings.Trim(strings.ReplaceAll(text, ".", ""), "0")
		if err != nil || value <= previous || len(digits) > 5 {
			t.Fatalf("%#x is printed as %s, after %g", bits, text, previous)
		}
		previous = value
	}
}

// TestLegacyListLayouts covers the layouts of Avro, Thrift and Protocol Buffers, which no fixture has.
func TestLegacyListLayouts(t *testing.T) {
	newGroup := func(name string, repetition format.FieldRepetitionType, childCount int32) format.SchemaElement {
		return format.SchemaElement{
			Name: name, RepetitionType: thrift.New(repetition), NumChildren: thrift.New(childCount),
		}
	}
	newLeaf := func(repetition format.FieldRepetitionType) format.SchemaElement {
		return format.SchemaElement{Name: "x", RepetitionType: thrift.New(repetition), Type: thrift.New(format.Int32)}
	}
	list := newGroup("a", format.Optional, 1)
	list.ConvertedType = thrift.New(deprecated.List)
	x, repeatedX := newLeaf(format.Required), newLeaf(format.Repeated)
	for _, test := range []struct {
		elements []format.SchemaElement
		expected string
	}{
		{[]format.SchemaElement{repeatedX}, "list<int32>"},
		{[]format.SchemaElement{list, repeatedX}, "list<int32>"},
		{[]format.SchemaElement{list, newGroup("bag", format.Repeated, 1), x}, "list<int32>"},
		{[]format.SchemaElement{list, newGroup("array", format.Repeated, 1), x}, "list<struct<x: int32>>"},
		{[]format.SchemaElement{list, newGroup("a_tuple", format.Repeated, 1), x}, "list<struct<x: int32>>"},
		{[]format.SchemaElement{list, newGroup("b", format.Repeated, 2), x, x}, "list<struct<x: int32, x: int32>>"},
		{[]format.SchemaElement{list, newGroup("b", format.Repeated, 1), repeatedX}, "list<struct<x: list<int32>>>"},
	} {
		schema, err := parseSchema(slices.Insert(test.elements, 0, newGroup("root", format.Required, 1)))
		if err != nil {
			t.Fatal(err)
		}
		if actual := schema.root.children[0].formatType(); actual != test.expected {
			t.Errorf("got %s, expected %s", actual, test.expected)
		}
	}
}

// TestRowContinuesInLaterPages uses pages that parquet-mr may write and pyarrow does not.
func TestRowContinuesInLaterPages(t *testing.T) {
	leaf := &node{presentLevel: 1, repetitionLevel: 1}
	scanner := &chunkScanner{column: &leafColumn{leaf: leaf}}
	for _, repetition := range [][]uint8{{0, 1, 0}, {1, 1}, {1, 0, 1}, {0}} {
		p := &page{entryCount: len(repetition), levels: levels{repetition: repetition}, decoded: make(chan struct{})}
		p.rowStarts = p.findRowStarts()
		close(p.decoded)
		scanner.queue = append(scanner.queue, p)
	}
	b := &batcher{cursors: []cursor{{scanner: scanner}}, prefetcher: prefetcher{maxAheadCount: math.MinInt}}
	b.currentLimit.MinBytes = 1 << 20
	for row, expected := range []int{2, 4, 2, 1} {
		next := &batch{rowCount: 1}
		if err := errors.Join(b.seekRowStart(&b.cursors[0]), b.sliceRows(next, 0)); err != nil {
			t.Fatal(err)
		}
		entryCount := 0
		for _, slice := range next.slices {
			entryCount += slice.end - slice.start
		}
		if entryCount != expected {
			t.Errorf("row %d has %d entries, expected %d", row, entryCount, expected)
		}
	}
}
