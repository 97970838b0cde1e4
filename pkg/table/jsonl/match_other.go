//go:build !amd64 || purego

package jsonl

func matchRecords(start *step, text []byte, b *batch) (rowCount, length int) {
	return matchRecordsGo(start, text, b)
}
