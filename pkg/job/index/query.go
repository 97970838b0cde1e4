package index

import (
	"bytes"
	"math"
	"slices"
	"strconv"

	"mrkit/pkg/engine/memory"
	"mrkit/pkg/engine/parallel"
	"mrkit/pkg/table/cell"
	"mrkit/pkg/table/decimal"
	"mrkit/pkg/table/encode"
)

// NoLimit is the value of top that prints all documents.
const NoLimit = math.MaxInt

// ListLookupColumns returns the columns of Lookup and Dump.
func (x *Index) ListLookupColumns() []encode.Column {
	return []encode.Column{{Name: "word"}, x.getDocColumn(), {Name: "count", Type: encode.Number}}
}

// ListSearchColumns returns the columns of Search, without the query's id.
func (x *Index) ListSearchColumns() []encode.Column {
	return []encode.Column{x.getDocColumn(), {Name: "score", Type: encode.Number}}
}

func (x *Index) getDocColumn() encode.Column {
	column := encode.Column{Name: "doc"}
	if x.hasLineNumbers() {
		column.Type = encode.Number
	} else if x.hasJSONIDs {
		column.Type = encode.JSON
	}
	return column
}

// Lookup is a QueryFunc. It prints 'word doc count' for the top documents of each term in query, by descending term
// frequency. In an index of counts, the whole query is one term.
func (r *Reader) Lookup(task *parallel.Task, query Query, top int) (err error) {
	defer r.releaseQuery()
	var terms [][]byte
	if r.Source == CountsSource {
		terms = [][]byte{cell.AppendEscaped(nil, query.Text)}
	} else {
		terms, err = r.tokenizeQuery(task, query.Text)
		if err != nil {
			return err
		}
	}
	for _, term := range terms {
		entry, err := r.findTerm(term)
		if err != nil {
			return err
		}
		if err := r.printList(task, entry, top); err != nil {
			return err
		}
	}
	return nil
}

// printList reads the list twice. It ranks only the frequencies above 1: the other postings, which are the majority,
// are in output order already.
func (r *Reader) printList(task *parallel.Task, entry dictionaryEntry, top int) error {
	r.termPrefix = cell.AppendEscaped(r.termPrefix[:0], entry.term)
	r.termPrefix = append(r.termPrefix, '\t')
	r.ranking.reset(r.plan.ranking, top)
	defer r.ranking.close()
	list := &r.list
	list.openList(r, entry)
	for list.next() {
		if list.termFrequency > 1 {
			r.ranking.addHit(hit{list.termFrequency, list.docNumber})
		}
	}
	if list.err != nil {
		return list.err
	}
	err := r.ranking.forEachHit(func(hit hit) error { return r.printPosting(task, hit.docNumber, hit.score) })
	if err != nil {
		return err
	}

	list.openList(r, entry)
	for remainingCount := r.ranking.remainingCount; remainingCount > 0 && list.next(); {
		if list.termFrequency == 1 {
			if err := r.printPosting(task, list.docNumber, 1); err != nil {
				return err
			}
			remainingCount--
		}
	}
	return list.err
}

func (r *Reader) printPosting(task *parallel.Task, docNumber, termFrequency uint64) error {
	out, err := r.appendDocID(memory.Append(task.Out, r.termPrefix), docNumber)
	if err != nil {
		return err
	}
	out = append(out, '\t')
	out = strconv.AppendUint(out, termFrequency, 10)
	task.Out = append(out, '\n')
	return task.Flush()
}

// Search is a QueryFunc. It prints 'doc score', after the query's id if it has one, for the top documents that contain
// any term of query, by descending BM25 score.
func (r *Reader) Search(task *parallel.Task, query Query, top int) error {
	defer r.releaseQuery()
	if err := r.queryMemory.reserve(task, bytesPerIDByte*len(query.ID)); err != nil {
		return err
	}
	tokens, err := r.tokenizeQuery(task, query.Text)
	if err != nil {
		return err
	}
	r.ranking.reset(r.plan.ranking, top)
	defer r.ranking.close()
	slices.SortFunc(tokens, bytes.Compare)
	isScored, err := r.cachedScorer.scoreQuery(r, tokens)
	if err == nil && !isScored {
		err = r.scorer.scoreQuery(r, task, tokens)
	}
	if err != nil {
		return err
	}
	var previousScore uint64 // equal scores are common and adjacent, so each is formatted once
	return r.ranking.forEachHit(func(hit hit) error {
		if query.ID != nil {
			task.Out = append(task.Out, query.ID...)
			task.Out = append(task.Out, '\t')
		}
		out, err := r.appendDocID(task.Out, hit.docNumber)
		if err != nil {
			return err
		}
		if hit.score != previousScore {
			previousScore = hit.score
			r.scoreSuffix = append(r.scoreSuffix[:0], '\t')
			r.scoreSuffix = decimal.AppendFloat(r.scoreSuffix, math.Float64frombits(hit.score))
			r.scoreSuffix = append(r.scoreSuffix, '\n')
		}
		task.Out = append(out, r.scoreSuffix...)
		return task.Flush()
	})
}
