package cli

import (
	"errors"
	"fmt"
	"io"
	"os"

	"mrkit/pkg/table/sink"
)

const (
	statusSuccess = 0
	statusFailure = 1
	statusUsage   = 2
)

// ErrQuietFailure ends a tool with status 1 and no message.
var ErrQuietFailure = errors.New("quiet failure")

// StatusError is an error with an exit status other than 1.
type StatusError struct {
	Status int
	Err    error
}

func (e *StatusError) Error() string { return e.Err.Error() }

func (e *StatusError) Unwrap() error { return e.Err }

// NewUsageError marks err as a command-line error, which exits with status 2. It returns nil if err is nil.
func NewUsageError(err error) error {
	if err == nil {
		return nil
	}
	return &StatusError{Status: statusUsage, Err: err}
}

// Exit prints err, unless it is nil, and ends the process with the corresponding status.
func Exit(name string, err error) { os.Exit(reportError(os.Stderr, name, err)) }

// reportError prints err and returns the exit status. A closed pipe, as after "| head", is a success.
func reportError(out io.Writer, name string, err error) (status int) {
	if err == nil || errors.Is(err, sink.ErrClosedPipe) {
		return statusSuccess
	}
	if errors.Is(err, ErrQuietFailure) {
		return statusFailure
	}
	status = statusFailure
	if statusErr, ok := errors.AsType[*StatusError](err); ok {
		status, err = statusErr.Status, statusErr.Err
	}
	message := adaptHints(err.Error(), os.Getenv("MR_FLAG_NAMES"))
	_, _ = fmt.Fprintf(out, "%s: %s\n", name, message) // stderr's failure cannot be reported
	return status
}
