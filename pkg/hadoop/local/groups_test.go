package local

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"mrkit/internal/must"
	"mrkit/pkg/hadoop/report"
	"mrkit/pkg/hadoop/streaming"
)

// Heavy keys span batches, ranges and spilled runs, and the lightest of the heaviest keys have equal counts.
func TestGroupsMatchNaiveCounts(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	zipf := rand.NewZipf(random, 1.3, 1, 20_000)
	rowCounts := map[string]int64{}
	var inputs [4]strings.Builder
	addRow := func(key string) {
		rowCounts[key]++
		inputs[random.IntN(len(inputs))].WriteString(key + "\t1\n")
	}
	for range 100_000 {
		addRow(fmt.Sprint("LongValueSum:", zipf.Uint64()*7919%20_011))
	}
	for index := range 8 * 2500 {
		addRow(fmt.Sprintf("LongValueSum:%d\x01", index%8*1111))
	}
	partitioner := streaming.NewFirstFieldPartitioner(3)
	var expected report.HeaviestKeys
	for _, key := range slices.Sorted(maps.Keys(rowCounts)) {
		reducer := partitioner.Partition([]byte(key))
		expected = append(expected, report.HeavyKey{Key: report.Text(key), RowCount: rowCounts[key], Reducer: reducer})
	}
	slices.SortStableFunc(expected, func(a, b report.HeavyKey) int {
		return cmp.Or(cmp.Compare(b.RowCount, a.RowCount), cmp.Compare(a.Reducer, b.Reducer))
	})

	job := newTestJob(t, inputs[0].String(), inputs[1].String(), inputs[2].String(), inputs[3].String())
	job.options.Budget.Jobs = 9
	for _, reducer := range []string{"cat", "aggregate"} {
		for _, job.options.Budget.Bytes = range []int{2 << 20, 64 << 20} {
			must.Succeed(t, os.RemoveAll("out"))
			counters := job.mustRunJob("-D", "num.key.fields.for.partition=1", "-mapper", "cat", "-reducer", reducer,
				"-numReduceTasks", "3", "-partitioner", "org.apache.hadoop.mapred.lib.KeyFieldBasedPartitioner")
			checkCounters(t, counters, streaming.Counters{streaming.ReduceInputGroups: int64(len(rowCounts))})
			if !slices.Equal(job.trace.HeaviestKeys, expected[:10]) {
				t.Errorf("-reducer %s: got %v, expected %v", reducer, job.trace.HeaviestKeys, expected[:10])
			}
		}
	}
}
