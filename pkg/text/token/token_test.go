package token

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"mrkit/pkg/engine/memory"
	"mrkit/pkg/table/cell"
	"mrkit/pkg/table/input"
)

const (
	standalone      = `[\p{Han}\p{Hiragana}\p{Katakana}]`
	unspacedClasses = `\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}`
	formatChar      = `[\x{200c}\x{200d}\x{1f3fd}]`
	extend          = `(?:` + formatChar + `*[\p{M}\x{e33}\x{ff9e}])*`
	letter          = `(?:[^\P{L}\p{Han}\p{Hiragana}\p{Katakana}` + unspacedClasses + `]|\p{Nd})` + extend
	unspacedLetter  = `[กนำខម]`
	markOrFormat    = `(?:\p{M}|` + formatChar + `)*`
	linkedLetter    = extend + formatChar + `*\x{17d2}` + markOrFormat + unspacedLetter
	cluster         = unspacedLetter + `(?:` + linkedLetter + `)*` + extend
)

var (
	ignoredRemover = strings.NewReplacer("\u00ad", "", "\u2060", "", "\u200e", "")

	unicodeWord = regexp.MustCompile(standalone + extend + `|` + cluster + `|` +
		letter + `(?:` + formatChar + `*(?:'` + markOrFormat + `)?` + letter + `)*`)
	bespinWord = regexp.MustCompile(`[a-zA-Z](?:[^ \t\n\v\f\r]*[a-zA-Z])?`)
	alnumBreak = regexp.MustCompile(`[\s\v\p{Z}]|--`)
	notAlnum   = regexp.MustCompile(`[^a-zA-Z0-9]`)
)

// tokenizeNaively implements the rules as the documentation states them.
func tokenizeNaively(text string, options Options) (words []string) {
	switch options.Rule {
	case Unicode:
		text = norm.NFC.String(ignoredRemover.Replace(text))
		if !options.KeepCase {
			text = norm.NFC.String(cases.Fold().String(text))
		}
		return unicodeWord.FindAllString(strings.ReplaceAll(text, "’", "'"), -1)
	case Space:
		return strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(" \t\n\r", r) })
	case Bespin:
		words = bespinWord.FindAllString(text, -1)
	case Alnum:
		for _, field := range alnumBreak.Split(text, -1) {
			if word := notAlnum.ReplaceAllString(field, ""); word != "" {
				words = append(words, word)
			}
		}
	}
	for i := range words {
		if !options.KeepCase {
			words[i] = strings.ToLower(words[i])
		}
	}
	return words
}

func formatDocNaively(id, text, stop string, options Options) string {
	stopWords := tokenizeNaively(stop, options)
	isStopWord := func(word string) bool { return slices.Contains(stopWords, word) }
	words := slices.DeleteFunc(tokenizeNaively(text, options), isStopWord)
	if options.MaxWordsPerDocument > 0 {
		words = words[:min(len(words), options.MaxWordsPerDocument)]
	}
	doc := "<" + id + ">"
	var ngrams strings.Builder
	for i := 0; i < len(words) && (i == 0 && options.KeepsShortDocuments || i+options.Ngram <= len(words)); i++ {
		ngrams.WriteString("[" + cell.Escape(strings.Join(words[i:min(len(words), i+options.Ngram)], "_")) + "]")
	}
	return doc + ngrams.String() + "\n"
}

var fragments = []string{
	"a", "The", "Z", "7", " ", " ", " ", " ", "'", "-", "--", ".", "\t", "_", "\v",
	"’", "é", "E\u0301", "\u0301", "ß", "Σ", "Я", "किताब", "पढ़ो", "\u095d", "中", "か\u3099", "한",
	"\u1112\u1161", "\u00a0", "😀", "ǰ", "\u0323", "\u00ad", "\u2060", "\u200e", "\u200b", "\u200c", "\u200d",
	"\U0001f3fd", "ก", "นี่", "ำ", "๑", "ខ", "\u17d2", "\u17d2ម", "ｶﾞ",
}

func generateLine(random *rand.Rand, fragments []string) string {
	size := random.IntN(30)
	if random.IntN(150) == 0 {
		size = 12_000
	}
	var line strings.Builder
	if random.IntN(1000) == 0 {
		line.WriteString(strings.Repeat("Long"+fragments[len(fragments)/2], 9000))
	}
	for range size {
		line.WriteString(fragments[random.IntN(len(fragments))])
	}
	return line.String()
}

