package cluster

import (
	"bufio"
	"errors"
	"io"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"

	"mrkit/pkg/hadoop/streaming"
)

// clientLog parses and forwards the output of Hadoop's client, which ends with the job's counters:
//
//	... INFO mapreduce.Job: Counters: 31
//	TAB group
//	TAB TAB name=value
type clientLog struct {
	out           io.Writer
	isBuffered    bool // keep the last maxBufferedLines until flush
	bufferedLines []string
	tail          []string // the last maxTailLines that are not stack frames

	jobID, progress atomic.Pointer[string]
	counters        streaming.Counters // nil until a counter list starts
	counterGroup    string
	isInCounterList bool
}

const (
	maxBufferedLines = 300
	maxTailLines     = 40
)

// ErrNoCounters is for a caller that needs counters when Client.Run has returned none.
var ErrNoCounters = errors.New("the job was submitted, but Hadoop's client printed no counters; " +
	"remove -background, and log mapreduce.Job at level INFO")

var (
	counterListPattern = regexp.MustCompile(`Counters: \d+$`)
	jobIDPattern       = regexp.MustCompile(`Running job: (job_\w+)`)
	progressPattern    = regexp.MustCompile(`map \d+% reduce \d+%`)
)

func (l *clientLog) readLines(r io.Reader) error {
	lines := bufio.NewReader(r)
	for {
		line, err := lines.ReadString('\n')
		if line != "" && !l.parseCounterLine(strings.TrimRight(line, "\r\n")) {
			l.handleLogLine(line)
		}
		if err == io.EOF {
			return nil
		}
		if err != nil {
			return err
		}
	}
}

// parseCounterLine reports whether line belongs to a counter list.
func (l *clientLog) parseCounterLine(line string) bool {
	if counterListPattern.MatchString(line) {
		// In local mode each task prints a list, and the job's comes last.
		l.counters = streaming.Counters{}
		l.isInCounterList = true
		return true
	}
	l.isInCounterList = l.isInCounterList && strings.HasPrefix(line, "\t")
	if !l.isInCounterList {
		return false
	}
	entry, isCounter := strings.CutPrefix(line, "\t\t")
	if !isCounter {
		l.counterGroup = line[1:]
		if strings.HasSuffix(line, " Format Counters ") { // two of Hadoop's group names end with a stray space
			l.counterGroup = strings.TrimSpace(line)
		}
	} else if name, digits, found := strings.CutLast(entry, "="); found {
		if value, err := strconv.ParseInt(digits, 10, 64); err == nil {
			l.counters[streaming.Counter{Group: l.counterGroup, Name: name}] = value
		}
	}
	return true
}

func (l *clientLog) handleLogLine(line string) {
	match := jobIDPattern.FindStringSubmatch(line)
	if match != nil {
		l.jobID.Store(&match[1])
	}
	progress := progressPattern.FindString(line)
	if progress != "" {
		l.progress.Store(&progress)
	}
	if !strings.HasPrefix(line, "\tat ") {
		l.tail = append(l.tail[max(0, len(l.tail)+1-maxTailLines):], line)
	}
	l.bufferedLines = append(l.bufferedLines, line)
	if !l.isBuffered {
		l.flush()
	} else if len(l.bufferedLines) > maxBufferedLines {
		l.bufferedLines = l.bufferedLines[1:]
	}
}

func (l *clientLog) flush() {
	_, _ = io.WriteString(l.out, strings.Join(l.bufferedLines, "")) // a log error does not fail the job
	l.bufferedLines = nil
}
