package group

import (
	"mrkit/pkg/engine/memory"
	"mrkit/pkg/engine/scan"
	"mrkit/pkg/table/decimal"
	"mrkit/pkg/table/record"
)

// missingDetector applies one of the two rules of record.MissingValues. It rejects most values by their first byte.
type missingDetector struct {
	values           record.MissingValues
	isNumeric        bool
	hasNumericMarker bool       // a marker such as -999 would be parsed as a number
	isCandidate      [256]uint8 // 1 for each byte that can be at the start of a missing value's span
}

func newMissingDetector(values record.MissingValues, isNumeric bool) *missingDetector {
	detector := &missingDetector{values: values, isNumeric: isNumeric}
	firstBytes := "\t\n\\" // an empty span starts at its delimiter
	if isNumeric {
		firstBytes += " nN"
	}
	for _, marker := range values.Markers {
		firstBytes += marker[:min(1, len(marker))]
		_, isNumber := decimal.ParseNumber([]byte(marker))
		detector.hasNumericMarker = detector.hasNumericMarker || isNumber
	}
	for _, firstByte := range []byte(firstBytes) {
		detector.isCandidate[firstByte] = 1
	}
	return detector
}

func (d *missingDetector) isMissing(text []byte) bool {
	return len(text) == 0 || d.isCandidate[text[0]] != 0 && d.isMarker(text)
}

func (d *missingDetector) isMarker(text []byte) bool {
	if d.isNumeric {
		return string(text) == "NA" || d.values.IsMissingNumber(text) // the most common marker first
	}
	return d.values.IsMissingText(text)
}

// findMissingRows returns, in dst's storage, the indexes of the missing values among fields of data.
func (d *missingDetector) findMissingRows(dst []uint32, data []byte, fields []scan.Span) []uint32 {
	candidates := memory.Resize(dst, len(fields))
	candidateCount := 0
	for row, field := range fields { // without a branch
		candidates[candidateCount] = uint32(row)
		candidateCount += int(d.isCandidate[data[field.Start]])
	}
	missingRows := candidates[:0]
	for _, row := range candidates[:candidateCount] {
		if d.isMissing(fields[row].In(data)) {
			missingRows = append(missingRows, row)
		}
	}
	return missingRows
}
