package e2e

import (
	"fmt"
	"strings"
	"testing"

	"mrkit/internal/harness"
)

func generateSortedRows(rowCount, rowLength int) (rows []byte) {
	for i := range rowCount {
		rows = fmt.Appendf(rows, "%04d\t%s\n", i, strings.Repeat("x", rowLength))
	}
	return rows
}

func TestOrderCheckAndMergeRespectMemoryLimit(t *testing.T) {
	t.Parallel()
	sh := harness.NewShell(t)
	sh.WriteFile("long", generateSortedRows(5, 3_700_000))
	sh.WriteFile("medium", generateSortedRows(40, 900_000))
	sh.Run("seq -w 100000 > short; gzip -1 -k long")
	for command, mebibytes := range map[string]int64{
		"mr-sort -m -k2,2 long long long long long long":     64,
		"mr-sort -m -k2,2 long.gz long.gz long.gz long.gz":   64,
		"mr-sort -m -j64 -k1,1V $(yes short | head -n 24)":   64,
		"mr-sort -c -j64 -k2,2 long":                         64,
		"mr-sort -c -j64 -k2,2 medium":                       32,
		"mr-partition map -n 1 -j64 -k2,2 medium":            32,
		"mr-partition sample -n 100 -j64 -k1,1 short medium": 32,
	} {
		checkMemoryLimit(t, sh, command, mebibytes)
	}
}

func TestMergeRefusesLongLineInPipe(t *testing.T) {
	sh := harness.NewShell(t)
	sh.WriteFile("long", generateSortedRows(2, 12<<20))
	result := sh.RunWithResult("echo 0 | mr-sort -S 256M -m - <(cat long) > /dev/null")
	if result.ExitCode != 1 || !strings.Contains(result.Stderr, "omit -m") {
		t.Errorf("expected a limit error, got %+v", result)
	}
	sh.Run("echo 0 | mr-sort -S 256M - <(cat long) | tail -n +2 | cmp - long")
}

func TestTopPerGroupAndCompressedPartsRespectMemoryLimit(t *testing.T) {
	t.Parallel()
	sh := harness.NewShell(t)
	sh.Run("seq 1500000 > distinct; seq 100000 > short")
	checkMemoryLimit(t, sh, "mr-sort -j64 --top 3 --per 1 distinct", 16)
	checkMemoryLimit(t, sh, "rm -rf parts; mr-partition -j64 -n 100 --compress zst -o parts short", 16)
}
