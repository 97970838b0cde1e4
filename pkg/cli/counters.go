package cli

import (
	"fmt"
	"io"

	"mrkit/pkg/hadoop/stage"
)

type counter struct {
	name  string
	value int64
}

// AddCounter adds increment to a counter, which is printed for --stats or, in a Streaming task, sent to Hadoop.
func (e *Env) AddCounter(name string, increment int64) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for i := range e.counters {
		if e.counters[i].name == name {
			e.counters[i].value += increment
			return
		}
	}
	e.counters = append(e.counters, counter{name, increment})
}

// warnAboutInput reports the rows that the reader dropped, or that may be unintended.
func (e *Env) warnAboutInput() {
	badRowCount := e.inputStats.BadRows.Load()
	if badRowCount > 0 {
		e.Warn("skipped " + formatCount(badRowCount, "bad row"))
		e.AddCounter("bad rows", badRowCount)
	}
	emptyRowCount := e.inputStats.EmptyRows.Load()
	if emptyRowCount > 0 {
		e.Warn("read " + formatCount(emptyRowCount, "empty row") + " as data; --skip-empty drops such rows")
	}
}

// printCounters prints the standard counters and then the tool's, for --stats or in Hadoop's reporter format.
func (e *Env) printCounters(out io.Writer) {
	format := "%s\t%s\t%d\n"
	if stage.InTask() {
		format = "reporter:counter:%s,%s,%d\n"
	} else if !e.showStats {
		return
	}
	for _, counter := range append(e.getStandardCounters(), e.counters...) {
		_, _ = fmt.Fprintf(out, format, e.toolName, counter.name, counter.value) // stderr's failure cannot be reported
	}
}

func (e *Env) getStandardCounters() []counter {
	var counters []counter
	inputRowCount := e.inputStats.Lines.Load()
	spillStats := e.Budget.Stats
	if e.output != nil || inputRowCount > 0 {
		counters = append(counters,
			counter{"rows in", inputRowCount},
			counter{"rows out", e.outputRowCount.Load()},
			counter{"spills", spillStats.Spills.Load()})
	}
	if spillStats.Spills.Load() > 0 {
		counters = append(counters,
			counter{"spilled bytes", spillStats.SpilledBytes.Load()},
			counter{"merge passes", spillStats.MergePasses.Load()})
	}
	return counters
}

// formatCount returns, for example, "1 row" or "2 rows".
func formatCount(count int64, noun string) string {
	if count != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", count, noun)
}
