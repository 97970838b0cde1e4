package e2e

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"mrkit/internal/harness"
)

// generateText returns wordCount words with a skewed frequency distribution.
func generateText(wordCount, wordsPerLine, vocabularySize int) (text []byte) {
	random := rand.New(rand.NewPCG(1, 2))
	for i := range wordCount {
		text = fmt.Appendf(text, "w%x ", random.IntN(1+random.IntN(1+random.IntN(vocabularySize))))
		if (i+1)%wordsPerLine == 0 {
			text = append(text, '\n')
		}
	}
	return text
}

func TestPMIAndTFIDFRespectMemoryLimit(t *testing.T) {
	t.Parallel()
	sh := harness.NewShell(t)
	sh.WriteFile("short-lines", generateText(3_000_000, 5, 60_000))
	sh.WriteFile("long-lines", generateText(2_000_000, 1_000_000, 60_000))
	sh.WriteFile("one-line", generateText(20_000, 20_000, 6_000))
	sh.WriteFile("many-words", generateText(1_500_000, 50, 1<<30))
	for _, test := range []struct {
		mebibytes int64
		command   string
	}{
		{16, "mr-pmi --threshold 2 short-lines"},
		{32, "mr-pmi -j64 --window 2 --top 1 long-lines"},
		{8, "mr-pmi --top 1 one-line"}, // 20 million pairs
		{16, "mr-tfidf --doc line many-words"},
		{32, "mr-tokenize --count --stem english --token-pattern \\\\w+ many-words"},
		{32, "mr-tfidf -j64 --scheme sklearn many-words long-lines"},
	} {
		checkMemoryLimit(t, sh, test.command, test.mebibytes)
	}
}

func TestLongWordsRespectMemoryLimit(t *testing.T) {
	t.Parallel()
	sh := harness.NewShell(t)
	var text []byte
	for i := range 200 {
		text = fmt.Appendf(text, "a %s%d b\n", strings.Repeat([]string{"wordy", "İ’"}[i%2], 128<<10/5-1), i)
	}
	sh.WriteFile("at-the-limit", text)
	for _, command := range []string{
		"mr-tokenize --count", "mr-tokenize -j16 --by-doc", "mr-index build -j16 -o x.idx",
		"mr-tfidf --doc line", "mr-tfidf -j16 --doc line",
		"mr-tfidf -j16 --doc line --scheme sklearn", "mr-tfidf -j16 --top 2",
	} {
		checkMemoryLimit(t, sh, command+" at-the-limit", 32)
	}
	text = nil
	for i := range 100 { // ΐ is longer when it is folded
		id, word := strings.Repeat("id", 65_000), strings.Repeat("ΐ", 65_000)
		text = fmt.Appendf(text, "%s%d\ta %s%d b\n", id, i, word, i%50)
	}
	sh.WriteFile("long-ids", text)
	checkMemoryLimit(t, sh, "mr-tfidf -j16 --doc keyed --scheme sklearn long-ids", 32)
}

func TestLongNgramsRespectMemoryLimit(t *testing.T) {
	t.Parallel()
	sh := harness.NewShell(t)
	sh.WriteFile("text", generateText(8_000, 4_000, 1<<20))
	for _, command := range []string{"mr-tokenize --by-doc", "mr-tfidf --doc line"} {
		checkMemoryLimit(t, sh, command+" --ngram 1000 text", 8)
	}
}

func TestStopListsAndQueriesRespectMemoryLimit(t *testing.T) {
	t.Parallel()
	sh := harness.NewShell(t)
	sh.Run("seq 200000 > words; seq 100000 400000 > text; mr-index build -o words.idx words")
	sh.Run(`{ printf 'id\t'; seq 20000 | tr '\n' ' '; echo; } > query; cat query query query query > queries`)
	checkMemoryLimit(t, sh, "mr-tokenize --count --stop words text", 40)
	checkMemoryLimit(t, sh, "mr-index search -j8 --top 3 words.idx < queries", 48)
}
