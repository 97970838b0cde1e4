package dataset

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"

	"mrkit/pkg/hadoop/stage"
	"mrkit/pkg/job/knn"
	"mrkit/pkg/table/colname"
	"mrkit/pkg/table/encode"
	"mrkit/pkg/table/input"
	"mrkit/pkg/table/record"
)

// A source is the state that the parsers of one Input share.
type source struct {
	*Options
	input    *Input
	plan     *knn.MemoryPlan
	training *source // nil if this is the training set

	jsonIDField     int          // the column of a query id's JSON text, or noField
	incompleteCount atomic.Int64 // of the rows with a missing feature

	shownFields        []int
	shownColumns       []encode.Column
	minShownFieldCount int

	layout       atomic.Pointer[vectorLayout] // nil until the first complete row of numbers
	schema       atomic.Pointer[schema]       // nil until the first valid row
	featureTypes *featureTypes                // nil unless this is the training set and --metric is not given
}

func (s *source) isTraining() bool { return s.training == nil }

func (s *source) getTraining() *source { return cmp.Or(s.training, s) }

// hasWeight reports whether a feature adds to the distance. The number of weights is checked later.
func (s *source) hasWeight(feature int) bool {
	return feature >= len(s.Weights) || s.Weights[feature] != 0
}

// forEachRowGroup parses chunks in parallel, and calls addRows serially, in input order.
func (s *source) forEachRowGroup(addRows func(*knn.RowGroup) error) error {
	if s.input.NPYFiles != nil {
		return s.readArrays(addRows)
	}
	if err := s.resolveShownFields(); err != nil {
		return err
	}
	s.input.Reader.CountsGlobalLines = true
	if s.input.Reader.Header.IsOpen() {
		s.declareJSONColumns()
	}
	return s.input.Reader.ForEachChunk(nil, func() func(*input.Chunk) error {
		p := &rowParser{source: s, missing: s.input.Reader.Options().Missing}
		p.slab.MaxBytes = s.plan.SlabBytes
		return func(chunk *input.Chunk) error {
			rows, err := p.parseChunk(chunk)
			if rows == nil && err == nil {
				return nil
			}
			// A row that is too long contains the middle of its chunk.
			fileName := chunk.FileName
			middleLine := chunk.FirstLine + bytes.Count(chunk.Data[:len(chunk.Data)/2], []byte{'\n'})
			locateLongRow := func(err error) error {
				if errors.Is(err, knn.ErrRowTooLong) {
					return &record.LineError{File: fileName, Line: middleLine, Err: err}
				}
				return err
			}
			if err != nil {
				return locateLongRow(err)
			}
			chunk.DeferInSequence(func() error { return locateLongRow(addRows(rows)) })
			return nil
		}
	})
}

// resolveSchema takes a sample of the line at offset. It returns nil and no error if --skip-bad drops that line.
func (s *source) resolveSchema(start sample, chunk *input.Chunk, line []byte, offset int) (*schema, error) {
	var resolved *schema
	var err error
	if s.isTraining() {
		resolved, err = s.resolveTrainingSchema(start)
	} else {
		resolved, err = s.resolveQuerySchema(start, s.training.schema.Load())
	}
	if _, isUsageError := errors.AsType[*UsageError](err); isUsageError {
		return nil, err
	}
	if err != nil {
		return nil, chunk.RejectRow(offset, s.explainSchemaError(err, line, start.fieldCount))
	}
	if resolved.id == noField && s.input.ReadsStdin && stage.InPartialSplit() {
		return nil, newUsageError("this task reads one split of a Streaming job, so it cannot number the rows; " +
			"give them ids first, as mr-select --number does")
	}
	if stage.InLaterSplit() {
		return resolved, nil
	}
	if start.header == nil && !s.NoHeader && resolved.isFirstRowHeader() {
		return nil, chunk.ErrorAt(offset, colname.NewUndeclaredHeaderError(line, s.suggestHeaderFlag()))
	}
	if s.isTraining() && s.Metric.IsNumeric() {
		if err := s.checkDefaultID(resolved); err != nil {
			return nil, chunk.ErrorAt(offset, err)
		}
		if err := s.checkLastField(resolved); err != nil {
			return nil, chunk.RejectRow(offset, err)
		}
	}
	return resolved, nil
}

func (s *source) explainSchemaError(err error, line []byte, fieldCount int) error {
	rowFormat, hint := "'id feature…'", "select fields with --query-features, --query-label or --query-no-id"
	if s.isTraining() {
		rowFormat, hint = "'id label feature…'", s.suggestTrainingFlags()
	}
	hint += ", --csv or -t for another separator, or --skip N for title rows"
	switch {
	case !errors.Is(err, errNoFeatures):
		return fmt.Errorf("%w; a row is %s: %s", err, rowFormat, hint)
	case fieldCount == 1 && bytes.ContainsAny(line, ",;|\x00"):
		return record.NewTooFewFieldsError(line, 2)
	}
	return fmt.Errorf("the row %s is too short to be %s; %s", record.Quote(line), rowFormat, hint)
}

// suggestTrainingFlags names the flags, not yet given, that let training rows have fewer fields.
func (s *source) suggestTrainingFlags() string {
	var hints []string
	if !s.Training.NoLabel && s.Training.Label == "" {
		hints = append(hints, "add --no-label if it has no label")
	}
	if !s.Training.NoID && s.Training.ID == "" {
		hints = append(hints, "add --no-id if it has no id")
	}
	return strings.Join(append(hints, "select fields with --features"), ", ")
}

// suggestHeaderFlag returns the hint for a header that was read as a row.
func (s *source) suggestHeaderFlag() string {
	flagName, other := "query-header", &s.Training
	if s.isTraining() {
		flagName, other = "train-header", &s.Queries
	}
	switch {
	case s.input.HeaderFlag != nil:
		return "replace --no-" + flagName + " with --" + flagName
	case other.HeaderFlag != nil:
		return "add --" + flagName
	}
	return "add -H (or --" + flagName + " if only this input has one)"
}
