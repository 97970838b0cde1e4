package main

import (
	"context"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"
)

// Each script takes the share directory and command lines, and prints the completion of each line's last word.
var completionScripts = map[string]string{
	"bash": `for line in "${@:2}"; do
		read -ra COMP_WORDS <<<"$(sed 's/[=:]/ & /g' <<<"$line")"
		COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
		source "$1/bash-completion/completions/${COMP_WORDS[0]}"
		"_${COMP_WORDS[0]//-/_}"
		echo "<${COMPREPLY[*]}>"
	done`,
	"fish": `set fish_complete_path $argv[1]/fish/vendor_completions.d
	source $fish_complete_path/mr-groupsum.fish; source $fish_complete_path/mr-join.fish
	for line in $argv[2..]
		echo "<"(complete -C $line | string split -f 1 \t | string join " ")">"
	end`,
	// Only the line editor completes, so an interactive shell runs on a pseudo-terminal, where ^T prints the line.
	"zsh": `zmodload zsh/zpty
	zpty shell zsh -f -i
	zpty -w shell "fpath=(${(q)1}/zsh/site-functions \$fpath); autoload compinit; compinit -u -D; bindkey -e"
	zpty -w shell 'print_line() { print "\n\x3c${BUFFER% }\x3e"; BUFFER= }; zle -N print_line; bindkey "^T" print_line'
	zpty -w shell 'print READY$((1 + 1))'
	zpty -r shell output '*READY2*'
	for line in "${@:2}"; do
		zpty -w -n shell "$line"$'\t\x14'
		zpty -r shell output '*<*>*'
		print -r -- "$output"
	done
	zpty -d shell`,
}

func TestShellsCompleteFormatsAndAggregates(t *testing.T) {
	shareDir := t.TempDir()
	if err := writeManuals(shareDir); err != nil {
		t.Fatal(err)
	}
	tests := []struct{ line, expectedSuffix string }{
		{"mr-groupsum --to ex", "excel"},
		{"mr-groupsum --to=js", "jsonl"},
		{"mr-groupsum --from wh", "whitespace"},
		{"mr-join --left-from js", "jsonl"},
		{"mr-groupsum -a std", "stddev"},
		{"mr-groupsum --aggregate=count,sum:2,med", "2,median"},
	}
	for shell, script := range completionScripts {
		t.Run(shell, func(t *testing.T) {
			t.Parallel()
			if _, err := exec.LookPath(shell); err != nil {
				t.Skip(err)
			}
			home := t.TempDir()
			if err := os.WriteFile(home+"/script", []byte(script), 0o666); err != nil {
				t.Fatal(err)
			}
			timeout, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			command := exec.CommandContext(timeout, shell, "script", shareDir)
			command.Dir, command.Env = home, []string{"HOME=" + home, "PATH=" + os.Getenv("PATH"), "TERM=vt100"}
			for _, test := range tests {
				command.Args = append(command.Args, test.line)
			}
			output, err := command.CombinedOutput()
			completions := regexp.MustCompile(`<(.*)>`).FindAllStringSubmatch(string(output), -1)
			if err != nil || len(completions) != len(tests) {
				t.Fatalf("the output is %q, and the error %v", output, err)
			}
			for i, test := range tests {
				completion := strings.TrimSuffix(completions[i][1], ",") // zsh adds the list's separator
				if !strings.HasSuffix(completion, test.expectedSuffix) {
					t.Errorf("%q became %q, expected it to end in %q", test.line, completion, test.expectedSuffix)
				}
			}
		})
	}
}
