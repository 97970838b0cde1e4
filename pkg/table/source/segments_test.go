package source

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"sync/atomic"
	"testing"

	"mrkit/pkg/engine/parallel"
)

// compressBgzip returns a gzip member whose header holds its length.
func compressBgzip(t *testing.T, text []byte) []byte {
	member := compressGzip(t, text)
	member[3] = 4 // FEXTRA
	extraField := binary.LittleEndian.AppendUint16([]byte("\x06\x00BC\x02\x00"), uint16(len(member)+7))
	return slices.Insert(member, 10, extraField...)
}

func compressBzip2(t *testing.T, text []byte) []byte {
	command := exec.Command("bzip2", "-1")
	command.Stdin = bytes.NewReader(text)
	compressed, err := command.Output()
	if err != nil {
		t.Skip("cannot run bzip2 to generate the input:", err)
	}
	return compressed
}

func compressZstdWithSkippableFrame(_ *testing.T, text []byte) []byte {
	return append(compressZstd(text), "\x50\x2a\x4d\x18\x01\x00\x00\x00x"...)
}

func newParallelDecompressor() *decompressor {
	return &decompressor{jobs: 3, parallelBytes: 1 << 30, bytesRead: new(atomic.Int64)}
}

func decompressInParallel(t *testing.T, codec *Codec, compressed []byte) ([]byte, error) {
	file, err := os.Open(writeFile(t, "a", compressed))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = file.Close() }()
	stream, err := newParallelDecompressor().openFile(codec, file)
	if err != nil {
		return nil, err
	}
	return io.ReadAll(stream)
}

// checkSegments bypasses openFile, whose sequential fallback would hide a defect in the splitter.
func checkSegments(t *testing.T, codec *Codec, compressed, expected []byte) {
	nextSegment := codec.newSplitter(io.NewSectionReader(bytes.NewReader(compressed), 0, int64(len(compressed))))
	callCount := 0
	countingSplitter := func() (io.Reader, error) {
		callCount++
		return nextSegment()
	}
	var output bytes.Buffer
	pool := parallel.Pool{Jobs: 3, Out: &output, BufferBytes: 100_000}
	err := newParallelDecompressor().decompressSegments(codec, countingSplitter, pool)
	if err != nil || callCount < 4 || !bytes.Equal(output.Bytes(), expected) {
		t.Fatalf("error %v, %d splitter calls, %d bytes, expected %d", err, callCount, output.Len(), len(expected))
	}
}

// corruptMemberLength changes the length in the header of a bgzip member, which only the splitter reads.
func corruptMemberLength(compressed []byte) {
	offset := 0
	for offset <= len(compressed)/2 {
		offset += int(binary.LittleEndian.Uint16(compressed[offset+16:])) + 1
	}
	compressed[offset+16]++
}

func TestParallelDecompressionMatchesSequential(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	var text []byte
	for len(text) < 1_200_000 {
		text = fmt.Appendf(text, "%d\n", random.Uint64())
	}
	text = append(text, make([]byte, 300_000)...) // gives run-length blocks in zstd
	for _, test := range []struct {
		codec       *Codec
		streamBytes int
		compress    func(*testing.T, []byte) []byte
	}{
		{LookupCodec(".gz"), 60_000, compressBgzip},
		{LookupCodec(".bz2"), 900_000, compressBzip2},
		{LookupCodec(".zst"), 400_000, compressZstdWithSkippableFrame},
	} {
		t.Run(test.codec.suffix, func(t *testing.T) {
			var compressed []byte
			for part := range slices.Chunk(text, test.streamBytes) {
				compressed = slices.Concat(compressed, test.compress(t, part), test.compress(t, nil))
			}
			checkSegments(t, test.codec, compressed, text)

			corrupted := slices.Clone(compressed)
			corrupted[len(corrupted)*2/3] ^= 0x10
			for fault, content := range map[string][]byte{
				"truncated footer": compressed[:len(compressed)-3],
				"truncated body":   compressed[:len(compressed)*2/3],
				"flipped bit":      corrupted,
				"trailing data":    slices.Concat(compressed, []byte("garbage")),
			} {
				if _, err := decompressInParallel(t, test.codec, content); err == nil {
					t.Errorf("%s: expected an error", fault)
				}
			}
			if test.codec == LookupCodec(".gz") {
				corruptMemberLength(compressed)
			}
			output, err := decompressInParallel(t, test.codec, compressed)
			if err != nil || !bytes.Equal(output, text) {
				t.Errorf("error %v, %d bytes, expected %d", err, len(output), len(text))
			}
		})
	}
}

func TestSequentialFallbackSkipsWrittenBytes(t *testing.T) {
	var output bytes.Buffer
	compressed := bytes.NewReader(compressZstd([]byte("one two")))
	err := newParallelDecompressor().newSequential().copyFromOffset(&output, LookupCodec(".zst"), compressed, 4)
	if err != nil || output.String() != "two" {
		t.Errorf("output %q and error %v", &output, err)
	}
}
