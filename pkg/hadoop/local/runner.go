package local

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"mrkit/pkg/engine/memory"
	"mrkit/pkg/hadoop/streaming"
)

// Options configures a Runner.
type Options struct {
	Budget memory.Budget
	Check  bool // see check.go
	// HasFixedReducers says that the output may depend on the number of reducers, which Check then does not vary.
	HasFixedReducers bool
	Warn             func(message string)
	Log              io.Writer // receives whole lines of the tasks' stderr
}

// Runner runs one job, once.
type Runner struct {
	job     *streaming.Job
	options Options

	jobID            string // without the prefix "job_"
	currentDir       string
	searchPath       string         // a PATH that also finds the mr-* tools, or "" if the inherited one does
	inputList        string         // for the tasks' environment
	pipedToolCounts  map[string]int // by command: the number of mr-* tools that it runs concurrently
	maxConcurrency   map[taskType]int
	issuedWarnings   sync.Map
	executionCount   int
	currentExecution atomic.Pointer[execution]
	jobExecution     *execution // the last one that is not a rerun of --check

	// Code that starts a process or creates a file holds abortLock for reading. Abort locks it and never unlocks it.
	abortLock     sync.RWMutex
	processGroups sync.Map // the keys are the IDs of the running process groups
	groupTable    *os.File // the same IDs, for the watchdog
	watchdog      *Watchdog
	scratchDir    string    // holds the distributed cache and the tasks' directories
	cacheLinks    []symlink // the entries of each task's working directory
	outputDir     string    // absolute; set once it is locked
	outputLock    *os.File
}

// NewRunner returns a Runner for job.
func NewRunner(job *streaming.Job, options Options) *Runner {
	return &Runner{
		job:             job,
		options:         options,
		jobID:           fmt.Sprintf("local%d_0001", time.Now().UnixNano()%1e10),
		pipedToolCounts: map[string]int{},
		maxConcurrency:  map[taskType]int{},
	}
}

// Run runs the job. It writes _SUCCESS only if it returns no error. With an error, it returns the counters of the
// tasks that finished.
func (r *Runner) Run() (counters streaming.Counters, err error) {
	r.currentDir, err = syscall.Getwd() // with symlinks resolved, as in Java
	if err != nil {
		return nil, err
	}
	if r.options.Check {
		if err := checkSettings(r.job); err != nil {
			return nil, err
		}
	}
	if err := r.checkOutputSpecs(); err != nil {
		return nil, err
	}
	files, err := r.job.Input.ListFiles()
	if err != nil {
		return nil, err
	}
	if err := r.job.Input.InspectFiles(files); err != nil {
		return nil, err
	}
	splits, err := r.job.Input.ComputeSplits(files)
	if err != nil {
		return nil, err
	}
	snapshot := streaming.TakeSnapshot(files, r.job.CacheFiles)

	err = r.runUnlessAborted(r.setUpJob)
	if err == nil {
		counters, err = r.executeWithRestarts(variant{job: r.job, splits: splits, combinerPasses: 1}, r.outputDir)
	}
	hasAllParts := err == nil
	if hasAllParts && r.options.Check {
		err = r.checkDeterminism(files, splits)
	}
	// A changed file is the likely cause of any other error.
	if changeErr := snapshot.CheckUnchanged(); changeErr != nil {
		err = changeErr
		hasAllParts = false
	}
	return counters, r.runUnlessAborted(func() error { return r.finishJob(hasAllParts, err) })
}

// runUnlessAborted calls action and delays Abort until it returns. After Abort it blocks forever.
func (r *Runner) runUnlessAborted(action func() error) error {
	r.abortLock.RLock()
	defer r.abortLock.RUnlock()
	return action()
}

// checkOutputSpecs rejects an existing output directory before any input is read. If the directory has a lock file,
// lockOutput decides later.
func (r *Runner) checkOutputSpecs() error {
	_, dirErr := os.Lstat(r.job.Output.Dir)
	_, lockErr := os.Stat(getLockPath(r.job.Output.Dir))
	if dirErr == nil && lockErr != nil {
		return r.newOutputError(fs.ErrExist)
	}
	return nil
}

