package stages

import (
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"maps"
	"slices"

	"mrkit/pkg/engine/intern"
	"mrkit/pkg/engine/memory"
	"mrkit/pkg/table/decimal"
	"mrkit/pkg/table/input"
	"mrkit/pkg/table/record"
)

// A WordOrder ranks words identically in all mappers: by ascending frequency, and then by bytes.
type WordOrder struct {
	path     string
	table    *intern.Table
	rankByID []uint32
	idByRank []uint32
}

func (o *WordOrder) word(rank uint32) []byte { return o.table.Key(o.idByRank[rank]) }

func (o *WordOrder) computeChecksum() uint32 {
	const bufferBytes = 32 << 10
	var checksum uint32
	buffer := make([]byte, 0, 2*bufferBytes)
	for rank := range o.idByRank {
		buffer = append(memory.Append(buffer, o.word(uint32(rank))), '\n')
		if len(buffer) > bufferBytes || rank == len(o.idByRank)-1 {
			checksum = crc32.Update(checksum, crc32.IEEETable, buffer)
			buffer = buffer[:0]
		}
	}
	return checksum
}

// ReadWordOrder reads the --frequencies file, whose rows are 'word TAB count'. budget is the mapper's.
func ReadWordOrder(file input.Options, budget memory.Budget) (*WordOrder, error) {
	order := &WordOrder{path: file.Files[0], table: intern.New()}
	var counts []float64 // by id
	err := readSideFile(file, order.table, newMapMemoryPlan(budget).wordOrder, func(word, rest, row []byte) error {
		count, ok := decimal.ParseFloat(rest)
		if !ok {
			return fmt.Errorf("%s is not a word, a TAB and a count; make --frequencies with mr-tokenize --count",
				record.Quote(row))
		}
		id := order.table.Intern(word)
		if int(id) == len(counts) {
			counts = append(counts, 0)
		}
		counts[id] += count
		return nil
	})
	if err != nil {
		return nil, err
	}
	order.assignRanks(counts)
	return order, nil
}

// assignRanks sorts by bytes, which is usually the file's order already, and then by count with a
// stable counting sort, because there are few distinct counts.
func (o *WordOrder) assignRanks(counts []float64) {
	ids := make([]uint32, len(counts))
	nextRank := map[float64]uint32{} // by count; first the number of words with that count
	for id, count := range counts {
		ids[id] = uint32(id)
		nextRank[count]++
	}
	slices.SortFunc(ids, func(a, b uint32) int { return bytes.Compare(o.table.Key(a), o.table.Key(b)) })
	start := uint32(0)
	for _, count := range slices.Sorted(maps.Keys(nextRank)) {
		nextRank[count], start = start, start+nextRank[count]
	}
	o.rankByID = make([]uint32, len(ids))
	for _, id := range ids {
		o.rankByID[id] = nextRank[counts[id]]
		nextRank[counts[id]]++
	}
	o.idByRank = ids // overwritten in place
	for id, rank := range o.rankByID {
		o.idByRank[rank] = uint32(id)
	}
}

// DocumentIDs numbers the ids of all documents.
type DocumentIDs struct {
	path  string
	table *intern.Table
}

// ReadDocumentIDs reads the first field of each row of the --ids file. budget is the mapper's.
func ReadDocumentIDs(file input.Options, budget memory.Budget) (*DocumentIDs, error) {
	ids := &DocumentIDs{path: file.Files[0], table: intern.New()}
	return ids, readSideFile(file, ids.table, newMapMemoryPlan(budget).documentIDs, func(id, _, _ []byte) error {
		ids.table.Intern(id)
		return nil
	})
}

// readSideFile calls addRow for each non-empty row. It fails if table, which addRow fills, exceeds budget.
func readSideFile(
	file input.Options, table *intern.Table, budget memory.Budget, addRow func(firstField, rest, row []byte) error,
) error {
	const extraBytesPerKey = 16 // a count, a rank and an id
	file.Intermediate = true
	file.SideFile = true
	return input.ForEachLine(file, func(row []byte) error {
		if table.Bytes()+extraBytesPerKey*table.Len() > budget.Bytes {
			return errors.New("a mapper must hold all of this file, and it does not fit; increase --mem")
		}
		if len(bytes.Trim(row, "\t")) == 0 {
			return nil
		}
		firstField, rest, _ := bytes.Cut(row, []byte{'\t'})
		return addRow(firstField, rest, row)
	})
}
