package partition

// The sample is a bottom-k sketch: the distinct rows with the smallest hashes. Such samples merge
// exactly, so the ranges do not depend on how the input was split. Each line of a sample is the
// hash in 16 hexadecimal digits, a TAB and a prefix of the row's range key.
//
// If no row of a split has one of the sort keys, missingKeyMarker starts each line of its sample.
// If that holds for every split, the key is missing from the whole input.

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/dustin/go-humanize"
	"github.com/twmb/murmur3"

	"mrkit/pkg/engine/memory"
	"mrkit/pkg/table/input"
	"mrkit/pkg/table/sortkey"
)

const (
	missingKeyMarker = "?"
	// maxSampledKeyBytes truncates range keys. Any string is a valid splitter.
	maxSampledKeyBytes = 256
	// sampleEntryBytes bounds the memory of one entry of a sample: its key, its map slot and its copies in trimToSize.
	sampleEntryBytes = 384
)

// A sample holds at least the entries with the size smallest hashes so far.
type sample struct {
	size      int
	rangeKeys map[uint64]string // by the hash of the row
	maxHash   uint64            // no greater hash can be among the smallest
}

func getSampleSize(partCount int) int { return max(1000, 100*min(partCount, 1000)) }

func newSample(partCount int) *sample {
	return &sample{size: getSampleSize(partCount), rangeKeys: map[uint64]string{}, maxHash: math.MaxUint64}
}

func (s *sample) add(hash uint64, rangeKey []byte) {
	s.rangeKeys[hash] = string(rangeKey[:min(maxSampledKeyBytes, len(rangeKey))])
	if len(s.rangeKeys) >= 2*s.size {
		s.trimToSize()
	}
}

// trimToSize keeps the size smallest hashes, and returns them in order.
func (s *sample) trimToSize() []uint64 {
	hashes := slices.Sorted(maps.Keys(s.rangeKeys))
	if len(hashes) > s.size {
		hashes = hashes[:s.size]
		s.maxHash = hashes[s.size-1]
		maps.DeleteFunc(s.rangeKeys, func(hash uint64, _ string) bool { return hash > s.maxHash })
	}
	return hashes
}

// LimitSampleJobs lowers budget.Jobs until a sample per worker fits. Sample and SelectSplitters
// need it to be called before their input is opened.
func LimitSampleJobs(budget *memory.Budget, partCount int) error {
	sampleBytes := 2 * getSampleSize(partCount) * sampleEntryBytes
	maxJobs := max(8<<20, newMemoryPlan(*budget).samples.Bytes) / sampleBytes
	if maxJobs == 0 {
		return fmt.Errorf("the sample for -n %d takes %s; set --mem to %dM or more",
			partCount, humanize.IBytes(uint64(sampleBytes)), 3*sampleBytes>>20)
	}
	budget.Jobs = min(budget.Jobs, maxJobs)
	return nil
}

// collectSample gives each worker a sample to add rows to, and merges them.
func (s Stage) collectSample(newWorker func(*sample) rowFunc) (*sample, error) {
	var workerSamples []*sample
	err := s.forEachRow(nil, func() rowFunc {
		workerSample := newSample(s.PartCount)
		workerSamples = append(workerSamples, workerSample)
		return newWorker(workerSample)
	})
	merged := newSample(s.PartCount)
	for _, workerSample := range workerSamples {
		maps.Copy(merged.rangeKeys, workerSample.rangeKeys)
		workerSample.rangeKeys = nil
		merged.trimToSize()
	}
	return merged, err
}

// Sample prints a sample of the rows.
func (s Stage) Sample(keys *SortKeys) error {
	merged, err := s.collectSample(func(workerSample *sample) rowFunc {
		encoder := keys.newEncoder(s.Budget)
		return func(chunk *input.Chunk, row []byte, offset int) error {
			if err := encoder.checkRow(chunk, row, offset); err != nil {
				return err
			}
			hash := murmur3.Sum64(row)
			if hash > workerSample.maxHash {
				return nil
			}
			// Map reports a bad key. Whether a row is encoded here depends on timing.
			if _, rangeKey, err := encoder.encodeRow(row, sortkey.GetLineSeparator(chunk)); err == nil {
				workerSample.add(hash, rangeKey)
			}
			return nil
		}
	})
	if err != nil {
		return err
	}
	marker := ""
	if keys.Presence.FindMissing(false) != nil {
		marker = missingKeyMarker
	}
	out := bufio.NewWriter(s.Out)
	for _, hash := range merged.trimToSize() {
		_, _ = fmt.Fprintf(out, "%s%016x\t%s\n", marker, hash, merged.rangeKeys[hash]) // Flush returns the error
	}
	return out.Flush()
}

// parseSampleLine parses a line that Sample printed.
func parseSampleLine(line []byte) (hash uint64, rangeKey []byte, isKeyMissing bool, err error) {
	line, isKeyMissing = bytes.CutPrefix(line, []byte(missingKeyMarker))
	digits, rangeKey, _ := bytes.Cut(line, []byte{'\t'})
	hash, err = strconv.ParseUint(string(digits), 16, 64)
	if err != nil || len(digits) != 16 {
		return 0, nil, false, errors.New("this is not a row of a sample; give the output of mr-partition sample")
	}
	return hash, rangeKey, isKeyMissing, nil
}
