package streaming

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
)

// Counter identifies a counter.
type Counter struct{ Group, Name string }

// Counters are totals over tasks.
type Counters map[Counter]int64

// The groups of the counters that the framework maintains.
const (
	frameworkGroup    = "Map-Reduce Framework"
	inputFormatGroup  = "File Input Format Counters"
	outputFormatGroup = "File Output Format Counters"
)

// The framework's counters, under Hadoop's names.
var (
	MapInputRecords      = Counter{frameworkGroup, "Map input records"}
	MapOutputRecords     = Counter{frameworkGroup, "Map output records"}
	CombineInputRecords  = Counter{frameworkGroup, "Combine input records"}
	CombineOutputRecords = Counter{frameworkGroup, "Combine output records"}
	ReduceInputRecords   = Counter{frameworkGroup, "Reduce input records"}
	ReduceOutputRecords  = Counter{frameworkGroup, "Reduce output records"}

	MapOutputBytes             = Counter{frameworkGroup, "Map output bytes"}
	MapOutputMaterializedBytes = Counter{frameworkGroup, "Map output materialized bytes"}
	ReduceShuffleBytes         = Counter{frameworkGroup, "Reduce shuffle bytes"}
	ReduceInputGroups          = Counter{frameworkGroup, "Reduce input groups"}
	SpilledRecords             = Counter{frameworkGroup, "Spilled Records"}
	BytesRead                  = Counter{inputFormatGroup, "Bytes Read"}
	BytesWritten               = Counter{outputFormatGroup, "Bytes Written"}
)

// NewCounters returns the framework's counters that the job has, all 0.
func (j *Job) NewCounters() Counters {
	counters := Counters{MapInputRecords: 0, MapOutputRecords: 0, SpilledRecords: 0, BytesRead: 0, BytesWritten: 0}
	if j.ReducerCount > 0 {
		maps.Copy(counters, Counters{
			MapOutputBytes: 0, MapOutputMaterializedBytes: 0, CombineInputRecords: 0, CombineOutputRecords: 0,
			ReduceShuffleBytes: 0, ReduceInputGroups: 0, ReduceInputRecords: 0, ReduceOutputRecords: 0,
		})
	}
	return counters
}

func (c Counter) isBuiltIn() bool {
	return c.Group == frameworkGroup || c.Group == inputFormatGroup || c.Group == outputFormatGroup
}

// ParseCounter reads GROUP,NAME,AMOUNT, which follows reporter:counter: on a task's stderr.
func ParseCounter(report string) (counter Counter, amount int64, ok bool) {
	fields := strings.Split(strings.TrimRight(trimJava(string(toJavaText([]byte(report)))), ","), ",")
	if len(fields) != 3 {
		return Counter{}, 0, false
	}
	amount, err := strconv.ParseInt(fields[2], 10, 64)
	return Counter{truncateName(fields[0], 128), truncateName(fields[1], 64)}, amount, err == nil
}

// truncateName applies Hadoop's limit on a name's length in UTF-16 code units.
func truncateName(name string, maxUnits int) string {
	if len(name) > maxUnits {
		units := utf16.Encode([]rune(name))
		if len(units) > maxUnits {
			return string(utf16.Decode(units[:maxUnits-1]))
		}
	}
	return name
}

// The built-in counters and groups that count against a job's limits. The other built-in counters are exempt.
const (
	builtInCounterCount = 8
	builtInGroupCount   = 3
)

// CheckCounterLimits returns an error if Hadoop would fail the job for having too many counters.
func (j *Job) CheckCounterLimits(counters Counters) error {
	userCounterCount := 0
	groups := map[string]bool{}
	for counter := range counters {
		if !counter.isBuiltIn() {
			userCounterCount++
			groups[counter.Group] = true
		}
	}
	if userCounterCount > 0 && userCounterCount+builtInCounterCount > j.MaxCounters {
		return fmt.Errorf("too many counters: Hadoop allows %d, of which %d are built in; "+
			"use fewer, or increase mapreduce.job.counters.max", j.MaxCounters, builtInCounterCount)
	}
	if userCounterCount > 0 && len(groups)+builtInGroupCount > j.MaxCounterGroups {
		return fmt.Errorf("too many counter groups: Hadoop allows %d, of which %d are built in; "+
			"use fewer, or increase mapreduce.job.counters.groups.max", j.MaxCounterGroups, builtInGroupCount)
	}
	return nil
}

// ListSorted returns the counters by group and name.
func (c Counters) ListSorted() []Counter {
	return slices.SortedFunc(maps.Keys(c), func(a, b Counter) int {
		return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(a.Name, b.Name))
	})
}

// Print writes a line "group TAB name TAB value" for each counter, sorted by group and name.
func (c Counters) Print(w io.Writer) error {
	var text []byte
	tabReplacer := strings.NewReplacer("\t", " ")
	for _, counter := range c.ListSorted() {
		group := tabReplacer.Replace(counter.Group)
		name := tabReplacer.Replace(counter.Name)
		text = fmt.Appendf(text, "%s\t%s\t%d\n", group, name, c[counter])
	}
	_, err := w.Write(text)
	return err
}
