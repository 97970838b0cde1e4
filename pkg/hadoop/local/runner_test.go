package local

// These tests run jobs in the test process, with standard Unix commands as tasks. They must not run in parallel,
// because a failed job kills all of the process's descendants.

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"mrkit/internal/must"
	"mrkit/pkg/engine/memory"
	"mrkit/pkg/hadoop/report"
	"mrkit/pkg/hadoop/streaming"
)

// TestMain serves the watchdog, which runs this executable if a test crashes.
func TestMain(m *testing.M) {
	if len(os.Args) == 4 && os.Args[1] == CleanupFlag {
		_ = CleanUpAfterKill(os.Args[2], os.Args[3]) // the test process has exited
		return
	}
	m.Run()
}

// testJob runs jobs in a temporary current directory, from "in" to "out".
type testJob struct {
	t       *testing.T
	options Options
	trace   report.Trace // of the last job

	mutex sync.Mutex
	log   strings.Builder // the tasks' stderr and the warnings
}

// newTestJob writes each element of inputs to a file of its own.
func newTestJob(t *testing.T, inputs ...string) *testJob {
	t.Chdir(t.TempDir())
	must.Succeed(t, os.Mkdir("in", 0o777))
	must.Succeed(t, os.Mkdir("tmp", 0o777))
	for i, content := range inputs {
		must.Succeed(t, os.WriteFile(fmt.Sprint("in/", i), []byte(content), 0o666))
	}
	j := &testJob{t: t}
	j.options = Options{
		Budget: memory.Budget{Bytes: 64 << 20, Jobs: 3, TempDir: "tmp", Stats: new(memory.SpillStats)},
		Warn:   func(message string) { _, _ = fmt.Fprintln(j, message) },
		Log:    j,
	}
	return j
}

func (j *testJob) Write(text []byte) (int, error) {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	return j.log.Write(text)
}

// runJob also checks that the job leaves no temporary file.
func (j *testJob) runJob(args ...string) (streaming.Counters, error) {
	j.t.Helper()
	line, err := streaming.ParseCommandLine(append(args, "-input", "in", "-output", "out"))
	must.Succeed(j.t, err)
	job, err := streaming.NewJob(line)
	must.Succeed(j.t, err)
	runner := NewRunner(job, j.options)
	counters, err := runner.Run()
	j.trace = runner.GetTrace()
	j.checkDirectory("tmp", nil)
	return counters, err
}

func (j *testJob) mustRunJob(args ...string) streaming.Counters {
	j.t.Helper()
	counters, err := j.runJob(args...)
	must.Succeed(j.t, err)
	return counters
}

// checkDirectory compares the names and contents of the files in dir with expected.
func (j *testJob) checkDirectory(dir string, expected map[string]string) {
	j.t.Helper()
	entries, err := os.ReadDir(dir)
	must.Succeed(j.t, err)
	actual := map[string]string{}
	for _, entry := range entries {
		content, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		must.Succeed(j.t, err)
		actual[entry.Name()] = string(content)
	}
	if !maps.Equal(actual, expected) {
		j.t.Errorf("%s contains %.200q, expected %.200q", dir, actual, expected)
	}
}

func checkCounters(t *testing.T, actual, expected streaming.Counters) {
	t.Helper()
	for counter, value := range expected {
		if actual[counter] != value {
			t.Errorf("%s is %d, expected %d", counter.Name, actual[counter], value)
		}
	}
}

func checkErrorContains(t *testing.T, err error, substrings ...string) {
	t.Helper()
	for _, substring := range substrings {
		if err == nil || !strings.Contains(err.Error(), substring) {
			t.Errorf("got error %v, expected it to contain %q", err, substring)
		}
	}
}

