package jsonl

import (
	"bytes"
	"encoding/json/jsontext"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"mrkit/pkg/table/cell"
)

// flattenValue lists every value within a valid one under its path. It shares no code with the decoder.
func flattenValue(valuesByPath map[string][]string, prefix string, text []byte) (keys []string) {
	tokens := jsontext.NewDecoder(bytes.NewReader(text),
		jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	opener, _ := tokens.ReadToken()
	kind := opener.Kind()
	for (kind == '{' || kind == '[') && tokens.PeekKind() != '}' && tokens.PeekKind() != ']' {
		key := strconv.Itoa(len(keys))
		if kind == '{' {
			token, _ := tokens.ReadToken()
			key = token.String()
		}
		keys = append(keys, key)
		member, _ := tokens.ReadValue()
		valuesByPath[prefix+key] = append(valuesByPath[prefix+key], string(member))
		flattenValue(valuesByPath, prefix+key+".", member)
	}
	return keys
}

// convertLineNaively returns "-" for a blank or bad line. Lone surrogates become U+FFFD.
func convertLineNaively(line []byte, columns []Column, rejectsUnknownKeys bool) string {
	record := jsontext.Value(line)
	isValid := utf8.Valid(line) && record.IsValid(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	if !isValid || record.Kind() != '{' {
		return "-"
	}
	valuesByPath := map[string][]string{}
	for _, key := range flattenValue(valuesByPath, "", line) {
		if rejectsUnknownKeys && !slices.ContainsFunc(columns, func(c Column) bool { return c.Path == key }) {
			return "-"
		}
	}
	cells := make([]string, len(columns))
	for i, column := range columns {
		values := valuesByPath[column.Path]
		text := append(slices.Clone(values), "null")[0]
		switch {
		case column.IsSkipped:
		case len(values) > 1:
			return "-"
		case text[0] == '"' && !column.IsRaw:
			unquoted, _ := jsontext.AppendUnquote(nil, text)
			cells[i] = cell.Escape(string(unquoted))
		case text != "null" || column.IsRaw:
			cells[i] = cell.Escape(text)
		}
	}
	return strings.Join(cells, "\t")
}

func replaceSurrogates(text []byte) string {
	var replaced []byte
	for ; len(text) > 0; text = text[1:] {
		if text[0] == 0xed && text[1] >= 0xa0 {
			replaced = utf8.AppendRune(replaced, utf8.RuneError)
			text = text[2:]
		} else {
			replaced = append(replaced, text[0])
		}
	}
	return string(replaced)
}

// compareWithModel converts text twice, so that the second pass has all its layouts.
func compareWithModel(t *testing.T, text []byte, columns []Column, rejectsUnknownKeys bool) *Decoder {
	t.Helper()
	lines := slices.Collect(bytes.Lines(text))
	expected := make([]string, len(lines))
	for i, line := range lines {
		expected[i] = convertLineNaively(line, columns, rejectsUnknownKeys) + "\n"
	}
	decoder := new(Decoder)
	projection := NewProjection(columns, rejectsUnknownKeys)
	if len(text)%3 == 0 {
		// Random records have too few keys to be found to be dictionaries.
		decoder.reset(projection)
		decoder.layouts.reset()
		maps.Copy(decoder.layouts.dictionaries, map[string]bool{`"a"`: true, `"b"`: true, `"a""a"`: true})
	}
	for range 2 {
		converted, _ := decoder.ConvertToTSV(nil, text, projection, "-", func(int, error) error { return nil })
		actual := slices.Collect(strings.Lines(replaceSurrogates(converted)))
		if len(actual) != len(lines) {
			t.Fatalf("%d lines became %d", len(lines), len(actual))
		}
		for i, line := range lines {
			if actual[i] != expected[i] {
				t.Fatalf("%q with columns %+v: got %q, expected %q", line, columns, actual[i], expected[i])
			}
		}
	}
	return decoder
}

// compareReaders gives each line to each reader, because the decoder would hide one that refuses valid records.
func compareReaders(t *testing.T, d *Decoder, text []byte) (matchCount int) {
	t.Helper()
	isSameRange := func(a, b value) bool { return a.start == b.start && a.end == b.end }
	expected, actual := make([]value, d.batch.slotCount), d.batch.getRow(0)
	for line := range bytes.Lines(text) {
		trimmed := bytes.TrimRight(line, whitespace)
		if len(trimmed) == 0 || !utf8.Valid(line) {
			continue
		}
		isValid := d.parser.parseRecord(trimmed, d.projection, expected) == nil
		isScanned := d.scanner.scanRecord(line, d.projection, actual) == len(line)
		if isScanned != isValid || isValid && !slices.EqualFunc(actual, expected, isSameRange) {
			t.Fatalf("%q: the scanner got %v, %v; expected %v, %v", line, isScanned, actual, isValid, expected)
		}
		if d.layouts.start == nil {
			continue
		}
		padded := append(slices.Clone(line), make([]byte, matchPaddingBytes)...)[:len(line)]
		for _, match := range []func(*step, []byte, *batch) (int, int){matchRecords, matchRecordsGo} {
			clear(actual)
			rowCount, length := match(d.layouts.start, padded, &d.batch)
			if rowCount > 0 && (!isValid || length != len(line) || !slices.EqualFunc(actual, expected, isSameRange)) {
				t.Fatalf("%q: a matcher got %v; expected %v, %v", line, actual, isValid, expected)
			}
			matchCount += rowCount
		}
	}
	return matchCount
}

func TestAgreesWithModel(t *testing.T) {
	const seedCount, lineCount = 150, 200
	matchCount := 0
	for seed := range uint64(seedCount) {
		generator := newRecordGenerator(seed)
		text := generator.generateLines(lineCount)
		decoder := compareWithModel(t, text, generator.generateColumns(), seed%5 == 0)
		matchCount += compareReaders(t, decoder, generator.generateLines(lineCount))
	}
	if matchCount < seedCount*lineCount/2 {
		t.Errorf("only %d records matched a layout", matchCount)
	}
}

// Random mutation seldom hits a given byte of a given token, so this test tries them all.
func TestAgreesOnEveryByteMutation(t *testing.T) {
	for _, scalar := range []string{"-10.25e+17", "0", "true", "false", "null", `"x\n\u00e9\u00E9y"`} {
		line := `{"a":` + scalar + `,"b":[` + scalar + "]}\n"
		var text []byte
		for offset := range len(line) - 1 {
			for b := range 256 {
				if b != '\n' {
					text = append(text, line+line[:offset]+string([]byte{byte(b)})+line[offset+1:]...)
				}
			}
		}
		compareWithModel(t, text, parseColumns("a"), false)
	}
}

func TestGraphStaysBounded(t *testing.T) {
	var text []byte
	for i := range 4000 {
		text = append(text, `{"a":1,"key`+strconv.Itoa(i)+`":{"b":[2]},"b":"x"}`+"\n"...)
	}
	decoder := compareWithModel(t, text, parseColumns("a,b"), false)
	if len(decoder.layouts.states)*(stepBytes+mapEntryBytes) > maxGraphBytes {
		t.Errorf("the graph has %d states", len(decoder.layouts.states))
	}
}

func TestMatchesDictionariesWithNewKeys(t *testing.T) {
	var text []byte
	for i := range 4 * minDictionaryKeys {
		text = fmt.Appendf(text, `{"a":{"x%d":1,"y%[1]d":{"b":2}},"b":3}`+"\n", i)
	}
	text = append(text, `{"a":{1:1},"b":3}`+"\n"+`{"a":{"x":1,"y"},"b":3}`+"\n"+`{"a":{"x":"y":1},"b":3}`+"\n"...)
	newRecord := []byte(`{"a":{"p":{"b":4},"q\n":5},"b":6}` + "\n")
	text = append(text, `{"a":{"p":{"b":4},"q":5},"b":6}`+"\n"+`{"a":{"p":1,"q":5},"b":6}`+"\n"...)
	for columns, expectedMatches := range map[string]int{"b": 2, "a,b": 2, "a.x200,b": 0} {
		decoder := compareWithModel(t, text, parseColumns(columns), false)
		compareReaders(t, decoder, text)
		matchCount := compareReaders(t, decoder, newRecord)
		if matchCount != expectedMatches {
			t.Errorf("columns %s: %d matchers accepted new keys, expected %d", columns, matchCount, expectedMatches)
		}
	}
}

func FuzzConvertToTSV(f *testing.F) {
	for seed := range uint64(8) {
		f.Add(newRecordGenerator(seed).generateLines(6), seed)
	}
	f.Fuzz(func(t *testing.T, text []byte, seed uint64) {
		if len(text) > MaxDepth {
			t.Skip("the model has no limit on depth")
		}
		text = append(slices.Clip(text), '\n')
		decoder := compareWithModel(t, text, newRecordGenerator(seed).generateColumns(), seed%5 == 0)
		compareReaders(t, decoder, text)
	})
}
