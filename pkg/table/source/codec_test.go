package source

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/s2"
	"github.com/pierrec/lz4/v4"
	"github.com/ulikunitz/xz"

	"mrkit/pkg/table/record"
)

// getFixtureText returns the text of testdata/hadoop.*, which Hadoop 3.5.0 compressed with buffers of 1 KiB.
// The short lines make blocks of one chunk, and the long line a block of several.
func getFixtureText() string {
	var text strings.Builder
	for i := range 200 {
		fmt.Fprintf(&text, "key%d\t%d\n", i, i*i)
	}
	return text.String() + strings.Repeat("long", 1000) + "\n"
}

func readFixture(t testing.TB, name string) []byte {
	t.Helper()
	content, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return content
}

func decompress(name string, compressed []byte) (string, error) {
	stream, err := LookupCodec(name).NewReader(bytes.NewReader(compressed), 0)
	if err != nil {
		return "", err
	}
	text, err := io.ReadAll(stream)
	return string(text), err
}

func compressWith(t *testing.T, text string, newWriter func(io.Writer) io.WriteCloser) []byte {
	t.Helper()
	var compressed bytes.Buffer
	writer := newWriter(&compressed)
	if _, err := io.WriteString(writer, text); errors.Join(err, writer.Close()) != nil {
		t.Fatal(err)
	}
	return compressed.Bytes()
}

func compressXZ(t *testing.T, text string, config xz.WriterConfig) []byte {
	t.Helper()
	return compressWith(t, text, func(out io.Writer) io.WriteCloser {
		writer, _ := config.NewWriter(out)
		return writer
	})
}

func TestHadoopFixtures(t *testing.T) {
	for _, suffix := range []string{".snappy", ".lz4", ".deflate"} {
		for name, expected := range map[string]string{"hadoop": getFixtureText(), "hadoop-empty": ""} {
			text, err := readText(newTestFileSet(t, "", "testdata/"+name+suffix), 0)
			if err != nil || text != expected {
				t.Errorf("%s%s: %d bytes and the error %v, expected %d", name, suffix, len(text), err, len(expected))
			}
		}
	}
}

func TestEveryTruncationIsAnError(t *testing.T) {
	text := getFixtureText()
	for name, test := range map[string]struct {
		compressed []byte
		// blockEndCount is the number of shorter lengths that are valid, as the format has no end mark.
		blockEndCount int
	}{
		"hadoop.snappy":  {readFixture(t, "hadoop.snappy"), 4},
		"hadoop.lz4":     {readFixture(t, "hadoop.lz4"), 4},
		"hadoop.deflate": {readFixture(t, "hadoop.deflate"), 0},
		"blocks.xz":      {compressXZ(t, text, xz.WriterConfig{DictCap: 4096, BlockSize: 3000}), 0},
		"frame.lz4":      {compressWith(t, text, func(out io.Writer) io.WriteCloser { return lz4.NewWriter(out) }), 0},
		"stream.snappy": {compressWith(t, text, func(out io.Writer) io.WriteCloser {
			return s2.NewWriter(out, s2.WriterSnappyCompat())
		}), 1},
	} {
		if actual, err := decompress(name, test.compressed); err != nil || actual != text {
			t.Errorf("%s: %d bytes and the error %v, expected %d", name, len(actual), err, len(text))
		}
		var validLengths []int
		for length := range len(test.compressed) {
			if _, err := decompress(name, test.compressed[:length]); err == nil {
				validLengths = append(validLengths, length)
			}
		}
		if len(validLengths) != test.blockEndCount {
			t.Errorf("%s: the lengths %v are valid, expected %d such", name, validLengths, test.blockEndCount)
		}
	}
}

func TestConcatenatedStreams(t *testing.T) {
	xzStream := compressXZ(t, "a\n", xz.WriterConfig{DictCap: 4096})
	lz4Frame := compressWith(t, "a\n", func(out io.Writer) io.WriteCloser { return lz4.NewWriter(out) })
	for name, compressed := range map[string][]byte{
		"a.xz":  slices.Concat(xzStream, make([]byte, 4), xzStream, make([]byte, 8192)),
		"a.lz4": slices.Concat(lz4Frame, lz4Frame),
	} {
		if text, err := decompress(name, compressed); err != nil || text != "a\na\n" {
			t.Errorf("%s: %q and the error %v", name, text, err)
		}
	}
}

func TestLargeXZWindowIsALimit(t *testing.T) {
	for _, dictionaryBytes := range []int{4096, standardWindowBytes + 1} {
		compressed := compressXZ(t, "a\n", xz.WriterConfig{DictCap: dictionaryBytes})
		isLarge := dictionaryBytes > standardWindowBytes
		_, err := readText(newTestFileSet(t, "", writeFile(t, "a.xz", compressed)), 0)
		if record.IsLimitError(err) != isLarge || hasLargeXZWindow(bytes.NewReader(compressed)) != isLarge {
			t.Errorf("a dictionary of %d bytes is misjudged; the error is %v", dictionaryBytes, err)
		}
	}
}

func TestCompressedBlocksAreSegments(t *testing.T) {
	text := make([]byte, 6*minSegmentBytes)
	_, _ = rand.NewChaCha8([32]byte{}).Read(text) // it cannot fail
	for _, codec := range []*Codec{LookupCodec("a.gz"), LookupCodec("a.zst")} {
		var compressed []byte
		for block := range slices.Chunk(text, minSegmentBytes) {
			compressed = codec.AppendCompressed(compressed, block)
		}
		checkSegments(t, codec, compressed, text)
	}
}

func TestXZBlocksAreSegments(t *testing.T) {
	text := make([]byte, 2*minSegmentBytes)
	_, _ = rand.NewChaCha8([32]byte{}).Read(text) // it cannot fail
	compressed := compressXZ(t, string(text), xz.WriterConfig{DictCap: 4096, BlockSize: 50_001})
	checkSegments(t, LookupCodec("a.xz"), compressed, text)

	corruptIndex := slices.Clone(compressed)
	corruptIndex[len(compressed)-xzFooterBytes-1]++
	for fault, content := range map[string][]byte{
		"corrupt index": corruptIndex,
		"truncation":    compressed[:len(compressed)-1],
		"two streams":   slices.Concat(compressed, compressed),
	} {
		if newXZSplitter(io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content)))) != nil {
			t.Errorf("%s: expected sequential decompression", fault)
		}
	}
}

func TestGetFormatSuffix(t *testing.T) {
	for name, expected := range map[string]string{"a.CSV.GZ": ".csv", "a.jsonl": ".jsonl", "a.csv/b.xz": "", "": ""} {
		if actual := GetFormatSuffix(name); actual != expected {
			t.Errorf("%q: %q, expected %q", name, actual, expected)
		}
	}
}

func FuzzHadoopBlocks(f *testing.F) {
	f.Add(readFixture(f, "hadoop.snappy"))
	f.Add(readFixture(f, "hadoop.lz4"))
	f.Fuzz(func(t *testing.T, compressed []byte) {
		for _, name := range []string{"a.snappy", "a.lz4"} {
			const maxRatio = 256 // of LZ4, which exceeds Snappy's
			if text, _ := decompress(name, compressed); len(text) > maxRatio*len(compressed) {
				t.Errorf("%s: %d bytes became %d", name, len(compressed), len(text))
			}
		}
	})
}
