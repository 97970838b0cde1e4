package input

import (
	"os"
	"slices"
	"strings"
	"testing"

	"mrkit/pkg/engine/memory"
)

func TestExpandDirectoriesLimitsFileCount(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, directory := range []string{"a", "a/sub", "b"} {
		if err := os.Mkdir(directory, 0o777); err != nil {
			t.Fatal(err)
		}
	}
	expected := []string{"a/1", "a/sub/2", "a/z", "b/3"}
	for _, name := range append(slices.Clone(expected), "a/_SUCCESS", "a/.hidden") {
		if err := os.WriteFile(name, nil, 0o666); err != nil {
			t.Fatal(err)
		}
	}
	actual, err := expandDirectories([]string{"a", "b/"}, 4)
	if err != nil || !slices.Equal(actual, expected) {
		t.Errorf("got %q, %v; expected %q", actual, err, expected)
	}
	_, err = expandDirectories([]string{"a", "b/"}, 3)
	if err == nil || !strings.HasSuffix(err.Error(), "limit of 3 files (--mem/2 KiB); increase --mem") {
		t.Errorf("got %v, expected an error that names the limit", err)
	}
}

func TestFileCountLimit(t *testing.T) {
	for budgetBytes, expected := range map[int]int{1 << 20: 32_768, 1 << 30: 524_288} {
		actual := getFileCountLimit(memory.Budget{Bytes: budgetBytes})
		if actual != expected {
			t.Errorf("the limit for %d bytes is %d files, expected %d", budgetBytes, actual, expected)
		}
	}
}
