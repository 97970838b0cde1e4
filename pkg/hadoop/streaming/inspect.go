package streaming

import (
	"bytes"
	"fmt"
	"io"
	"runtime"
	"sync/atomic"

	"mrkit/pkg/engine/parallel"
	"mrkit/pkg/table/source"
)

// UTF16Policy selects how an input file that starts with a UTF-16 BOM is handled.
type UTF16Policy string

// The policies.
const (
	UTF16Default UTF16Policy = ""       // rejected, unless Input.AllowsBinary is set
	UTF16Decode  UTF16Policy = "decode" // converted to UTF-8, as one split
	UTF16Refuse  UTF16Policy = "refuse"
)

// InspectFiles records each file's version, marks the UTF-16 files to decode, and rejects files that are not text.
func (in *Input) InspectFiles(files []InputFile) error {
	err := parallel.TryFor(runtime.GOMAXPROCS(0), len(files), func(_, index int) error {
		return in.inspectFile(&files[index])
	})
	if err != nil {
		return &SubmissionError{err}
	}
	return nil
}

func (in *Input) inspectFile(file *InputFile) error {
	version, err := ReadFileVersion(file.Path)
	if err != nil {
		return err
	}
	file.version = version
	file.Size = version.size
	if in.AllowsBinary && in.UTF16 == UTF16Default {
		return nil
	}
	block := in.readFirstBlock(*file)
	if hasUTF16BOM(block) {
		const format = "%s is UTF-16, which %s; convert it with iconv -f UTF-16 -t UTF-8"
		if in.Format == NLineFormat {
			return fmt.Errorf(format, file.Path, "NLineInputFormat cannot split")
		}
		if in.UTF16 != UTF16Decode {
			return fmt.Errorf(format, file.Path, "Hadoop reads as bytes")
		}
		file.decodesUTF16 = true
		block = in.readFirstBlock(*file)
	}
	if in.AllowsBinary || !source.IsBinary(block) {
		return nil
	}
	return fmt.Errorf("%s is not text: its first block has a NUL byte; "+
		"convert it to UTF-8, give compressed text its suffix (.gz, .bz2, .zst and others), "+
		"or add --binary to read the bytes as Hadoop does", file.Path)
}

func hasUTF16BOM(block []byte) bool {
	return bytes.HasPrefix(block, []byte("\xff\xfe")) || bytes.HasPrefix(block, []byte("\xfe\xff"))
}

// readFirstBlock returns the start of a file as a mapper would read it. The map task reports any read error.
func (in *Input) readFirstBlock(file InputFile) []byte {
	reader, err := in.OpenSplit(file.AsSplit(), new(atomic.Int64))
	if err != nil {
		return nil
	}
	defer reader.Close() //nolint:errcheck // read-only
	block := make([]byte, source.BinaryCheckBytes)
	length, _ := io.ReadFull(reader.text, block)
	return block[:length]
}
