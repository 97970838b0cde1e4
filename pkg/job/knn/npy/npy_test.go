package npy

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mrkit/pkg/table/source"
)

func formatHeader(version byte, itemType, order, shape string) []byte {
	text := fmt.Sprintf("{'descr': %s, 'fortran_order': %s, 'shape': (%s), }  \n", itemType, order, shape)
	header := binary.LittleEndian.AppendUint32([]byte(magic+string(version)+"\x00"), uint32(len(text)))
	if version == 1 {
		header = header[:len(header)-2]
	}
	return append(header, text...)
}

// readAll writes content to a file called name, and reads that two rows at a time.
func readAll[T float32 | float64](t *testing.T, name string, content []byte) ([]T, error) {
	path := filepath.Join(t.TempDir(), name)
	if source.IsCompressed(name) {
		content = source.LookupCodec(name).AppendCompressed(nil, content)
	}
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
	file, err := Open(path, source.DefaultMemoryBytes)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	numbers := make([]T, file.RowCount*file.ColumnCount)
	for rows := range slices.Chunk(numbers, 2*file.ColumnCount) {
		if err := ClaimRows(file, rows)(); err != nil {
			return nil, err
		}
	}
	return numbers, file.Finish()
}

func TestEveryLayoutGivesTheSameRows(t *testing.T) {
	expected := []float32{1, 2, -0.5, 0, 4, 3}
	byOrder := map[string][]int{"False": {0, 1, 2, 3, 4, 5}, "True": {0, 2, 4, 1, 3, 5}}
	halves := []uint16{0x3c00, 0x4000, 0xb800, 0, 0x4400, 0x4200}
	for prefix, byteOrder := range map[string]binary.AppendByteOrder{"<": binary.LittleEndian, ">": binary.BigEndian} {
		for order, indexes := range byOrder {
			float16s := formatHeader(1, "'"+prefix+"f2'", order, "3, 2")
			float32s := formatHeader(2, "'"+prefix+"f4'", order, "3L, 2L")
			float64s := formatHeader(3, `"`+prefix+`f8"`, order, "3,2,")
			for _, i := range indexes {
				float16s = byteOrder.AppendUint16(float16s, halves[i])
				float32s = byteOrder.AppendUint32(float32s, math.Float32bits(expected[i]))
				float64s = byteOrder.AppendUint64(float64s, math.Float64bits(float64(expected[i])))
			}
			name := map[string]string{"False": "a.npy.gz", "True": "a.npy"}[order]
			for _, content := range [][]byte{float16s, float32s} {
				actual, err := readAll[float32](t, name, content)
				if err != nil || !slices.Equal(actual, expected) {
					t.Errorf("%q: got %v, error %v", content, actual, err)
				}
			}
			actual, err := readAll[float64](t, "a.npy", float64s)
			if !slices.EqualFunc(actual, expected, func(a float64, b float32) bool { return a == float64(b) }) {
				t.Errorf("%q: got %v, error %v", float64s, actual, err)
			}
		}
	}
}

func TestInvalidFilesAreErrors(t *testing.T) {
	withData := func(header []byte, byteCount int) []byte { return append(header, make([]byte, byteCount)...) }
	for _, test := range []struct {
		content  []byte
		expected string
	}{
		{nil, "no valid .npy header"},
		{[]byte("1\t2\t3\n4\t5\t6\n"), "no valid .npy header"},
		{formatHeader(4, "'<f4'", "False", "0, 1"), "no valid .npy header"},
		{formatHeader(1, "'<i8'", "False", "0, 1"), `type is "<i8"`},
		{formatHeader(1, "[('a', '<f4')]", "False", "0, 1"), "structured"},
		{formatHeader(1, "'<f4'", "False", "3,"), "shape is (3,)"},
		{formatHeader(1, "'<f4'", "False", "1, 2, 3"), "shape is (1, 2, 3)"},
		{formatHeader(1, "'<f4'", "False", "3, 0"), "limits"},
		{formatHeader(1, "'<f4'", "False", "99999999999999999999, 2"), "limits"},
		{withData(formatHeader(1, "'<f4'", "False", "3, 2"), 23), "not 24 bytes"},
		{withData(formatHeader(1, "'<f4'", "False", "3, 2"), 25), "not 24 bytes"},
	} {
		for _, name := range []string{"a.npy", "a.npy.zst"} {
			_, err := readAll[float32](t, name, test.content)
			if err == nil || !strings.Contains(err.Error(), test.expected) {
				t.Errorf("%s, %q: got error %v, expected %q", name, test.content, err, test.expected)
			}
		}
	}
}

func TestWidenFloat16MatchesItsDefinition(t *testing.T) {
	for half := range 1 << 16 {
		exponent, fraction := half>>10&31, float64(half&1023)
		expected := math.Ldexp(1024+fraction, exponent-25)
		switch {
		case exponent == 0:
			expected = math.Ldexp(fraction, -24)
		case exponent == 31 && fraction == 0:
			expected = math.Inf(1)
		case exponent == 31:
			expected = math.NaN()
		}
		expected *= float64(1 - half>>15*2)
		actual := float64(math.Float32frombits(widenFloat16(uint16(half))))
		if actual != expected && (!math.IsNaN(actual) || !math.IsNaN(expected)) {
			t.Fatalf("%#x: got %v, expected %v", half, actual, expected)
		}
	}
}

func FuzzReadHeader(f *testing.F) {
	f.Add(formatHeader(1, "'<f4'", "False", "3, 2"))
	f.Add(formatHeader(2, "'>f2'", "True", "0, 1048576"))
	f.Fuzz(func(t *testing.T, content []byte) {
		header, err := readHeader(bytes.NewReader(content))
		isValid := header.ColumnCount > 0 && header.countDataBytes() >= 0 && header.dataOffset <= int64(len(content))
		if err == nil && !isValid {
			t.Errorf("accepted %+v", header)
		}
	})
}
