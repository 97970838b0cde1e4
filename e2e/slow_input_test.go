package e2e

import (
	"strconv"
	"testing"

	"mrkit/internal/harness"
)

// TestIdlePipeFlushesOutput keeps stdin open, and sends each part only after the output of the one before.
// The timeout is far above the real delay, so that a loaded machine passes.
func TestIdlePipeFlushesOutput(t *testing.T) {
	const script = `mkfifo in out; eval "$1" < in > out & exec 3> in 4< out
		printf "$2" >&3; for ((i = 0; i < $3; i++)); do read -t 20 -r line <&4; echo "$line"; done
		printf "$4" >&3; read -t 20 -r line <&4; echo "$line"
		exec 3>&-; cat <&4 > /dev/null; wait $!`
	for _, c := range []struct {
		command, first string
		lineCount      int
		second         string
		expected       string
	}{
		{"mr-select -f 2", `a\t1\nb\t`, 1, `2\n`, "1\n2\n"},
		{"mr-select -j 1 -H -f n", `k\tn\n`, 1, `a\t1\n`, "n\n1\n"},
		{"mr-select -H", `k\na\n`, 2, `b\n`, "k\na\nb\n"},
		{"mr-select -H --csv -f n --flatten", `k;n\r\na;1\r\nb;"2\n`, 2, `3"\r\n`, "n\n1\n2 3\n"},
		{"mr-select --encoding latin1", `\351\n`, 1, `\374\n`, "é\nü\n"},
		{"mr-tokenize", `\377\376a\0\n\0b`, 1, `\0\n\0`, "a\t1\nb\t1\n"},
		{"mr-join - right", `a\t1\n`, 1, `b\t2\n`, "a\t1\tx\nb\t2\ty\n"},
	} {
		t.Run(c.command, func(t *testing.T) {
			sh := harness.NewShell(t)
			sh.WriteFile("right", []byte("a\tx\nb\ty\n"))
			got := sh.Run(script, c.command, c.first, strconv.Itoa(c.lineCount), c.second)
			if got != c.expected {
				t.Errorf("got %q, expected %q", got, c.expected)
			}
		})
	}
}

func TestBadRowEndsWaitForIdlePipe(t *testing.T) {
	got := harness.NewShell(t).Run(`mkfifo in; exec 3<> in; printf 'a\n' >&3
		timeout 20 mr-select -j 2 -f 2 < in 2> /dev/null || echo $?`)
	if got != "1\n" {
		t.Errorf("got exit status %q, expected 1", got)
	}
}
