package join

// The map stage of the reduce-side join. It prints a tagged row for each input row:
//
//	RIGHT: key fields, TAB, 0, TAB, a marker, the value without its position
//	LEFT:  key fields, TAB, 1, TAB, the row
//
// Sorting these lines puts each key's RIGHT rows before its LEFT rows.

import (
	"io"

	"mrkit/pkg/engine/memory"
	"mrkit/pkg/engine/parallel"
	"mrkit/pkg/table/input"
)

const (
	rightTag = '0'
	leftTag  = '1'
)

var leftTagFields = []byte{'\t', leftTag, '\t'}

// getValueMarker returns the byte that precedes a value and identifies its format (value.go), for Reduce to check.
// Without it, Hadoop would turn a value that has no fields into one empty field.
func (k Kind) getValueMarker() byte {
	switch {
	case k == Full:
		return '*'
	case k.printsRightFields():
		return '+'
	}
	return '-'
}

// Map prints the tagged rows of each table that has a Reader.
func (j *Joiner) Map(out io.Writer) error {
	j.valueHasKey = j.options.Kind == Full
	for _, source := range []*side{&j.right, &j.left} {
		if source.Reader == nil {
			continue
		}
		err := source.Reader.ForEachChunk(out, func() func(*input.Chunk) error {
			parser := j.newRowParser(source)
			mapBatch := func() error { return j.mapBatch(parser) }
			return func(chunk *input.Chunk) error { return parser.parseChunk(chunk, mapBatch) }
		})
		if err != nil {
			return err
		}
	}
	if j.right.Reader != nil && j.right.getWidth() <= len(j.right.KeyFields) {
		return nil // RIGHT adds no fields
	}
	return j.checkLeftWidths()
}

func (j *Joiner) mapBatch(parser *rowParser) error {
	isRight := parser.isRight()
	rightTagFields := []byte{'\t', rightTag, '\t', j.options.Kind.getValueMarker()}
	emptyKey := appendEmptyFields(nil, len(j.left.KeyFields)-1)
	for i := range parser.rows.Len() {
		key := parser.keys.Key(i)
		if j.isEmptyKey(key) {
			key = emptyKey
		}
		var err error
		switch {
		case isRight && j.options.Kind != Full && j.isEmptyKey(key):
			j.Counts.RightTotal.Add(1)
			j.Counts.RightUnmatched.Add(1)
		case isRight:
			value := parser.encodeValue(i)
			if j.options.Kind == Full {
				value = value[positionBytes:]
			}
			err = printTaggedRow(parser.chunk.Task, key, rightTagFields, value)
		default: // even with an empty key, as nothing tells Reduce which Kind dropped a LEFT row
			err = printTaggedRow(parser.chunk.Task, key, leftTagFields, parser.getRow(i))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func printTaggedRow(task *parallel.Task, key, tagFields, payload []byte) error {
	if cap(task.Out)-len(task.Out) <= len(key)+len(tagFields)+len(payload) {
		return writeLine(task, key, tagFields, payload)
	}
	out := memory.Append(task.Out, key)
	out = append(out, tagFields...)
	out = memory.Append(out, payload)
	task.Out = append(out, '\n')
	return nil
}
