package join

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"mrkit/pkg/engine/memory"
	"mrkit/pkg/table/format"
	"mrkit/pkg/table/input"
)

// formatJSONLines prints an empty field as null.
func (r testRows) formatJSONLines() string {
	var text strings.Builder
	for _, row := range r {
		var members []string
		for field, value := range row {
			quoted, _ := json.Marshal(value)
			if value == "" {
				quoted = []byte("null")
			}
			members = append(members, fmt.Sprintf(`"c%d":%s`, field, quoted))
		}
		text.WriteString("{" + strings.Join(members, ",") + "}\n")
	}
	return text.String()
}

// decodeJSONCells converts the cells of the JSON columns to text.
func decodeJSONCells(t *testing.T, output string, isJSONColumn func(field int) bool) string {
	var rows testRows
	for line := range strings.Lines(output) {
		row := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
		for field, cell := range row {
			if cell == "" || !isJSONColumn(field) {
				continue
			}
			row[field] = ""
			if err := json.Unmarshal([]byte(cell), &row[field]); err != nil {
				t.Fatalf("field %d of %q: %v", field+1, line, err)
			}
		}
		rows = append(rows, row)
	}
	return rows.formatTSV()
}

func TestJSONLinesSidesAgreeWithTheNaiveJoin(t *testing.T) {
	for seed := 5; seed < 15; seed++ {
		options, left, right := generateJoin(seed)
		sortByKey(left, options.Left.KeyFields, &options)
		sortByKey(right, options.Right.KeyFields, &options)
		expected := joinNaively(options, left, right).output
		for variant, algorithm := range []algorithmFunc{(*Joiner).HashJoin, (*Joiner).HashJoin, (*Joiner).MergeJoin} {
			options.Budget = memory.Budget{Bytes: []int{16 << 20, 64 << 10, 1 << 20}[variant], Jobs: 2}
			isLeftJSON, isRightJSON := (seed+variant)%3 != 0, (seed+variant)%3 != 1
			openRows := func(rows testRows, isJSON bool) *input.Reader {
				if isJSON {
					return openFormat(t, rows.formatJSONLines(), format.JSONL, options.Budget)
				}
				return openText(t, rows.formatTSV(), options.Budget)
			}
			options.Left.Reader, options.Right.Reader = openRows(left, isLeftJSON), openRows(right, isRightJSON)
			options.Right.IsProjected = isRightJSON && !options.Kind.printsRightFields()
			options.PrintsJSON = seed < 10 || variant == 1
			result, err := runOpenJoin(t, options, algorithm)
			actual := decodeJSONCells(t, result.output, func(field int) bool {
				isLeft := field < len(left[0])
				return options.PrintsJSON && (isLeft && isLeftJSON || !isLeft && isRightJSON)
			})
			if err != nil || actual != expected {
				t.Errorf("seed %d, variant %d: %d bytes and error %v, expected %d bytes",
					seed, variant, len(actual), err, len(expected))
			}
		}
	}
}
