package partition

import (
	"bytes"
	"slices"

	"github.com/twmb/murmur3"

	"mrkit/pkg/engine/memory"
	"mrkit/pkg/engine/spill"
	"mrkit/pkg/table/cell"
	"mrkit/pkg/table/format"
	"mrkit/pkg/table/input"
	"mrkit/pkg/table/record"
	"mrkit/pkg/table/sortkey"
)

// HashOptions describes a partitioning by hash.
type HashOptions struct {
	KeyFields []int // from 0
	PartCount int
	Format    PartFormat
	Budget    memory.Budget
}

// getBlockBytes returns the size of a write: about 4 MiB over all parts, unless the budget cannot
// hold a block per part for each worker, and two more.
func (o *HashOptions) getBlockBytes() int {
	preferredBytes := max(32<<10, min(256<<10, (4<<20)/o.PartCount))
	return min(preferredBytes, o.Budget.Bytes/(2+o.Budget.Jobs)/o.PartCount)
}

// ByHash copies the header of in to every part, and each row to one, in input order. It then publishes directory
// or, after an error, removes it. in must be Raw unless options.Format has a Schema.
//
// A row's part is the 32-bit murmur3, with seed 0, of its key fields joined by TABs, modulo PartCount. A TAB or line
// break that a format encodes in a field counts as a space. So the part does not depend on the table's format.
func ByHash(in *input.Reader, directory *OutputDirectory, options HashOptions) error {
	directory.partSuffix = options.Format.getSuffix()
	err := writeParts(in, directory, options)
	if err == nil && options.Format.needsRewriting() {
		err = directory.rewriteParts(options.Format, options.Budget)
	}
	return directory.finish(err)
}

func writeParts(in *input.Reader, directory *OutputDirectory, options HashOptions) error {
	outputs, err := directory.createParts(options.PartCount, options.Budget.Jobs, options.Format.needsRewriting())
	if err != nil {
		return err
	}
	partitioner := spill.NewPartitioner(outputs, options.getBlockBytes())
	if in.Header.IsOpen() && in.Options().Raw {
		in.Project(options.KeyFields)
	} else if in.Header != nil && in.Options().Raw {
		headerLine := slices.Concat(in.HeaderLine, []byte{'\n'})
		for partIndex := range outputs {
			if err := partitioner.Append(partIndex, headerLine); err != nil {
				return err
			}
		}
	}
	err = in.ForEachChunk(nil, func() func(*input.Chunk) error {
		worker := &hashWorker{
			writer:             partitioner.NewWriter(),
			partCount:          uint32(options.PartCount),
			keyFields:          options.KeyFields,
			requiredWidth:      slices.Max(options.KeyFields) + 1,
			keys:               record.NewKeyExtractor(options.KeyFields, record.KeyOptions{}),
			isConverted:        !in.Options().Raw,
			hasEscapeCharacter: in.Options().Escape != 0,
		}
		if in.Header.Len() > in.Header.BaseLen() {
			worker.printedWidth = max(1, in.Header.BaseLen())
		}
		return worker.partitionChunk
	})
	if err != nil {
		return err
	}
	return partitioner.Flush()
}

// A hashWorker assigns the rows of its chunks to parts.
type hashWorker struct {
	writer             *spill.PartitionWriter
	partCount          uint32
	keyFields          []int
	requiredWidth      int  // a row with fewer fields lacks a key field
	isConverted        bool // the reader converts rows to TSV lines of escaped cells
	hasEscapeCharacter bool
	printedWidth       int // if not 0, the later fields of a converted row are paths that only the key has

	rows      record.Rows
	keys      *record.KeyExtractor // for addBatches
	keyBuffer []byte
}

func (w *hashWorker) partitionChunk(chunk *input.Chunk) (err error) {
	switch {
	case w.isConverted:
		err = w.addBatches(chunk)
	case chunk.NeedsRowDecoding():
		joiner := format.Joiner{Separator: '\t', AppendField: appendKeyField, FieldLimit: w.requiredWidth}
		err = chunk.ForEachRawRow(joiner, func(row format.Row) error {
			return w.addRow(chunk, row.Raw, row.Offset, row.Fields, "\t")
		})
	case chunk.Separator == "\t" && !chunk.HasLongLine():
		err = w.addBatches(chunk)
	default:
		separator := sortkey.GetLineSeparator(chunk)
		err = chunk.ForEachLine(func(row []byte, offset int) error {
			return w.addRow(chunk, row, offset, row, separator)
		})
	}
	if chunk.HasLongLine() {
		w.keyBuffer = nil
	}
	if err != nil {
		return err
	}
	return w.writer.Scatter(chunk.Task, chunk.Data)
}

