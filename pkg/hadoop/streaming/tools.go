package streaming

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var toolNamePattern = regexp.MustCompile(`(?:^|[^\w.-])(mr-[a-z]+)\b`)

// FindToolNames returns each distinct mr-NAME in commands and in the scripts among cacheFiles.
func FindToolNames(commands []string, cacheFiles []CacheFile) []string {
	var names []string
	collectNames := func(text []byte) {
		for _, match := range toolNamePattern.FindAllSubmatch(text, -1) {
			names = append(names, string(match[1]))
		}
	}
	for _, command := range commands {
		collectNames([]byte(command))
	}
	for _, file := range cacheFiles {
		collectNames(readToolScript(file))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// readToolScript returns the text of a cache file that may be a script that runs mr-* tools, or nil.
func readToolScript(file CacheFile) []byte {
	const maxScriptBytes = 1 << 20
	info, err := os.Stat(file.Path)
	if err != nil || !info.Mode().IsRegular() || info.Size() > maxScriptBytes {
		return nil
	}
	text, err := os.ReadFile(file.Path)
	if err != nil || !bytes.Contains(text, []byte("mr-")) {
		return nil
	}
	return text
}

// CountPipedTools returns the maximum number of mr-* tools in one shell pipeline of command, or of a script
// among cacheFiles that command names.
func CountPipedTools(command string, cacheFiles []CacheFile) int {
	text := command
	for _, script := range cacheFiles {
		if strings.Contains(command, script.Name) {
			text += "\n" + string(readToolScript(script))
		}
	}
	text = strings.NewReplacer("||", "\n", "&&", "\n", "|\n", "|", "\\\n", " ").Replace(text)
	maxCount := 0
	for pipeline := range strings.Lines(text) {
		count := 0
		for stage := range strings.SplitSeq(pipeline, "|") {
			if toolNamePattern.MatchString(stage) {
				count++
			}
		}
		maxCount = max(maxCount, count)
	}
	return maxCount
}

// HasToken reports whether token is a word of a shell command, or a component of a path in it.
func HasToken(command, token string) bool {
	isDelimiter := func(c rune) bool { return strings.ContainsRune(" \t\n'\"/|;&<>()=", c) }
	return slices.Contains(strings.FieldsFunc(command, isDelimiter), token)
}

// IsToolPath reports whether arg is a path, such as bin/mr-sort, to a tool on this machine.
func IsToolPath(arg string) bool {
	name := filepath.Base(arg)
	if name == arg || toolNamePattern.FindString(name) != name {
		return false
	}
	_, err := exec.LookPath(arg)
	return err == nil
}

// MakeSearchPathAbsolute resolves the relative entries of a PATH, so that they stay valid in a task's directory.
func MakeSearchPathAbsolute(list string) string {
	dirs := filepath.SplitList(list)
	for i, dir := range dirs {
		absoluteDir, err := filepath.Abs(dir)
		if err == nil && !filepath.IsAbs(dir) {
			dirs[i] = absoluteDir
		}
	}
	return strings.Join(dirs, ":")
}

// FindTool looks for a program on PATH, then in the directory of the current executable.
func FindTool(name string) (path string, isOnPath, found bool) {
	if path, err := exec.LookPath(name); err == nil {
		return path, true, true
	}
	executable, err := os.Executable()
	if err != nil {
		return "", false, false
	}
	path, err = exec.LookPath(filepath.Join(filepath.Dir(executable), name))
	return path, false, err == nil
}
