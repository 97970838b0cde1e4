package cluster

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"

	"mrkit/pkg/hadoop/streaming"
)

var globCharacterPattern = regexp.MustCompile(`[][*?{}\\]`)

// findCoreSite returns the path of the client's core-site.xml, or "".
func findCoreSite() string {
	dirs := []string{os.Getenv("HADOOP_CONF_DIR")}
	if launcher, err := findLauncher(); err == nil {
		program, _ := filepath.EvalSymlinks(launcher[0]) // findLauncher has just found it
		dirs = append(dirs, filepath.Join(program, "..", "..", "etc", "hadoop"))
	}
	for _, dir := range append(dirs, "/etc/hadoop/conf") {
		if _, err := os.Stat(dir); err == nil {
			return filepath.Join(dir, "core-site.xml")
		}
	}
	return ""
}

// inspectLocalFiles rejects binary input, and returns the snapshot of the job's files that are on this machine.
func (c *Client) inspectLocalFiles(localFiles streaming.LocalFiles) (streaming.Snapshot, error) {
	localFiles.Input.AllowsBinary = c.options.AllowsBinary || !localFiles.IsTextInput
	localFiles.Input.UTF16 = c.options.UTF16
	var files []streaming.InputFile
	for _, pattern := range localFiles.Input.Patterns {
		input := localFiles.Input
		input.Patterns = []string{pattern}
		matches, _ := input.ListFiles() // Hadoop reports an invalid path
		files = append(files, matches...)
	}
	for _, file := range files {
		if file.NeedsLocalEngine() && !localFiles.Input.AllowsBinary {
			err := fmt.Errorf("%s has a compression format that Hadoop cannot read; "+
				"recompress it with gzip or bzip2, or set MR_ENGINE=local", file.Path)
			return nil, &streaming.SubmissionError{Err: err}
		}
	}
	if err := localFiles.Input.InspectFiles(files); err != nil {
		return nil, err
	}
	return streaming.TakeSnapshot(files, localFiles.CacheFiles), nil
}

// removeSuccessMarker deletes the _SUCCESS that Hadoop wrote for a job whose files changed.
func removeSuccessMarker(line streaming.CommandLine, localFiles streaming.LocalFiles) error {
	if localFiles.OutputDir != "" {
		return os.RemoveAll(filepath.Join(localFiles.OutputDir, "_SUCCESS"))
	}
	hadoop, err := findHadoop()
	if err != nil {
		return fmt.Errorf("cannot remove the job's _SUCCESS: %w", err)
	}
	args := []string{"fs"}
	for _, name := range []string{"conf", "fs", "D"} {
		for _, value := range line.GetValues(name) {
			args = append(args, "-"+name, value)
		}
	}
	marker := globCharacterPattern.ReplaceAllString(line.GetValue("output"), `\$0`) + "/_SUCCESS"
	if log, err := exec.Command(hadoop, append(args, "-rm", "-f", marker)...).CombinedOutput(); err != nil {
		return fmt.Errorf("cannot remove %s: %w\n%s", marker, err, log)
	}
	return nil
}
