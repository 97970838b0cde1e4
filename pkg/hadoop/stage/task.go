package stage

import (
	"os"
	"strconv"
)

// InTask reports whether the process runs inside a Hadoop Streaming task.
func InTask() bool {
	return os.Getenv("mapreduce_task_id") != "" || os.Getenv("mapreduce_task_attempt_id") != ""
}

// InLaterSplit reports whether stdin starts in the middle of a Streaming job's input file.
func InLaterSplit() bool { return GetIntProperty("mapreduce_map_input_start") > 0 }

// InputSplit returns the file that a Streaming mapper's stdin comes from, as a URI, and its offset there.
func InputSplit() (file string, offset int) {
	return os.Getenv("mapreduce_map_input_file"), GetIntProperty("mapreduce_map_input_start")
}

// InFirstTask reports whether the process is the first mapper or reducer of a Streaming job, or is outside any job.
func InFirstTask() bool { return GetIntProperty("mapreduce_task_partition") == 0 }

// InPartialSplit reports whether stdin is only a part of a Streaming job's input.
func InPartialSplit() bool { return InLaterSplit() || GetIntProperty("mapreduce_job_maps") > 1 }

// GetIntProperty returns a job property's value, or 0 if it is unset or Hadoop's -1.
func GetIntProperty(name string) int {
	value, _ := strconv.Atoi(os.Getenv(name))
	return max(value, 0)
}

// HasPartialInput reports whether the process is one of several mappers, or of several reducers, of a Streaming job.
func HasPartialInput() bool {
	if os.Getenv("mapreduce_task_ismap") == "false" {
		return GetIntProperty("mapreduce_job_reduces") > 1
	}
	return InPartialSplit()
}

// FindTabAppendingProperty returns the property under which the job appends a TAB to this task's lines that have none,
// when it writes them to its output. It returns "" if the job does not.
func FindTabAppendingProperty() string {
	phase := "reduce"
	if os.Getenv("mapreduce_task_ismap") == "true" {
		phase = "map"
	}
	isLastPhase := phase == "reduce" || os.Getenv("mapreduce_job_reduces") == "0"
	separator := os.Getenv("mapreduce_output_textoutputformat_separator")
	isKeyOnly := os.Getenv("stream_"+phase+"_output") == "keyonlytext"
	if !InTask() || !isLastPhase || isKeyOnly || separator != "" && separator != "\t" {
		return ""
	}
	return "stream." + phase + ".output"
}
