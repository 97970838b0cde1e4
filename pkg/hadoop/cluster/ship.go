package cluster

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"mrkit/pkg/engine/memory"
	"mrkit/pkg/hadoop/streaming"
)

// searchPathWrapper is a command prefix that adds the task's working directory to PATH. Hadoop searches that
// directory only for the command's program, which it also makes executable.
const searchPathWrapper = `sh -c 'test ! -f "./$1" || test -x "./$1" || chmod a+x "./$1"; ` +
	`PATH=$PWD:$PATH; exec "$@"' sh `

var (
	commandOptions = []string{"mapper", "combiner", "reducer"}
	// safePathPattern matches the paths that -files accepts.
	safePathPattern = regexp.MustCompile(`^[\w./+@=-]+$`)
)

// cacheBuilder collects the entries of a job's distributed cache.
type cacheBuilder struct {
	*Client
	uris  []string // the value of -files
	files []streaming.CacheFile
}

// shipTools returns the command line with the mr-* tools that it names added to -files.
func (c *Client) shipTools(line streaming.CommandLine) (streaming.CommandLine, error) {
	cache := &cacheBuilder{Client: c}
	if err := cache.addUserFiles(line); err != nil {
		return nil, err
	}
	scripts := slices.Clone(cache.files)
	line = slices.Clone(line)
	for i, option := range line {
		if slices.Contains(commandOptions, option.Name) {
			command, err := cache.addCommandTools(line.UnqualifyProgram(option.Values[0]), scripts)
			if err != nil {
				return nil, err
			}
			line[i].Values = []string{command}
		}
	}
	filesOption := streaming.Option{Name: "files", Values: []string{strings.Join(cache.uris, ",")}}
	index := slices.IndexFunc(line, func(option streaming.Option) bool { return option.Name == "files" })
	if index >= 0 {
		line[index] = filesOption
	} else if cache.uris != nil {
		line = slices.Insert(line, 0, filesOption)
	}
	return line, nil
}

func (b *cacheBuilder) addUserFiles(line streaming.CommandLine) error {
	for _, uri := range strings.FieldsFunc(line.GetValue("files"), func(c rune) bool { return c == ',' }) {
		file := streaming.ParseCacheFile(uri)
		_, err := os.Stat(file.Path)
		if err == nil && !safePathPattern.MatchString(file.Path) {
			uri, err = b.makeSafePath(file)
			if err != nil {
				return err
			}
		}
		b.uris = append(b.uris, uri)
		b.files = append(b.files, file)
	}
	for _, path := range line.GetValues("file") {
		b.files = append(b.files, streaming.CacheFile{Path: path, Name: filepath.Base(path)})
	}
	return nil
}

// addCommandTools adds the tools that command or its scripts name, and returns a command that finds them in a task.
func (b *cacheBuilder) addCommandTools(command string, scripts []streaming.CacheFile) (string, error) {
	args := streaming.SplitCommand(command)
	if len(args) == 0 {
		return command, nil
	}
	program := filepath.Base(args[0])
	if slices.Contains(streaming.FindToolNames(args[:1], nil), program) {
		found, err := b.addTool(program, args[0])
		if err != nil {
			return "", err
		}
		if found {
			command = strings.Replace(command, args[0], program, 1)
		} else if b.options.ToolDir != "" {
			return "", fmt.Errorf("%s is not in MR_SHIP_DIR, %s; put the cluster's build of it there",
				program, b.options.ToolDir)
		}
	}
	// If command names one script, all are searched, because one may call another.
	isNamed := func(script streaming.CacheFile) bool { return streaming.HasToken(command, script.Name) }
	if !slices.ContainsFunc(scripts, isNamed) {
		scripts = nil
	}
	prefix := ""
	for _, name := range streaming.FindToolNames(args[1:], scripts) {
		found, err := b.addTool(name, name)
		if err != nil {
			return "", err
		}
		if found {
			prefix = searchPathWrapper
		}
	}
	return prefix + command, nil
}

// addTool adds the tool that a command invokes as program, which is name or a path, and reports whether it exists.
func (b *cacheBuilder) addTool(name, program string) (found bool, err error) {
	if slices.ContainsFunc(b.files, func(file streaming.CacheFile) bool { return file.Name == name }) {
		return true, nil
	}
	tool := streaming.CacheFile{Path: program, Name: name}
	switch {
	case b.options.ToolDir != "":
		tool.Path = b.options.ToolDir + "/" + name
		found = streaming.IsToolPath(tool.Path)
	case program != name:
		found = streaming.IsToolPath(program)
	default:
		tool.Path, _, found = streaming.FindTool(name)
	}
	if !found {
		return false, nil
	}
	path, err := b.makeSafePath(tool)
	b.uris = append(b.uris, path)
	b.files = append(b.files, tool)
	return true, err
}

// makeSafePath returns a path of file for -files. Hadoop rejects a space or a percent sign there, even if escaped,
// so such a file gets a symlink.
func (c *Client) makeSafePath(file streaming.CacheFile) (string, error) {
	path, err := filepath.Abs(file.Path)
	if err != nil {
		return "", err
	}
	if safePathPattern.MatchString(path) && filepath.Base(path) == file.Name {
		return path, nil
	}
	if !safePathPattern.MatchString(file.Name) {
		return "", fmt.Errorf("cannot ship a file named %q to Hadoop; rename it with -files 'PATH#NAME'", file.Name)
	}
	if c.linkDir == "" {
		parentDir := memory.ResolveTempDir("")
		if !safePathPattern.MatchString(parentDir) {
			parentDir = "/tmp"
		}
		c.linkDir, err = os.MkdirTemp(parentDir, "mr-run-")
		if err != nil {
			return "", err
		}
	}
	link := filepath.Join(c.linkDir, file.Name)
	return link, os.Symlink(path, link)
}
