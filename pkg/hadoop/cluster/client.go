// Package cluster submits a Streaming command line to the user's Hadoop installation. It adds the mr-* tools that the
// commands name to the distributed cache (ship.go), and parses the counters from the client's log (log.go).
//
// Read client.go first.
package cluster

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"

	"mrkit/pkg/hadoop/streaming"
)

// Options configures a Client.
type Options struct {
	ToolDir      string    // the directory of the tools to ship; by default, PATH or this executable's directory
	Log          io.Writer // receives Hadoop's output, except for the counters
	Quiet        bool      // write to Log only if the job fails
	AllowsBinary bool      // as in streaming.Input
	UTF16        streaming.UTF16Policy
}

// Client runs one job, once.
type Client struct {
	options Options

	mutex   sync.Mutex // Abort locks it and never unlocks it
	linkDir string     // holds symlinks to the files whose paths Hadoop rejects
	process *os.Process
	log     clientLog
}

// NewClient returns a Client.
func NewClient(options Options) *Client {
	return &Client{options: options, log: clientLog{out: options.Log, isBuffered: options.Quiet}}
}

// findLauncher returns the program and the leading arguments that start Hadoop Streaming.
func findLauncher() ([]string, error) {
	if mapred, err := exec.LookPath("mapred"); err == nil {
		return []string{mapred, "streaming"}, nil
	}
	home := os.Getenv("HADOOP_HOME")
	if home == "" {
		return nil, errors.New("MR_ENGINE=hadoop, but mapred is not on PATH and HADOOP_HOME is not set; " +
			"set one, or use MR_ENGINE=local")
	}
	jarDir := filepath.Join(home, "share", "hadoop", "tools", "lib")
	entries, _ := os.ReadDir(jarDir) // a missing jar is reported below
	for _, entry := range entries {
		if matched, _ := filepath.Match("hadoop-streaming*.jar", entry.Name()); matched {
			if hadoop, err := findHadoop(); err == nil {
				return []string{hadoop, "jar", filepath.Join(jarDir, entry.Name())}, nil
			}
		}
	}
	if mapred, err := exec.LookPath(filepath.Join(home, "bin", "mapred")); err == nil {
		return []string{mapred, "streaming"}, nil
	}
	return nil, fmt.Errorf("HADOOP_HOME, %s, has neither bin/mapred nor bin/hadoop with "+
		"share/hadoop/tools/lib/hadoop-streaming*.jar; put mapred on PATH", home)
}

func findHadoop() (string, error) {
	if hadoop, err := exec.LookPath(filepath.Join(os.Getenv("HADOOP_HOME"), "bin", "hadoop")); err == nil {
		return hadoop, nil
	}
	return exec.LookPath("hadoop")
}

// Run submits the job and waits for it. If Hadoop fails, the error wraps its *exec.ExitError.
func (c *Client) Run(line streaming.CommandLine) (streaming.Counters, error) {
	localFiles := streaming.FindLocalFiles(line, findCoreSite())
	snapshot, err := c.inspectLocalFiles(localFiles)
	if err != nil {
		return nil, err
	}
	counters, err := c.runLauncher(line)
	if err != nil {
		return counters, err
	}
	if err := snapshot.CheckUnchanged(); err != nil {
		return nil, errors.Join(err, removeSuccessMarker(line, localFiles))
	}
	return counters, nil
}

func (c *Client) runLauncher(line streaming.CommandLine) (streaming.Counters, error) {
	logReadEnd, logWriteEnd, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	cmd, err := c.startLauncher(line, logWriteEnd)
	err = errors.Join(err, logWriteEnd.Close())
	if err == nil {
		err = errors.Join(c.log.readLines(logReadEnd), cmd.Wait())
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.process = nil
	if exitErr, ok := errors.AsType[*exec.ExitError](err); ok {
		c.log.flush()
		err = fmt.Errorf("the job failed on Hadoop, with %w", exitErr)
	}
	return c.log.counters, errors.Join(err, logReadEnd.Close(), os.RemoveAll(c.linkDir))
}

func (c *Client) startLauncher(line streaming.CommandLine, log *os.File) (*exec.Cmd, error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	launcher, err := findLauncher()
	if err != nil {
		return nil, err
	}
	line, err = c.shipTools(line)
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(launcher[0], append(launcher[1:], line.FormatArgs()...)...)
	cmd.Stdout = log
	cmd.Stderr = log
	// The counters appear only in the client's log, at this level.
	cmd.Env = append(os.Environ(), "HADOOP_ROOT_LOGGER=INFO,console")
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	c.process = cmd.Process
	return cmd, nil
}

// Abort kills Hadoop's client and, in local mode, its tasks; the caller must then exit. A job that a cluster has
// accepted continues, as after Ctrl-C on Hadoop's client, and the returned hint says how to kill it.
func (c *Client) Abort() (hint string) {
	const pollInterval = 20 * time.Millisecond
	const maxPolls = 100
	c.mutex.Lock()
	if c.process != nil {
		// On SIGTERM, the client removes its symlinks from the current directory.
		_ = syscall.Kill(-c.process.Pid, syscall.SIGTERM)
		for pollCount := 0; syscall.Kill(-c.process.Pid, 0) == nil && pollCount < maxPolls; pollCount++ {
			time.Sleep(pollInterval)
		}
		_ = syscall.Kill(-c.process.Pid, syscall.SIGKILL) // it has probably exited
	}
	_ = os.RemoveAll(c.linkDir) // the process is exiting
	jobID := c.log.jobID.Load()
	if jobID != nil && !strings.HasPrefix(*jobID, "job_local") {
		return "the job may still be running on the cluster; stop it with: mapred job -kill " + *jobID
	}
	return ""
}

// GetLogTail returns the end of Hadoop's log, without Java's stack frames. Call it after Run.
func (c *Client) GetLogTail() string { return strings.Join(c.log.tail, "") }

// FormatProgress returns Hadoop's latest progress report if the log is hidden. It is safe for concurrent use.
func (c *Client) FormatProgress() string {
	progress := c.log.progress.Load()
	if progress == nil || !c.options.Quiet {
		return ""
	}
	return *progress
}
