package record

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestAmbiguousReferenceShowsBothSpellings(t *testing.T) {
	for _, test := range []struct{ header, list, first, second string }{
		{"s k 1 2 3", "3", "[4]", "[2]"},
		{"s k $3 x $1", "$1", "[4]", "[0]"},
		{"a b c d 2-4", "2-4", "[4]", "[1 2 3]"},
		{"a b a,b", "a,b", "[2]", "[0 1]"},
		{"x y x", "x", "[0]", "[2]"},
		{"a a-b b-c c", "a-b-c", "[0 1 2]", "[1 2 3]"},
		{"s k 1 2 3", "k-3", "[4]", "[2]"},
	} {
		header := NewHeader(strings.Fields(test.header))
		_, err := header.ResolveFields(test.list)
		if !errors.Is(err, ErrAmbiguous) {
			t.Fatalf("%q on %q: expected ErrAmbiguous, got %v", test.list, test.header, err)
		}
		spellings := regexp.MustCompile(`'([^']*)'`).FindAllStringSubmatch(err.Error(), -1)
		for i, expected := range []string{test.first, test.second} {
			fields, err := header.ResolveFields(spellings[i][1])
			if err != nil || fmt.Sprint(fields) != expected {
				t.Errorf("%s on %q = %v, %v; expected %s", spellings[i][1], test.header, fields, err, expected)
			}
		}
	}
}

func TestUnambiguousReferences(t *testing.T) {
	header := NewHeader([]string{"1", "first-name", "last-name", "t:x", "a, b", "2019", `5"`, `"q"`, "20-24", "first"})
	for list, expected := range map[string]string{
		"1": "[0]", "2019": "[5]", "20-24": "[8]", "first-name-last-name": "[1 2]", "a, b": "[4]", "t:x": "[3]",
		`"a, b",$2`: "[4 1]", `5",5"`: "[6 6]", `"q"`: "[7]", `"t:x"-"2019"`: "[3 4 5]", "$2-$3": "[1 2]",
	} {
		fields, err := header.ResolveFields(list)
		if err != nil || fmt.Sprint(fields) != expected {
			t.Errorf("ResolveFields(%s) = %v, %v; expected %s", list, fields, err, expected)
		}
	}
}

func TestOpenRanges(t *testing.T) {
	header := NewHeader([]string{"a", "b", "c", "3-"})
	ranges, err := header.FieldRanges("-b,$3-")
	if err != nil || !slices.Equal(ranges, []FieldRange{{0, 1}, {2, OpenEnd}}) {
		t.Errorf("FieldRanges = %v, %v", ranges, err)
	}
	if _, err := header.FieldRanges("3-"); !errors.Is(err, ErrAmbiguous) {
		t.Errorf("3-: expected ErrAmbiguous, got %v", err)
	}
	if _, err := header.ResolveFields("b-"); err == nil {
		t.Error("ResolveFields accepts an open range")
	}
}

// FuzzFieldReferences checks that any column can be selected by its quoted name and by its position.
func FuzzFieldReferences(f *testing.F) {
	f.Add("2", "1-2")
	f.Add(`a,"b`, "$1")
	f.Fuzz(func(t *testing.T, first, second string) {
		header := NewHeader([]string{first, second})
		_, _ = header.FieldRanges(second + "," + first) // must not panic
		if IsSameName(first, second) {
			return
		}
		list := QuoteName(second) + "," + header.FormatPosition(0) + "-" + QuoteName(second)
		fields, err := header.ResolveFields(list)
		if err != nil || !slices.Equal(fields, []int{1, 0, 1}) {
			t.Errorf("ResolveFields(%s) on %q = %v, %v", list, header.Names(), fields, err)
		}
	})
}

func TestFieldListsAndTheirErrors(t *testing.T) {
	header := NewHeader([]string{"id", "Unit-Price", "2019", "a", "A", "x", "x"})
	for list, expected := range map[string]string{
		"1,3-4": "[0 2 3]", " ID ,unit-price": "[0 1]", "2019": "[2]", "A,a": "[4 3]", "id-2019": "[0 1 2]",
		"x": "both named", "9": "has no field", "3-1": "descending", "0": "has no field",
	} {
		fields, err := header.ResolveFields(list)
		if !strings.Contains(fmt.Sprint(fields, err), expected) {
			t.Errorf("ResolveFields(%q) = %v, %v; expected %s", list, fields, err, expected)
		}
	}
}

func TestOpenHeaderAppendsPaths(t *testing.T) {
	header := NewOpenHeader([]string{"id", "Name", "req"})
	fields, err := header.ResolveFields("req.path,Name,id-req,user-agent,req.path,req.Path,2")
	if err != nil || fmt.Sprint(fields) != "[3 1 0 1 2 4 3 5 1]" {
		t.Errorf("got %v and error %v for the names %q", fields, err, header.Names())
	}
	if raw := header.ResolveRawJSON(3); raw != 6 || header.ResolveRawJSON(3) != raw {
		t.Errorf("the raw column is %d, expected 6 each time", raw)
	}
	if _, err := header.ResolveField("4"); err == nil {
		t.Error("an appended column has a position")
	}
}

func TestMissingValues(t *testing.T) {
	missing := MissingValues{Markers: []string{"?"}}
	for cell, expected := range map[string][2]bool{
		"": {true, true}, `\N`: {true, true}, "?": {true, true}, "NA": {false, true}, "nULL": {false, true},
		" n/a ": {false, true}, "nan": {false, true}, " ": {false, true}, " ?": {false, true},
		`\n`: {}, "none": {}, "0": {}, "nulls": {},
	} {
		actual := [2]bool{missing.IsMissingText([]byte(cell)), missing.IsMissingNumber([]byte(cell))}
		if actual != expected {
			t.Errorf("%q as text and as a number: got %v, expected %v", cell, actual, expected)
		}
	}
}
