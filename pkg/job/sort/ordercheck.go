package sort

// The order check of -c and -m copies each chunk's first and last keys. To bound that memory,
// long chunks are encoded one at a time, and rows above layout.keyLimit are rejected.

import (
	"errors"
	"fmt"

	"mrkit/pkg/table/input"
	"mrkit/pkg/table/record"
)

// ErrOutOfOrder is wrapped by the error for a row that sorts before its predecessor.
var ErrOutOfOrder = errors.New("out of order")

// CheckOrder reads all rows, and returns an error for the first one that is out of order.
func (j *Job) CheckOrder() error {
	j.prepareEncoding()
	validator := j.newOrderValidator()
	err := j.readers[0].ForEachChunk(nil, func() func(*input.Chunk) error {
		encoder := &encoder{layout: j.layout, orderChecker: validator.NewChecker()}
		return func(chunk *input.Chunk) error { return encoder.encodeBounded(chunk, validator, j.isLongChunk(chunk)) }
	})
	if err != nil {
		return err
	}
	return j.checkKeyPresence()
}

func (j *Job) newOrderValidator() *input.OrderValidator {
	hint := "sort the input with the same flags"
	if j.options.Merge {
		hint += ", or omit -m"
	}
	return &input.OrderValidator{
		Strict:  j.options.CheckOnly && j.options.Unique,
		PerFile: j.options.Merge,
		NewError: func(row []byte) error {
			return fmt.Errorf("the row %s is %w; %s", record.Quote(row), ErrOutOfOrder, hint)
		},
	}
}

// isLongChunk reports whether chunk exceeds one worker's part of the order check's budget.
func (j *Job) isLongChunk(chunk *input.Chunk) bool {
	return len(chunk.Data) > j.budgets.orderCheck.BytesPerJob(64<<10, 1<<30)
}

// encodeBounded is encodeChunk, but it first waits for all earlier chunks if isLong, and then releases its buffers.
func (e *encoder) encodeBounded(chunk *input.Chunk, validator *input.OrderValidator, isLong bool) error {
	if !isLong {
		return e.encodeChunk(chunk)
	}
	if err := chunk.WaitForPredecessors(); err != nil {
		return err
	}
	err := e.encodeChunk(chunk)
	e.recordBuffer = nil
	e.orderChecker = validator.NewChecker()
	return err
}

// checkOrderedRowLengths returns an error if a row of the chunk is too long for the order check to copy.
func (e *encoder) checkOrderedRowLengths() error {
	if e.orderChecker == nil || len(e.chunk.Data) <= e.keyLimit.Bytes() {
		return nil
	}
	return e.chunk.ForEachLine(func(row []byte, offset int) error {
		if err := e.keyLimit.Check("the row's sort keys", len(row)); err != nil {
			return e.chunk.ErrorAt(offset, err)
		}
		return nil
	})
}
