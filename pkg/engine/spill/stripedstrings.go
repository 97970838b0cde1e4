package spill

import (
	"cmp"

	"mrkit/pkg/engine/memory"
)

// NewStripedStrings is NewStrings for text that may far exceed the budget, and that many goroutines add with Reserve.
func NewStripedStrings(budget memory.Budget) (*Strings, error) {
	list, err := NewStrings(budget)
	if err == nil {
		list.text.file = NewFile(budget) // the file that it replaces has not been created
	}
	return list, err
}

// Reserve is AppendDeferred, but also leaves the writing of any text that spills to finish.
func (s *Strings) Reserve(batch *StringBatch) (finish func() error, err error) {
	spool, text := s.text, batch.Text
	headCount := min(len(text), cap(spool.head)-len(spool.head))
	if len(text)-headCount <= spoolBufferBytes {
		headCount = len(text)
	}
	batch.Text = text[:headCount]
	copyStrings, err := s.AppendDeferred(batch)
	write := func() error { return nil }
	if spilled := text[headCount:]; len(spilled) > 0 {
		err = cmp.Or(err, spool.writeValues(spool.writeBuffer))
		spool.writeBuffer = spool.writeBuffer[:0]
		if spool.spilledCount == 0 && spool.budget.Stats != nil {
			spool.budget.Stats.Spills.Add(1)
		}
		spool.spilledCount += len(spilled)
		write = spool.file.Reserve(spilled)
	}
	return func() error {
		copyStrings()
		return write()
	}, err
}
