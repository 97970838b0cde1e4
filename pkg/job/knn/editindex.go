package knn

// The edit-distance index sorts rows by the length of one feature, the primary column, and has a character
// histogram of that feature. These give two lower bounds on the distance: the difference in length and, as an edit
// changes the histogram and the length by at most 2 in total, half of the sum of those differences.
// Memory is 4 bytes per character, 8 per feature and 40 per row.

import (
	"cmp"
	"slices"
	"sync"
	"unicode/utf8"

	"mrkit/pkg/engine/parallel"
	"mrkit/pkg/job/knn/kernel"
)

type editIndex struct {
	spec        *Spec
	alphabet    alphabet
	weightScale float64 // see scaleToIntegers
	primary     int     // the column with the greatest weight times total length

	// These have the rows in sorted order.
	columns      []editColumn // the features with a non-zero weight
	originalRows []int32      // indexes in the block
	histograms   []kernel.Histogram
	buckets      []lengthBucket
}

type editColumn struct {
	feature int
	weight  float64
	symbols []kernel.Symbol
	offsets []int // of each row in symbols
}

func (c *editColumn) getText(row int) []kernel.Symbol {
	return c.symbols[c.offsets[row]:c.offsets[row+1]]
}

// A lengthBucket is the range of rows whose primary column has one length.
type lengthBucket struct{ length, start, end int }

func newEditIndex(spec *Spec, rows *rowTable) *editIndex {
	weights, weightScale := scaleToIntegers(spec.Weights)
	x := &editIndex{spec: spec, alphabet: newAlphabet(), weightScale: weightScale}
	var lengths [][]int32 // by column and original row
	var maxWeightedLength float64
	for feature, weight := range weights {
		if weight == 0 {
			continue
		}
		columnLengths, totalLength := x.countCharacters(rows, feature)
		weightedLength := weight * float64(totalLength)
		if weightedLength > maxWeightedLength {
			maxWeightedLength = weightedLength
			x.primary = len(x.columns)
		}
		lengths = append(lengths, columnLengths)
		x.columns = append(x.columns, editColumn{
			feature: feature, weight: weight,
			symbols: make([]kernel.Symbol, totalLength), offsets: make([]int, rows.rowCount+1),
		})
	}
	sortedRows := x.sortRows(lengths)
	x.histograms = make([]kernel.Histogram, rows.rowCount)
	encodeRow := func(originalRow int, row Row) {
		sortedRow := int(sortedRows[originalRow])
		for i := range x.columns {
			x.alphabet.appendSymbols(x.columns[i].getText(sortedRow)[:0], row.getText(x.columns[i].feature))
		}
		x.histograms[sortedRow] = computeHistogram(row.getText(x.columns[x.primary].feature))
	}
	rows.forEachRow(spec.jobs, func() func(int, Row) { return encodeRow })
	return x
}

// sortRows sets originalRows, buckets and the columns' offsets, and returns the inverse of originalRows.
func (x *editIndex) sortRows(lengths [][]int32) (sortedRows []int32) {
	x.originalRows = sortByLength[int32](lengths[x.primary])
	sortedRows = make([]int32, len(x.originalRows))
	for sortedRow, row := range x.originalRows {
		sortedRows[row] = int32(sortedRow)
		for i := range x.columns {
			x.columns[i].offsets[sortedRow+1] = x.columns[i].offsets[sortedRow] + int(lengths[i][row])
		}
		length := int(lengths[x.primary][row])
		if sortedRow == 0 || length != x.buckets[len(x.buckets)-1].length {
			x.buckets = append(x.buckets, lengthBucket{length, sortedRow, sortedRow})
		}
		x.buckets[len(x.buckets)-1].end++
	}
	return sortedRows
}

// countCharacters returns a feature's length in each row, and adds its characters to the alphabet.
func (x *editIndex) countCharacters(rows *rowTable, feature int) (lengths []int32, totalLength int) {
	lengths = make([]int32, rows.rowCount)
	var mu sync.Mutex
	parallel.For(x.spec.jobs, len(rows.groups), func(_, group int) {
		var runes bitSet // of the texts that are not ASCII
		groupLength := 0
		for i := range rows.groups[group].Len() {
			text := rows.groups[group].getRow(i).getText(feature)
			length := utf8.RuneCount(text)
			if length != len(text) {
				for _, r := range string(text) {
					runes.add(uint64(r))
				}
			}
			lengths[rows.firstRows[group]+i] = int32(length)
			groupLength += length
		}
		mu.Lock()
		defer mu.Unlock()
		x.alphabet.addRunes(runes)
		totalLength += groupLength
	})
	return lengths, totalLength
}

func (x *editIndex) planBatches(queries *rowTable) (order []int, batchSize int) {
	lengths := make([]int32, queries.rowCount)
	for i := range lengths {
		lengths[i] = int32(utf8.RuneCount(queries.getRow(i).getText(x.columns[x.primary].feature)))
	}
	order = sortByLength[int](lengths)
	// The slowest batches go first, so that the workers finish together.
	slices.Reverse(order)
	return order, kernel.EditLanes
}

// sortByLength returns the indexes of lengths in stable order. It is a counting sort whose last bucket,
// for the few lengths from maxBucket on, is sorted by comparison.
func sortByLength[T int | int32](lengths []int32) []T {
	const maxBucket = 1024
	var cursors [maxBucket + 2]int
	for _, length := range lengths {
		cursors[min(length, maxBucket)+1]++
	}
	for i := range maxBucket + 1 {
		cursors[i+1] += cursors[i]
	}
	sorted := make([]T, len(lengths))
	for i, length := range lengths {
		sorted[cursors[min(length, maxBucket)]] = T(i)
		cursors[min(length, maxBucket)]++
	}
	lastBucket := sorted[cursors[maxBucket-1]:]
	slices.SortStableFunc(lastBucket, func(a, b T) int { return cmp.Compare(lengths[a], lengths[b]) })
	return sorted
}

// computeHistogram bins by code point modulo 32, so each Latin letter has its own bin. Other alphabets are
// contiguous ranges too, and are distributed as evenly.
func computeHistogram(text []byte) (histogram kernel.Histogram) {
	for _, r := range string(text) {
		bin := uint32(r) % uint32(len(histogram))
		if histogram[bin] < 255 {
			histogram[bin]++
		}
	}
	return histogram
}
