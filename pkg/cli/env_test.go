package cli

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"mrkit/pkg/engine/memory"
)

func newTestEnv() *Env {
	return &Env{toolName: "mr-test", Budget: memory.Budget{Bytes: 100 << 20, Jobs: 2, Stats: new(memory.SpillStats)}}
}

func checkCounters(t *testing.T, env *Env, expected string) {
	t.Helper()
	var actual strings.Builder
	env.printCounters(&actual)
	if actual.String() != expected {
		t.Errorf("printed %q, expected %q", &actual, expected)
	}
}

func TestCounterFormats(t *testing.T) {
	t.Setenv("mapreduce_task_id", "")
	env := newTestEnv()
	env.AddCounter("groups", 2)
	env.AddCounter("empty", 0)
	env.AddCounter("groups", 3)
	checkCounters(t, env, "")
	env.showStats = true
	checkCounters(t, env, "mr-test\tgroups\t5\nmr-test\tempty\t0\n")
	env.showStats = false
	t.Setenv("mapreduce_task_id", "task_1")
	checkCounters(t, env, "reporter:counter:mr-test,groups,5\nreporter:counter:mr-test,empty,0\n")
}

func TestStandardCounters(t *testing.T) {
	t.Setenv("mapreduce_task_id", "")
	env := newTestEnv()
	env.showStats = true
	env.inputStats.Lines.Store(7)
	env.outputRowCount.Store(4)
	const rowCounters = "mr-test\trows in\t7\nmr-test\trows out\t4\n"
	checkCounters(t, env, rowCounters+"mr-test\tspills\t0\n")
	env.Budget.Stats.Spills.Store(3)
	env.Budget.Stats.SpilledBytes.Store(900)
	env.Budget.Stats.MergePasses.Store(1)
	checkCounters(t, env, rowCounters+"mr-test\tspills\t3\nmr-test\tspilled bytes\t900\nmr-test\tmerge passes\t1\n")
}

func TestOutputIsCommittedOnlyOnSuccess(t *testing.T) {
	for _, runErr := range []error{nil, errors.New("failure")} {
		env := newTestEnv()
		env.showStats = true
		env.signalHandlerOnce.Do(func() {}) // leave the test process's signals alone
		path := filepath.Join(t.TempDir(), "out")
		output, err := env.CreateOutput(OutputFlags{Output: path})
		if err != nil {
			t.Fatal(err)
		}
		if _, err := io.WriteString(output, "a\nb\n"); err != nil || env.outputRowCount.Load() != 2 {
			t.Errorf("counted %d rows with error %v, expected 2", env.outputRowCount.Load(), err)
		}
		if err := env.closeOutput(runErr); !errors.Is(err, runErr) {
			t.Errorf("got %v, expected %v", err, runErr)
		}
		if _, err := os.Stat(path); (err == nil) != (runErr == nil) {
			t.Errorf("after a run that returned %v, Stat returned %v", runErr, err)
		}
	}
}

func TestProgressText(t *testing.T) {
	env := newTestEnv()
	checkText := func(expected string) {
		t.Helper()
		actual := env.formatProgress(61400 * time.Millisecond)
		if actual != expected {
			t.Errorf("got %q, expected %q", actual, expected)
		}
	}
	checkText("")
	env.inputStats.Lines.Store(1234)
	env.inputStats.BytesRead.Store(3 << 20)
	checkText("read 3.0 MiB, 1,234 rows, 1m1s")
	env.inputStats.TotalBytes.Store(12 << 20)
	env.Budget.Stats.Spills.Store(1)
	checkText("read 3.0 MiB (25%), 1,234 rows, 1 spill, 1m1s")
	env.inputStats.TotalBytes.Store(1 << 20) // as when a pipe follows a file
	env.Budget.Stats.Spills.Store(2)
	env.outputRowCount.Store(5000)
	checkText("read 3.0 MiB, 1,234 rows, 2 spills, wrote 5,000 rows, 1m1s")
}
