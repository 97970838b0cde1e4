package sortkey

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"mrkit/pkg/engine/scan"
)

func TestSkipFieldsAgreesWithSplitting(t *testing.T) {
	random := rand.New(rand.NewPCG(4, 4))
	for range 20_000 {
		separator := []string{"\t", "\x00", "\x89", "::"}[random.IntN(4)]
		var line []byte
		for meanFieldLength, length := 1+random.IntN(100), random.IntN(400); len(line) < length; {
			if random.IntN(meanFieldLength) == 0 {
				line = append(line, separator...)
			} else {
				line = append(line, separator[0]^[]byte{1, 0x80, 0xff}[random.IntN(3)])
			}
		}
		offset, fieldCount := random.IntN(len(line)+1), random.IntN(20)
		expected := len(line)
		if fields := bytes.SplitN(line[offset:], []byte(separator), fieldCount+1); len(fields) > fieldCount {
			expected -= len(fields[fieldCount])
		}
		if actual := skipFields(line, offset, fieldCount, separator); actual != expected {
			t.Fatalf("%d fields from %d in %q: got %d, expected %d",
				fieldCount, offset, line, actual, expected)
		}
	}
}

func TestSkipBlankFieldsAgreesWithByteLoop(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 5))
	for range 20_000 {
		storage := make([]byte, random.IntN(60))
		for i := range storage {
			storage[i] = " \t\na!\x0b\xa0\x00"[random.IntN(8)]
		}
		line := storage[:random.IntN(len(storage)+1)]
		offset, fieldCount := random.IntN(len(line)+1), random.IntN(8)
		expected := offset
		for range fieldCount {
			expected = skipBlanks(line, expected)
			for expected < len(line) && !isBlank(line[expected]) {
				expected++
			}
		}
		if actual := skipFields(line, offset, fieldCount, BlankRuns); actual != expected {
			t.Fatalf("%d fields from %d in %q: got %d, expected %d", fieldCount, offset, line, actual, expected)
		}
	}
}

func TestFieldIndexAgreesWithLocate(t *testing.T) {
	random := rand.New(rand.NewPCG(6, 6))
	for range 2000 {
		separator, lineEnd := []string{BlankRuns, "\t", " "}[random.IntN(3)], "\n\x00"[random.IntN(2)]
		var text []byte
		var lines []scan.Span
		for range 2 + random.IntN(10) {
			start := len(text)
			for range random.IntN(20) {
				text = append(text, []byte{' ', '\t', 'a', 0xa0, '\n' ^ lineEnd}[random.IntN(5)])
			}
			lines = append(lines, scan.Span{Start: uint32(start), End: uint32(len(text))})
			text = append(text, lineEnd)
		}
		index := NewFieldIndex(separator, lineEnd)
		index.IndexLines(text, lines[1:])
		for _, line := range lines[1:] {
			index.Advance(line)
			key := Key{StartField: random.IntN(5), EndField: random.IntN(7) - 1}
			start, end := index.Locate(&key)
			expectedStart, expectedEnd := key.Locate(line.In(text), separator)
			if end-start != expectedEnd-expectedStart || end > start && start != expectedStart {
				t.Fatalf("%+v in %q: got %d to %d, expected %d to %d",
					key, line.In(text), start, end, expectedStart, expectedEnd)
			}
		}
	}
}
