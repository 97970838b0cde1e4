package local

import (
	"bufio"
	"fmt"
	"io"
	"strings"

	"mrkit/pkg/hadoop/streaming"
)

const (
	maxTailLines    = 20
	maxLogLineBytes = 16 << 10
)

// taskLog reads a command's stderr. It interprets the reporter: lines and forwards the others, except for the last
// maxTailLines, which are buffered for the error message in case the command fails.
type taskLog struct {
	*task
	tail            []string
	commandCounters streaming.Counters
}

func (l *taskLog) readStderr(stderr io.Reader) error {
	l.commandCounters = streaming.Counters{}
	lines := bufio.NewScanner(streaming.NormalizeNewlines(stderr))
	lines.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		advance, line, err := bufio.ScanLines(data, atEOF)
		if advance == 0 && len(data) >= maxLogLineBytes {
			return len(data), data, nil
		}
		return advance, line, err
	})
	for lines.Scan() {
		if report, ok := strings.CutPrefix(lines.Text(), l.job.ReporterPrefix); ok {
			if err := l.handleReport(report); err != nil {
				return err
			}
			continue
		}
		if len(l.tail) == maxTailLines {
			l.forwardLines(l.tail[:1])
			l.tail = l.tail[1:]
		}
		l.tail = append(l.tail, lines.Text())
	}
	return lines.Err()
}

// handleReport interprets status:TEXT or counter:GROUP,NAME,AMOUNT.
func (l *taskLog) handleReport(report string) error {
	kind, rest, _ := strings.Cut(report, ":")
	if kind == "status" {
		l.latestStatus.Store(&rest)
		return nil
	}
	counter, amount, ok := streaming.ParseCounter(rest)
	if kind != "counter" || !ok {
		l.warnOfMalformedReport(report)
		return nil
	}
	if l.discardsOutput {
		return nil
	}
	_, isKnown := l.commandCounters[counter]
	l.commandCounters[counter] += amount
	if isKnown {
		return nil
	}
	return l.job.CheckCounterLimits(l.commandCounters)
}

// warnOfMalformedReport warns only of the job's first one.
func (l *taskLog) warnOfMalformedReport(report string) {
	_, isRepeated := l.issuedWarnings.LoadOrStore("malformed report", true)
	if !isRepeated {
		const format = "%.100q and lines like it are ignored; write %scounter:GROUP,NAME,AMOUNT or %[2]sstatus:TEXT"
		l.warnOnce(fmt.Sprintf(format, l.job.ReporterPrefix+report, l.job.ReporterPrefix))
	}
}

func (l *taskLog) forwardLines(lines []string) {
	if len(lines) > 0 && !l.isRerun() { // a rerun would repeat the job's log
		_, _ = io.WriteString(l.options.Log, strings.Join(lines, "\n")+"\n") // a log error does not fail the job
	}
}

// flush forwards the tail and the counters of a command that succeeded.
func (l *taskLog) flush() {
	l.forwardLines(l.tail)
	for counter, amount := range l.commandCounters {
		l.taskCounters[counter] += amount
	}
}

// formatTail returns the suffix for the error message of a command that failed.
func (l *taskLog) formatTail() string {
	if len(l.tail) == 0 {
		return ""
	}
	return "\nthe end of its stderr:\n  " + strings.Join(l.tail, "\n  ")
}
