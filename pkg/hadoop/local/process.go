package local

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"

	"mrkit/pkg/hadoop/streaming"
	"mrkit/pkg/table/source"
)

const (
	// maxUnreadBytes is the capacity of Hadoop's buffer and a pipe. A command that leaves more input unread causes
	// a broken pipe on Hadoop.
	maxUnreadBytes = (128 + 64) << 10
	// maxTasksWithLargePipes keeps the pipes within Linux's per-user quota of 64 MiB, above which new pipes are tiny.
	maxTasksWithLargePipes = 24
	// stderrTimeout is how long a finished command's descendants may keep its stderr open.
	stderrTimeout = time.Second
)

// process is a running command, which leads its own process group.
type process struct {
	cmd                   *exec.Cmd
	stdin, stdout, stderr *os.File
	// stdinReadEnd stays open, so that an early exit leaves bytes that can be counted, and does not cause a broken
	// pipe that depends on timing.
	stdinReadEnd *os.File

	stopOnce sync.Once
	err      error
}

// runCommand runs a step's command. It calls writeInput with the command's stdin, and concurrently consumeLines with
// blocks of its stdout. role names the step in messages.
func (t *task) runCommand(
	role string, step streaming.Step, writeInput func(io.Writer) error, consumeLines func(lines []byte) error,
) error {
	p, err := t.startProcess(step)
	if err != nil {
		return fmt.Errorf("cannot start the %s `%s`: %w%s", role, step.Command, err, t.getCommandHint(step))
	}
	groupID := p.cmd.Process.Pid
	defer context.AfterFunc(t.ctx, func() { p.stopOnError(t.ctx.Err()) })()

	log := &taskLog{task: t}
	var pipesDone, exited sync.WaitGroup
	pipesDone.Go(func() {
		p.stopOnError(writeInput(p.stdin))
		_ = p.stdin.Close() // stop may have closed it
	})
	pipesDone.Go(func() { p.stopOnError(log.readStderr(p.stderr)) })
	exited.Go(func() {
		err := p.cmd.Wait()
		if err != nil && !t.job.IgnoresExitCode {
			p.stop(fmt.Errorf("the %s `%s` ended with %w%s", role, step.Command, err, t.getCommandHint(step)))
		}
	})
	p.stopOnError(streaming.ForEachBlock(p.stdout, t.stdoutBuffer, getMaxLineBytes(t.budget.total), consumeLines))
	exited.Wait()

	killTimer := time.AfterFunc(stderrTimeout, func() { killGroup(groupID) })
	unreadBytes, err := io.Copy(io.Discard, io.LimitReader(p.stdinReadEnd, maxUnreadBytes+1))
	if unreadBytes > maxUnreadBytes {
		err = fmt.Errorf("broken pipe: the %s stopped reading before the end of its input; "+
			"make it read the rest, as with sh -c 'head; cat >/dev/null'", role)
	}
	p.stopOnError(err)
	pipesDone.Wait()
	killTimer.Stop()
	t.releaseProcess(p)

	if t.needsLargerBudget() {
		return streaming.ErrMemoryLimit
	}
	if p.err != nil {
		return fmt.Errorf("%w%s", p.err, log.formatTail())
	}
	log.flush()
	if unreadBytes > 0 {
		t.warnOnce("the " + role + " did not read all its input, which fails the job when the input is larger")
	}
	return nil
}

func (p *process) stopOnError(err error) {
	if err != nil {
		p.stop(err)
	}
}

// stop kills the process group and unblocks the goroutines on its pipes. Only the first call has an effect.
func (p *process) stop(cause error) {
	p.stopOnce.Do(func() {
		p.err = cause
		killGroup(p.cmd.Process.Pid)
		closeAll(p.stdin, p.stdout)
		_ = p.stderr.SetReadDeadline(time.Now().Add(stderrTimeout)) // for a descendant that has left the group
	})
}

// releaseProcess kills and reaps the remaining members of an exited command's group, and closes its pipes.
func (t *task) releaseProcess(p *process) {
	p.stop(nil)
	reapGroup(p.cmd.Process.Pid)
	t.processGroups.Delete(p.cmd.Process.Pid)
	t.recordGroup(0)
	closeAll(p.stderr, p.stdinReadEnd)
}

// closeAll closes files whose Close errors do not matter, such as pipes.
func closeAll(files ...*os.File) {
	for _, file := range files {
		_ = file.Close()
	}
}