func writeFile(t *testing.T, directory, name, text string) string {
	t.Helper()
	path := filepath.Join(directory, name)
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestMatchesNaiveRules(t *testing.T) {
	for seed := range uint64(96) {
		if testing.Short() && seed%7 != 0 {
			continue
		}
		random := rand.New(rand.NewPCG(seed, 1))
		directory := t.TempDir()
		options := Options{
			Rule:                []Rule{Unicode, Bespin, Alnum, Space}[seed%4],
			Doc:                 []DocKind{Line, File, Keyed}[seed%3],
			KeepCase:            random.IntN(3) == 0,
			MaxWordsPerDocument: []int{0, 0, 3, 3000}[random.IntN(4)],
			Ngram:               []int{1, 1, 2, 5, 60}[random.IntN(5)],
			KeepsShortDocuments: random.IntN(2) == 0,
		}
		budget := memory.Budget{Bytes: 64 << 10 << (8 * random.IntN(2)), Jobs: 3}
		stopText := []string{"", "THE\na’a É"}[random.IntN(2)]
		if stopText != "" {
			stopPath := writeFile(t, directory, "stop", stopText)
			if err := options.ReadStopWords(input.Options{Files: []string{stopPath}, Budget: budget}); err != nil {
				t.Fatal(err)
			}
		}
		const asciiFragmentCount = 15
		usedFragments := fragments[:[]int{asciiFragmentCount, len(fragments), len(fragments)}[random.IntN(3)]]
		var expected, actual strings.Builder
		var files []string
		lineNumber := 0
		for fileIndex, lineCount := range []int{500, 0, 2} {
			var text strings.Builder
			for range lineCount {
				line := generateLine(random, usedFragments)
				lineNumber++
				switch options.Doc {
				case Keyed:
					id := fmt.Sprint("Id ", lineNumber)
					text.WriteString(id + "\t")
					expected.WriteString(formatDocNaively(id, line, stopText, options))
				case Line:
					expected.WriteString(formatDocNaively(fmt.Sprint(lineNumber), line, stopText, options))
				}
				text.WriteString(line + "\n")
			}
			path := writeFile(t, directory, fmt.Sprint(fileIndex), text.String())
			files = append(files, path)
			if options.Doc == File {
				expected.WriteString(formatDocNaively(path, text.String(), stopText, options))
			}
		}
		corpus, err := Open(input.Options{Files: files, Budget: budget}, options)
		if err == nil {
			err = corpus.ForEachBatch(&actual, func() func(*Batch) error { return printBatch })
		}
		if err != nil {
			t.Fatal(err)
		}
		if actual.String() != expected.String() {
			offset := max(0, findFirstDifference(actual.String(), expected.String())-30)
			t.Fatalf("seed %d, %+v:\n     got %+.60q\nexpected %+.60q",
				seed, options, actual.String()[offset:], expected.String()[offset:])
		}
	}
}

func findFirstDifference(a, b string) (offset int) {
	for offset < min(len(a), len(b)) && a[offset] == b[offset] {
		offset++
	}
	return offset
}

func TestScanLastWords(t *testing.T) {
	text := strings.Repeat("filler\n", windowBytes) + "the last words\n"
	inputOptions := input.Options{
		Files:  []string{writeFile(t, t.TempDir(), "text", text)},
		Budget: memory.Budget{Bytes: 256 << 20, Jobs: 1},
	}
	corpus, err := Open(inputOptions, Options{Rule: Unicode, Doc: File, Ngram: 3})
	if err != nil {
		t.Fatal(err)
	}
	scanner := corpus.newScanner(true, nil)
	hasNgram := scanner.scanLastWords(&input.Chunk{Data: []byte(text)})
	if !hasNgram || string(scanner.filter.tail) != "last_words_" {
		t.Errorf("got %q and %v, expected last_words_ and true", scanner.filter.tail, hasNgram)
	}
}

func printBatch(batch *Batch) error {
	out := batch.Chunk.Out
	start := 0
	for _, doc := range batch.Docs {
		if doc.IsStart {
			out = fmt.Appendf(out, "<%s>", doc.AppendID(nil))
		}
		for _, word := range batch.Words[start:doc.End] {
			out = fmt.Appendf(out, "[%s]", word.In(batch.Text))
		}
		start = doc.End
		if doc.IsEnd {
			out = append(out, '\n')
		}
	}
	batch.Chunk.Out = out
	return nil
}

func FuzzFold(f *testing.F) {
	for _, seed := range fragments {
		f.Add("A" + seed + "\u0301")
	}
	f.Fuzz(func(t *testing.T, text string) {
		actual, ok := Fold([]byte("X"), []byte(text))
		expected := "X" + norm.NFC.String(cases.Fold().String(norm.NFC.String(text)))
		if ok != (strings.ToValidUTF8(text, "") == text) || ok && string(actual) != expected {
			t.Fatalf("%+q folds to %+q, %v; expected %+q", text, actual, ok, expected)
		}
	})
}
