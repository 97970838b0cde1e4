//go:build hadoop

package hadooptest

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mrkit/internal/harness"
	"mrkit/internal/must"
)

var randomJobCount = flag.Int("random-jobs", 24, "the number of seeded jobs to compare")

const shortRandomJobCount = 3

func TestRandomJobs(t *testing.T) {
	t.Parallel()
	for seed := range *randomJobCount {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			if seed >= shortRandomJobCount {
				skipIfShort(t)
			}
			t.Parallel()
			dir := t.TempDir()
			args := jobGenerator{rand.New(rand.NewPCG(uint64(seed), 3))}.generateJob(t, dir)
			setUpLocalMode(t).runCommand(t, dir, append(args, "-output", "expected", "--counters", "counters")...)
			actual := compareCounters(t, dir, "counters", append(args, "--mem", "1M")...)
			expected := harness.ReadPartFiles(t, filepath.Join(dir, "expected"))
			if !maps.Equal(actual, expected) {
				t.Errorf("%q\nlocal engine: %q\nHadoop:       %q", args, actual, expected)
			}
		})
	}
}

// jobGenerator generates jobs whose output on Hadoop is deterministic: a key always has the same value, and distinct
// keys never compare equal.
type jobGenerator struct{ *rand.Rand }

func (g jobGenerator) chooseOne(choices ...string) string { return choices[g.IntN(len(choices))] }

// generateField never returns negative zero, for which Hadoop's numeric comparison is not transitive.
func (g jobGenerator) generateField() string {
	return g.chooseOne("a", "ab", "b", "Z", "é", "😀", "\xff", "\xe2\x82", "a\x00", "a\x01", " 4", "+1", "x y",
		"0", "1", "2", "9", "10", "12", "12x", "1e3", "-3", "-20", "-20k", "1.5", "1.50", "-.25", "0.001",
		"98765432109876543210")
}

func (g jobGenerator) generateKeySpec(fieldCount int) string {
	first := 1 + g.IntN(fieldCount)
	end := g.chooseOne("", fmt.Sprint(",", first), fmt.Sprint(",", first), fmt.Sprint(",", first+1))
	return fmt.Sprintf("-k%d%s", first, end)
}

// generateJob writes the input files into dir and returns the command line, without -output.
func (g jobGenerator) generateJob(t *testing.T, dir string) []string {
	const library = "org.apache.hadoop.mapred.lib."
	separator := g.chooseOne("\t", "\t", ",", ":")
	fieldCount := 1 + g.IntN(3)
	var genericArgs []string
	setProperty := func(name, value string) { genericArgs = append(genericArgs, "-D", name+"="+value) }
	setProperty("stream.map.output.field.separator", separator)
	setProperty("mapreduce.map.output.key.field.separator", separator)
	setProperty("stream.num.map.output.key.fields", fmt.Sprint(fieldCount))
	genericArgs = append(genericArgs, "--split-size", fmt.Sprint(60+g.IntN(400)))
	setProperty("mapreduce.task.io.sort.mb", "1")
	setProperty("mapreduce.output.textoutputformat.separator", g.chooseOne("\t", "\t", " => "))
	streamingArgs := []string{
		"-mapper", "cat",
		"-numReduceTasks", g.chooseOne("0", "1", "2", "3", "5", "7"),
		"-reducer", g.chooseOne("cat", "cat", "uniq -c", library+"IdentityReducer"),
	}

	if g.IntN(3) > 0 {
		options := g.chooseOne("", "", "-k1.1,1.1r ")
		options += g.generateKeySpec(fieldCount) + g.chooseOne("", "n", "r", "nr") + " "
		options += g.generateKeySpec(fieldCount) + g.chooseOne("n", "nr", "r") + " -k1"
		setProperty("mapreduce.job.output.key.comparator.class", library+"KeyFieldBasedComparator")
		setProperty("mapreduce.partition.keycomparator.options", options)
	}
	if g.IntN(3) > 0 {
		options := g.chooseOne("", g.generateKeySpec(fieldCount), g.generateKeySpec(fieldCount+1)+" -k1.2,1.3")
		streamingArgs = append(streamingArgs, "-partitioner", library+"KeyFieldBasedPartitioner")
		setProperty("mapreduce.partition.keypartitioner.options", options)
	}
	if g.IntN(3) == 0 {
		streamingArgs = append(streamingArgs, "-combiner", "cat")
		setProperty("stream.reduce.input.field.separator", separator)
		setProperty("stream.reduce.output.field.separator", separator)
		setProperty("stream.num.reduce.output.key.fields", fmt.Sprint(fieldCount))
	} else {
		setProperty("stream.reduce.input.field.separator", g.chooseOne("\t", "::"))
		setProperty("stream.reduce.output", g.chooseOne("text", "text", "keyonlytext"))
	}

	for fileIndex := range 1 + g.IntN(3) {
		name := fmt.Sprint("in", fileIndex)
		must.Succeed(t, os.WriteFile(filepath.Join(dir, name), []byte(g.generateInput(separator, fieldCount)), 0o666))
		streamingArgs = append(streamingArgs, "-input", name)
	}
	return slices.Concat([]string{"mr-run", "--binary"}, genericArgs, streamingArgs)
}

func (g jobGenerator) generateInput(separator string, fieldCount int) string {
	text := g.chooseOne("", "", "\xef\xbb\xbf")
	for range g.IntN(60) {
		key := make([]string, fieldCount)
		for i := range key {
			key[i] = g.generateField()
		}
		text += strings.Join(key, separator)
		if len(key[0]) > 1 {
			padding := strings.Repeat("v", len(key[0])*len(key[0])) // up to 400 bytes, for multi-byte lengths
			text += separator + "value" + padding + separator + key[0]
		}
		text += g.chooseOne("\n", "\n", "\r\n", "\r")
	}
	return strings.TrimSuffix(text, g.chooseOne("", "\n"))
}
