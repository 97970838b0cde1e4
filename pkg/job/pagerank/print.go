package pagerank

// Nodes are ordered by the printed float64 rank, not by the more precise Mass, and then by id.

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"io"
	"math"
	"strconv"

	"mrkit/pkg/engine/extsort"
	"mrkit/pkg/engine/memory"
	"mrkit/pkg/engine/parallel"
	"mrkit/pkg/engine/topk"
	"mrkit/pkg/table/decimal"
	"mrkit/pkg/table/encode"
)

const printedNodesPerTask = 8 << 10

// ListColumns returns the columns of Ranks.Print.
func ListColumns(idType encode.Type, hasDegrees bool) []encode.Column {
	columns := []encode.Column{{Name: "node", Type: idType}, {Name: "rank", Type: encode.Number}}
	if hasDegrees {
		columns = append(columns, encode.NewColumns(encode.Number, "in", "out")...)
	}
	return columns
}

// Print prints up to maxRowCount rows 'node rank', highest first, with the degrees if r has them.
func (r *Ranks) Print(out io.Writer, maxRowCount int, budget memory.Budget) error {
	if maxRowCount < len(r.Masses) {
		return r.printTopK(out, maxRowCount, budget.Jobs)
	}
	usedBytes := r.Nodes.Bytes() + massBytes*(len(r.Masses)+len(r.InDegrees)+len(r.OutDegrees))
	budget.Bytes = max(budget.Bytes-usedBytes, budget.Bytes/8)
	sorter, err := extsort.New(extsort.Options{Budget: budget})
	if err != nil {
		return err
	}
	defer sorter.Close()
	if err := r.addToSorter(sorter, budget.Jobs); err != nil {
		return err
	}
	return printSorted(out, sorter)
}

func (r *Ranks) appendDegrees(dst []byte, node uint32) []byte {
	if r.InDegrees != nil {
		dst = strconv.AppendUint(append(dst, '\t'), uint64(r.InDegrees[node]), 10)
		dst = strconv.AppendUint(append(dst, '\t'), uint64(r.OutDegrees[node]), 10)
	}
	return dst
}

func (r *Ranks) printTopK(out io.Writer, k, jobs int) error {
	var idA, idB []byte
	heap := topk.New(k, func(a, b uint32) int {
		order := cmp.Compare(r.Masses[b].Float(), r.Masses[a].Float())
		if order != 0 {
			return order
		}
		idA, idB = r.Nodes.AppendID(idA[:0], a), r.Nodes.AppendID(idB[:0], b)
		return bytes.Compare(idA, idB)
	})
	for node := range r.Masses {
		heap.Push(uint32(node))
	}
	nodes := heap.Drain()
	printRange := func(task *parallel.Task, start, end int) error {
		for _, node := range nodes[start:end] {
			task.Out = append(r.Nodes.AppendID(task.Out, node), '\t')
			task.Out = decimal.AppendFloat(task.Out, r.Masses[node].Float())
			task.Out = append(r.appendDegrees(task.Out, node), '\n')
			if err := task.Flush(); err != nil {
				return err
			}
		}
		return nil
	}
	pool := parallel.Pool{Jobs: jobs, Out: out}
	return pool.ForRanges(k, printedNodesPerTask, func() func(*parallel.Task, int, int) error { return printRange })
}

// addToSorter adds a record per node. The key is the rank's inverted bits and the id; the value is the degree fields.
func (r *Ranks) addToSorter(sorter *extsort.Sorter, jobs int) error {
	pool := parallel.Pool{Jobs: jobs}
	return pool.ForRanges(len(r.Masses), printedNodesPerTask, func() func(*parallel.Task, int, int) error {
		writer := sorter.NewWriter()
		var key, degrees []byte
		return func(_ *parallel.Task, start, end int) error {
			for node := uint32(start); node < uint32(end); node++ {
				key = binary.BigEndian.AppendUint64(key[:0], ^math.Float64bits(r.Masses[node].Float()))
				key = r.Nodes.AppendID(key, node)
				degrees = r.appendDegrees(degrees[:0], node)
				writer.Add(key, degrees)
			}
			return writer.Flush()
		}
	})
}

func printSorted(out io.Writer, sorter *extsort.Sorter) error {
	sorted, err := sorter.Finish()
	if err != nil {
		return err
	}
	return sorted.ForEachRange(extsort.ScanOptions{Out: out}, func() extsort.Consumer {
		// The last formatted rank is cached, as many consecutive nodes often have the same one.
		var rankField []byte
		var cachedBits uint64
		return func(source extsort.Source, task *parallel.Task) error {
			return extsort.ForEach(source, func(key, degrees []byte) error {
				invertedBits := binary.BigEndian.Uint64(key)
				if invertedBits != cachedBits {
					cachedBits = invertedBits
					rankField = decimal.AppendFloat(append(rankField[:0], '\t'), math.Float64frombits(^invertedBits))
				}
				row := append(task.Out, key[8:]...)
				row = append(row, rankField...)
				row = append(row, degrees...)
				task.Out = append(row, '\n')
				return nil
			}, task.Flush)
		}
	})
}
