package streaming

import (
	"slices"
	"strconv"
)

// Job is a validated command line, limited to what can run without Java.
type Job struct {
	Properties Properties
	Input      Input
	Output     Output
	CacheFiles []CacheFile
	CommandEnv []string // NAME=value, from -cmdenv

	Mapper, Combiner, Reducer Step
	ReducerCount              int // 0 in a map-only job

	// A combiner uses the reducer's formatter and parser.
	MapInput, ReduceInput   KeyValueFormatter
	MapOutput, ReduceOutput KeyValueParser

	Partitioner Partitioner
	Comparator  Comparator

	// TypeMismatchErr, if not nil, fails the job at the identity mapper's first record.
	TypeMismatchErr  error
	IgnoresExitCode  bool
	ReporterPrefix   string
	MaxCounters      int
	MaxCounterGroups int

	// Warnings describe the settings that Hadoop silently ignores or misreads.
	Warnings []string

	commandLine CommandLine
}

// Step is a mapper, combiner or reducer. The zero Step is the identity function.
type Step struct {
	Command     string // as on the command line
	Args        []string
	IsAggregate bool // -reducer aggregate
	HasFileArgs bool // Args ends with the files of a packed split, which replace stdin
}

// IsCommand reports whether the step runs an external program.
func (s Step) IsCommand() bool { return s.Args != nil }

// Output describes the job's part files.
type Output struct {
	Dir          string
	Separator    string
	CodecSuffix  string // empty if the output is not compressed
	IsLazy       bool   // omit empty part files
	MarksSuccess bool   // write _SUCCESS
}

// NewJob interprets a command line. It returns an error for features that only Hadoop has.
func NewJob(line CommandLine) (*Job, error) {
	b := newJobBuilder(line)
	b.configureProperties()
	b.rejectUnsupported()
	b.configureInput()
	b.configureOutput()
	b.configureCacheFiles()
	b.configureCommandEnv()
	b.configureSteps()
	b.configureSeparators()
	b.configurePartitioner()
	b.configureComparator()
	b.IgnoresExitCode = !b.getBoolean("stream.non.zero.exit.is.failure", true)
	b.ReporterPrefix = b.getString("stream.stderr.reporter.prefix", "reporter:")
	b.MaxCounters = b.getInt("mapreduce.job.counters.max", 120)
	b.MaxCounterGroups = b.getInt("mapreduce.job.counters.groups.max", 50)
	b.warnOfIgnoredSettings()
	b.warnOfMisspelledProperties()
	return b.Job, b.err
}

// WithReducerCount returns a copy of a job that has reducers, with another number of them.
func (j *Job) WithReducerCount(reducerCount int) (*Job, error) {
	// The partitioner's options are parsed only if there are several reducers. The first -numReduceTasks counts.
	option := Option{"numReduceTasks", []string{strconv.Itoa(reducerCount)}}
	reparsed, err := NewJob(slices.Concat(CommandLine{option}, j.commandLine))
	job := *j
	job.ReducerCount = reducerCount
	job.Partitioner = reparsed.Partitioner
	return &job, err
}
