package streaming

import (
	"bytes"
	"sync/atomic"
	"testing"

	"mrkit/internal/must"
)

// Hadoop wrote the same lines with each codec.
func TestReadsHadoopBlockFraming(t *testing.T) {
	readLines := func(suffix string) []byte {
		var in Input
		files := []InputFile{{Path: "../../table/source/testdata/hadoop" + suffix}}
		must.Succeed(t, in.InspectFiles(files))
		reader, err := in.OpenSplit(files[0].AsSplit(), new(atomic.Int64))
		must.Succeed(t, err)
		var lines bytes.Buffer
		must.Succeed(t, reader.copyLines(&lines, make([]byte, 4<<10)))
		must.Succeed(t, reader.Close())
		return lines.Bytes()
	}
	expected := readLines(".deflate")
	for _, suffix := range []string{".snappy", ".lz4"} {
		actual := readLines(suffix)
		if len(actual) == 0 || !bytes.Equal(actual, expected) {
			t.Errorf("%s: got %d bytes, expected %d", suffix, len(actual), len(expected))
		}
	}
}
