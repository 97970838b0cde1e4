package index

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"mrkit/internal/must"
	"mrkit/pkg/engine/memory"
)

func buildSampleFile(t testing.TB, source Source, docCount int) []byte {
	_, paths := generateInput(t, rand.New(rand.NewPCG(3, 4)), source, docCount)
	return buildFile(t, source, paths, largeBudget)
}

// runSampleQueries runs a lookup and a search.
func runSampleQueries(file []byte) (string, error) {
	index, err := openBytes(file)
	if err != nil {
		return "", err
	}
	lookupOutput, lookupErr := runQuery(index, (*Reader).Lookup, "w3", 3)
	searchOutput, searchErr := runQuery(index, (*Reader).Search, "w0 w6", 3)
	return lookupOutput + searchOutput, errors.Join(lookupErr, searchErr)
}

func readWholeFile(file []byte) error {
	index, err := openBytes(file)
	if err != nil {
		return err
	}
	pool := index.NewReaderPool(memory.Budget{Bytes: 1 << 20, Jobs: 1}, io.Discard)
	return errors.Join(index.VerifyChecksums(), pool.Dump())
}

func TestOpenDetectsEveryTruncation(t *testing.T) {
	file := buildSampleFile(t, "keyed", 1000)
	for length := 1; length < len(file); length++ {
		if _, err := openBytes(file[:length]); !errors.Is(err, ErrTruncated) {
			t.Fatalf("%d of %d bytes: got %v, expected ErrTruncated", length, len(file), err)
		}
	}
	if _, err := openBytes(append(file, '\n')); !errors.Is(err, ErrTruncated) {
		t.Errorf("with a trailing byte: got %v, expected ErrTruncated", err)
	}
}

func TestFlippedBitGivesErrorOrCorrectResult(t *testing.T) {
	file := buildSampleFile(t, "keyed", 3000)
	expected, err := runSampleQueries(file)
	must.Succeed(t, err)
	successCount := 0
	for offset := 0; offset < len(file); offset += 1 + min(offset, len(file)-offset)/200 {
		file[offset] ^= 1 << (offset % 8)
		if actual, err := runSampleQueries(file); err == nil {
			successCount++
			if actual != expected {
				t.Fatalf("a flipped bit at offset %d gives a wrong result", offset)
			}
		}
		if index, err := openBytes(file); err == nil && !errors.Is(index.VerifyChecksums(), ErrCorrupt) {
			t.Fatalf("VerifyChecksums misses a flipped bit at offset %d", offset)
		}
		file[offset] ^= 1 << (offset % 8)
	}
	if successCount == 0 {
		t.Error("the queries read the whole file")
	}
}

func TestSwappedPagesAreDetected(t *testing.T) {
	file := buildSampleFile(t, "line", 3000)
	pages := slices.Collect(slices.Chunk(file, pageBytes))
	pages[1], pages[2] = pages[2], pages[1]
	if err := readWholeFile(slices.Concat(pages...)); !errors.Is(err, ErrCorrupt) {
		t.Errorf("got %v, expected ErrCorrupt", err)
	}
}

func TestOpenRejectsNewerVersion(t *testing.T) {
	_, err := openBytes([]byte(headerMagic + "\x04\x00\x00\x00anything"))
	if !errors.Is(err, ErrNewerVersion) || !strings.Contains(err.Error(), "version 4") {
		t.Errorf("got %v, expected ErrNewerVersion for version 4", err)
	}
}

// FuzzReader gives the contents correct checksums, so that it exercises the bounds checks.
func FuzzReader(f *testing.F) {
	for _, source := range []Source{"line", "keyed", CountsSource} {
		file := buildSampleFile(f, source, 20)
		f.Add(file[:len(file)-checksumBytes])
	}
	f.Fuzz(func(t *testing.T, contents []byte) {
		var file bytes.Buffer
		pages := pageWriter{out: &file}
		_, err := pages.Write(contents)
		must.Succeed(t, err)
		must.Succeed(t, pages.finish())
		_, queryErr := runSampleQueries(file.Bytes())
		for _, err := range []error{queryErr, readWholeFile(file.Bytes())} {
			if err != nil && !isFormatError(err) {
				t.Errorf("got %v, expected a format error", err)
			}
		}
	})
}