func (r *Runner) newOutputError(err error) error {
	if errors.Is(err, fs.ErrExist) {
		err = fmt.Errorf("output directory %s already exists; remove it or choose another", r.job.Output.Dir)
	}
	return &streaming.SubmissionError{Err: err}
}

func (r *Runner) setUpJob() error {
	scratchDir, err := os.MkdirTemp(memory.ResolveTempDir(r.options.Budget.TempDir), "mr-run-")
	if err != nil {
		return fmt.Errorf("cannot create the task directories: %w; set --tmp to a writable directory", err)
	}
	r.scratchDir = r.toAbsolutePath(scratchDir)
	r.groupTable, err = os.Create(filepath.Join(r.scratchDir, groupTableName))
	if err != nil {
		return err
	}
	r.watchdog, err = StartWatchdog(r.scratchDir)
	if err != nil {
		return err
	}
	if err := r.localizeCacheFiles(); err != nil {
		return err
	}
	r.findTools()
	r.inputList = r.formatInputList()
	becomeSubreaper()
	outputDir := r.toAbsolutePath(r.job.Output.Dir)
	r.outputLock, err = lockOutput(outputDir)
	if err != nil {
		return r.newOutputError(err)
	}
	r.outputDir = outputDir
	return nil
}

// finishJob cleans up, and returns jobErr joined with its own errors. A job that fails only --check keeps its parts.
func (r *Runner) finishJob(hasAllParts bool, jobErr error) error {
	defer r.watchdog.Stop()
	if hasAllParts {
		jobErr = errors.Join(jobErr, commitJob(r.outputDir))
	}
	jobErr = errors.Join(jobErr, r.removeTemporaryFiles())
	if jobErr != nil || !r.job.Output.MarksSuccess {
		return jobErr
	}
	return os.WriteFile(filepath.Join(r.outputDir, "_SUCCESS"), nil, 0o666)
}

// findTools sets pipedToolCounts and searchPath.
func (r *Runner) findTools() {
	commands := []string{r.job.Mapper.Command, r.job.Combiner.Command, r.job.Reducer.Command}
	for _, command := range commands {
		r.pipedToolCounts[command] = streaming.CountPipedTools(command, r.job.CacheFiles)
	}
	for _, name := range streaming.FindToolNames(commands, r.job.CacheFiles) {
		path, isOnPath, found := streaming.FindTool(name)
		if found && !isOnPath {
			r.searchPath = os.Getenv("PATH") + ":" + filepath.Dir(path)
		}
	}
}

func (r *Runner) toAbsolutePath(path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(r.currentDir, path)
}

// Abort kills the tasks and removes the temporary files. Run never returns afterwards, so the caller must exit.
func (r *Runner) Abort() {
	r.abortLock.Lock()
	r.killDescendants() // first, because macOS reparents the orphans of a killed group to launchd
	for groupID := range r.processGroups.Range {
		killGroup(groupID.(int))
	}
	// A process that is exiting may still create a file in a directory that is being removed.
	const maxRetries = 10
	for retryCount := 0; r.removeTemporaryFiles() != nil && retryCount < maxRetries; retryCount++ {
		time.Sleep(10 * time.Millisecond)
	}
}

func (r *Runner) removeTemporaryFiles() error {
	closeAll(r.groupTable)
	err := removeAll(r.scratchDir)
	if r.outputDir != "" {
		unlockOutput(r.outputLock)
		err = errors.Join(err, removeAll(filepath.Join(r.outputDir, temporaryDirName)))
	}
	return err
}

// warnOnce ignores an empty or repeated message.
func (r *Runner) warnOnce(message string) {
	_, isRepeated := r.issuedWarnings.LoadOrStore(message, true)
	if !isRepeated && message != "" {
		r.options.Warn(message)
	}
}

// FormatProgress returns a one-line progress report. It is safe for concurrent use.
func (r *Runner) FormatProgress() string {
	current := r.currentExecution.Load()
	if current == nil {
		return ""
	}
	return current.formatTaskProgress()
}