// addBatches is the fast path for a chunk of TSV.
func (w *hashWorker) addBatches(chunk *input.Chunk) error {
	rows := &w.rows
	rows.EmptyRowWidth = chunk.EmptyRowWidth
	for rows.Reset(chunk.Data); rows.Next(); {
		if err := chunk.ValidateRows(rows, w.requiredWidth, nil); err != nil {
			return err
		}
		w.keys.Extract(rows)
		if w.isConverted && (chunk.HasEscapes || w.printedWidth > 0) {
			w.addConvertedBatch(chunk)
			continue
		}
		for i := range rows.Len() {
			line := rows.LineSpan(i)
			w.writer.Add(w.hashKey(w.keys.Key(i)), line.Start, line.End+1)
		}
	}
	return nil
}

// addConvertedBatch adds the current batch, whose keys may have escapes, and whose rows may have surplus fields.
func (w *hashWorker) addConvertedBatch(chunk *input.Chunk) {
	rows := &w.rows
	for i := range rows.Len() {
		key := w.keyBuffer[:0]
		for field := range bytes.SplitSeq(w.keys.Key(i), []byte{'\t'}) {
			start := len(key)
			key = cell.AppendUnescaped(key, field)
			if chunk.Format != format.TSV || w.hasEscapeCharacter {
				key = key[:start+flattenField(key[start:])]
			}
			key = append(key, '\t')
		}
		w.keyBuffer = key
		line := rows.LineSpan(i)
		if w.printedWidth > 0 {
			line = rows.FieldSpan(i, 0, w.printedWidth-1)
			rows.Data[line.End] = '\n'
		}
		w.writer.Add(w.hashKey(key[:len(key)-1]), line.Start, line.End+1)
	}
}

// appendKeyField is the format.Joiner function for the fields of a key.
func appendKeyField(dst, field []byte) []byte {
	start := len(dst)
	dst = memory.Append(slices.Grow(dst, len(field)+1), field)
	return append(dst[:start+flattenField(dst[start:])], '\t')
}

// flattenField replaces each TAB, LF, CR and CRLF by a space, in place, and returns the new length.
func flattenField(field []byte) (length int) {
	if !sortkey.HasByteBelow(field, '\r'+1) {
		return len(field)
	}
	for i, char := range field {
		if char == '\r' && i+1 < len(field) && field[i+1] == '\n' {
			continue
		}
		if char == '\t' || char == '\n' || char == '\r' {
			char = ' '
		}
		field[length] = char
		length++
	}
	return length
}

// addRow adds the row at chunk.Data[offset]. Its key comes from fields: the row itself or, for CSV, its decoded form.
func (w *hashWorker) addRow(chunk *input.Chunk, row []byte, offset int, fields []byte, separator string) error {
	if chunk.SkipsRow(row) {
		return nil
	}
	if !hasFields(fields, w.requiredWidth, separator) {
		return chunk.RejectRow(offset, chunk.NewTooFewFieldsError(row, w.requiredWidth))
	}
	key := w.extractKey(fields, separator)
	if chunk.Format == format.Text {
		w.keyBuffer = appendKeyField(w.keyBuffer[:0], key)
		key = w.keyBuffer[:len(w.keyBuffer)-1]
	}
	w.writer.Add(w.hashKey(key), uint32(offset), uint32(offset+len(row)+1))
	return nil
}

func hasFields(fields []byte, fieldCount int, separator string) bool {
	if fieldCount > 1 && separator == sortkey.BlankRuns {
		return len(findField(fields, fieldCount-1, separator)) > 0
	}
	return fieldCount == 1 || bytes.Count(fields, []byte(separator)) >= fieldCount-1
}

func (w *hashWorker) extractKey(fields []byte, separator string) []byte {
	if len(w.keyFields) == 1 {
		return findField(fields, w.keyFields[0], separator)
	}
	key := w.keyBuffer[:0]
	for _, index := range w.keyFields {
		field := findField(fields, index, separator)
		key = slices.Grow(key, len(field)+1) // so that the TAB does not make a long key grow again
		key = append(memory.Append(key, field), '\t')
	}
	w.keyBuffer = key
	return key[:len(key)-1]
}

func findField(fields []byte, index int, separator string) []byte {
	key := sortkey.Key{StartField: index, EndField: index}
	key.StartBlanks = separator == sortkey.BlankRuns
	start, end := key.Locate(fields, separator)
	return fields[start:end]
}

// hashKey returns the index of key's part.
func (w *hashWorker) hashKey(key []byte) uint32 { return murmur3.Sum32(key) % w.partCount }
