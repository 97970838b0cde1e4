package e2e

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"mrkit/internal/harness"
)

// Fields 2 and 4 of a random row are numbers, in formats that GNU sort and mr-sort parse alike.
func generateSortRow(random *rand.Rand, separator string, allowsDots bool) string {
	fragments := []string{
		"a", "A", "b", "_", " ", "~", ".", "0", "1", "10", "007", "-", ".tar", ".a1", "é", "\xff", "\x01", "\x02",
		"a long common prefix/",
	}
	if !allowsDots {
		fragments = slices.DeleteFunc(fragments, func(fragment string) bool { return fragment[0] == '.' })
	}
	fields := make([]string, []int{5, 5, 5, 5, 3, 2, 1}[random.IntN(7)])
	for i := range fields {
		if i%2 == 0 {
			for range random.IntN(5) {
				fields[i] += fragments[random.IntN(len(fragments))]
			}
			continue
		}
		format := []string{"", "%.0f", "%.0f", "%.1f", "%05.2f", "  %.0f", "%.0f kg"}[random.IntN(7)]
		if format != "" {
			fields[i] = fmt.Sprintf(format, random.NormFloat64()*[]float64{0.3, 5, 1e4, 1e11}[random.IntN(4)])
		}
	}
	return strings.Join(fields, separator)
}

func generateSortFlags(random *rand.Rand) (flags []string) {
	chooseLetters := func(letters string) (chosen string) {
		for _, letter := range letters {
			if random.IntN(4) == 0 {
				chosen += string(letter)
			}
		}
		return chosen
	}
	// mr-sort refuses a key that no row has, and a range that ends before it starts.
	choosePosition := func(minField, maxField int) string {
		field := minField + random.IntN(maxField-minField+1)
		return fmt.Sprint(field, []string{"", "", fmt.Sprint(".", 1+random.IntN(4))}[random.IntN(3)])
	}
	for _, letter := range chooseLetters("rfbsuV") {
		flags = append(flags, "-"+string(letter))
	}
	for range random.IntN(4) {
		numericField := 2 + 2*random.IntN(2)
		switch random.IntN(5) {
		case 0, 1:
			letters := []string{"n", "g"}[random.IntN(2)] + chooseLetters("rb")
			flags = append(flags, fmt.Sprintf("-k%d,%d%s", numericField, numericField, letters))
		case 2:
			flags = append(flags, "-k", choosePosition(1, 5)+chooseLetters("bfrV"))
		case 3:
			start := 1 + random.IntN(5)
			startPosition := choosePosition(start, start) + chooseLetters("bf")
			endPosition := choosePosition(start, 6)
			if strings.HasPrefix(endPosition, fmt.Sprint(start, ".")) {
				endPosition = fmt.Sprint(start, ".", 4+random.IntN(2))
			}
			flags = append(flags, "-k"+startPosition+","+endPosition+chooseLetters("brV"))
		case 4:
			flags = append(flags, fmt.Sprintf("-k1,%d", numericField/2))
		}
	}
	return flags
}

func TestSortAgreesWithGNU(t *testing.T) {
	version, _ := exec.Command("sort", "--version").Output()
	// In versions 9.0 and 9.1, -V treats all of a name such as .envrc as its extension.
	allowsDots := !bytes.Contains(version, []byte(" 9.0\n")) && !bytes.Contains(version, []byte(" 9.1\n"))
	if !bytes.Contains(version, []byte("GNU coreutils) 9")) {
		t.Skip("sort is not that of GNU coreutils 9")
	}
	for shard := range uint64(4) {
		t.Run(fmt.Sprint(shard), func(t *testing.T) {
			t.Parallel()
			sh := harness.NewShell(t)
			for seed := shard * 50; seed < (shard+1)*50; seed++ {
				random := rand.New(rand.NewPCG(seed, 1))
				separator := []string{"\t", "\t", ";"}[random.IntN(3)]
				flags := generateSortFlags(random)
				lineEnd, headFlags := "\n", ""
				if random.IntN(8) == 0 {
					lineEnd, headFlags = "\x00", "-z"
					flags = append(flags, "-z")
				}
				for _, name := range []string{"a", "b"} {
					widestRow := strings.Join([]string{"x", "1", "x", "1", "longest"}, separator)
					rows := []string{widestRow}
					for range random.IntN(1500) {
						rows = append(rows, generateSortRow(random, separator, allowsDots))
					}
					sh.WriteFile(name, []byte(strings.Join(rows, lineEnd)+lineEnd[:random.IntN(2)]))
				}
				resourceFlags := []string{"", "-S 64K", "-S 64K --compress -j1", "-S 200K -j3"}[random.IntN(4)]
				result := sh.RunWithResult(`run_mr_sort() { mr-sort `+resourceFlags+` "$@"; }
					sort "$@" a b > expected
					run_mr_sort "$@" a - < b | cmp - expected
					run_mr_sort "$@" -c expected
					[ "$(sort "$@" -C a; echo $?)" = "$(run_mr_sort "$@" -c a 2>/dev/null; echo $?)" ]
					run_mr_sort "$@" -o a a; run_mr_sort "$@" -o b b
					run_mr_sort "$@" -m a b | cmp - expected
					run_mr_sort "$@" --top 7 a b | cmp - <(head `+headFlags+` -n 7 expected)`,
					append(flags, "-t", separator)...)
				if result.ExitCode != 0 {
					t.Fatalf("seed %d, %s %q: %s%s", seed, resourceFlags, flags, result.Stdout, result.Stderr)
				}
			}
		})
	}
}
