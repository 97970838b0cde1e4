package input

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"mrkit/pkg/engine/memory"
	"mrkit/pkg/table/source"
)

// getFileCountLimit bounds the list of files, which cannot spill.
func getFileCountLimit(budget memory.Budget) int { return max(32<<10, budget.Bytes/(2<<10)) }

// ExpandDirectories is expandDirectories with the limit that follows from budget.
func ExpandDirectories(paths []string, budget memory.Budget) ([]string, error) {
	return expandDirectories(paths, getFileCountLimit(budget))
}

// expandDirectories replaces each directory with the files below it, sorted by name. As Hadoop does, it skips names
// that start with a dot or an underscore. It fails as soon as the directories have more than maxFileCount files.
func expandDirectories(paths []string, maxFileCount int) ([]string, error) {
	walker := directoryWalker{maxFileCount: maxFileCount}
	var files []string
	for _, path := range paths {
		if path == "-" || !isDirectory(path) {
			files = append(files, path) // the reader reports any error
			continue
		}
		previousCount := len(files)
		var err error
		files, err = walker.appendFiles(files, path)
		if err != nil {
			return nil, err
		}
		if len(files) == previousCount {
			return nil, fmt.Errorf("%s: the directory has no files, other than names that start with . or _", path)
		}
	}
	return files, nil
}

func isDirectory(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

type directoryWalker struct{ fileCount, maxFileCount int }

func (w *directoryWalker) appendFiles(files []string, directory string) ([]string, error) {
	paths, subdirectories, err := w.listDirectory(directory)
	if err != nil {
		return nil, err
	}
	slices.Sort(paths)
	files = slices.Grow(files, len(paths))
	for _, path := range paths {
		if !subdirectories[path] {
			files = append(files, path)
			continue
		}
		files, err = w.appendFiles(files, path)
		if err != nil {
			return nil, err
		}
	}
	return files, nil
}

// listDirectory returns the unsorted paths in directory, and which of them are directories.
func (w *directoryWalker) listDirectory(directory string) (paths []string, subdirectories map[string]bool, err error) {
	handle, err := os.Open(directory)
	if err != nil {
		return nil, nil, err
	}
	defer handle.Close() //nolint:errcheck // it is read-only
	prefix := strings.TrimSuffix(directory, string(filepath.Separator)) + string(filepath.Separator)
	subdirectories = map[string]bool{}
	for w.fileCount <= w.maxFileCount {
		entries, err := handle.ReadDir(1024)
		if errors.Is(err, io.EOF) {
			return paths, subdirectories, nil
		}
		if err != nil {
			return nil, nil, err
		}
		for _, entry := range entries {
			if source.IsMetadataName(entry.Name()) {
				continue
			}
			path := prefix + entry.Name()
			paths = append(paths, path)
			if entry.IsDir() || entry.Type()&os.ModeSymlink != 0 && isDirectory(path) {
				subdirectories[path] = true
			} else {
				w.fileCount++
			}
		}
	}
	return nil, nil, fmt.Errorf("%s: the input has more than the limit of %s files (--mem/2 KiB); increase --mem",
		directory, humanize.Comma(int64(w.maxFileCount)))
}
