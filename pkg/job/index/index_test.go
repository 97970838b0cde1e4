package index

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"mrkit/internal/must"
	"mrkit/pkg/engine/memory"
	"mrkit/pkg/engine/parallel"
	"mrkit/pkg/table/input"
	"mrkit/pkg/text/token"
)

var (
	largeBudget = memory.Budget{Bytes: 256 << 20, Jobs: 4}
	smallBudget = memory.Budget{Bytes: 200 << 10, Jobs: 3}
)

// naiveIndex is the test oracle: the documents in the order of their numbers.
type naiveIndex []struct {
	id              string
	termFrequencies map[string]int
}

func (n naiveIndex) lookup(term string) string {
	var docNumbers []int
	for i, doc := range n {
		if doc.termFrequencies[term] > 0 {
			docNumbers = append(docNumbers, i)
		}
	}
	slices.SortStableFunc(docNumbers, func(a, b int) int {
		return n[b].termFrequencies[term] - n[a].termFrequencies[term]
	})
	var out strings.Builder
	for _, i := range docNumbers {
		fmt.Fprintf(&out, "%s\t%s\t%d\n", term, n[i].id, n[i].termFrequencies[term])
	}
	return out.String()
}

func (n naiveIndex) dump() string {
	vocabulary := map[string]int{}
	for _, doc := range n {
		maps.Copy(vocabulary, doc.termFrequencies)
	}
	var out strings.Builder
	for _, term := range slices.Sorted(maps.Keys(vocabulary)) {
		out.WriteString(n.lookup(term))
	}
	return out.String()
}

// computeScores returns the BM25 score of each matching document, by id.
func (n naiveIndex) computeScores(query []string) map[string]float64 {
	docCount := float64(len(n))
	lengths := make([]float64, len(n))
	meanLength := 0.0
	for i, doc := range n {
		for _, frequency := range doc.termFrequencies {
			lengths[i] += float64(frequency)
		}
		meanLength += lengths[i] / docCount
	}
	scores := map[string]float64{}
	for _, term := range query {
		documentFrequency := float64(strings.Count(n.lookup(term), "\n"))
		idf := math.Log(1 + (docCount-documentFrequency+0.5)/(documentFrequency+0.5))
		for i, doc := range n {
			if frequency := float64(doc.termFrequencies[term]); frequency > 0 {
				scores[doc.id] += idf * frequency * 2.2 / (frequency + 1.2*(0.25+0.75*lengths[i]/meanLength))
			}
		}
	}
	return scores
}

func generateTerm(random *rand.Rand) string {
	number := random.IntN(1 + random.IntN(1+random.IntN(150)))
	return fmt.Sprint([]string{"w", "a-rather-long-common-prefix-", "\x00\x01"}[number%3], number)
}

// generateInput writes random documents in the format of source. Some are empty, and some span many chunks.
func generateInput(t testing.TB, random *rand.Rand, source Source, docCount int) (oracle naiveIndex, paths []string) {
	oracle = make(naiveIndex, docCount)
	directory := t.TempDir()
	writeFile := func(name, contents string) {
		path := filepath.Join(directory, name)
		must.Succeed(t, os.WriteFile(path, []byte(contents), 0o600))
		paths = append(paths, path)
	}
	var rows []string
	for i := range oracle {
		doc := &oracle[i]
		doc.id = strconv.Itoa(i + 1)
		doc.termFrequencies = map[string]int{}
		if source != "line" && i >= docCount/2 {
			doc.id = fmt.Sprintf("0%06d", i) // the leading zero makes it sort as text
		}
		tokens := make([]string, random.IntN(8))
		if i%(docCount/3+1) == 1 && docCount > 20 {
			tokens = make([]string, 9000)
		}
		for j := range tokens {
			tokens[j] = generateTerm(random)
			doc.termFrequencies[tokens[j]]++
		}
		switch source {
		case "line":
			rows = append(rows, strings.Join(tokens, " ")+"\n")
		case "file":
			writeFile(doc.id, strings.Join(tokens, "\n"))
			doc.id = paths[i]
		case "keyed":
			splitIndex := random.IntN(len(tokens) + 1)
			rows = append(rows, doc.id+"\t"+strings.Join(tokens[:splitIndex], " ")+"\n")
			rows = append(rows, doc.id+"\t"+strings.Join(tokens[splitIndex:], " ")+"\n")
		case CountsSource:
			rows = append(rows, doc.id+"\tabsent\t0\n")
			for _, term := range tokens {
				rows = append(rows, doc.id+"\t"+term+"\t3\n")
				doc.termFrequencies[term] += 2
			}
		}
	}
	if source != "line" {
		random.Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
	}
	if source != "file" {
		writeFile("rows", strings.Join(rows, ""))
	}
	return oracle, paths
}