func TestMapOnlyJob(t *testing.T) {
	job := newTestJob(t, "z\t1\n", "b\t2\r\na\nc\t3")
	counters := job.mustRunJob("-mapper", "sort", "-numReduceTasks", "0")
	// The largest split is task 0's.
	job.checkDirectory("out", map[string]string{
		"_SUCCESS": "", "part-00000": "a\t\nb\t2\nc\t3\n", "part-00001": "z\t1\n",
	})
	checkCounters(t, counters, streaming.Counters{streaming.MapInputRecords: 4, streaming.MapOutputRecords: 4})
}

// shuffleNaively returns the output directory of an identity job: Hadoop's hash partitioning and a stable sort.
func shuffleNaively(input string, reducerCount int) map[string]string {
	getKey := func(line string) string { return line[:strings.IndexByte(line, '\t')] }
	lines := slices.SortedStableFunc(strings.Lines(input), func(a, b string) int {
		return strings.Compare(getKey(a), getKey(b))
	})
	partitions := make([][]string, reducerCount)
	for _, line := range lines {
		hash := int32(1)
		for _, c := range []byte(getKey(line)) {
			hash = 31*hash + int32(int8(c))
		}
		partition := int(hash&0x7fffffff) % reducerCount
		partitions[partition] = append(partitions[partition], line)
	}
	files := map[string]string{"_SUCCESS": ""}
	for i, partition := range partitions {
		files[fmt.Sprintf("part-%05d", i)] = strings.Join(partition, "")
	}
	return files
}

func TestShuffleAgainstNaiveModel(t *testing.T) {
	const recordCount = 30_000
	random := rand.New(rand.NewPCG(1, 2))
	keyPrefixes := []string{"", "a", "\x01", "\xff", "a longer key"}
	var input strings.Builder
	for i := range recordCount {
		fmt.Fprintf(&input, "%s%d\t%d\n", keyPrefixes[random.IntN(len(keyPrefixes))], random.IntN(300), i)
	}
	expected := shuffleNaively(input.String(), 3)
	for _, test := range []struct {
		name           string
		budgetBytes    int
		args           string
		expectsToSpill bool
	}{
		{"in memory", 64 << 20, "-reducer cat", false},
		{"spills", 300 << 10, "-reducer cat", true},
		{"spills with identity reducer", 300 << 10, "", true},
		{"spills with combiner", 300 << 10, "-combiner cat -reducer cat", true},
	} {
		t.Run(test.name, func(t *testing.T) {
			job := newTestJob(t, input.String())
			job.options.Budget.Bytes = test.budgetBytes
			args := strings.Fields("-D mapreduce.job.maps=5 -mapper cat -numReduceTasks 3 " + test.args)
			counters := job.mustRunJob(args...)
			job.checkDirectory("out", expected)
			checkCounters(t, counters, streaming.Counters{
				streaming.MapInputRecords: recordCount, streaming.MapOutputRecords: recordCount,
				streaming.ReduceInputRecords: recordCount, streaming.ReduceOutputRecords: recordCount,
			})
			spilledBytes := job.options.Budget.Stats.SpilledBytes.Load()
			if (spilledBytes > 0) != test.expectsToSpill {
				t.Errorf("spilled %d bytes; expected to spill: %v", spilledBytes, test.expectsToSpill)
			}
		})
	}
}

func TestCombinerRunsOnEachMapOutput(t *testing.T) {
	job := newTestJob(t, "b\na\nb\na\n", "b\nb\n")
	counters := job.mustRunJob("-mapper", "cat", "-combiner", "uniq", "-reducer", "cat")
	job.checkDirectory("out", map[string]string{"_SUCCESS": "", "part-00000": "a\t\nb\t\nb\t\n"})
	checkCounters(t, counters, streaming.Counters{
		streaming.CombineInputRecords: 6, streaming.CombineOutputRecords: 3, streaming.ReduceInputRecords: 3,
	})
}

