package report

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"mrkit/internal/must"
)

func TestTextEscapes(t *testing.T) {
	for text, expected := range map[Text]string{
		"a\tb\né\ufffd<": "a\tb\né\ufffd<",
		"\xff\xe2\x82":   `\xff\xe2\x82`,
		"\x00\r\x1b\x7f": `\x00\x0d\x1b\x7f`,
		"\u0085\u202e":   `\u0085\u202e`,
	} {
		if text.String() != expected || Text(expected).String() != expected {
			t.Errorf("%q is printed as %q, expected %q", string(text), text.String(), expected)
		}
	}
}

func TestSampleDoesNotDependOnWriteSizes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		var text []byte
		var expected []Text
		for range random.IntN(2 * maxSampleRows) {
			row := strings.Repeat("x", random.IntN(3)) + strings.Repeat("€", random.IntN(maxRowBytes/2))
			text = append(text, row+"\n"...)
			if len(row) > maxRowBytes {
				row = strings.ToValidUTF8(row[:maxRowBytes], "") + "…"
			}
			expected = append(expected, Text(row))
		}
		var sample Sample
		for block := range slices.Chunk(text, 1+random.IntN(300)) {
			_, err := sample.Write(block)
			must.Succeed(t, err)
		}
		expected = expected[:min(len(expected), maxSampleRows)]
		if !slices.Equal(sample.Rows, expected) {
			t.Fatalf("got %q, expected %q", sample.Rows, expected)
		}
	}
}

func TestLargestJobHasBoundedPage(t *testing.T) {
	const taskCount = 1 << 16
	job := &Job{ReducerCount: taskCount}
	job.Trace.Map.TaskCount = taskCount
	for index := range taskCount {
		task := Task{Name: Text(fmt.Sprint("task \xff", index)), State: Succeeded, EndSeconds: float64(index)}
		if index == taskCount-1 {
			task.State = Failed
		}
		job.Trace.Map.AddTask(task)
		job.Trace.Partitions = append(job.Trace.Partitions, Partition{RowCount: int64(index % 50_000)})
	}
	var page bytes.Buffer
	must.Succeed(t, WritePage(&page, []*Job{job}))
	if page.Len() > 500_000 || !utf8.Valid(page.Bytes()) {
		t.Errorf("the page has %d bytes; expected at most 500,000 bytes of valid UTF-8", page.Len())
	}
	substrings := []string{`task \xff65535`, "2001 of 65,536 map tasks shown", "reducer 49999: 49,999 rows"}
	for _, expected := range substrings {
		if !strings.Contains(page.String(), expected) {
			t.Errorf("the page lacks %q", expected)
		}
	}
}
