package cli

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"testing"

	"mrkit/pkg/text/token"
)

func TestParseSize(t *testing.T) {
	const invalid = 0
	for text, expected := range map[string]int{
		"1G": 1 << 30, "128m": 128 << 20, "1.5GiB": 3 << 29, "64KB": 64 << 10,
		"4096": 4096, "4096b": 4096, "2 G": 2 << 30,
		"": invalid, "0": invalid, "-1G": invalid, "1,5G": invalid, "lots": invalid, "101%": invalid,
	} {
		actual, err := ParseSize(text)
		if actual != expected || (err != nil) != (expected == invalid) {
			t.Errorf("ParseSize(%q) = %d, %v; expected %d", text, actual, err, expected)
		}
	}
}

func TestBudgetPrecedenceAndLimits(t *testing.T) {
	checkBudget := func(flags CommonFlags, expectedBytes, expectedJobs int) {
		t.Helper()
		actual, err := flags.Budget()
		if err != nil || actual.Bytes != expectedBytes || actual.Jobs != expectedJobs {
			t.Errorf("got %+v, %v; expected %d bytes and %d jobs", actual, err, expectedBytes, expectedJobs)
		}
	}
	t.Setenv("MR_MEM", "")
	t.Setenv("MR_JOBS", "5")
	t.Setenv("mapreduce_map_memory_mb", "800")
	checkBudget(CommonFlags{}, 100<<20, 5)
	t.Setenv("MR_MEM", "64M")
	checkBudget(CommonFlags{}, 64<<20, 5)
	checkBudget(CommonFlags{Mem: "32M", Jobs: 64}, 32<<20, 8)
	checkBudget(CommonFlags{Mem: "1"}, 64<<10, 2)
	checkBudget(CommonFlags{Mem: "1P", Jobs: 5000}, 1<<42, 1024)
}

func TestInvalidBudgetIsUsageError(t *testing.T) {
	t.Setenv("MR_JOBS", "many")
	for _, flags := range []CommonFlags{{Mem: "lots", Jobs: 1}, {Mem: "1G", Jobs: -1}, {Mem: "1G"}} {
		_, err := flags.Budget()
		if reportError(io.Discard, "mr-test", err) != statusUsage {
			t.Errorf("%+v: got %v, expected a usage error", flags, err)
		}
	}
}

func TestWorkBudget(t *testing.T) {
	budget := newTestEnv().WorkBudget()
	if budget.Bytes != 80<<20 || budget.Jobs != 2 {
		t.Errorf("got %+v, expected 80 of 100 MiB, and both jobs", budget)
	}
}

func TestLargeStopListReducesBudget(t *testing.T) {
	for wordCount, shouldReduce := range map[int]bool{10: false, 100_000: true} {
		var words []byte
		for i := range wordCount {
			words = fmt.Appendf(words, "w%d\n", i)
		}
		path := filepath.Join(t.TempDir(), "stop")
		if err := os.WriteFile(path, words, 0o600); err != nil {
			t.Fatal(err)
		}
		env := newTestEnv()
		expectedBytes := env.Budget.Bytes
		options, err := NewTokenOptions(env, TextFlags{Words: token.Space, Ngram: 1, Stop: path}, ReadFlags{})
		if err != nil {
			t.Fatal(err)
		}
		if shouldReduce {
			expectedBytes = (expectedBytes - options.GetStopListBytes() + 1<<20) / 100 * 100
		}
		if env.Budget.Bytes != expectedBytes {
			t.Errorf("%d stop words leave %d bytes, expected %d", wordCount, env.Budget.Bytes, expectedBytes)
		}
	}
}
