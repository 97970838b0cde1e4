package report

// This file turns jobs into the values that page.html prints. No value has one of html/template's trusted types, so
// everything is escaped.

import (
	"bufio"
	_ "embed" // for page.html
	"fmt"
	"html/template"
	"io"

	"github.com/dustin/go-humanize"

	"mrkit/pkg/hadoop/streaming"
)

//go:embed page.html
var pageTemplate string

type page struct {
	Title Text
	Jobs  []jobSection
}

type jobSection struct {
	*Job
	Number          int // from 1
	Heading         Text
	IsExpanded      bool
	HasCombinedRows bool
	TimePercent     float64 // of the slowest job's time
	Flow            []flowStage
	Timeline        *timeline
	Balance         *balanceChart

	InputRows, ShuffledRows, OutputRows int64
}

// flowStage is the data at one Stage, and the step that produces it.
type flowStage struct {
	StepName, StepDescription string // empty for the job's input
	Command                   Command
	Name, Note                string
	RowCount, ByteCount       int64
	RowPercent, BytePercent   float64 // of the largest stage's
	SampleRows                []Text
}

// WritePage writes the page for jobs, in the order in which they ran.
func WritePage(out io.Writer, jobs []*Job) error {
	functions := template.FuncMap{
		"formatCount": humanize.Comma, "formatBytes": formatBytes, "formatSeconds": formatSeconds,
		"formatQuantity": formatQuantity[int64],
	}
	parsed, err := template.New("page").Funcs(functions).Parse(pageTemplate)
	if err != nil {
		return err
	}
	buffered := bufio.NewWriterSize(out, 64<<10)
	if err := parsed.Execute(buffered, newPage(jobs)); err != nil {
		return err
	}
	return buffered.Flush()
}

func newPage(jobs []*Job) page {
	const maxExpandedJobs = 8
	var maxSeconds float64
	for _, job := range jobs {
		maxSeconds = max(maxSeconds, job.Seconds)
	}
	result := page{Title: Text(formatQuantity(len(jobs), "MapReduce job"))}
	for index, job := range jobs {
		section := newJobSection(job)
		section.Number = index + 1
		section.IsExpanded = len(jobs) <= maxExpandedJobs || job.Error != ""
		section.TimePercent = computeBarPercent(job.Seconds, maxSeconds)
		result.Jobs = append(result.Jobs, section)
	}
	if len(jobs) == 1 {
		result.Title = result.Jobs[0].Heading
	}
	return result
}

func newJobSection(job *Job) jobSection {
	flow := newFlow(job)
	section := jobSection{
		HasCombinedRows: job.getCounter(streaming.CombineInputRecords) > 0,
		Job:             job,
		Heading:         job.Name,
		Flow:            flow,
		Timeline:        newTimeline(&job.Trace),
		Balance:         newBalanceChart(&job.Trace),
		InputRows:       flow[0].RowCount,
		ShuffledRows:    flow[len(flow)-2].RowCount, // not printed for a map-only job
		OutputRows:      flow[len(flow)-1].RowCount,
	}
	if job.Name == "" {
		section.Heading = "MapReduce job: " + job.OutputDir
	}
	return section
}

