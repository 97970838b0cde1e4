package stages

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"

	"mrkit/pkg/engine/intern"
	"mrkit/pkg/engine/memory"
	"mrkit/pkg/engine/parallel"
	"mrkit/pkg/hadoop/stage"
	"mrkit/pkg/job/jaccard/listjoin"
	"mrkit/pkg/job/jaccard/similarity"
	"mrkit/pkg/table/decimal"
	"mrkit/pkg/table/input"
	"mrkit/pkg/table/record"
)

// A Reducer joins the sets of each key, and prints 'id TAB id TAB similarity' for each match. Its
// methods return the number of pairs whose overlap they computed, even after an error.
type Reducer struct {
	Input     input.Options
	Out       io.Writer
	Predicate similarity.Predicate
	Budget    memory.Budget

	// CandidateCount is set by ReducePrefix to the number of pairs in all posting lists, which the prefix filter
	// alone would compare.
	CandidateCount int64
}

// ReducePrefix joins the posting list of each prefix token. The predicate's threshold must be above 0.
func (r *Reducer) ReducePrefix() (comparisonCount int64, err error) {
	return r.reduceGroups("prefix", (*reduceWorker).joinPostingList)
}

// ReduceNaive compares the two documents of each key.
func (r *Reducer) ReduceNaive() (comparisonCount int64, err error) {
	return r.reduceGroups("naive", (*reduceWorker).comparePair)
}

type reduceWorker struct {
	setGroup
	predicate similarity.Predicate
	ruleTag   []byte
	joiner    *listjoin.ListJoiner
	task      *parallel.Task // receives the output
	floats    decimal.FloatCache

	checksum             string // of the first mapper
	naiveComparisonCount int64
	candidateCount       int64
}

var errGroupTooLarge = errors.New(
	"the documents under one word do not fit in memory; " +
		"increase --mem or --threshold, or drop common words with --stop")

// reduceGroups calls joinGroup for each key, with the group's members in order of id.
func (r *Reducer) reduceGroups(
	method string, joinGroup func(w *reduceWorker, key []byte) error,
) (comparisonCount int64, err error) {
	plan := newReduceMemoryPlan(r.Budget)
	const bytesPerWorker = 64 << 20 // for the pairs and child postings of a group that fits in a chunk
	options := r.Input
	options.Budget.Jobs = max(1, min(options.Budget.Jobs, plan.workers.Bytes/bytesPerWorker))
	maxGroupBytes := min(plan.group.Bytes, 2<<30)
	var workers []*reduceWorker
	err = stage.ReduceValues(options, r.Out, func() stage.ValueReducer {
		w := &reduceWorker{
			unrankedTokens: intern.New(),
			predicate:      r.Predicate,
			ruleTag:        formatRuleTag(r.Predicate),
			joiner:         listjoin.NewListJoiner(r.Predicate, plan.joiner),
		}
		workers = append(workers, w)
		addValue := func(value []byte) error {
			if bytes.HasPrefix(value, []byte(checksumMark)) && bytes.IndexByte(value, '\t') < 0 {
				return w.compareChecksum(string(value))
			}
			if !w.addMember(value) {
				return fmt.Errorf("%s is not an id and a set; give this stage the sorted rows of %s map",
					record.Quote(value), method)
			}
			if w.estimatedBytes > maxGroupBytes {
				return errGroupTooLarge
			}
			return nil
		}
		endGroup := func(key []byte, task *parallel.Task) error {
			defer w.reset()
			if string(key) == checksumKey {
				return nil
			}
			w.task = task
			w.sortMembers()
			return joinGroup(w, key)
		}
		return stage.ValueReducer{AddValue: addValue, EndGroup: endGroup}
	})
	for _, w := range workers {
		comparisonCount += w.naiveComparisonCount + w.joiner.ComparisonCount()
		r.CandidateCount += w.candidateCount
	}
	return comparisonCount, err
}

func (w *reduceWorker) compareChecksum(checksum string) error {
	w.checksum = cmp.Or(w.checksum, checksum)
	if checksum != w.checksum {
		return errors.New("two mappers ranked the words differently; give all of them the same --frequencies file")
	}
	return nil
}

func (w *reduceWorker) joinPostingList(key []byte) error {
	tokenText, hasTag := bytes.CutSuffix(key, w.ruleTag)
	listToken, err := w.parseToken(tokenText)
	if err != nil || !hasTag {
		return fmt.Errorf("the key %s does not end in %s; "+
			"give prefix map and prefix reduce the same --threshold and --measure", record.Quote(key), w.ruleTag)
	}
	for _, member := range w.members {
		set := w.set(member)
		if _, ok := slices.BinarySearch(set, listToken); !ok {
			return fmt.Errorf("document %s lacks the word of its key, %s; "+
				"give this stage the rows of prefix map unchanged", record.Quote(w.id(member)), key)
		}
		w.joiner.AddSet(set)
	}
	memberCount := int64(len(w.members))
	w.candidateCount += memberCount * (memberCount - 1) / 2
	return w.joiner.EmitPairs(listToken, func(pairs []similarity.Pair) error {
		for _, pair := range pairs {
			if err := w.printPair(w.members[pair.A], w.members[pair.B], pair.Similarity); err != nil {
				return err
			}
		}
		return nil
	})
}

func (w *reduceWorker) comparePair(key []byte) error {
	if !bytes.Contains(key, []byte{','}) {
		return fmt.Errorf("the key %s names no pair; give this stage the rows of naive map", record.Quote(key))
	}
	for i := 1; i < len(w.members); i++ {
		if id := w.id(w.members[i]); bytes.Equal(id, w.id(w.members[i-1])) {
			return fmt.Errorf("two documents have the id %s; give each its own, or use the prefix stages",
				record.Quote(id))
		}
	}
	if len(w.members) < 2 { // the other document has no words
		return nil
	}
	w.naiveComparisonCount++
	a, b := w.members[0], w.members[1]
	if similarity, isMatch := w.predicate.Compare(w.set(a), w.set(b)); isMatch {
		return w.printPair(a, b, similarity)
	}
	return nil
}

func (w *reduceWorker) printPair(a, b member, similarity float64) error {
	out := append(w.task.Out, w.id(a)...)
	out = append(out, '\t')
	out = append(out, w.id(b)...)
	out = append(out, '\t')
	w.task.Out = append(w.floats.Append(out, similarity), '\n')
	return w.task.Flush()
}
