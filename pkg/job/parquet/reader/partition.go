package reader

// Hive, Spark and DuckDB partition a table into directories such as year=2024, and leave that column out of the files.

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const nullPartitionValue = "__HIVE_DEFAULT_PARTITION__"

type partition struct {
	key, value string
	isNull     bool
}

// parsePartitions returns the key=value directories in path. If a key repeats, the innermost counts.
func parsePartitions(path string) []partition {
	var partitions []partition
	for directory := range strings.SplitSeq(filepath.Dir(path), string(filepath.Separator)) {
		key, value, hasValue := strings.Cut(directory, "=")
		if !hasValue || key == "" {
			continue
		}
		key = decodePercentEscapes(key)
		partitions = slices.DeleteFunc(partitions, func(p partition) bool { return p.key == key })
		partitions = append(partitions, partition{key, decodePercentEscapes(value), value == nullPartitionValue})
	}
	return partitions
}

// decodePercentEscapes returns text unchanged if it has a % that starts no escape.
func decodePercentEscapes(text string) string {
	decoded, err := url.PathUnescape(text)
	if err != nil {
		return text
	}
	return decoded
}

// CheckDirectories refuses a table whose log says which of its files are current, as the others hold deleted rows.
func CheckDirectories(paths []string) error {
	logs := []struct{ directory, format string }{{"_delta_log", "Delta Lake"}, {".hoodie", "Hudi"}}
	for _, path := range paths {
		for _, log := range logs {
			if _, err := os.Stat(filepath.Join(path, log.directory)); err == nil {
				return fmt.Errorf("%s: the directory is a %s table, whose files may hold deleted or replaced rows; "+
					"export it as plain Parquet, or name the files to read", path, log.format)
			}
		}
	}
	return nil
}