func (t *task) startProcess(step streaming.Step) (*process, error) {
	program, err := t.findProgram(step.Args[0])
	if err != nil {
		return nil, err
	}
	p := new(process)
	var stdoutWriteEnd, stderrWriteEnd *os.File
	var pipeErrs [3]error
	p.stdinReadEnd, p.stdin, pipeErrs[0] = os.Pipe()
	p.stdout, stdoutWriteEnd, pipeErrs[1] = os.Pipe()
	p.stderr, stderrWriteEnd, pipeErrs[2] = os.Pipe()
	defer closeAll(stdoutWriteEnd, stderrWriteEnd)

	stdin := p.stdinReadEnd
	if step.HasFileArgs {
		// Reading this fails, so a command that ignores its arguments does not silently lose its input.
		stdin, err = os.OpenFile(os.DevNull, os.O_WRONLY, 0)
		defer closeAll(stdin)
	}
	startWithArgs := func(leadingArgs ...string) error {
		p.cmd = &exec.Cmd{
			Path:        leadingArgs[0],
			Args:        append(leadingArgs, step.Args[1:]...),
			Dir:         t.getWorkDir(),
			Env:         t.buildEnvironment(step),
			Stdin:       stdin,
			Stdout:      stdoutWriteEnd,
			Stderr:      stderrWriteEnd,
			SysProcAttr: &syscall.SysProcAttr{Setpgid: true},
		}
		return p.cmd.Start()
	}
	err = errors.Join(err, errors.Join(pipeErrs[:]...))
	if err == nil {
		if t.options.Budget.Jobs/t.budget.total.Jobs <= maxTasksWithLargePipes {
			source.EnlargePipe(p.stdin)
			source.EnlargePipe(p.stdout)
		}
		err = t.runUnlessAborted(func() error {
			err := startWithArgs(program)
			if errors.Is(err, syscall.ENOEXEC) { // a script with no #! line
				err = startWithArgs("/bin/sh", program)
			}
			if err == nil {
				t.processGroups.Store(p.cmd.Process.Pid, true)
				t.recordGroup(p.cmd.Process.Pid)
			}
			return err
		})
	}
	if err != nil {
		closeAll(p.stdinReadEnd, p.stdin, p.stdout, p.stderr)
		return nil, describeStartError(program, err)
	}
	return p, nil
}

func describeStartError(program string, err error) error {
	_, statErr := os.Stat(program)
	if statErr == nil && errors.Is(err, fs.ErrNotExist) {
		return errors.New("the interpreter in its #! line does not exist; " +
			"check that path, and that the script has no Windows line endings")
	}
	return err
}

// findProgram searches the task's working directory, then PATH.
func (t *task) findProgram(name string) (string, error) {
	if filepath.IsAbs(name) {
		return name, nil
	}
	cachedPath := filepath.Join(t.getWorkDir(), name)
	info, err := os.Stat(cachedPath)
	if err == nil && info.Mode().IsRegular() {
		return cachedPath, nil
	}
	if streaming.IsToolPath(name) { // package cluster would ship it
		return t.toAbsolutePath(name), nil
	}
	if !strings.Contains(name, "/") {
		if path, _, found := streaming.FindTool(name); found {
			return path, nil
		}
	}
	return "", fmt.Errorf("%s is neither in the task's working directory nor on PATH", name)
}

// getCommandHint detects two mistakes in a command that works in a shell: shell syntax, and a file that is not shipped.
func (t *task) getCommandHint(step streaming.Step) string {
	if step.HasFileArgs {
		return "; with --pack-files it must read the files in its arguments, and not stdin"
	}
	for _, arg := range step.Args {
		if arg == "|" || arg == ">" || arg == "<" || arg == "&&" {
			return fmt.Sprintf("; no shell interprets the command, so for %s wrap it in sh -c '...'", arg)
		}
		info, err := os.Stat(arg)
		_, workDirErr := os.Stat(filepath.Join(t.getWorkDir(), arg))
		if err == nil && workDirErr != nil && !info.IsDir() && !filepath.IsAbs(arg) {
			return "; a task's working directory contains only shipped files, so " + t.getShippingHint(arg)
		}
	}
	return ""
}

// getShippingHint says how a task can get the file at path. Hadoop would ignore a second -files.
func (t *task) getShippingHint(path string) string {
	for _, file := range t.job.CacheFiles {
		if t.toAbsolutePath(file.Path) == t.toAbsolutePath(path) {
			return "call it " + file.Name
		}
	}
	if len(t.job.CacheFiles) > 0 {
		return fmt.Sprintf("add %s to the comma-separated list of -files and call it %s", path, filepath.Base(path))
	}
	return fmt.Sprintf("give -files %s before -input and call it %s", path, filepath.Base(path))
}
