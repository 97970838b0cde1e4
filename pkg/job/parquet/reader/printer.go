package reader

import (
	"slices"

	"mrkit/pkg/engine/memory"
	"mrkit/pkg/engine/parallel"
	"mrkit/pkg/table/source"
)

// minWideFieldCount is the width from which reading one cell of each field would miss the cache for each.
const minWideFieldCount = 40

// batchPrinter holds one worker's buffers. It prints a batch column by column into cells, and then joins them to rows.
type batchPrinter struct {
	buffer     cellBuffer
	leaves     []leafEntries // by column of the layout
	fieldCells [][][]byte    // by field, then by row
	ownCells   [][]byte      // the storage of the fields that are not one leaf
	rowOffsets []int
}

func (p *batchPrinter) printBatch(b *batch, task *parallel.Task) error {
	defer p.releaseCells()
	err := p.printLeaves(b)
	if err == nil {
		err = p.printFields(b)
	}
	if err != nil {
		return source.WrapError(b.file.name, err)
	}
	if len(p.fieldCells) >= minWideFieldCount && p.joinByColumn(b.rowCount, task) {
		return task.Flush()
	}
	return p.joinByRow(b.rowCount, task)
}

func (p *batchPrinter) joinByRow(rowCount int, task *parallel.Task) error {
	for row := range rowCount {
		out := task.Out
		for _, cells := range p.fieldCells {
			out = append(memory.Append(out, cells[row]), '\t')
		}
		out[len(out)-1] = '\n'
		task.Out = out
		if err := task.Flush(); err != nil {
			return err
		}
	}
	return nil
}

// joinByColumn is joinByRow for a wide table. It does nothing, and returns false, if the cells are so long that the
// output must be flushed between rows.
func (p *batchPrinter) joinByColumn(rowCount int, task *parallel.Task) bool {
	p.rowOffsets = append(p.rowOffsets[:0], make([]int, rowCount)...)
	offsets := p.rowOffsets
	for _, cells := range p.fieldCells {
		for row, text := range cells {
			offsets[row] += len(text) + 1
		}
	}
	end := len(task.Out)
	for row, length := range offsets {
		offsets[row] = end
		end += length
	}
	if end > rowCount*len(p.fieldCells)*cellBytes {
		return false
	}
	out := slices.Grow(task.Out, end-len(task.Out))[:end]
	for _, cells := range p.fieldCells {
		for row, text := range cells {
			offset := offsets[row] + copy(out[offsets[row]:], text)
			out[offset] = '\t'
			offsets[row] = offset + 1
		}
	}
	for _, rowEnd := range offsets {
		out[rowEnd-1] = '\n'
	}
	task.Out = out
	return true
}

func (p *batchPrinter) printLeaves(b *batch) error {
	columns := b.file.layout.columns
	if len(p.leaves) != len(columns) {
		p.leaves = make([]leafEntries, len(columns))
	}
	for i := range b.slices {
		slice := &b.slices[i]
		column, leaf := columns[slice.columnIndex], &p.leaves[slice.columnIndex]
		offset, count := len(leaf.cells), slice.end-slice.start
		leaf.cells = memory.Grow(leaf.cells, count)[:offset+count]
		if err := p.buffer.printSlice(leaf.cells[offset:], slice, column); err != nil {
			return column.wrapError(err)
		}
		if column.isNested {
			leaf.appendLevels(slice, column.leaf)
		}
	}
	return nil
}

func (e *leafEntries) appendLevels(slice *pageSlice, leaf *node) {
	p := slice.page
	if p.repetition != nil {
		e.repetition = append(e.repetition, p.repetition[slice.start:slice.end]...)
	}
	if p.definition != nil {
		e.definition = append(e.definition, p.definition[slice.start:slice.end]...)
		return
	}
	for range slice.end - slice.start {
		e.definition = append(e.definition, leaf.presentLevel)
	}
}

func (p *batchPrinter) printFields(b *batch) error {
	layout := b.file.layout
	for i := range layout.fields {
		f := &layout.fields[i]
		if f.node != nil && f.node.kind == leafNode {
			p.fieldCells = append(p.fieldCells, p.leaves[f.firstColumn].cells)
			continue
		}
		offset := len(p.ownCells)
		p.ownCells = append(p.ownCells, make([][]byte, b.rowCount)...)
		cells := p.ownCells[offset:]
		p.fieldCells = append(p.fieldCells, cells)
		if f.node == nil {
			fillSlice(cells, f.constant)
			continue
		}
		a := assembler{field: f, leaves: p.leaves[f.firstColumn:][:f.node.endLeaf-f.node.firstLeaf]}
		if err := a.assembleRows(cells, &p.buffer); err != nil {
			return layout.columns[f.firstColumn].wrapError(err)
		}
	}
	return nil
}

// releaseCells drops the references to pages, and any buffer that a long row has enlarged.
func (p *batchPrinter) releaseCells() {
	const maxRetainedBytes = 1 << 20
	for i := range p.leaves {
		leaf := &p.leaves[i]
		clear(leaf.cells)
		*leaf = leafEntries{cells: leaf.cells[:0], repetition: leaf.repetition[:0], definition: leaf.definition[:0]}
		if cap(leaf.cells)*cellBytes > maxRetainedBytes {
			*leaf = leafEntries{}
		}
	}
	clear(p.ownCells)
	clear(p.fieldCells)
	p.ownCells, p.fieldCells = p.ownCells[:0], p.fieldCells[:0]
	p.buffer.text = p.buffer.text[:0]
	if cap(p.buffer.text) > maxRetainedBytes {
		p.buffer.text = nil
	}
}
