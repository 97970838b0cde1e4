package report

// Horizontal positions are percentages and vertical ones are pixels, so a chart fits any window without scaling its
// text.

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
)

// bar is a rectangle of a chart.
type bar struct {
	XPercent, WidthPercent float64
	Y, Height              int
	Class                  string
	Tooltip                Text
}

type tick struct {
	XPercent float64
	Label    string
}

// timeline has a lane for each slot, and a bar for each task.
type timeline struct {
	Bars       []bar
	Ticks      []tick
	Height     int // of the lanes
	Notes      []string
	HasReduces bool
}

// balanceChart shows the rows of each reducer.
type balanceChart struct {
	Summary  string
	Rows     []reducerRow // if there are few reducers
	Columns  []bar        // otherwise
	Caption  string       // for Columns
	Keys     []keyRow
	MaxLabel string
}

type reducerRow struct {
	Partition
	Percent float64
}

type keyRow struct {
	HeavyKey
	Percent float64
	Share   string // of all reducers' rows
}

// computeBarPercent gives a visible length to every value above 0.
func computeBarPercent[T int64 | float64](value, maxValue T) float64 {
	const minVisiblePercent = 0.3
	if value <= 0 {
		return 0
	}
	return roundPercent(max(minVisiblePercent, 100*float64(value)/float64(maxValue)))
}

func roundPercent(percent float64) float64 { return math.Round(100*percent) / 100 }

// newTimeline returns nil if no task ran.
func newTimeline(trace *Trace) *timeline {
	var totalSeconds float64
	laneCount := 0
	for _, task := range slices.Concat(trace.Map.Tasks, trace.Reduce.Tasks) {
		totalSeconds = max(totalSeconds, task.EndSeconds)
		laneCount = max(laneCount, task.Slot+1)
	}
	if totalSeconds <= 0 {
		return nil
	}
	const maxLaneHeight, minLaneHeight, preferredHeight = 28, 6, 400
	laneHeight := max(minLaneHeight, min(maxLaneHeight, preferredHeight/laneCount))
	chart := &timeline{
		Ticks:      computeTicks(totalSeconds),
		Height:     laneCount * laneHeight,
		HasReduces: len(trace.Reduce.Tasks) > 0,
	}
	chart.addPhase("map", trace.Map, totalSeconds, laneHeight)
	chart.addPhase("reduce", trace.Reduce, totalSeconds, laneHeight)
	return chart
}

func (t *timeline) addPhase(name string, phase Phase, totalSeconds float64, laneHeight int) {
	if len(phase.Tasks) == 0 {
		return
	}
	laneTaskCounts := map[int]int{}
	var durations []float64
	for _, task := range phase.Tasks {
		seconds := task.EndSeconds - task.StartSeconds
		durations = append(durations, seconds)
		// Alternate shades separate a lane's tasks, however narrow they are.
		shade := laneTaskCounts[task.Slot] % 2
		laneTaskCounts[task.Slot]++
		outcome := formatQuantity(task.InputRows, "input row")
		if task.State != Succeeded {
			outcome = string(task.State)
		}
		t.Bars = append(t.Bars, bar{
			XPercent:     roundPercent(100 * task.StartSeconds / totalSeconds),
			WidthPercent: max(0.1, roundPercent(100*seconds/totalSeconds)),
			Y:            task.Slot*laneHeight + 1,
			Height:       laneHeight - 2,
			Class:        fmt.Sprintf("%s shade%d %s", name, shade, task.State),
			Tooltip:      task.Name + Text(": "+formatSeconds(seconds)+", "+outcome),
		})
	}
	t.Notes = append(t.Notes, describePhase(name, phase.TaskCount, durations))
}

func describePhase(name string, taskCount int, durations []float64) string {
	tasks := formatQuantity(taskCount, name+" task")
	if len(durations) < taskCount {
		tasks = fmt.Sprintf("%d of %s shown", len(durations), tasks)
	}
	if len(durations) == 1 {
		return fmt.Sprintf("%s: %s.", tasks, formatSeconds(durations[0]))
	}
	slices.Sort(durations)
	median := durations[(len(durations)-1)/2]
	slowest := durations[len(durations)-1]
	return fmt.Sprintf("%s: median %s, slowest %s.", tasks, formatSeconds(median), formatSeconds(slowest))
}

