package join

// The unmatched RIGHT rows of a full join. The algorithms find them in any order, so they go
// through an external sort by input position. A sort record's value is the key fields and then the
// non-key fields, each after a TAB.

import (
	"io"
	"slices"

	"mrkit/pkg/engine/extsort"
	"mrkit/pkg/engine/parallel"
)

// addUnmatchedRight counts an unmatched RIGHT row and, in a full join, stores it for printUnmatchedRight.
func (p *printer) addUnmatchedRight(key, value []byte) {
	p.rightUnmatchedCount++
	writer := p.unmatchedWriter
	if writer == nil {
		return
	}
	position, fields := value[:positionBytes], value[positionBytes:]
	switch {
	case p.joiner.valueHasKey:
		writer.Add(position, fields)
	case len(value) > longRowBytes: // to avoid copying fields, the key fields go in the sort key
		writer.Add(slices.Concat(position, []byte{'\t'}, key), fields)
	default:
		record := append(writer.BeginRecord(), position...)
		record = append(record, '\t')
		record = append(record, key...)
		record = append(record, fields...)
		writer.CommitRecord(record, positionBytes)
	}
}

// printUnmatchedRight prints the last rows of a full join: each unmatched RIGHT row, after a LEFT
// row that has its key fields and Options.Fill in the others.
func (j *Joiner) printUnmatchedRight(out io.Writer) error {
	if j.unmatchedRight == nil {
		return nil
	}
	sorted, err := j.unmatchedRight.Finish()
	if err != nil {
		return err
	}
	// For each LEFT field, its index in the key or -1.
	keyIndexes := make([]int, j.left.getPrintedWidth())
	for field := range keyIndexes {
		keyIndexes[field] = slices.Index(j.left.printedKeyFields, field)
	}
	return sorted.ForEachRange(extsort.ScanOptions{Out: out}, func() extsort.Consumer {
		keyFields := make([][]byte, len(j.left.KeyFields))
		return func(source extsort.Source, task *parallel.Task) error {
			return extsort.ForEach(source, func(sortKey, fields []byte) error {
				key := sortKey[positionBytes:]
				if len(key) == 0 {
					key, fields = cutFields(fields, len(keyFields))
				}
				for i := range keyFields {
					keyFields[i], key = cutFields(key, 1)
				}
				if err := j.printMissingLeftRow(task, keyIndexes, keyFields); err != nil {
					return err
				}
				return writeLine(task, fields)
			}, nil)
		}
	})
}

// printMissingLeftRow prints LEFT's fields for an unmatched RIGHT row. A TAB precedes each of keyFields.
func (j *Joiner) printMissingLeftRow(task *parallel.Task, keyIndexes []int, keyFields [][]byte) (err error) {
	for _, keyIndex := range keyIndexes {
		switch {
		case keyIndex < 0:
			task.Out = append(task.Out, j.left.fill...)
		case j.left.hasJSONCells && !j.right.hasJSONCells:
			task.Out, err = appendJSONString(task.Out, keyFields[keyIndex][1:])
			if err != nil {
				return err
			}
		default:
			task.Out = append(task.Out, keyFields[keyIndex][1:]...)
		}
		task.Out = append(task.Out, '\t')
	}
	task.Out = task.Out[:len(task.Out)-1]
	return nil
}
