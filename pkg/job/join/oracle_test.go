package join

import (
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"mrkit/pkg/engine/memory"
)

func extractNaiveKey(row []string, keyFields []int, options *Options) (key []string) {
	for _, index := range keyFields {
		field := row[index]
		if options.FoldKeys {
			field = strings.ToLower(field)
		}
		if options.TrimKeys {
			field = strings.Trim(field, " ")
		}
		key = append(key, field)
	}
	return key
}

func hasMissingKeyNaively(row []string, keyFields []int, options *Options) bool {
	key := extractNaiveKey(row, keyFields, &Options{TrimKeys: options.TrimKeys})
	isMarker := func(field string) bool { return field == `\N` || slices.Contains(options.Missing.Markers, field) }
	return strings.Join(key, "") == "" || slices.ContainsFunc(key, isMarker)
}

// joinNaively is the oracle: the join as the manual specifies it.
func joinNaively(options Options, left, right testRows) joinResult {
	dropKeyFields := func(rightRow []string) (fields []string) {
		for index, field := range rightRow {
			if !slices.Contains(options.Right.KeyFields, index) {
				fields = append(fields, field)
			}
		}
		return fields
	}
	rightIndexes := map[string][]int{}
	for i, row := range right {
		key := strings.Join(extractNaiveKey(row, options.Right.KeyFields, &options), "\t")
		if !hasMissingKeyNaively(row, options.Right.KeyFields, &options) {
			rightIndexes[key] = append(rightIndexes[key], i)
		}
	}
	var output testRows
	var counts rowCounts
	kind := options.Kind
	isRightMatched := make([]bool, len(right))
	for _, row := range left {
		matches := rightIndexes[strings.Join(extractNaiveKey(row, options.Left.KeyFields, &options), "\t")]
		if hasMissingKeyNaively(row, options.Left.KeyFields, &options) {
			matches = nil
		}
		if matches != nil {
			counts.leftMatched++
		} else {
			counts.leftUnmatched++
		}
		for _, i := range matches {
			isRightMatched[i] = true
			if kind == Inner || kind == Left || kind == Full {
				output = append(output, slices.Concat(row, dropKeyFields(right[i])))
			}
		}
		switch {
		case kind == Semi && matches != nil, kind == Anti && matches == nil:
			output = append(output, row)
		case (kind == Left || kind == Full) && matches == nil:
			missingRow := slices.Repeat([]string{options.Fill}, len(right[0]))
			output = append(output, slices.Concat(row, dropKeyFields(missingRow)))
		}
	}
	for i, row := range right {
		counts.rightTotal++
		if isRightMatched[i] {
			continue
		}
		counts.rightUnmatched++
		if kind == Full {
			missingRow := slices.Repeat([]string{options.Fill}, len(left[0]))
			for keyIndex, field := range options.Left.KeyFields {
				missingRow[field] = row[options.Right.KeyFields[keyIndex]]
			}
			output = append(output, slices.Concat(missingRow, dropKeyFields(row)))
		}
	}
	return joinResult{output.formatTSV(), counts}
}

// A tableSpec describes a random table.
type tableSpec struct {
	rowCount, width int
	keyFields       []int
	distinctKeys    int
	hotKeyRowCount  int // the expected number of rows that share one key
}

// generateRows returns rows that include missing keys, long fields and bytes below TAB.
func (s tableSpec) generateRows(random *rand.Rand) testRows {
	prefixes := []string{"k", " K", "a long key of many bytes "}
	suffixes := []string{"", "\x01", " "}
	rows := make(testRows, s.rowCount)
	for i := range rows {
		row := make([]string, s.width)
		for field := range row {
			row[field] = fmt.Sprint("v", i)
			if random.IntN(300) == 0 {
				row[field] += strings.Repeat("x", random.IntN(3000))
			}
		}
		keyID := random.IntN(s.distinctKeys)
		if random.IntN(s.rowCount) < s.hotKeyRowCount {
			keyID = s.distinctKeys / 2
		}
		for keyIndex, field := range s.keyFields {
			row[field] = fmt.Sprint(prefixes[keyID%3], keyID/3>>keyIndex, suffixes[keyID/2%3])
			if keyID%50 == 7 && s.width > len(s.keyFields) {
				row[field] = ""
			} else if random.IntN(100) == 0 { // only some of these are missing, and others differ in case or blanks
				row[field] = []string{`\N`, `\n`, ` \N`, "NONE", "none"}[random.IntN(5)]
			}
		}
		rows[i] = row
	}
	return rows
}

// largeRowCount is the size of a RIGHT that exceeds each of the two small budgets.
const largeRowCount = 4000

