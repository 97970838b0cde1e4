package jaccard

import (
	"errors"

	"mrkit/pkg/engine/memory"
	"mrkit/pkg/job/jaccard/countjoin"
	"mrkit/pkg/job/jaccard/listjoin"
	"mrkit/pkg/job/jaccard/ranking"
	"mrkit/pkg/job/jaccard/shingle"
	"mrkit/pkg/job/jaccard/similarity"
)

// A join is a listjoin.Collection or a countjoin.Join.
type join interface {
	FindPairs(emit func([]similarity.Pair) error) error
	Deduplicate(emit func([]similarity.DedupResult) error) error
	ComparisonCount() int64
}

// A clusterJoin deduplicates by connected component.
type clusterJoin struct {
	join
	findClusters func(emit func([]similarity.DedupResult) error) error
}

func (j clusterJoin) Deduplicate(emit func([]similarity.DedupResult) error) error {
	return j.findClusters(emit)
}

// maxListJoinWordCount is the mean length of the documents above which package countjoin is faster.
const maxListJoinWordCount = 48

func (e *execution) newJoinOptions() similarity.JoinOptions {
	return similarity.JoinOptions{
		Predicate: e.Predicate, IsNaive: e.IsNaive, ReferenceRowCount: e.referenceRowCount,
		Budget: e.memory.documents, Progress: &e.progress,
	}
}

// joinWords is the job for sets of single words.
func (e *execution) joinWords() error {
	documents, err := ranking.NewDocuments(e.memory.documents)
	if err != nil {
		return err
	}
	defer documents.Close()
	newWriter := func(encoder *batchEncoder) documentWriter { return wordWriter{documents.NewWriter(), encoder} }
	if err := e.readReference(newWriter); err != nil {
		return err
	}
	if err := e.readInput(newWriter); err != nil {
		return err
	}
	areShort := documents.WordCount() <= maxListJoinWordCount*documents.RowCount()
	if areShort && e.Predicate.Measure != similarity.Overlap {
		if err := e.runListJoin(documents); !errors.Is(err, listjoin.ErrManyPairs) {
			return err
		}
	}
	countJoin, sets, err := documents.NewJoin(e.newJoinOptions())
	if err != nil {
		return err
	}
	defer sets.Close()
	return e.runCountJoin(countJoin)
}

// runListJoin leaves documents open, and has printed nothing, if it returns listjoin.ErrManyPairs. It would find every
// pair in a large cluster, most of which package countjoin skips.
func (e *execution) runListJoin(documents *ranking.Documents) error {
	options := e.newJoinOptions()
	if !e.FindsClusters {
		collection := listjoin.NewCollection(documents, options)
		defer collection.Close()
		return e.printResults(collection)
	}
	plan := options.Budget.NewPlan()
	plan.Reserve(ranking.RetainedPercent)
	components, err := countjoin.NewComponents(plan.Reserve(10))
	if err != nil {
		return err
	}
	defer components.Close()
	options.Budget = plan.ReserveRest()
	collection := listjoin.NewCollection(documents, options)
	collection.IsTentative = true
	defer collection.Close()
	rowCount := documents.RowCount()
	if err := components.CheckRowCount(rowCount); err != nil {
		return err
	}
	err = collection.FindPairs(func(pairs []similarity.Pair) error {
		for _, pair := range pairs {
			components.Connect(pair.A, pair.B)
		}
		return nil
	})
	if err != nil {
		return err
	}
	emitClusters := func(emit func([]similarity.DedupResult) error) error {
		return components.EmitClusters(rowCount, emit)
	}
	return e.printResults(clusterJoin{collection, emitClusters})
}

var errLargeReference = errors.New("the index of --against must fit in memory, as it has texts shorter than --ngram; " +
	"increase --mem, or add --only-against --print dropped to list the rows that match")

// joinShingles is the job for sets of n-grams, and for whole texts.
func (e *execution) joinShingles() error {
	store, err := shingle.NewStore(e.scheme, e.memory.documents)
	if err != nil {
		return err
	}
	defer store.Close()
	newWriter := func(encoder *batchEncoder) documentWriter { return newTextWriter(store, encoder) }
	if err := e.readReference(newWriter); err != nil {
		return err
	}
	var quotes *shingle.Quotes
	if e.findsQuotes() {
		quotes, err = store.FindQuotes(e.memory.quotes)
		if err != nil {
			return err
		}
	}
	if isDone, err := e.streamIfPossible(store, quotes); isDone || err != nil {
		return err
	}
	if quotes != nil && e.Mode == PrintPairs {
		return errLargeReference
	}
	if e.canFilterCopies() {
		if isDone, err := e.filterCopies(store); isDone || err != nil {
			return err
		}
		memory.ReleaseHeap()
		e.showProgress()
	} else if err := e.readInput(newWriter); err != nil {
		return err
	}
	countJoin, err := store.NewJoin(shingle.JoinOptions{JoinOptions: e.newJoinOptions(), DroppedQuotes: quotes})
	if err != nil {
		return err
	}
	return e.runCountJoin(countJoin)
}

func (e *execution) runCountJoin(countJoin *countjoin.Join) error {
	defer countJoin.Prefixes.Close()
	countJoin.OmitsSelfJoin = e.OmitsSelfJoin
	if e.FindsClusters {
		return e.printResults(clusterJoin{countJoin, countJoin.FindClusters})
	}
	return e.printResults(countJoin)
}

func (e *execution) printResults(join join) error {
	defer func() { e.comparisonCount.Add(join.ComparisonCount()) }()
	printer := newPrinter(e.out, e.labels, e.memory.output)
	printer.omitsSimilarity = e.FindsClusters
	if e.Mode == PrintPairs {
		return join.FindPairs(printer.printPairs)
	}
	return join.Deduplicate(func(results []similarity.DedupResult) error {
		keptCount := 0
		for _, result := range results {
			keptCount += similarity.BoolToInt(result.IsKept())
		}
		e.keptCount.Add(int64(keptCount))
		e.droppedCount.Add(int64(len(results) - keptCount))
		switch {
		case e.Shards != nil:
			e.selection.filterNext(results, e.Mode == PrintKeptRows)
			return nil
		case e.Mode.PrintsRows():
			return printer.printRows(results, e.Mode == PrintKeptRows)
		default:
			return printer.printDedupResults(results)
		}
	})
}
