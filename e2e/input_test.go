package e2e

import (
	"strings"
	"testing"

	"mrkit/internal/harness"
)

func TestReaderStaysWithinMemoryLimit(t *testing.T) {
	t.Parallel()
	sh := harness.NewShell(t)
	rows := strings.Repeat("k,\"short\"\n", 100_000)
	patterns := map[string]string{"one-line.csv": `a ""long"" one, `, "many-lines.csv": "a long\r\nfield \n"}
	for name, pattern := range patterns {
		longRow := `k,"` + strings.Repeat(pattern, (15<<20)/len(pattern)) + "\"\n"
		sh.WriteFile(name, []byte(strings.Repeat(rows+longRow, 3)))
	}
	sh.WriteFile("pairs", generatePairs(1_500_000))
	sh.WriteFile("wide", []byte(strings.Repeat("1\t", 7<<20)+"\n"))
	sh.Run(`gzip -1 -k pairs; for i in 1 2 3 4 5; do ln pairs.gz $i.gz; done`)
	for _, test := range []struct {
		mebibytes int64
		command   string
	}{
		{64, "mr-select one-line.csv"},
		{64, "mr-select --to csv many-lines.csv"},
		{64, "mr-groupsum -a count < many-lines.csv --csv"},
		{128, "mr-sort -k1,1 many-lines.csv"},
		{32, "mr-select -j8 *.gz"},
		{128, "rm -rf parts; mr-partition -n 3 -k 2 -o parts one-line.csv"},
		{16, "rm -rf parts; mr-partition -n 2000 -o parts pairs"},
	} {
		checkMemoryLimit(t, sh, test.command, test.mebibytes)
	}
	output := sh.Run("! mr-select -f 1 -S 64M wide 2>&1 && mr-select -f 1 -S 1G wide")
	if !strings.HasSuffix(output, "wide:1: the row has over 524288 fields, the limit; increase --mem to 128 bytes per field\n1\n") {
		t.Errorf("a row of millions of fields: %q", output)
	}
}

func TestManyFilesWithFewDescriptors(t *testing.T) {
	sh := harness.NewShell(t)
	output := sh.Run(`echo a > a; gzip -k a; for i in {1..100}; do files+=(a a.gz); done
		(ulimit -n 32; for jobs in 4 64; do mr-groupsum -S 1G -j $jobs -a count "${files[@]}"; done)`)
	if output != "a\t200\na\t200\n" {
		t.Errorf("output is %q, expected a count of 200 twice", output)
	}
}

func TestChildrenDoNotInheritAnIgnoredSIGPIPE(t *testing.T) {
	output := harness.NewShell(t).Run(`echo a > in
		printf '%s\n' '#!/bin/bash' 'cat > /dev/null; yes | true; echo "${PIPESTATUS[0]}"' > probe; chmod +x probe
		mr-run --quiet -files probe -input in -output out -mapper ./probe -numReduceTasks 0; cut -f 1 out/part-*`)
	if output != "141\n" {
		t.Errorf("yes exited with status %q, expected 141 (SIGPIPE)", output)
	}
}
