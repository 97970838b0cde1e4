package partition

// Parts are written in a staging directory, on which the process holds a flock. The
// kernel releases that lock even after SIGKILL, so an unlocked one is stale and can be removed.

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/twmb/murmur3"

	"mrkit/pkg/hadoop/streaming"
)

// The staging directory's names inside an output directory: while parts are written, and while they are moved out.
const stagingName, publishingName = ".mrkit-staging", ".mrkit-publishing"

var errLocked = errors.New("another mr-partition is writing to it; wait for that process, or choose another -o")

// getSiblingStagingPath returns the staging directory for an output directory that does not exist yet.
func getSiblingStagingPath(outputDirectory string) string {
	name := fmt.Sprintf("%s-%x", stagingName, murmur3.StringSum64(filepath.Base(outputDirectory)))
	return filepath.Join(filepath.Dir(outputDirectory), name)
}

// createStagingDirectory returns the directory, locked until it is closed.
func createStagingDirectory(path string) (*os.File, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return nil, err
	}
	err := os.Mkdir(path, 0o777)
	if errors.Is(err, fs.ErrExist) {
		return nil, errLocked
	}
	if err != nil {
		return nil, err
	}
	directory, _, err := lockDirectory(path)
	return directory, err
}

// lockDirectory opens path and locks it, if the file system has locks.
func lockDirectory(path string) (directory *os.File, isLocked bool, err error) {
	directory, err = os.OpenFile(path, os.O_RDONLY|syscall.O_DIRECTORY|syscall.O_NOFOLLOW, 0)
	if err != nil {
		return nil, false, err
	}
	lockErr := syscall.Flock(int(directory.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
	opened, openedErr := directory.Stat()
	current, currentErr := os.Lstat(path) // the previous owner may have renamed it before it exited
	isSameDirectory := openedErr == nil && currentErr == nil && os.SameFile(opened, current)
	if errors.Is(lockErr, syscall.EWOULDBLOCK) || !isSameDirectory {
		return nil, false, errors.Join(errLocked, directory.Close())
	}
	return directory, lockErr == nil, nil
}

// recoverOutputDirectory removes what a killed process left in or beside outputDirectory.
func recoverOutputDirectory(outputDirectory string) error {
	err := cmp.Or(
		removeIfStale(getSiblingStagingPath(outputDirectory), os.RemoveAll),
		removeIfStale(filepath.Join(outputDirectory, stagingName), os.RemoveAll),
		removeIfStale(filepath.Join(outputDirectory, publishingName), rollBackPublishing),
	)
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", outputDirectory, err)
	}
	return nil
}

func removeIfStale(path string, remove func(path string) error) error {
	directory, isLocked, err := lockDirectory(path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil
	}
	if err != nil {
		return err
	}
	if isLocked {
		err = remove(path)
	} else {
		err = fmt.Errorf("%s exists and cannot be locked; remove it if no other mr-partition is running", path)
	}
	return errors.Join(err, directory.Close())
}

// rollBackPublishing removes path and the parts already moved from it to its parent.
// Parts are moved in order, so those are the ones before the first that remains.
func rollBackPublishing(path string) error {
	remaining, err := os.ReadDir(path)
	if err != nil {
		return err
	}
	for partIndex := 0; len(remaining) > 0 && partIndex < streaming.MaxReducers; partIndex++ {
		name := formatPartName(partIndex, getPartSuffix(remaining[0].Name()))
		if name >= remaining[0].Name() {
			break
		}
		if err := os.Remove(filepath.Join(filepath.Dir(path), name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return os.RemoveAll(path)
}

func formatPartName(partIndex int, suffix string) string {
	return fmt.Sprintf("part-%05d%s", partIndex, suffix)
}

func getPartSuffix(partName string) string { return strings.TrimLeft(partName, "part-0123456789") }
