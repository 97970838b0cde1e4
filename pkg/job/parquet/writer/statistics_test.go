package writer

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"mrkit/pkg/engine/memory"
)

// TestStringBoundsMatchSorting covers plain pages (few rows) and indexed pages (many).
func TestStringBoundsMatchSorting(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	letters := []string{"", "a", "b", "c", "d", "é"}
	for range 100 {
		values := make([]string, 1+random.IntN(1<<random.IntN(7)))
		var table strings.Builder
		table.WriteString("text\tid\n")
		for i := range values {
			values[i] = letters[random.IntN(len(letters))] + letters[random.IntN(len(letters))]
			fmt.Fprintf(&table, "%s\t%d\n", values[i], i)
		}
		file := convertToParquet(t, "a.tsv", table.String(), memory.Budget{Bytes: 1 << 20, Jobs: 1})
		bounds := decodeFooter(t, file).RowGroups[0].Columns[0].MetaData.Statistics
		if string(bounds.MinValue) != slices.Min(values) || string(bounds.MaxValue) != slices.Max(values) {
			t.Fatalf("%q has the bounds %q and %q", values, bounds.MinValue, bounds.MaxValue)
		}
	}
}