// generateJoin maps the seeds below 40 to each kind of join and size, with and without a hot key in RIGHT.
func generateJoin(seed int) (options Options, left, right testRows) {
	random := rand.New(rand.NewPCG(uint64(seed), 1))
	keyWidth := 1 + random.IntN(2)
	rowCount := []int{10, 1000, 1000, largeRowCount}[seed/5%4]
	newSpec := func() tableSpec {
		width := keyWidth + random.IntN(3)
		keyFields := random.Perm(width)[:keyWidth]
		return tableSpec{rowCount: rowCount, width: width, keyFields: keyFields, distinctKeys: 2 * rowCount}
	}
	leftSpec, rightSpec := newSpec(), newSpec()
	options = Options{
		Left:                Table{KeyFields: leftSpec.keyFields},
		Right:               Table{KeyFields: rightSpec.keyFields},
		Kind:                Kind(seed % 5),
		FoldKeys:            random.IntN(3) == 0,
		TrimKeys:            random.IntN(3) == 0,
		Fill:                []string{"", "-"}[random.IntN(2)],
		CountUnmatchedRight: true,
	}
	options.Missing.Markers = [][]string{nil, {"NONE"}}[random.IntN(2)]
	leftSpec.rowCount = 1 + random.IntN(rowCount)
	leftSpec.hotKeyRowCount = []int{3, rowCount / 3}[seed/10%2]
	if seed >= 20 {
		rightSpec.hotKeyRowCount = rowCount / 2
		if options.Kind.printsRightFields() { // a hot key in both tables would give too many pairs
			leftSpec.hotKeyRowCount = 3
		}
	}
	return options, leftSpec.generateRows(random), rightSpec.generateRows(random)
}

func sortByKey(rows testRows, keyFields []int, options *Options) {
	slices.SortStableFunc(rows, func(a, b []string) int {
		return slices.Compare(extractNaiveKey(a, keyFields, options), extractNaiveKey(b, keyFields, options))
	})
}

func sortLines(text string) string { return strings.Join(slices.Sorted(strings.Lines(text)), "") }

func TestEveryAlgorithmAgreesWithTheNaiveJoin(t *testing.T) {
	for seed := range 40 {
		t.Run(fmt.Sprint(seed), func(t *testing.T) { checkAlgorithms(t, seed) })
	}
}

func checkAlgorithms(t *testing.T, seed int) {
	options, left, right := generateJoin(seed)
	leftText, rightText := left.formatTSV(), right.formatTSV()
	expected := joinNaively(options, left, right)
	checkResult := func(name string, algorithm algorithmFunc) {
		t.Helper()
		actual, err := runJoin(t, options, leftText, rightText, algorithm)
		if !options.CountUnmatchedRight {
			actual.counts.rightUnmatched = expected.counts.rightUnmatched
		}
		if err != nil || actual != expected {
			t.Fatalf("%s with a budget of %d bytes: %d bytes, %+v and error %v, expected %d bytes and %+v",
				name, options.Budget.Bytes, len(actual.output), actual.counts, err,
				len(expected.output), expected.counts)
		}
	}

	budgets := []memory.Budget{{Bytes: 16 << 20, Jobs: 4}, {Bytes: 64 << 10, Jobs: 3}, {Bytes: 24 << 10, Jobs: 1}}
	for i, budget := range budgets {
		options.Budget = budget
		options.Budget.Stats = new(memory.SpillStats)
		checkResult("hash join", (*Joiner).HashJoin)
		hasSpilled := options.Budget.Stats.Spills.Load() > 0
		if len(right) == largeRowCount && hasSpilled != (i > 0) {
			t.Errorf("with a budget of %d bytes, hasSpilled is %v", budget.Bytes, hasSpilled)
		}
	}

	sortByKey(left, options.Left.KeyFields, &options)
	sortByKey(right, options.Right.KeyFields, &options)
	leftText, rightText = left.formatTSV(), right.formatTSV()
	expected = joinNaively(options, left, right)
	// The second budget has small chunks, and memory to look ahead.
	for i, budget := range []memory.Budget{budgets[seed%3], {Bytes: 1 << 20, Jobs: 4}} {
		options.Budget = budget
		options.CountUnmatchedRight = i == seed%2
		checkResult("merge join", (*Joiner).MergeJoin)
	}

	options.CountUnmatchedRight = true
	options.Left.Width = len(left[0])
	options.Right.Width = len(right[0])
	expected.output = sortLines(expected.output)
	checkResult("map and reduce", func(joiner *Joiner, out io.Writer) error {
		var mapped, reduced strings.Builder
		if err := joiner.Map(&mapped); err != nil {
			return err
		}
		if err := joiner.Reduce(openText(t, sortLines(mapped.String()), options.Budget), &reduced); err != nil {
			return err
		}
		_, err := io.WriteString(out, sortLines(reduced.String()))
		return err
	})
}
