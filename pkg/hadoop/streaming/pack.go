package streaming

import "errors"

// The limits on a packed split keep the mapper's arguments well within every system's limit.
const (
	maxPackedFiles     = 500
	maxPackedPathBytes = 64 << 10
)

// EnablePacking lets small files share a map task, whose mapper opens them by name.
func (j *Job) EnablePacking() error {
	if !j.Mapper.IsCommand() {
		return errors.New("--pack-files gives file names to the mapper, but there is none; add -mapper cat")
	}
	if j.Input.Format != TextFormat || !j.Input.isPassedUnchanged(j.MapInput) {
		return errors.New("--pack-files lets the mapper open the files, so -inputformat, a record delimiter, " +
			"a maximum line length and byte offsets would have no effect; omit them or --pack-files")
	}
	j.Input.PacksFiles = true
	return nil
}

// packSplits merges consecutive splits that are whole files into splits of at most splitBytes.
func packSplits(splits []Split, splitBytes int64) []Split {
	var packed []Split
	for len(splits) > 0 {
		count := countPackableSplits(splits, splitBytes)
		if count < 2 {
			packed = append(packed, splits[0])
			splits = splits[1:]
			continue
		}
		var pack Split
		for _, member := range splits[:count] {
			pack.PackedFiles = append(pack.PackedFiles, member.InputFile)
			pack.Length += member.Length
		}
		packed = append(packed, pack)
		splits = splits[count:]
	}
	return packed
}

// countPackableSplits returns the length of the longest prefix of splits that fits in one packed split.
func countPackableSplits(splits []Split, splitBytes int64) int {
	var totalBytes int64
	pathBytes := 0
	for count, split := range splits {
		totalBytes += split.Length
		pathBytes += len(split.Path)
		isPackable := split.Length == split.Size && !split.decodesUTF16
		if !isPackable || count == maxPackedFiles || totalBytes > splitBytes || pathBytes > maxPackedPathBytes {
			return count
		}
	}
	return len(splits)
}