func TestUserCountersAndLog(t *testing.T) {
	job := newTestJob(t, "a\n", "b\n", "c\n", "d\n")
	const mapper = `sh -c 'cat; printf "reporter:counter:G,N,5\nreporter:status:busy\nmessage\n" >&2'`
	counters := job.mustRunJob("-mapper", mapper)
	checkCounters(t, counters, streaming.Counters{{Group: "G", Name: "N"}: 20})
	expectedLog := strings.Repeat("message\n", 4)
	if job.log.String() != expectedLog {
		t.Errorf("the log is %q, expected %q", job.log.String(), expectedLog)
	}
}

func TestFailedTaskCancelsJob(t *testing.T) {
	job := newTestJob(t, "a\n", "b\n", "c\n")
	// Task 0 succeeds, task 1 fails, and task 2 would outlast the test's timeout.
	const mapper = `sh -c 'cat; case $mapreduce_task_partition in 1) echo cause >&2; exit 3;; 2) sleep 3600;; esac'`
	_, err := job.runJob("-mapper", mapper, "-numReduceTasks", "0")
	checkErrorContains(t, err, "map task 1 (in/1:0+2) failed", "exit status 3", "stderr:\n  cause")
	job.checkDirectory("out", nil)
}

func TestLongLineRestartsWithLowerConcurrency(t *testing.T) {
	longLine := "a\t" + strings.Repeat("x", 600<<10) + "\n"
	job := newTestJob(t, longLine, "b\t1\n", "c\t2\n")
	job.options.Budget.Bytes = 4 << 20
	counters := job.mustRunJob("-mapper", "cat")
	job.checkDirectory("out", map[string]string{"_SUCCESS": "", "part-00000": longLine + "b\t1\nc\t2\n"})
	checkCounters(t, counters, streaming.Counters{streaming.MapInputRecords: 3})
	if !strings.Contains(job.log.String(), "restarting the job with 1 instead of 3") {
		t.Errorf("expected a restart; the log is %q", job.log.String())
	}
}

func TestCheckDetectsDependenceOnValueOrder(t *testing.T) {
	job := newTestJob(t, "a\t1\na\t2\n")
	job.options.Check = true
	_, err := job.runJob("-mapper", "cat", "-reducer", "sed 1d")
	checkErrorContains(t, err, "with values in reverse order", "job:   a\t2\n  rerun: a\t1\n")
	job.checkDirectory("out", map[string]string{"part-00000": "a\t2\n"})
}

func TestOutputIsCommittedAfterAllTasks(t *testing.T) {
	job := newTestJob(t, "a\n", "b\n")
	job.options.Budget.Jobs = 1
	// Each task lists the output directory, and writes a side file.
	const mapper = `sh -c 'cat >/dev/null; ls "${mapred_output_dir#file:}"
		echo side > "${mapreduce_task_output_dir#file:}/side-$mapreduce_task_partition"'`
	job.mustRunJob("-mapper", mapper, "-numReduceTasks", "0")
	job.checkDirectory("out", map[string]string{
		"_SUCCESS": "", "part-00000": "_temporary\t\n", "part-00001": "_temporary\t\n",
		"side-0": "side\n", "side-1": "side\n",
	})
}

func TestOutputDirectoryIsReclaimedOnlyIfUnlocked(t *testing.T) {
	job := newTestJob(t, "a\t1\n")
	checkRejected := func() {
		t.Helper()
		_, err := job.runJob("-mapper", "cat")
		if _, ok := errors.AsType[*streaming.SubmissionError](err); !ok {
			t.Errorf("got %v, expected a SubmissionError", err)
		}
	}
	lock, err := lockOutput("out")
	must.Succeed(t, err)
	must.Succeed(t, os.WriteFile("out/part-00007", []byte("stale\n"), 0o666))
	checkRejected()

	must.Succeed(t, lock.Close()) // as if the owner had been killed
	job.mustRunJob("-mapper", "cat")
	checkRejected()
	job.checkDirectory("out", map[string]string{"_SUCCESS": "", "part-00000": "a\t1\n"})
}