func newFlow(job *Job) []flowStage {
	newStage := func(stage Stage, name string, rowCounter, byteCounter streaming.Counter) flowStage {
		return flowStage{
			Name:       name,
			RowCount:   job.getCounter(rowCounter),
			ByteCount:  job.getCounter(byteCounter),
			SampleRows: job.Trace.Samples[stage].Rows,
		}
	}
	input := newStage(MapInput, "Input", streaming.MapInputRecords, streaming.BytesRead)
	mapped := newStage(MapOutput, "Map output", streaming.MapOutputRecords, streaming.MapOutputBytes)
	if job.ReducerCount == 0 {
		mapped = newStage(JobOutput, "Output", streaming.MapOutputRecords, streaming.BytesWritten)
	}
	mapped.setStep("Map", job.Mapper, "Each task runs the mapper on one split of the input.", job.Trace.Map.TaskCount)
	flow := []flowStage{input, mapped}
	if job.ReducerCount == 0 {
		return scaleBars(flow)
	}

	if job.getCounter(streaming.CombineInputRecords) > 0 {
		combined := newStage(CombineOutput, "Combiner output", streaming.CombineOutputRecords,
			streaming.MapOutputMaterializedBytes)
		combined.setStep("Combine", job.Combiner, describeCombinerSavings(job), 0)
		flow = append(flow, combined)
	} else {
		// This includes the rows' headers, as the shuffle's size does, so that the data does not appear to grow.
		flow[1].ByteCount = job.getCounter(streaming.MapOutputMaterializedBytes)
	}
	shuffled := newStage(ReduceInput, "Reduce input", streaming.ReduceInputRecords, streaming.ReduceShuffleBytes)
	shuffled.setStep("Shuffle", Command{},
		"Each row goes to the reducer that its key hashes to, and is sorted by key.", 0)
	if job.Error != "" && shuffled.ByteCount > 0 { // the rows of a failed reducer are in no counter
		shuffled.RowCount = max(shuffled.RowCount, job.Trace.countShuffledRows())
	}
	keyCount := job.getCounter(streaming.ReduceInputGroups)
	if job.Error == "" {
		shuffled.Note = formatQuantity(keyCount, "distinct key")
	}
	output := newStage(JobOutput, "Output", streaming.ReduceOutputRecords, streaming.BytesWritten)
	output.setStep("Reduce", job.Reducer, "Each task runs the reducer on its keys, and writes one part file.",
		job.Trace.Reduce.TaskCount)
	return scaleBars(append(flow, shuffled, output))
}

// setStep omits a taskCount of 0, which is unknown.
func (s *flowStage) setStep(name string, command Command, description string, taskCount int) {
	s.StepName = name
	s.Command = command
	s.StepDescription = description
	if taskCount > 0 {
		s.StepDescription = formatQuantity(taskCount, "task") + ". " + description
	}
}

func describeCombinerSavings(job *Job) string {
	const introduction = "The combiner merges each map task's rows before the shuffle. "
	mapRows := job.getCounter(streaming.MapOutputRecords)
	savedRows := job.getCounter(streaming.CombineInputRecords) - job.getCounter(streaming.CombineOutputRecords)
	if savedRows <= 0 {
		return introduction + "It saved no rows."
	}
	text := fmt.Sprintf("%sIt saved %s (%s)", introduction, formatQuantity(savedRows, "row"),
		formatPercent(savedRows, mapRows))
	savedBytes := job.getCounter(streaming.MapOutputBytes) - job.getCounter(streaming.MapOutputMaterializedBytes)
	if savedBytes > 0 {
		text += " and about " + formatBytes(savedBytes)
	}
	return text + "."
}

func scaleBars(flow []flowStage) []flowStage {
	var maxRowCount, maxByteCount int64
	for _, stage := range flow {
		maxRowCount = max(maxRowCount, stage.RowCount)
		maxByteCount = max(maxByteCount, stage.ByteCount)
	}
	for i := range flow {
		flow[i].RowPercent = computeBarPercent(flow[i].RowCount, maxRowCount)
		flow[i].BytePercent = computeBarPercent(flow[i].ByteCount, maxByteCount)
	}
	return flow
}

// formatQuantity takes a noun whose plural ends in s.
func formatQuantity[T int | int64](count T, noun string) string {
	if count == 1 {
		return "1 " + noun
	}
	return humanize.Comma(int64(count)) + " " + noun + "s"
}

func formatBytes(byteCount int64) string { return humanize.Bytes(uint64(max(0, byteCount))) }

// formatPercent rounds down, so that only the whole is 100%.
func formatPercent(part, whole int64) string {
	permille := 1000 * part / max(1, whole)
	if permille == 0 {
		return "< 0.1%"
	}
	return fmt.Sprintf("%.1f%%", float64(permille)/10)
}

func formatSeconds(seconds float64) string {
	switch {
	case seconds < 0.01:
		return fmt.Sprintf("%.1f ms", 1000*seconds)
	case seconds < 1:
		return fmt.Sprintf("%.0f ms", 1000*seconds)
	}
	return fmt.Sprintf("%.1f s", seconds)
}
