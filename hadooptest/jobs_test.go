//go:build hadoop

package hadooptest

import (
	"os/exec"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"

	"mrkit/internal/harness"
	"mrkit/internal/must"
)

// With -short, only the cases whose number is a multiple of 5 are replayed.
func TestRecordedCases(t *testing.T) {
	t.Parallel()
	harness.ReplayHadoopCases(t, func(t *testing.T, dir string, args ...string) *exec.Cmd {
		prefix, _, _ := strings.Cut(path.Base(t.Name()), "-")
		caseNumber, err := strconv.Atoi(prefix)
		must.Succeed(t, err)
		if caseNumber%5 != 0 {
			skipIfShort(t)
		}
		args = append([]string{"mr-run"}, args...)
		cmd := setUpLocalMode(t).newCommand(dir, args...)
		t.Cleanup(func() { // runs after cmd, and before dir is removed
			if cmd.ProcessState.Success() {
				compareCounters(t, dir, args[len(args)-1], args[:slices.Index(args, "-output")]...)
			}
		})
		return cmd
	})
}

// The tools are in a directory that is not on PATH and whose name has a space. Only HADOOP_HOME locates Hadoop.
func TestStreamingJarAndShippedTools(t *testing.T) {
	t.Parallel()
	actual := setUpLocalMode(t).runScript(t, t.TempDir(), `
		mkdir 'my tools' 'my files' && cp "$1"/bin/mr-{run,tokenize,groupsum} 'my tools'
		echo 'b a b c' > in && echo c > 'my files/stop list'
		PATH=${PATH#*:*:} HADOOP_HOME=$2 'my tools/mr-run' --counters counters -files 'my files/stop list#stop' \
			-input in -output out -mapper "sh -c 'mr-tokenize --stop stop | cat'" -reducer mr-groupsum
		cat out/part-00000; grep '^mr-groupsum.rows in' counters`, repositoryDir, hadoopHome)
	const expected = "a\t1\nb\t2\nmr-groupsum\trows in\t3\n"
	if actual != expected {
		t.Errorf("got %q, expected %q", actual, expected)
	}
}

func TestShippedScriptThatCallsATool(t *testing.T) {
	t.Parallel()
	actual := setUpLocalMode(t).runScript(t, t.TempDir(), `
		mkdir scripts && echo 'mr-tokenize | cat' > scripts/map.sh && echo 'b a b' > in
		PATH=${PATH#*:} "$1/bin/mr-run" -input in -output out -file scripts/map.sh -mapper scripts/map.sh \
			-reducer "$1/bin/mr-groupsum --sorted"
		cat out/part-00000`, repositoryDir)
	const expected = "a\t1\nb\t2\n"
	if actual != expected {
		t.Errorf("got %q, expected %q", actual, expected)
	}
}

// Hadoop reads the local engine's compressed output, and the local engine reads Hadoop's.
func TestCompressedOutputRoundTrip(t *testing.T) {
	t.Parallel()
	const job = `mr-run -D mapreduce.output.fileoutputformat.compress=true \
		-D mapred.output.compression.codec=org.apache.hadoop.io.compress.$1 -input "$2" -output "$3" -mapper cat`
	const expected = "a\t\nb\t\n"
	for _, codec := range []string{"DefaultCodec", "GzipCodec"} {
		dir := t.TempDir()
		localEngine.runScript(t, dir, `printf 'b\na\n' > in`)
		localEngine.runScript(t, dir, job, codec, "in", "local-output")
		setUpLocalMode(t).runScript(t, dir, job, codec, "local-output", "hadoop-output")
		actual := localEngine.runCommand(t, dir, "mr-run", "--cat", "-input", "hadoop-output")
		if actual != expected {
			t.Errorf("%s: got %q, expected %q", codec, actual, expected)
		}
	}
}
