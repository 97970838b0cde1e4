package sink

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// FollowSymlinks returns the end of the chain of symlinks at path: a file, a name that does not exist yet, or a
// descriptor path. No path is cleaned, as that would change the meaning of ".." after a symlinked directory.
func FollowSymlinks(path string) (string, error) {
	const maxSymlinks = 40 // as in Linux
	for range maxSymlinks {
		link, err := os.Readlink(path)
		if err != nil || isDescriptorPath(path) {
			return path, nil //nolint:nilerr // it is not a symlink
		}
		if !filepath.IsAbs(link) {
			link = getDirectory(path) + link
		}
		path = link
	}
	return "", syscall.ELOOP
}

// getDirectory is filepath.Dir without cleaning. The result ends in a slash.
func getDirectory(path string) string {
	directory, _ := filepath.Split(path)
	if directory == "" {
		return "./"
	}
	return directory
}

// resolveDirectory returns the directory of path without symlinks, or "" if it does not exist.
func resolveDirectory(path string) string {
	directory, _ := filepath.EvalSymlinks(getDirectory(path))
	return directory
}

// isDescriptorPath reports whether path names an open descriptor, as /dev/fd/1 and /proc/PID/fd/1 do.
func isDescriptorPath(path string) bool {
	directory := resolveDirectory(path)
	return directory == "/dev/fd" || strings.HasPrefix(directory, "/proc/") && strings.HasSuffix(directory, "/fd")
}

// openDescriptor opens a descriptor path for writing. A descriptor of this process is duplicated, so that it
// shares its offset with the shell's; that of another process is opened for appending.
func openDescriptor(path string) (*os.File, error) {
	directory := resolveDirectory(path)
	if directory != "/dev/fd" && !strings.HasPrefix(directory, resolveDirectory("/proc/self/")+"/") {
		return os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	}
	descriptor, err := strconv.ParseUint(filepath.Base(path), 10, 31)
	if err != nil {
		return nil, syscall.EBADF
	}
	flags, err := unix.FcntlInt(uintptr(descriptor), unix.F_GETFD, 0)
	if err != nil || flags&unix.FD_CLOEXEC != 0 { // not inherited: an input or a spill file
		return nil, syscall.EBADF
	}
	duplicate, err := unix.FcntlInt(uintptr(descriptor), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(duplicate), path), nil
}
