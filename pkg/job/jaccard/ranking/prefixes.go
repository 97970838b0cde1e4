package ranking

import (
	"cmp"
	"errors"
	"math"

	"mrkit/pkg/engine/memory"
	"mrkit/pkg/engine/parallel"
	"mrkit/pkg/engine/spill"
	"mrkit/pkg/job/jaccard/countjoin"
	"mrkit/pkg/job/jaccard/similarity"
)

// Sets holds the documents as sorted sets of tokens, for package countjoin.
type Sets struct {
	tokens  *spill.Spool[uint32]
	offsets *spill.Spool[int] // of each row in tokens, followed by their count
}

// NewJoin ends the writing, converts the documents to sets, and returns their join. options.Budget is that of the
// Documents, which it closes. The caller closes the sets and the join's Prefixes, unless there is an error.
func (d *Documents) NewJoin(options similarity.JoinOptions) (*countjoin.Join, *Sets, error) {
	defer d.Close()
	if _, err := d.AssignRanks(); err != nil {
		return nil, nil, err
	}
	memory.ReleaseHeap() // the buffers of the writers and the sorters
	plan := options.Budget.NewPlan()
	sets := new(Sets)
	join := &countjoin.Join{JoinOptions: options}
	var errs [3]error
	sets.tokens, errs[0] = spill.NewSpool[uint32](plan.Reserve(15))
	sets.offsets, errs[1] = spill.NewSpool[int](plan.Reserve(3))
	join.Prefixes, errs[2] = countjoin.NewStore(plan.Reserve(7))
	building := plan.NewPhase()
	building.Reserve(RetainedPercent)
	err := cmp.Or(errs[:]...)
	if err == nil {
		err = d.buildSets(sets, join, building.ReserveRest())
	}
	if err != nil {
		sets.Close()
		join.Prefixes.Close()
		return nil, nil, err
	}
	memory.ReleaseHeap()
	join.Budget = plan.Reserve(60) // the rest is for the verifiers
	join.NewVerifier = func() countjoin.Verifier { return &verifier{sets: sets, probeRow: countjoin.NoRow} }
	return join, sets, nil
}

// Close frees the memory and the files.
func (s *Sets) Close() {
	s.tokens.Close()
	s.offsets.Close()
}

func (d *Documents) buildSets(sets *Sets, join *countjoin.Join, budget memory.Budget) error {
	if err := sets.offsets.Append([]int{0}); err != nil {
		return err
	}
	return d.ForEachSet(budget, func() SetVisitor {
		var tokens, prefixTokens []uint32
		var ends []int
		var prefixes countjoin.PrefixBatch
		addSet := func(_ uint32, set []uint32, size int) {
			prefix := d.selectPrefix(prefixTokens[:0], set, size, join.Predicate)
			prefixTokens = prefix.Tokens
			prefixes.Add(prefix)
			tokens = append(tokens, set...)
			ends = append(ends, len(tokens))
		}
		appendBatch := func() error {
			for i := range ends {
				ends[i] += sets.tokens.Len()
			}
			err := errors.Join(sets.tokens.Append(tokens), sets.offsets.Append(ends), join.Prefixes.Append(&prefixes))
			tokens, ends = tokens[:0], ends[:0]
			return err
		}
		endBatch := func(task *parallel.Task) error { return task.RunInSequence(appendBatch) }
		return SetVisitor{VisitSet: addSet, EndBatch: endBatch}
	})
}

// selectPrefix returns the prefix of set, whose tokens it appends to buffer. A token is its own key. The singletons
// are the first elements, but have no tokens.
func (d *Documents) selectPrefix(buffer, set []uint32, size int, predicate similarity.Predicate) countjoin.Prefix {
	singletonCount, shortLength := size-len(set), predicate.ShortPrefixLength(size)
	coreLength := max(0, shortLength-singletonCount)
	if coreLength > 0 {
		const doublingCount, extensionPercent = 1, 35
		tokenLimit := d.findTokenLimit(set[coreLength-1], doublingCount)
		targetLength := countjoin.ComputeCoreTarget(shortLength, size, extensionPercent) - singletonCount
		for coreLength < targetLength && int(set[coreLength]) < tokenLimit {
			coreLength++
		}
	}
	length := max(coreLength, predicate.PrefixLength(size)-singletonCount)
	for i, token := range set[:length] {
		buffer = append(buffer, countjoin.EncodeToken(token, i >= coreLength))
	}
	getEnd := func(length int) uint32 {
		if length == len(set) {
			return math.MaxUint32
		}
		return set[length] - 1
	}
	return countjoin.Prefix{
		Size: uint32(size), Tokens: buffer,
		CoreEnd: getEnd(coreLength), CoreRemainder: uint32(len(set) - coreLength),
		TailEnd: getEnd(length), TailRemainder: uint32(len(set) - length),
	}
}

// A verifier implements countjoin.Verifier.
type verifier struct {
	sets                       *Sets
	probeRow                   uint32
	probe                      []uint32
	probeBuffer, partnerBuffer []uint32
	offsetsBuffer              []int
}

func (v *verifier) readSet(row uint32, buffer *[]uint32) ([]uint32, error) {
	offsets, err := v.sets.offsets.View(int(row), int(row)+2, &v.offsetsBuffer)
	if err != nil {
		return nil, err
	}
	return v.sets.tokens.View(offsets[0], offsets[1], buffer)
}

func (v *verifier) CountOverlap(probe, partner uint32, _, minOverlap int) (overlap int, err error) {
	if probe != v.probeRow {
		v.probe, err = v.readSet(probe, &v.probeBuffer)
		if err != nil {
			return 0, err
		}
		v.probeRow = probe
	}
	partnerSet, err := v.readSet(partner, &v.partnerBuffer)
	return similarity.CountOverlap(v.probe, partnerSet, minOverlap), err
}

// Release drops the buffers of a long set.
func (v *verifier) Release() {
	const maxRetainedLength = 64 << 10
	if cap(v.probeBuffer)+cap(v.partnerBuffer) > maxRetainedLength {
		*v = verifier{sets: v.sets, probeRow: countjoin.NoRow}
	}
}
