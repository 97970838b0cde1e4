package index

// A build inverts the documents with package postings, and spools their lengths and ids. It then writes the file in
// one pass (write.go). Lines and files are numbered in input order. Documents with ids are sorted first (keyed.go).

import (
	"io"

	"mrkit/pkg/engine/memory"
	"mrkit/pkg/engine/spill"
	"mrkit/pkg/table/cell"
	"mrkit/pkg/table/encode"
	"mrkit/pkg/text/postings"
	"mrkit/pkg/text/token"
)

// A builder holds the data of the sections until they are written.
type builder struct {
	settings Settings
	jobCount int
	plan     buildMemoryPlan

	lists        *postings.Sorter
	docLengths   byteSpool    // see lengths.go
	docIDs       byteSpool    // each escaped id and an LF
	terms        byteSpool    // see dictionary.go
	termSegments []termTotals // cumulative, at the end of each segment of terms
	blockOffsets byteSpool    // as varints
}

// BuildFromText writes the index of a corpus.
func BuildFromText(corpus *token.Corpus, budget memory.Budget, out io.Writer) (Totals, error) {
	settings := Settings{Source: Source(corpus.Options().Doc), Text: corpus.Options()}
	return buildIndex(settings, budget, out, func(b *builder) error {
		if settings.Text.Doc == token.Keyed {
			err := b.invertByID(func(sorter *postings.DocumentSorter) error { return readKeyedText(corpus, sorter) })
			b.settings.hasJSONIDs = corpus.GetIDType() == encode.JSON
			return err
		}
		return b.invertInInputOrder(corpus)
	})
}

// buildIndex runs invert, and then writes the file.
func buildIndex(settings Settings, budget memory.Budget, out io.Writer, invert func(*builder) error) (Totals, error) {
	needsDocumentSorter := settings.Source == CountsSource || settings.Text.Doc == token.Keyed
	b := &builder{settings: settings, jobCount: budget.Jobs, plan: newBuildMemoryPlan(budget, needsDocumentSorter)}
	var err error
	for spool, spoolBudget := range map[*byteSpool]memory.Budget{
		&b.docLengths:   b.plan.docLengths,
		&b.docIDs:       b.plan.docIDs,
		&b.terms:        b.plan.terms,
		&b.blockOffsets: b.plan.blockOffsets,
	} {
		spool.Spool, err = spill.NewSpool[byte](spoolBudget)
		if err != nil {
			return Totals{}, err
		}
		defer spool.Close()
	}
	inverterBytes := b.plan.inverters.BytesPerJob(32<<10, 16<<20)
	b.lists, err = postings.NewSorter(postings.Options{
		Budget:         b.plan.listSorter,
		InverterBytes:  inverterBytes,
		MaxOccurrences: inverterBytes / 128,
	})
	if err != nil {
		return Totals{}, err
	}
	defer b.lists.Close()
	if err := invert(b); err != nil {
		return Totals{}, err
	}
	return b.writeFile(out)
}

// invertInInputOrder indexes lines or files.
func (b *builder) invertInInputOrder(corpus *token.Corpus) error {
	if b.settings.Text.Doc == token.File {
		for _, path := range corpus.Reader.Options().Files {
			if _, err := io.WriteString(b.docIDs, cell.Escape(path)+"\n"); err != nil {
				return err
			}
		}
	}
	return corpus.ForEachBatch(b.docLengths, func() func(*token.Batch) error {
		inverter, err := b.lists.NewInverter()
		var lengths lengthRun
		return func(batch *token.Batch) error {
			if err != nil {
				return err
			}
			batch.Chunk.Out = lengths.appendBatch(batch.Chunk.Out, batch)
			inverter.AddBatch(batch)
			if inverter.IsFull() {
				if err := inverter.Flush(); err != nil {
					return err
				}
			}
			return batch.Chunk.Flush()
		}
	})
}
