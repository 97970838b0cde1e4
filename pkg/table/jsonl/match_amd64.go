//go:build !purego

package jsonl

import "golang.org/x/sys/cpu"

// matchRecords is matchRecordsGo, except that matchPaddingBytes after text must be readable, and that it may refuse a
// number with 32 digits in a row.
func matchRecords(start *step, text []byte, b *batch) (rowCount, length int) {
	if cpu.X86.HasAVX2 && cpu.X86.HasBMI1 {
		return matchRecordsAVX2(start, text, b)
	}
	return matchRecordsGo(start, text, b)
}

//go:noescape
func matchRecordsAVX2(start *step, text []byte, b *batch) (rowCount, length int)
