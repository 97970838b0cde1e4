package index

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mrkit/internal/must"
	"mrkit/pkg/engine/memory"
	"mrkit/pkg/engine/parallel"
	"mrkit/pkg/text/postings"
)

// The documents fill several windows, and the document frequencies range from a few to nearly all.
func TestPruningPreservesResults(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	zipf := rand.NewZipf(random, 1.3, 1, 3000)
	appendTokens := func(dst []byte, tokenCount int) []byte {
		for range tokenCount {
			dst = fmt.Append(dst, zipf.Uint64(), " ")
		}
		return dst
	}
	var text []byte
	for range 5 * docsPerWindow {
		tokenCount := random.IntN(1 + random.IntN(20))
		if random.IntN(2000) == 1999 {
			tokenCount += 400
		}
		text = append(appendTokens(text, tokenCount), '\n')
	}
	path := filepath.Join(t.TempDir(), "text")
	must.Succeed(t, os.WriteFile(path, text, 0o600))
	index, err := openBytes(buildFile(t, "line", []string{path}, largeBudget))
	must.Succeed(t, err)

	// The first pool streams every list, the second has space for some, and the third caches all.
	var out strings.Builder
	var pools []*ReaderPool
	for _, budgetBytes := range []int{200 << 10, 2 << 20, 64 << 20} {
		pool := index.NewReaderPool(memory.Budget{Bytes: budgetBytes, Jobs: 2}, &out)
		defer pool.Close()
		pools = append(pools, pool)
	}
	for range 60 {
		query := Query{Text: fmt.Append(appendTokens(nil, random.IntN(7)), random.IntN(100))}
		unpruned := mustRunQuery(t, index, (*Reader).Search, string(query.Text), NoLimit)
		for _, top := range []int{1, 10, 300} {
			expected := strings.Repeat(getFirstRows(unpruned, top), 2)
			for i, pool := range pools {
				out.Reset()
				must.Succeed(t, pool.runBatch(2, func(reader *Reader, task *parallel.Task, _ int) error {
					return reader.Search(task, query, top)
				}))
				if out.String() != expected || expected == "" {
					t.Fatalf("pool %d: the top %d of %q are\n%.200s\nexpected\n%.200s",
						i, top, query.Text, &out, expected)
				}
			}
		}
	}
	if pools[0].cache.docLengths != nil || pools[1].cache.usedLength.Load() >= pools[2].cache.usedLength.Load() {
		t.Error("the caches are not disabled, full and sufficient")
	}
}

func TestReadAllMatchesNext(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	var encoded []byte
	var expected [2][3000]uint32 // document numbers and frequencies
	var docNumber uint32
	for i := range expected[0] {
		gap := 1 + random.Uint32N(1<<random.IntN(16))
		docNumber += gap
		expected[0][i] = docNumber
		expected[1][i] = 1 + random.Uint32N(1<<random.IntN(10))
		encoded = postings.AppendPosting(encoded, uint64(gap), uint64(expected[1][i]))
	}
	for _, limit := range []uint32{docNumber + 1, docNumber / 2} {
		list := postingIterator{remainingCount: uint64(len(expected[0])), docNumberLimit: uint64(limit)}
		list.buffered = encoded
		var actual [2][3000]uint32
		err := list.readAll(actual[0][:], actual[1][:])
		if (err == nil) != (limit > docNumber) || err == nil && actual != expected {
			t.Errorf("docNumberLimit %d: got the error %v, or other postings", limit, err)
		}
	}
}
