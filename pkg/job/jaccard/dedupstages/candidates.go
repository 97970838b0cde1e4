package dedupstages

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"

	"mrkit/pkg/engine/parallel"
	"mrkit/pkg/engine/spill"
	"mrkit/pkg/job/jaccard/countjoin"
	"mrkit/pkg/job/jaccard/similarity"
	"mrkit/pkg/table/input"
)

// ReducePrefixes prints the connected components of the candidates among the rows of MapPrefixes, in any order.
func (s *Stage) ReducePrefixes() error {
	plan := s.Budget.NewPlan()
	prefixes, err := countjoin.NewStore(plan.Reserve(5))
	if err != nil {
		return err
	}
	defer prefixes.Close()
	rows, err := spill.NewSpool[uint32](plan.Reserve(12))
	if err != nil {
		return err
	}
	defer rows.Close()
	components, err := countjoin.NewComponents(plan.Reserve(20))
	if err != nil {
		return err
	}
	defer components.Close()

	reader := &prefixReader{Stage: s, prefixes: prefixes, rows: rows}
	if err := cmp.Or(input.ForEachLine(s.Input, reader.addLine), prefixes.Append(&reader.batch)); err != nil {
		return err
	}
	if reader.settings == "" && rows.Len() > 0 {
		return errors.New("the rows of settings are missing; give this stage all rows of a key from dedup-prefix map")
	}
	if err := components.CheckRowCount(reader.rowLimit); err != nil {
		return err
	}
	join := &countjoin.Join{
		Predicate: s.Predicate, ReferenceRowCount: similarity.NoReference, Budget: plan.ReserveRest(),
		Prefixes: prefixes, TokenGroupCount: reader.groupCount,
		NewVerifier: func() countjoin.Verifier { return acceptingVerifier{} },
	}
	err = join.FindClusters(func(results []similarity.DedupResult) (err error) {
		var pair [2]uint32
		for _, result := range results {
			if !result.IsKept() && err == nil {
				err = cmp.Or(rows.ReadAt(pair[:1], int(result.Row)), rows.ReadAt(pair[1:], int(result.KeptRow)))
				components.Connect(pair[0], pair[1])
			}
		}
		return err
	})
	if err != nil {
		return err
	}
	return printComponents(s.Out, components, reader.rowLimit)
}

// An acceptingVerifier makes every candidate a match.
type acceptingVerifier struct{}

func (acceptingVerifier) CountOverlap(_, _ uint32, _, minOverlap int) (int, error) {
	return minOverlap, nil
}
func (acceptingVerifier) Release() {}

// A prefixReader stores the rows of MapPrefixes. The join numbers them in that order.
type prefixReader struct {
	*Stage
	prefixes *countjoin.Store
	rows     *spill.Spool[uint32] // of each prefix's document
	batch    countjoin.PrefixBatch
	decoder  prefixDecoder

	batchLength, rowLimit int
	settings              string
	groupCount            int
}

func (r *prefixReader) addLine(line []byte) error {
	_, value, hasGroup := cutNumber(line)
	if settings, isSettings := bytes.CutPrefix(value, []byte{settingsMark}); isSettings {
		return r.checkSettings(string(settings))
	}
	row, prefix, ok := r.decoder.decodePrefix(value)
	if !hasGroup || !ok {
		return newRowError(line, "dedup-prefix map")
	}
	r.rowLimit = max(r.rowLimit, int(row)+1)
	r.batch.Add(prefix)
	r.batchLength += len(line)
	const maxBatchLength = 256 << 10
	if r.batchLength > maxBatchLength {
		r.batchLength = 0
		if err := r.prefixes.Append(&r.batch); err != nil {
			return err
		}
	}
	return r.rows.Append([]uint32{row})
}

// checkSettings takes the group count and the checksum from the first mapper, and the rest from the reducer's flags.
func (r *prefixReader) checkSettings(settings string) error {
	if r.settings == "" {
		var checksum uint32
		_, _ = fmt.Sscanf(settings, settingsFormat, &r.groupCount, &checksum) // the comparison detects a mismatch
		r.settings = r.formatSettings(r.groupCount, checksum)
	}
	if settings != r.settings {
		return fmt.Errorf("a mapper has %q, where %q is expected; give all mappers the same flags and --frequencies, "+
			"and this stage their --ngram, --measure and --threshold", settings, r.settings)
	}
	return nil
}

// MergeComponents connects the rows of each line of ReducePrefixes, and prints the resulting components.
func (s *Stage) MergeComponents() error {
	components, err := countjoin.NewComponents(s.Budget.NewPlan().Reserve(90))
	if err != nil {
		return err
	}
	defer components.Close()
	rowLimit := 0
	err = forEachNumberPair(s.Input, "dedup-prefix reduce", func(a, b uint32) error {
		rowLimit = max(rowLimit, int(a)+1, int(b)+1)
		err := components.CheckRowCount(rowLimit)
		if err == nil {
			components.Connect(a, b)
		}
		return err
	})
	if err != nil {
		return err
	}
	return printComponents(s.Out, components, rowLimit)
}

// printComponents prints 'row TAB first-row' for each row that is not the first of its component.
func printComponents(out io.Writer, components *countjoin.Components, rowLimit int) error {
	return parallel.RunTask(out, func(task *parallel.Task) (err error) {
		for row := uint32(0); int(row) < rowLimit && err == nil; row++ {
			if firstRow := components.FindFirstRow(row); firstRow != row {
				task.Out = appendNumber(appendNumber(task.Out, row, '\t'), firstRow, '\n')
				err = task.Flush()
			}
		}
		return err
	})
}
