package e2e

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"strings"
	"testing"

	"mrkit/internal/harness"
)

// generateOrdersRow returns a text, a size, a month, a number and a text. No field has a blank or is empty.
func generateOrdersRow(random *rand.Rand, separators []string) string {
	choose := func(options ...string) string { return options[random.IntN(len(options))] }
	generateText := func() (text string) {
		for range 1 + random.IntN(3) {
			text += choose("a", "A", "b", "-", "_", "1", "10", "~", "é", "\x01", "\x7f")
		}
		return text
	}
	fields := []string{
		generateText(),
		choose("", "", "-") + choose("0", "1", "1.5", "02", "1023", ".5") + choose("", "K", "k", "M", "GiB", "TB", "E"),
		choose("Jan", "JAN", "february", "Mar.", "oct", "Dec", "ju", "none"),
		fmt.Sprint(random.IntN(20) - 5),
		generateText(),
	}
	row := ""
	for i, field := range fields[:[]int{5, 5, 5, 4, 2, 0}[random.IntN(6)]] {
		if i > 0 || len(separators) > 1 && random.IntN(4) == 0 {
			row += choose(separators...)
		}
		row += field
	}
	return row
}

func generateOrdersFlags(random *rand.Rand) (flags []string) {
	chooseLetters := func(letters string) (chosen string) {
		for _, letter := range letters {
			if random.IntN(4) == 0 {
				chosen += string(letter)
			}
		}
		return chosen
	}
	for _, letter := range chooseLetters("rfbsudiV") {
		flags = append(flags, "-"+string(letter))
	}
	for range random.IntN(4) {
		field := 1 + random.IntN(5)
		end := []string{"", fmt.Sprint(",", field), ",5"}[random.IntN(3)]
		textKey := fmt.Sprint(field, []string{"", ".1", ".2"}[random.IntN(3)], chooseLetters("bdif"), end)
		if end != "" {
			textKey += []string{"", ".0", ".4"}[random.IntN(3)] + chooseLetters("brV")
		}
		typedKey := []string{"2,2h", "2h", "3,3M", "3M", "4,4n", "4g"}[random.IntN(6)] + chooseLetters("brf")
		flags = append(flags, "-k"+[]string{textKey, typedKey}[random.IntN(2)])
	}
	return flags
}

func TestSortOrdersAndBlankFieldsAgreeWithGNU(t *testing.T) {
	t.Parallel()
	version, _ := exec.Command("sort", "--version").Output()
	if !bytes.Contains(version, []byte("GNU coreutils) 9")) {
		t.Skip("sort is not that of GNU coreutils 9")
	}
	sh := harness.NewShell(t)
	for seed := range uint64(80) {
		random := rand.New(rand.NewPCG(seed, 2))
		separators, gnuFlags, ownFlags := []string{"\t"}, `-t $'\t'`, ""
		if random.IntN(3) > 0 {
			separators, gnuFlags, ownFlags = []string{" ", " ", "\t", "   ", " \t"}, "", "--from whitespace"
		}
		var rows strings.Builder
		for range 300 {
			rows.WriteString(generateOrdersRow(random, separators) + "\n")
		}
		sh.WriteFile("rows", []byte(rows.String()))
		flags := generateOrdersFlags(random)
		result := sh.RunWithResult(`sort `+gnuFlags+` "$@" rows > expected
			mr-sort `+ownFlags+` "$@" rows | cmp - expected
			mr-sort `+ownFlags+` "$@" -C expected`, flags...)
		if result.ExitCode != 0 {
			t.Fatalf("seed %d, %s %q: %s%s", seed, ownFlags, flags, result.Stdout, result.Stderr)
		}
	}
}
