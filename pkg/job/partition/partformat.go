package partition

// Parts that are converted or compressed are first written as plain rows, and then rewritten one by one. So the
// memory does not grow with the number of parts, and a part's bytes do not depend on the sizes of the first writes.

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync/atomic"

	"mrkit/pkg/engine/memory"
	"mrkit/pkg/engine/parallel"
	"mrkit/pkg/table/encode"
	"mrkit/pkg/table/format"
	"mrkit/pkg/table/sink"
	"mrkit/pkg/table/source"
)

const (
	temporarySuffix = ".plain"
	// bytesPerRewrite covers one part's encoder and compressor.
	bytesPerRewrite = 8 << 20
	copyBufferBytes = 256 << 10
)

// PartFormat describes the part files.
type PartFormat struct {
	Name     format.Name
	Schema   *encode.Schema // nil if the rows are written as they came
	Flattens bool           // see encode.Options
	KeepsCR  bool           // TSV may hold a CR
	Codec    *source.Codec  // nil for no compression
}

func (f PartFormat) needsRewriting() bool { return f.Schema != nil || f.Codec != nil }

// getSuffix returns the suffix by which a reader recognizes the format.
func (f PartFormat) getSuffix() (suffix string) {
	switch f.Name {
	case format.CSV, format.Excel:
		suffix = ".csv"
	case format.JSONL:
		suffix = ".jsonl"
	}
	if f.Codec != nil {
		suffix += f.Codec.Suffix()
	}
	return suffix
}

// rewriteParts replaces each temporary part by its encoded and compressed form.
func (d *OutputDirectory) rewriteParts(partFormat PartFormat, budget memory.Budget) error {
	if err := d.closeParts(); err != nil {
		return err
	}
	memory.ReleaseHeap() // the blocks of the first pass
	pool := parallel.Pool{Jobs: max(1, min(budget.Jobs, len(d.parts), budget.Bytes/bytesPerRewrite))}
	budget.Bytes /= pool.Jobs
	budget.Jobs /= pool.Jobs
	return pool.ForEach(len(d.parts), func() func(*parallel.Task) error {
		buffer := make([]byte, copyBufferBytes)
		return func(task *parallel.Task) error {
			if err := d.rewritePart(d.parts[task.Sequence].path, partFormat, budget, buffer); err != nil {
				return fmt.Errorf("cannot write part %d of %s: %w", task.Sequence, d.path, err)
			}
			return nil
		}
	})
}

func (d *OutputDirectory) rewritePart(path string, partFormat PartFormat, budget memory.Budget, buffer []byte) error {
	plain, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = plain.Close() }() // it was only read
	d.abortMutex.RLock()
	file, err := os.Create(strings.TrimSuffix(path, temporarySuffix))
	d.abortMutex.RUnlock()
	if err != nil {
		return err
	}
	writer, err := partFormat.newWriter(file, budget)
	if err == nil {
		// The wrapper hides WriteTo, which would ignore buffer.
		_, err = io.CopyBuffer(writer, struct{ io.Reader }{plain}, buffer)
	}
	if err != nil {
		_ = writer.Abort() // it would return err again, or an error that follows from it
		return errors.Join(err, file.Close())
	}
	return errors.Join(writer.Close(), file.Close(), os.Remove(path))
}

// newWriter returns a Writer even if it fails to write the header.
func (f PartFormat) newWriter(file io.Writer, budget memory.Budget) (*sink.Writer, error) {
	options := sink.WriterOptions{Codec: f.Codec}
	if f.Schema != nil {
		options.Options = encode.Options{Format: f.Name, Flattens: f.Flattens, AllowsCR: new(atomic.Bool)}
		options.AllowsCR.Store(f.KeepsCR)
	}
	writer := sink.NewWriter(file, options, budget)
	if f.Schema == nil {
		writer.DisableEncoding()
		return writer, nil
	}
	return writer, writer.DeclareColumns(*f.Schema)
}
