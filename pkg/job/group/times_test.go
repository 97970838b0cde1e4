package group

import (
	"errors"
	"strings"
	"testing"

	"mrkit/pkg/table/input"
	"mrkit/pkg/table/record"
)

func TestMixedClassesFailAtFirstRowOfSecondClass(t *testing.T) {
	const n = rowsPerChunk
	for _, firstIndex := range []int{1, n - 1, n, 3*n + 7, 6*n - 1} {
		rows := generateSortedRows(2*n, 4*n)
		for index := firstIndex; index < len(rows); index++ {
			rows[index] = newRow(rows[index][0], []string{"2024-03-01", "09:30", "NA"}[(index-firstIndex)/5%3])
		}
		for _, isSorted := range []bool{false, true} {
			for _, jobs := range []int{1, 3} {
				_, err := tryGrouper(t, formatTSV(rows), input.Options{}, newSortedOptions(t, "max:2", jobs), isSorted)
				lineErr, ok := errors.AsType[*record.LineError](err)
				if !ok || lineErr.Line != firstIndex+1 || !strings.Contains(err.Error(), "in:1 is a number") {
					t.Errorf("isSorted %v, -j %d: got %v, expected an error at line %d",
						isSorted, jobs, err, firstIndex+1)
				}
			}
		}
	}
}