func buildFile(t testing.TB, source Source, paths []string, budget memory.Budget) []byte {
	var file bytes.Buffer
	options := input.Options{Files: paths, Budget: budget, Encoding: "utf-8"}
	if source == CountsSource {
		reader, err := input.Open(options)
		must.Succeed(t, err)
		_, err = BuildFromCounts(reader, CountFields{Doc: 0, Term: 1, Count: 2}, budget, &file)
		must.Succeed(t, err)
		return file.Bytes()
	}
	corpus, err := token.Open(options, token.Options{Rule: token.Space, Doc: token.DocKind(source)})
	must.Succeed(t, err)
	_, err = BuildFromText(corpus, budget, &file)
	must.Succeed(t, err)
	return file.Bytes()
}

func openBytes(file []byte) (*Index, error) {
	return Open(bytes.NewReader(file), int64(len(file)), largeBudget)
}

func runQuery(index *Index, run QueryFunc, query string, top int) (string, error) {
	var out strings.Builder
	pool := index.NewReaderPool(smallBudget, &out)
	defer pool.Close()
	err := pool.ForRanges(1, 1, func(reader *Reader, task *parallel.Task, _, _ int) error {
		return run(reader, task, Query{Text: []byte(query)}, top)
	})
	return out.String(), err
}

func mustRunQuery(t *testing.T, index *Index, run QueryFunc, query string, top int) string {
	output, err := runQuery(index, run, query, top)
	must.Succeed(t, err)
	return output
}

func getFirstRows(text string, rowCount int) string {
	rows := slices.Collect(strings.Lines(text))
	return strings.Join(rows[:min(rowCount, len(rows))], "")
}

func TestEverySourceMatchesNaiveIndex(t *testing.T) {
	for _, source := range []Source{"line", "file", "keyed", CountsSource} {
		for _, docCount := range []int{1, 60, 20000} {
			if source != "file" || docCount <= 100 {
				t.Run(fmt.Sprint(source, docCount), func(t *testing.T) { checkSource(t, source, docCount) })
			}
		}
	}
}

func checkSource(t *testing.T, source Source, docCount int) {
	random := rand.New(rand.NewPCG(uint64(docCount), 2))
	oracle, paths := generateInput(t, random, source, docCount)
	file := buildFile(t, source, paths, largeBudget)
	spillingBudget := smallBudget
	spillingBudget.Stats = new(memory.SpillStats)
	if !bytes.Equal(file, buildFile(t, source, paths, spillingBudget)) {
		t.Error("the file depends on the budget")
	}
	if docCount > 100 && spillingBudget.Stats.Spills.Load() == 0 {
		t.Error("nothing was spilled")
	}

	index, err := openBytes(file)
	must.Succeed(t, err)
	var dump strings.Builder
	must.Succeed(t, index.NewReaderPool(smallBudget, &dump).Dump())
	if dump.String() != oracle.dump() {
		t.Fatal("the dump differs from the oracle's")
	}
	for _, top := range []int{1, 7, maxHitsInMemory + 1, NoLimit} {
		for _, term := range []string{"w0", generateTerm(random), "absent", "\x00", "~"} {
			if mustRunQuery(t, index, (*Reader).Lookup, term, top) != getFirstRows(oracle.lookup(term), top) {
				t.Errorf("the top %d documents of %q differ from the oracle's", top, term)
			}
		}
	}
	checkSearch(t, index, oracle, []string{"w0", generateTerm(random), "absent", "w3", "w0"})
}

func checkSearch(t *testing.T, index *Index, oracle naiveIndex, queryTerms []string) {
	query := strings.Join(queryTerms, " ")
	expectedScores := oracle.computeScores(queryTerms)
	docNumbers := map[string]int{}
	for i, doc := range oracle {
		docNumbers[doc.id] = i
	}
	output := mustRunQuery(t, index, (*Reader).Search, query, NoLimit)
	previousScore, previousDocNumber := math.Inf(1), 0
	for row := range strings.Lines(output) {
		id, scoreText, _ := strings.Cut(strings.TrimSpace(row), "\t")
		score, err := strconv.ParseFloat(scoreText, 64)
		must.Succeed(t, err)
		if math.Abs(score-expectedScores[id]) > 1e-9*score {
			t.Fatalf("got the row %q, expected the score %v", row, expectedScores[id])
		}
		if cmp.Or(cmp.Compare(previousScore, score), docNumbers[id]-previousDocNumber) <= 0 {
			t.Fatalf("the row %q follows document %d with the score %v", row, previousDocNumber, previousScore)
		}
		previousScore, previousDocNumber = score, docNumbers[id]
	}
	if rowCount := strings.Count(output, "\n"); rowCount != len(expectedScores) {
		t.Errorf("got %d rows, expected %d", rowCount, len(expectedScores))
	}
	if mustRunQuery(t, index, (*Reader).Search, query, 50) != getFirstRows(output, 50) {
		t.Error("the top 50 differ from the first 50 rows of the full result")
	}
}
