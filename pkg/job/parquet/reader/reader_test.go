package reader

import (
	"bytes"
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"mrkit/pkg/engine/memory"
)

// fixtureDirectory holds files that pyarrow, DuckDB and Spark wrote. See generate.py there.
const fixtureDirectory = "../../../../testdata/parquet"

var fixtureNames = []string{
	"pyarrow-types", "pyarrow-pages.v1", "pyarrow-pages.v2", "duckdb.v1", "duckdb.v2", "spark", "spark.legacy",
}

func readFixture(t testing.TB, fileName string) []byte {
	data, err := os.ReadFile(filepath.Join(fixtureDirectory, fileName))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// printAsJSONLines returns the rows of paths as objects.
func printAsJSONLines(budget memory.Budget, paths ...string) (string, error) {
	dataset, err := Open(Options{
		Files: paths, Budget: budget, TotalBytes: new(atomic.Int64), BytesRead: new(atomic.Int64),
	})
	if err != nil {
		return "", err
	}
	defer dataset.Close()
	selection, err := dataset.Select(PrintOptions{PrintsJSON: true, BinaryEncoding: Hex})
	if err != nil {
		return "", err
	}
	var lines, objects strings.Builder
	if err := selection.PrintRows(&lines); err != nil {
		return "", err
	}
	columns := selection.GetColumns()
	for line := range strings.Lines(lines.String()) {
		members := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
		for i, value := range members {
			members[i] = fmt.Sprintf("%q:%s", columns[i].Name, cmp.Or(value, "null"))
		}
		fmt.Fprintf(&objects, "{%s}\n", strings.Join(members, ","))
	}
	return objects.String(), nil
}

// TestFixturesMatchPyArrow reads each file three times over. The smallest budget gives batches of one row, and no
// prefetching.
func TestFixturesMatchPyArrow(t *testing.T) {
	budgets := []memory.Budget{{Bytes: 1 << 10, Jobs: 1}, {Bytes: 400 << 10, Jobs: 3}, {Bytes: 1 << 30, Jobs: 8}}
	for _, name := range fixtureNames {
		baseName, _, _ := strings.Cut(name, ".")
		expected := strings.Repeat(string(readFixture(t, baseName+".jsonl")), 3)
		path := filepath.Join(fixtureDirectory, name+".parquet")
		for _, budget := range budgets {
			actual, err := printAsJSONLines(budget, path, path, path)
			if err != nil || actual != expected {
				t.Errorf("%s with %+v: error %v, rows:\n%s\nexpected:\n%s", name, budget, err, actual, expected)
			}
		}
	}
}

// checkCorruptFile requires that data is either read or refused with an error that names the file.
func checkCorruptFile(t *testing.T, path string, data []byte) (isRefused bool) {
	if err := os.WriteFile(path, data, 0o666); err != nil {
		t.Fatal(err)
	}
	_, err := printAsJSONLines(memory.Budget{Bytes: 8 << 20, Jobs: 2}, path)
	if err != nil && !strings.HasPrefix(err.Error(), path+": ") {
		t.Errorf("the error does not name the file: %v", err)
	}
	return err != nil
}

func TestCorruptFilesDoNotPanic(t *testing.T) {
	const mutationCount = 100
	path := filepath.Join(t.TempDir(), "corrupt.parquet")
	random := rand.New(rand.NewPCG(1, 2))
	for _, name := range fixtureNames {
		original := readFixture(t, name+".parquet")
		refusedCount := 0
		for range mutationCount {
			data := bytes.Clone(original)
			data[random.IntN(len(data))] ^= 1 << random.IntN(8)
			if checkCorruptFile(t, path, data) {
				refusedCount++
			}
		}
		if refusedCount < mutationCount/10 {
			t.Errorf("%s: only %d of %d mutations were refused", name, refusedCount, mutationCount)
		}
	}
}

func FuzzPrintRows(f *testing.F) {
	for _, name := range fixtureNames {
		f.Add(readFixture(f, name+".parquet"))
	}
	path := filepath.Join(f.TempDir(), "fuzz.parquet")
	f.Fuzz(func(t *testing.T, data []byte) { checkCorruptFile(t, path, data) })
}
