package cli

import (
	"os"
	"path/filepath"

	"mrkit/pkg/engine/memory"
	"mrkit/pkg/table/sink"
)

// A ShardFile is one of many output files, whose rows pass through as they came. Its name selects the compression.
// It appears only once it is complete, and an interrupt removes it.
type ShardFile struct {
	*Output
	file *sink.Output
}

// CreateShardFile creates the directories of path too. It may be called concurrently.
func (e *Env) CreateShardFile(path string, budget memory.Budget) (*ShardFile, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return nil, err
	}
	file, err := sink.Open(path, sink.Options{Budget: budget, OnInterrupt: e.OnInterrupt})
	if err != nil {
		return nil, err
	}
	output, err := e.WrapFile(file, OutputFlags{Output: path}, budget)
	if err != nil {
		file.Discard()
		return nil, err
	}
	output.rowCount = e.getRowCounter()
	output.DeclarePassThrough()
	return &ShardFile{output, file}, nil
}

// Finish commits the file if err is nil, and otherwise discards it. It returns the first error.
func (f *ShardFile) Finish(err error) error {
	if err == nil {
		err = f.Close()
	} else {
		_ = f.writer.Abort() // err came first
	}
	if err != nil {
		f.file.Discard()
		return err
	}
	return f.file.Commit()
}
