package partition

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"mrkit/pkg/engine/parallel"
	"mrkit/pkg/engine/spill"
	"mrkit/pkg/table/sink"
)

// An OutputDirectory holds the part files. They are written in a hidden staging directory, and
// published by renaming, so that an error leaves none.
type OutputDirectory struct {
	path        string
	stagingPath string
	stagingLock *os.File
	parts       []*partFile
	partSuffix  string

	// abortMutex is read-locked while files are created or renamed. Abort locks it permanently.
	abortMutex sync.RWMutex
}

// NewOutputDirectory creates the staging directory for path, which must be absent or empty.
func NewOutputDirectory(path string) (*OutputDirectory, error) {
	// A rename to a path with either suffix would fail.
	for path != "/" && (strings.HasSuffix(path, "/") || strings.HasSuffix(path, "/.")) {
		path = path[:len(path)-1]
	}
	if err := recoverOutputDirectory(path); err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(path)
	stagingPath := filepath.Join(path, stagingName) // inside path, which may be a mount point
	switch {
	case len(entries) > 0:
		return nil, fmt.Errorf("%s is not empty; remove it or choose another directory", path)
	case errors.Is(err, fs.ErrNotExist):
		if target, err := sink.FollowSymlinks(path); err == nil && target != path {
			return NewOutputDirectory(target)
		}
		stagingPath = getSiblingStagingPath(path)
	case err != nil:
		return nil, err
	}
	stagingLock, err := createStagingDirectory(stagingPath)
	if err != nil {
		return nil, fmt.Errorf("cannot write %s: %w", path, err)
	}
	return &OutputDirectory{path: path, stagingPath: stagingPath, stagingLock: stagingLock}, nil
}

// Abort removes the staging directory. It is for a signal handler, as the process must then exit.
func (d *OutputDirectory) Abort() {
	d.abortMutex.Lock()
	_ = os.RemoveAll(d.stagingPath) // the next run removes what remains
}

// createParts creates the empty part files. It keeps as many open as the descriptor limit allows.
// If areTemporary, rewriteParts must replace them.
func (d *OutputDirectory) createParts(partCount, jobs int, areTemporary bool) ([]parallel.ReservingWriter, error) {
	const reservedDescriptors = 16
	d.abortMutex.RLock()
	defer d.abortMutex.RUnlock()
	descriptorLimit := spill.DescriptorLimit()
	outputs := make([]parallel.ReservingWriter, partCount)
	for i := range outputs {
		path := filepath.Join(d.stagingPath, formatPartName(i, d.partSuffix))
		if areTemporary {
			path += temporarySuffix
		}
		file, err := os.Create(path)
		if err == nil && 2*(i+jobs)+reservedDescriptors > descriptorLimit {
			err = file.Close()
			file = nil
		}
		if err != nil {
			return nil, err
		}
		part := &partFile{directory: d, path: path, file: file}
		d.parts = append(d.parts, part)
		outputs[i] = part
	}
	return outputs, nil
}

func (d *OutputDirectory) closeParts() (err error) {
	for _, part := range d.parts {
		if part.file != nil {
			err = errors.Join(err, part.file.Close())
			part.file = nil
		}
	}
	return err
}

// finish closes the parts, and publishes them if err is nil or else removes them.
func (d *OutputDirectory) finish(err error) error {
	err = errors.Join(err, d.closeParts())
	d.abortMutex.RLock()
	defer d.abortMutex.RUnlock()
	if err != nil {
		return errors.Join(err, os.RemoveAll(d.stagingPath), d.stagingLock.Close())
	}
	return errors.Join(d.publish(), d.stagingLock.Close())
}

// publish renames the staging directory to path. If path exists, it moves the parts there instead,
// as path may be the working directory of another process.
func (d *OutputDirectory) publish() error {
	targetPath := d.path
	if _, err := os.Stat(d.path); err == nil {
		targetPath = filepath.Join(d.path, publishingName)
	}
	if err := os.Rename(d.stagingPath, targetPath); err != nil {
		return errors.Join(err, os.RemoveAll(d.stagingPath))
	}
	if targetPath == d.path {
		return nil
	}
	for i := range d.parts {
		name := formatPartName(i, d.partSuffix)
		if err := os.Rename(filepath.Join(targetPath, name), filepath.Join(d.path, name)); err != nil {
			return errors.Join(err, rollBackPublishing(targetPath))
		}
	}
	return os.Remove(targetPath)
}

// A partFile is one part in the staging directory.
type partFile struct {
	directory *OutputDirectory
	path      string
	file      *os.File // nil if each write must reopen it
	size      int64
}

// Reserve allocates space for data at the end of the file, and returns the function that writes it there.
func (p *partFile) Reserve(data []byte) (write func() error) {
	offset := p.size
	p.size += int64(len(data))
	return func() error {
		if err := p.writeAt(data, offset); err != nil {
			return fmt.Errorf("cannot write %s: %w", p.directory.path, err)
		}
		return nil
	}
}

func (p *partFile) writeAt(data []byte, offset int64) error {
	if p.file != nil {
		_, err := p.file.WriteAt(data, offset)
		return err
	}
	file, err := os.OpenFile(p.path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	_, err = file.WriteAt(data, offset)
	return errors.Join(err, file.Close())
}