// computeTicks uses an interval of 1, 2 or 5 times a power of ten.
func computeTicks(totalSeconds float64) []tick {
	const maxTickCount = 8
	const maxLabelPercent = 94 // a later label would be clipped
	totalMilliseconds := 1000 * totalSeconds
	interval := 1.0
	for step := 0; totalMilliseconds/interval > maxTickCount; step++ {
		interval *= []float64{2, 2.5, 2}[step%3]
	}
	var ticks []tick
	for milliseconds := 0.0; 100*milliseconds/totalMilliseconds < maxLabelPercent; milliseconds += interval {
		label := strconv.FormatFloat(milliseconds/1000, 'f', -1, 64) + " s"
		if totalSeconds < 1 {
			label = strconv.FormatFloat(milliseconds, 'f', -1, 64) + " ms"
		}
		ticks = append(ticks, tick{roundPercent(100 * milliseconds / totalMilliseconds), label})
	}
	return ticks
}

func comparePartitions(a, b Partition) int { return cmp.Compare(a.RowCount, b.RowCount) }

// newBalanceChart returns nil if no row reached a reducer.
func newBalanceChart(trace *Trace) *balanceChart {
	const maxTableRows = 16
	totalRows := trace.countShuffledRows()
	if totalRows == 0 {
		return nil
	}
	maxRowCount := slices.MaxFunc(trace.Partitions, comparePartitions).RowCount
	chart := &balanceChart{Summary: describeBalance(trace.Partitions, maxRowCount, totalRows)}
	if len(trace.Partitions) > maxTableRows {
		chart.addColumns(trace.Partitions, maxRowCount)
	} else {
		for _, partition := range trace.Partitions {
			chart.Rows = append(chart.Rows, reducerRow{partition, computeBarPercent(partition.RowCount, maxRowCount)})
		}
	}
	for _, key := range trace.HeaviestKeys {
		percent := computeBarPercent(key.RowCount, trace.HeaviestKeys[0].RowCount)
		chart.Keys = append(chart.Keys, keyRow{key, percent, formatPercent(key.RowCount, totalRows)})
	}
	return chart
}

func describeBalance(partitions []Partition, maxRowCount, totalRows int64) string {
	if len(partitions) == 1 {
		return "The only reducer gets every row."
	}
	index := slices.IndexFunc(partitions, func(partition Partition) bool { return partition.RowCount == maxRowCount })
	ratio := float64(maxRowCount) * float64(len(partitions)) / float64(totalRows)
	if ratio < 1.1 {
		return "The rows are evenly divided: no reducer is 10% above the mean."
	}
	return fmt.Sprintf("Reducer %d gets the most rows, %.1f times the mean. A job ends when its slowest reducer does, "+
		"and all rows of a key go to one reducer, so more reducers cannot divide a heavy key.", index, ratio)
}

// addColumns draws a column for each reducer or, if there are very many, for the largest of each range of reducers.
func (c *balanceChart) addColumns(partitions []Partition, maxRowCount int64) {
	const maxColumnCount, chartHeight = 256, 120
	rangeSize := (len(partitions) + maxColumnCount - 1) / maxColumnCount
	columnPercent := 100 / math.Ceil(float64(len(partitions))/float64(rangeSize))
	for start := 0; start < len(partitions); start += rangeSize {
		members := partitions[start:min(len(partitions), start+rangeSize)]
		largest := slices.MaxFunc(members, comparePartitions)
		height := int(math.Ceil(chartHeight * float64(largest.RowCount) / float64(maxRowCount)))
		index := start + slices.Index(members, largest)
		c.Columns = append(c.Columns, bar{
			XPercent:     roundPercent(float64(len(c.Columns)) * columnPercent),
			WidthPercent: roundPercent(0.85 * columnPercent),
			Y:            chartHeight - height,
			Height:       height,
			Class:        "reduce",
			Tooltip:      Text(fmt.Sprintf("reducer %d: %s", index, formatQuantity(largest.RowCount, "row"))),
		})
	}
	c.MaxLabel = formatQuantity(maxRowCount, "row")
	c.Caption = fmt.Sprintf("Reducers 0 to %d, from left to right.", len(partitions)-1)
	if rangeSize > 1 {
		c.Caption += fmt.Sprintf(" A column is the largest of %d.", rangeSize)
	}
}
