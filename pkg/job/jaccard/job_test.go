package jaccard

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"mrkit/internal/must"
	"mrkit/pkg/engine/memory"
	"mrkit/pkg/job/jaccard/internal/oracle"
	"mrkit/pkg/job/jaccard/similarity"
	"mrkit/pkg/table/input"
	"mrkit/pkg/text/token"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "5") // the command line may still override it
	m.Run()
}

// A jobCase is a random job on files of lines.
type jobCase struct {
	Job
	lines             []string // the reference's, and then the input's
	referenceRowCount int
	ngram             int
}

// formatWord gives words all the lengths at which hashing and copying change their method.
func formatWord(number uint32) string {
	return strings.Repeat("w", []int{0, 0, 3, 12, 13, 14, 15, 31, 40}[number%9]) + fmt.Sprint(number)
}

func drawJobCase(t *rapid.T, tempDir string) *jobCase {
	test := &jobCase{referenceRowCount: similarity.NoReference}
	// A small vocabulary repeats n-grams within and between documents.
	vocabularySize := rapid.SampledFrom([]uint32{3, 12, math.MaxUint32}).Draw(t, "vocabularySize")
	for _, document := range oracle.DrawDocuments(t) {
		var words []string
		for _, number := range document {
			words = append(words, formatWord(number%vocabularySize))
		}
		test.lines = append(test.lines, strings.Join(words, " "))
	}
	test.ngram = rapid.SampledFrom([]int{1, 1, 2, 3, 5}).Draw(t, "ngram")
	test.Mode = OutputMode(rapid.IntRange(0, 3).Draw(t, "mode"))
	test.Predicate = oracle.DrawPredicate(t, uint32(min(1, test.Mode)))
	switch rapid.SampledFrom([]string{"threshold", "min-shared", "threshold", "exact"}).Draw(t, "match") {
	case "min-shared":
		test.Predicate = similarity.NewOverlapPredicate(rapid.Uint32Range(1, 9).Draw(t, "minShared"))
	case "exact":
		test.IsExact, test.ngram = true, 1
		test.Predicate.Threshold = similarity.Threshold{Numerator: 4, Denominator: 5}
	}
	switch {
	case test.Mode != PrintDedupResults && rapid.Bool().Draw(t, "hasReference"):
		test.referenceRowCount = rapid.IntRange(0, len(test.lines)).Draw(t, "referenceRowCount")
		test.OmitsSelfJoin = rapid.Bool().Draw(t, "omitsSelfJoin")
	case test.Mode != PrintPairs:
		test.FindsClusters = rapid.Bool().Draw(t, "findsClusters")
	}
	test.IsNaive = rapid.IntRange(0, 9).Draw(t, "naive") == 9
	// The weak hashes have 1 and 16 values.
	test.ignoredHashBits = rapid.SampledFrom([]uint64{0, math.MaxUint64, ^uint64(0x8800000000000006)}).Draw(t, "hash")
	test.Budget = memory.Budget{
		Bytes:   rapid.SampledFrom([]int{32 << 20, 256 << 10, 4 << 10}).Draw(t, "bytes"),
		Jobs:    rapid.IntRange(1, 4).Draw(t, "jobs"),
		TempDir: tempDir,
	}
	return test
}

// openLines puts the lines in several files, so that they are in several pages.
func (test *jobCase) openLines(t must.T, name string, lines []string) *token.Corpus {
	const fileCount = 4
	options := input.Options{Budget: memory.Budget{Bytes: 16 << 20, Jobs: test.Budget.Jobs}}
	for i := range fileCount {
		path := filepath.Join(test.Budget.TempDir, fmt.Sprint(name, i))
		var text []byte
		for _, line := range lines[len(lines)*i/fileCount : len(lines)*(i+1)/fileCount] {
			text = append(append(text, line...), '\n')
		}
		must.Succeed(t, os.WriteFile(path, text, 0o600))
		options.Files = append(options.Files, path)
	}
	corpus, err := token.Open(options, token.Options{Rule: token.Space, Ngram: test.ngram, Doc: token.Line})
	must.Succeed(t, err)
	return corpus
}

func (test *jobCase) run(t must.T) (output string, err error) {
	job := test.Job
	job.AddCounter = func(string, int64) {}
	job.Input = test.openLines(t, "input", test.lines[max(0, test.referenceRowCount):])
	if test.referenceRowCount != similarity.NoReference {
		job.Reference = test.openLines(t, "reference", test.lines[:test.referenceRowCount])
	}
	var out strings.Builder
	err = Run(job, &out)
	return out.String(), err
}

// listElements returns the n-grams of a line as strings.
func (test *jobCase) listElements(line string) (elements []string) {
	words := strings.Fields(line)
	switch {
	case line == "" && test.Mode == PrintPairs:
		return nil
	case test.IsExact || len(words) < test.ngram:
		return []string{line}
	}
	for i := test.ngram; i <= len(words); i++ {
		elements = append(elements, strings.Join(words[i-test.ngram:i], " "))
	}
	return elements
}

func (test *jobCase) buildModel() *oracle.Case {
	model := &oracle.Case{
		Predicate: test.Predicate, ReferenceRowCount: test.referenceRowCount, OmitsSelfJoin: test.OmitsSelfJoin,
	}
	ids := map[string]uint32{}
	for _, line := range test.lines {
		var document []uint32
		for _, element := range test.listElements(line) {
			ids[element] = cmp.Or(ids[element], uint32(len(ids)+1))
			document = append(document, ids[element])
		}
		model.Documents = append(model.Documents, document)
	}
	if test.Predicate.Measure == similarity.Overlap && test.ngram > 1 {
		model.IsQuoted = func(row, referenceRow int) bool {
			quote := test.lines[referenceRow]
			return len(model.Documents[referenceRow]) > 0 && len(strings.Fields(quote)) < test.ngram &&
				strings.Contains(" "+test.lines[row]+" ", " "+quote+" ")
		}
	}
	return model
}

func (test *jobCase) computeExpectedOutput() string {
	model, firstInputRow := test.buildModel(), uint32(max(0, test.referenceRowCount))
	var out strings.Builder
	printScore := func(a, b uint32, score float64) {
		fmt.Fprintf(&out, "%d\t%d\t%s\n", a+1, b+1, strconv.FormatFloat(score, 'f', -1, 64))
	}
	if test.Mode == PrintPairs {
		for _, pair := range model.FindPairs() {
			printScore(pair.A-firstInputRow, pair.B, pair.Similarity)
		}
		return out.String()
	}
	findResults := model.Deduplicate
	if test.FindsClusters {
		findResults = model.FindClusters
	}
	for _, result := range findResults() {
		switch {
		case test.Mode == PrintDedupResults && test.FindsClusters:
			fmt.Fprintf(&out, "%d\t%d\n", result.Row+1, result.KeptRow+1)
		case test.Mode == PrintDedupResults:
			printScore(result.Row, result.KeptRow, result.Similarity)
		case result.IsKept() == (test.Mode == PrintKeptRows):
			fmt.Fprintln(&out, test.lines[result.Row])
		}
	}
	return out.String()
}

func TestRunEqualsBruteForce(t *testing.T) {
	tempDir := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		test := drawJobCase(t, tempDir)
		actual, err := test.run(t)
		if errors.Is(err, errLargeReference) && test.Budget.Bytes < 1<<20 {
			t.Skip(err)
		}
		must.Succeed(t, err)
		if expected := test.computeExpectedOutput(); actual != expected {
			t.Fatalf("got\n%.500s\nexpected\n%.500s", actual, expected)
		}
	})
}
