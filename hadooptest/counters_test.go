//go:build hadoop

package hadooptest

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"mrkit/internal/harness"
	"mrkit/internal/must"
	"mrkit/pkg/hadoop/streaming"
)

// compareCounters runs a job on the local engine, and checks that each counter equals the one that Hadoop wrote to
// hadoopCountersName. args have no -output. It returns the job's part files.
//
// The jobs are small, so Hadoop spills each map once and runs a combiner once, as the local engine does.
func compareCounters(t *testing.T, dir, hadoopCountersName string, args ...string) map[string]string {
	t.Helper()
	localArgs := slices.Concat(args, []string{"-output", "local-output", "--counters", "local-counters"})
	localEngine.runCommand(t, dir, localArgs...)
	parts := harness.ReadPartFiles(t, filepath.Join(dir, "local-output"))
	actual := readCounters(t, filepath.Join(dir, "local-counters"))
	expected := readCounters(t, filepath.Join(dir, hadoopCountersName))
	expected[streaming.BytesWritten] -= measureChecksumFiles(parts)
	for _, counter := range listVariableCounters(args) {
		delete(actual, counter)
	}
	for counter, value := range actual {
		if value != expected[counter] {
			t.Errorf("%q is %d on the local engine and %d on Hadoop\n%q", counter, value, expected[counter], args)
		}
	}
	return parts
}

// listVariableCounters returns the counters whose values on Hadoop depend on more than the job.
func listVariableCounters(args []string) []streaming.Counter {
	var counters []streaming.Counter
	text := strings.ToLower(strings.Join(args, " "))
	hasOption := func(option string) bool { return strings.Contains(text, option) }
	if slices.ContainsFunc([]string{"--split-size", "fs.local.block.size", "nlineinputformat"}, hasOption) {
		counters = append(counters, streaming.BytesRead) // Hadoop's buffer reads past the end of a split
	}
	if hasOption("-lazyoutput") {
		counters = append(counters, streaming.BytesWritten) // Hadoop does not count them
	}
	if hasOption("-reducer aggregate") { // only Hadoop adds a combiner
		counters = append(counters, streaming.CombineInputRecords, streaming.CombineOutputRecords,
			streaming.MapOutputMaterializedBytes, streaming.ReduceShuffleBytes, streaming.ReduceInputRecords,
			streaming.SpilledRecords)
	}
	return counters
}

// measureChecksumFiles returns the size of the .crc files that Hadoop writes, and counts, on a local file system.
func measureChecksumFiles(parts map[string]string) (totalBytes int64) {
	const headerBytes, checksumBytes, bytesPerChecksum = 8, 4, 512
	for name, content := range parts {
		if strings.HasPrefix(name, "part-0") { // not a side file
			totalBytes += int64(headerBytes + checksumBytes*((len(content)+bytesPerChecksum-1)/bytesPerChecksum))
		}
	}
	return totalBytes
}

func readCounters(t *testing.T, path string) streaming.Counters {
	t.Helper()
	text, err := os.ReadFile(path)
	must.Succeed(t, err)
	counters := streaming.Counters{}
	for line := range strings.Lines(string(text)) {
		fields := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
		value, err := strconv.ParseInt(fields[2], 10, 64)
		must.Succeed(t, err)
		counters[streaming.Counter{Group: fields[0], Name: fields[1]}] = value
	}
	return counters
}
