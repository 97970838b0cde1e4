package group

// Options.TopCount selects the groups with the greatest first aggregate.
//
// Method: each printer passes its finished rows to a ranker instead of the output. The ranker adds them to a second
// external sorter, under the key (rank, group key), and printTopRows prints the first TopCount records. A ranker
// drops a row that TopCount earlier ones beat, which it tells from a heap of ranks. It sees groups in key order, so
// an earlier row also wins a tie.
//
// Memory: the sorter's budget, and a heap per worker if that fits; any TopCount is thus bounded.

import (
	"bytes"
	"errors"
	"io"

	"github.com/dustin/go-humanize"

	"mrkit/pkg/engine/extsort"
	"mrkit/pkg/engine/parallel"
	"mrkit/pkg/engine/topk"
	"mrkit/pkg/table/record"
	"mrkit/pkg/table/sortkey"
)

// shortRank is a rank padded with zeros. Ranks are prefix-free, so that keeps their order.
type shortRank [40]byte

type ranker struct {
	*plan
	writer       *extsort.Writer
	bestRanks    *topk.Heap[shortRank] // nil if it would not fit
	scannedBytes int                   // of an incomplete row
	sortKey      []byte
}

func (g *Grouper) newRanker() *ranker {
	const growthFactor = 3
	r := &ranker{plan: g.plan, writer: g.ranking.NewWriter()}
	if g.options.TopCount <= g.budgets.rankHeaps.BytesPerJob(4<<10, 64<<20)/growthFactor/len(shortRank{}) {
		r.bestRanks = topk.New(g.options.TopCount, func(a, b shortRank) int { return bytes.Compare(a[:], b[:]) })
	}
	return r
}

// consumeRows removes the complete rows from task.Out.
func (r *ranker) consumeRows(task *parallel.Task) error {
	unread := task.Out
	for {
		length := bytes.IndexByte(unread[r.scannedBytes:], '\n')
		rowLength := len(unread)
		if length >= 0 {
			rowLength = r.scannedBytes + length
		}
		if rowLength > longKeyBytes {
			if err := r.admitLongRow(task, rowLength); err != nil {
				return err
			}
		}
		if length < 0 {
			break
		}
		r.addRow(unread[:rowLength+1])
		unread = unread[rowLength+1:]
		r.scannedBytes = 0
	}
	r.scannedBytes = len(unread)
	if len(unread) < len(task.Out) {
		task.Out = append(task.Out[:0], unread...)
	}
	return r.writer.Err()
}

// admitLongRow lets one worker at a time hold a long row.
func (r *ranker) admitLongRow(task *parallel.Task, rowLength int) error {
	if rowLength > r.copyLimit.Bytes() {
		return record.NewLimitError("a row of the result is longer than %s, the limit with --top; "+
			"increase --mem to 15 times its length, or omit collect", humanize.IBytes(uint64(r.copyLimit.Bytes())))
	}
	return task.WaitForPredecessors()
}

func (r *ranker) addRow(row []byte) {
	valueStart := 0
	for range r.keyFields {
		valueStart += bytes.IndexByte(row[valueStart:], '\t') + 1
	}
	value, _, _ := bytes.Cut(row[valueStart:len(row)-1], []byte{'\t'})
	r.sortKey = appendRank(r.sortKey[:0], value)
	var rank shortRank
	if r.bestRanks != nil && len(r.sortKey) <= len(rank) {
		copy(rank[:], r.sortKey)
		if !r.bestRanks.Push(rank) {
			return
		}
	}
	r.sortKey = append(r.sortKey, row[:max(0, valueStart-1)]...)
	r.writer.Add(r.sortKey, row)
}

// appendRank appends a key that sorts greater values first, and an empty one last.
func appendRank(dst, value []byte) []byte {
	if len(value) == 0 {
		return append(dst, 1)
	}
	start := len(dst) + 1
	dst = appendOrderKey(append(dst, 0), value)
	sortkey.Invert(dst[start:])
	return dst
}

var errTopComplete = errors.New("the top rows are printed")

func (g *Grouper) printTopRows(out io.Writer) error {
	sorted, err := g.ranking.Finish()
	if err != nil {
		return err
	}
	remainingCount := g.options.TopCount
	printRange := func(source extsort.Source, task *parallel.Task) error {
		return extsort.ForEach(source, func(_, row []byte) error {
			if _, err := task.Write(row); err != nil {
				return err
			}
			remainingCount--
			if remainingCount > 0 {
				return nil
			}
			if err := task.ForceFlush(); err != nil {
				return err
			}
			return errTopComplete
		}, nil)
	}
	err = sorted.ForEachRange(extsort.ScanOptions{Out: out, Jobs: 1}, func() extsort.Consumer { return printRange })
	if errors.Is(err, errTopComplete) {
		return nil
	}
	return err
}
