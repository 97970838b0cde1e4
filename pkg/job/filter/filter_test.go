package filter

import (
	"bytes"
	"slices"
	"strconv"
	"strings"
	"testing"

	"mrkit/pkg/table/record"
)

// FuzzOptions checks that a valid plan refers only to fields below minFieldCount.
func FuzzOptions(f *testing.F) {
	f.Add("b-,f,-a,3", "2-3", "a<=1e3", "c<d:low<1,mid<=1,high")
	f.Add("1", "", `c<d!~"^x"`, "1:a<=-5")
	f.Add("1", "", "a<=text", "")
	f.Fuzz(func(t *testing.T, fields, exclude, where, bin string) {
		toList := func(text string) []string {
			return slices.DeleteFunc([]string{text}, func(s string) bool { return s == "" })
		}
		options := Options{Fields: toList(fields), Exclude: toList(exclude), Bins: toList(bin)}
		options.Steps = []Step{{Compute, "f=a * 2"}, {Where, where}}
		header := record.NewHeader([]string{"a", "b", "c<d", "e"})
		plan, err := NewPlan(header, options)
		if err != nil {
			return
		}
		if plan.minFieldCount > header.Len() || slices.Max(plan.program.InputFields()) >= plan.minFieldCount {
			t.Errorf("minFieldCount is %d, and the program reads %v", plan.minFieldCount, plan.program.InputFields())
		}
	})
}

func TestColumnsAgreeWithFieldByFieldSelection(t *testing.T) {
	header := record.NewHeader([]string{"a", "b", "c", "d", "e"})
	var ranges [][2]int
	for from := 1; from <= 5; from++ {
		for last := from; last <= 6; last++ {
			ranges = append(ranges, [2]int{from, last})
		}
	}
	formatRange := func(r [2]int) []string {
		return []string{strconv.Itoa(r[0]) + "-" + strings.TrimPrefix(strconv.Itoa(r[1]), "6")}
	}
	for _, selected := range ranges {
		for _, excluded := range ranges {
			for _, lowercased := range ranges {
				var expected, actual []string
				for field := selected[0]; field <= min(selected[1], 5); field++ {
					if field < excluded[0] || field > excluded[1] {
						isLowercased := lowercased[0] <= field && field <= lowercased[1]
						expected = append(expected, header.Names()[field-1]+strconv.FormatBool(isLowercased))
					}
				}
				options := Options{
					Fields: formatRange(selected), Exclude: formatRange(excluded), Lower: formatRange(lowercased),
				}
				if plan, err := NewPlan(header, options); err == nil {
					for _, column := range plan.columns {
						for field := column.First; field <= min(column.Last, 4); field++ {
							actual = append(actual, header.Names()[field]+strconv.FormatBool(column.isLowercased))
						}
					}
				}
				if !slices.Equal(actual, expected) {
					t.Fatalf("-f %v -x %v --lower %v: got %v, expected %v",
						selected, excluded, lowercased, actual, expected)
				}
			}
		}
	}
}

func FuzzTrim(f *testing.F) {
	f.Add([]byte("  a  b \t \tc\n \n d"))
	f.Fuzz(func(t *testing.T, data []byte) {
		var expected []byte
		data = append(slices.Clone(data), '\n')
		for line := range bytes.Lines(data) {
			for field := range bytes.SplitSeq(line[:len(line)-1], []byte{'\t'}) {
				expected = append(append(expected, bytes.Trim(field, " ")...), '\t')
			}
			expected[len(expected)-1] = '\n'
		}
		actual := trimFields(data)
		if !bytes.Equal(actual, expected) {
			t.Errorf("got %q, expected %q", actual, expected)
		}
	})
}
