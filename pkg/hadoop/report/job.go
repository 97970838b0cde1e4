// Package report describes what Streaming jobs did, and renders that as one HTML page that needs no script and no
// network.
//
// Read job.go first: a Job is the page's input, and can be saved as a line of JSON. The local engine adds a Trace
// (trace.go), whose size does not depend on the job's data. page.go and charts.go compute what page.html prints.
package report

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mrkit/pkg/hadoop/streaming"
)

// Job is the record of one job.
type Job struct {
	Name       Text
	IsOnHadoop bool
	Inputs     []Text
	OutputDir  Text

	Mapper, Combiner, Reducer Command
	ReducerCount              int

	Seconds  float64
	Error    Text // empty if the job succeeded
	Log      Text // the end of Hadoop's log, if the job failed there
	Warnings []Text
	Counters []Counter
	Trace    Trace // empty on Hadoop
}

// Command is a mapper, a combiner or a reducer.
type Command struct {
	Line    Text // empty if the command line has none
	Scripts []Script
}

// Script is a shipped file that a Command runs.
type Script struct{ Name, Source Text }

// Counter is a counter's final value.
type Counter struct {
	Group, Name Text
	Value       int64
}

// NewJob returns the record of a job that has not run yet.
func NewJob(line streaming.CommandLine) *Job {
	settings, _ := streaming.NewJob(line) // the engine reports errors, and Hadoop accepts more than NewJob does
	newCommand := func(option string) Command {
		command := line.GetValue(option)
		return Command{Line: Text(command), Scripts: readScripts(line.UnqualifyProgram(command), settings.CacheFiles)}
	}
	job := &Job{
		Name:         Text(settings.Properties.Get("mapreduce.job.name")),
		OutputDir:    Text(line.GetValue("output")),
		Mapper:       newCommand("mapper"),
		Combiner:     newCommand("combiner"),
		Reducer:      newCommand("reducer"),
		ReducerCount: settings.ReducerCount,
	}
	for _, input := range line.GetValues("input") {
		job.Inputs = append(job.Inputs, Text(input))
	}
	return job
}

// readScripts returns the short scripts among cacheFiles that command names. Other files may be large or private data.
func readScripts(command string, cacheFiles []streaming.CacheFile) []Script {
	const maxScriptBytes = 16 << 10
	suffixes := []string{".sh", ".bash", ".awk", ".sed", ".py", ".pl", ".rb", ".js", ".R"}
	var scripts []Script
	for _, file := range cacheFiles {
		info, err := os.Stat(file.Path)
		if err != nil || !info.Mode().IsRegular() || info.Size() > maxScriptBytes {
			continue
		}
		if !streaming.HasToken(command, file.Name) {
			continue
		}
		source, _ := os.ReadFile(file.Path) // the engine reports an unreadable file
		if slices.Contains(suffixes, filepath.Ext(file.Name)) || strings.HasPrefix(string(source), "#!") {
			scripts = append(scripts, Script{Name: Text(file.Name), Source: Text(source)})
		}
	}
	return scripts
}

// SetResult records how the job ended. The counters of a failed job are those of its finished tasks.
func (j *Job) SetResult(counters streaming.Counters, err error) {
	for _, counter := range counters.ListSorted() {
		j.Counters = append(j.Counters, Counter{Text(counter.Group), Text(counter.Name), counters[counter]})
	}
	if err != nil {
		j.Error = Text(err.Error())
	}
}

// AddWarning records a message, unless the job has many already.
func (j *Job) AddWarning(message string) {
	const maxWarnings = 20
	if len(j.Warnings) < maxWarnings {
		j.Warnings = append(j.Warnings, Text(message))
	}
}

// getCounter returns 0 for a counter that the job lacks.
func (j *Job) getCounter(counter streaming.Counter) int64 {
	for _, entry := range j.Counters {
		if entry.Group == Text(counter.Group) && entry.Name == Text(counter.Name) {
			return entry.Value
		}
	}
	return 0
}

// AppendToFile adds the job as a line of JSON. It makes one write, so that concurrent jobs may share the file.
func (j *Job) AppendToFile(path string) error {
	line, err := json.Marshal(j)
	if err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	_, err = file.Write(append(line, '\n'))
	return errors.Join(err, file.Close())
}

// ReadJobs reads a file that AppendToFile has written.
func ReadJobs(path string) ([]*Job, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // read-only
	decoder := jsontext.NewDecoder(file)
	var jobs []*Job
	for {
		job := new(Job)
		err := json.UnmarshalDecode(decoder, job, json.RejectUnknownMembers(true))
		if errors.Is(err, io.EOF) {
			return jobs, nil
		}
		if err != nil {
			return nil, fmt.Errorf("%s: record %d is not from this version of mr-run: %w; name a new file",
				path, len(jobs)+1, err)
		}
		jobs = append(jobs, job)
	}
}

// CheckDataFile returns an error if the file at path has other content than jobs, so that nothing is appended to it.
// It reads only the start, and accepts a path that does not exist.
func CheckDataFile(path string) error {
	const expectedPrefix = `{"Name":`
	file, err := os.Open(path)
	if err != nil {
		return nil //nolint:nilerr // the caller's attempt to create it reports any other error
	}
	defer file.Close() //nolint:errcheck // read-only
	prefix := make([]byte, len(expectedPrefix))
	length, _ := file.ReadAt(prefix, 0)
	if length > 0 && string(prefix) != expectedPrefix {
		return fmt.Errorf("%s is not a file of mr-run's job records; name a new file", path)
	}
	return nil
}
