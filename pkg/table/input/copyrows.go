package input

// CopyRows makes dst a copy of the lines from Data[offset] on, which outlives c. offset must be positive.
// Errors in dst have the lines' original file name and numbers. dst has no Task until the caller sets one.
func (c *Chunk) CopyRows(dst *Chunk, offset int) {
	dst.reader = c.reader
	dst.file = c.file
	dst.FileIndex = c.FileIndex
	dst.FileName = c.FileName
	dst.Separator = c.Separator
	dst.Format = c.Format
	dst.HasEscapes = c.HasEscapes
	dst.EmptyRowWidth = c.EmptyRowWidth
	dst.FirstLine = c.findLineNumber(offset)
	dst.removedOffsets = dst.removedOffsets[:0]
	for _, removedOffset := range c.removedOffsets[c.countRemovedLines(offset):] {
		dst.removedOffsets = append(dst.removedOffsets, removedOffset-offset)
	}
	dst.sourcePosition = c.Position(uint32(offset))
	dst.Data = append(dst.Data[:0], c.Data[offset:]...)
}
