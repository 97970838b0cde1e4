package sort

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"mrkit/pkg/engine/memory"
)

// ReadFileList returns the NUL-terminated file names in the file at path, or on stdin if path is "-".
// The list may take a 32nd of budget.
func ReadFileList(path string, budget memory.Budget) ([]string, error) {
	maxBytes := max(1<<20, budget.Bytes/32)
	file := os.Stdin
	if path != "-" {
		opened, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		defer func() { _ = opened.Close() }() // it was only read
		file = opened
	}
	list, err := io.ReadAll(io.LimitReader(file, int64(maxBytes)+1))
	if err != nil {
		return nil, err
	}
	names := strings.Split(string(bytes.TrimSuffix(list, []byte{0})), "\x00")
	emptyIndex := slices.Index(names, "")
	switch {
	case len(list) > maxBytes:
		return nil, fmt.Errorf("the list in %s exceeds %s; increase --mem", path, humanize.IBytes(uint64(maxBytes)))
	case len(list) == 0:
		return nil, fmt.Errorf("the list in %s is empty; give at least one file", path)
	case emptyIndex >= 0:
		return nil, fmt.Errorf("name %d in %s is empty; end each name with one NUL", emptyIndex+1, path)
	case path == "-" && slices.Contains(names, "-"):
		return nil, fmt.Errorf("stdin holds the list, so %q cannot be in it; write ./- for a file of that name", "-")
	case len(names) == 1 && bytes.HasSuffix(list, []byte{'\n'}):
		return nil, fmt.Errorf("the list in %s ends in a line feed; end each name with NUL, as find -print0 does", path)
	}
	return names, nil
}
