package sink

import (
	"fmt"

	"mrkit/pkg/table/source"
)

// CheckName returns an error if the suffix of path promises a format or a compression that cannot be written.
func CheckName(path string) error {
	if codec := source.LookupCodec(path); codec != nil && !codec.CanCompress() {
		return newSuffixError(path, codec.Suffix(), "name it .gz or .zst, or pipe the output to a compressor")
	}
	switch suffix := source.GetFormatSuffix(path); suffix {
	case ".parquet", ".pq":
		return newSuffixError(path, suffix, "pipe the output, with its header, to mr-parquet write -o FILE")
	case ".xlsx", ".xls", ".ods":
		return newSuffixError(path, suffix, "name it .csv and add --to excel")
	case ".zip", ".7z", ".rar", ".tar", ".tgz", ".br", ".lzma", ".lzo", ".gzip", ".zstd", ".bzip2":
		return newSuffixError(path, suffix, "name it .gz or .zst")
	case ".arrow", ".feather", ".avro", ".orc", ".npy", ".npz", ".sqlite":
		return newSuffixError(path, suffix, "name it .tsv, .csv or .jsonl")
	}
	return nil
}

func newSuffixError(path, suffix, hint string) error {
	return fmt.Errorf("cannot write %s: %s output is not supported; %s", path, suffix, hint)
}
