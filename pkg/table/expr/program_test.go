package expr

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"mrkit/pkg/table/cell"
	"mrkit/pkg/table/record"
)

const (
	droppedRow  = "dropped"
	errorPrefix = "error: "
)

func newTestProgram(names ...string) *Program {
	return NewProgram(Options{Header: record.NewHeader(names), TextLimit: record.CopyLimit{MinBytes: 4 << 20}})
}

func formatLine(cells ...string) string {
	line := ""
	for _, text := range cells {
		line += cell.Escape(text) + "\t"
	}
	return line + "end\n" // so that no row is empty
}

// runProgram returns for each line its computed cells, droppedRow, or errorPrefix and its error.
func runProgram(p *Program, lines string) (results []string) {
	for _, field := range p.ComputedFields() {
		field.MarkPrinted()
	}
	evaluator := p.NewEvaluator()
	var rows record.Rows
	for rows.Reset([]byte(lines)); rows.Next(); {
		for start := 0; start < rows.Len(); {
			window := evaluator.Evaluate(&rows, start, cell.HasEscapes(rows.Data))
			outcomes := slices.Repeat([]string{droppedRow}, window.End-start)
			for index, err := range window.Errors {
				if err != nil {
					outcomes[index] = errorPrefix + err.Error()
				}
			}
			for _, index := range window.Kept {
				var cells []string
				for _, field := range p.ComputedFields() {
					cells = append(cells, string(evaluator.GetCells(field)[index]))
				}
				outcomes[index] = strings.Join(cells, "\t")
			}
			results = append(results, outcomes...)
			start = window.End
		}
	}
	return results
}

// modelStep is a filter if name is empty. A filter's result is true or false.
type modelStep struct {
	name string
	term[string]
}

func (g *generator) generateSteps() (steps []modelStep) {
	g.numberFields, g.textFields = []string{"x", "y", "z"}, []string{"s", "t"}
	for i := range 1 + g.IntN(3) {
		name, depth := "c"+strconv.Itoa(i), 1+g.IntN(3)
		switch g.IntN(6) {
		case 0:
			test := mapTerm("%s and (s == '' or s != '')", g.generateBoolean(depth), strconv.FormatBool)
			steps = append(steps, modelStep{"", test})
		case 1:
			steps = append(steps, modelStep{name, mapTerm("%s", g.generateBoolean(depth), strconv.FormatBool)})
		case 2:
			steps = append(steps, modelStep{name, g.generateText(depth)})
			g.textFields = append(g.textFields, name)
		default:
			steps = append(steps, modelStep{name, mapTerm("%s", g.generateTypedNumber(depth), formatModelNumber)})
			g.numberFields = append(g.numberFields, name)
		}
	}
	return steps
}

func runModel(steps []modelStep, row modelRow) (result string) {
	defer func() {
		cause := recover()
		if cause == (badRow{}) {
			result = errorPrefix
		} else if cause != nil {
			panic(cause)
		}
	}()
	var cells []string
	for _, step := range steps {
		value := step.evaluate(row)
		if step.name != "" {
			row[step.name] = value
			cells = append(cells, cell.Escape(value))
		} else if value == "false" {
			return droppedRow
		}
	}
	return strings.Join(cells, "\t")
}

func TestEvaluatorAgreesWithNaiveInterpreter(t *testing.T) {
	for seed := range uint64(1500) {
		g := &generator{Rand: rand.New(rand.NewPCG(seed, 17))}
		steps := g.generateSteps()
		p := newTestProgram("x", "y", "z", "s", "t")
		var sources []string
		for _, step := range steps {
			add, source := p.AddComputedField, step.name+"="+step.source
			if step.name == "" {
				add, source = p.AddFilter, step.source
			}
			if err := add(source); err != nil {
				t.Fatalf("seed %d: %v", seed, err)
			}
			sources = append(sources, source)
		}
		rows := make([]modelRow, pick(g, 1, 8, 8, 20, 20))
		if seed%100 == 0 {
			rows = make([]modelRow, 3*WindowSize)
		}
		var lines strings.Builder
		for i := range rows {
			row := modelRow{"x": g.generateNumberCell(), "y": g.generateNumberCell(), "z": g.generateNumberCell(),
				"s": g.generateTextCell(), "t": g.generateTextCell()}
			lines.WriteString(formatLine(row["x"], row["y"], row["z"], row["s"], row["t"]))
			rows[i] = row
		}
		results := runProgram(p, lines.String())
		for i, row := range rows {
			expected := runModel(steps, maps.Clone(row))
			if results[i] != expected && (expected != errorPrefix || !strings.HasPrefix(results[i], errorPrefix)) {
				t.Fatalf("seed %d: %q on %q: got %q, expected %q", seed, sources, row, results[i], expected)
			}
		}
	}
}

// Each case is an expression, the fields a and b, and the result or a part of the error.
func TestExpressions(t *testing.T) {
	for _, testCase := range [][4]string{
		{"a + 0.2", "0.1", "", "0.3"},
		{"9007199254740993 + 1e-20 * a", "1", "", "9007199254740993.00000000000000000001"},
		{"1 + a * 2 - -b % 4", "3", "7", "10"},
		{"1 < a <= 5", "5", "", "true"},
		{"a == 7", "007", "", "true"},
		{`a == "7"`, "007", "", "false"},
		{"a != 7", "NA", "", "false"},
		{`a != "x"`, "", "", "true"},
		{"a == nil", "NA", "", "false"},
		{"a != null", `\N`, "", "false"},
		{"a ?? b", "NA", "1", "NA"},
		{"(a ?? b) + 1", "NA", "1", "2"},
		{"a ?? true", "", "", "true"},
		{"a == false", "", "", "false"},
		{"a and not b", "TRUE", "false", "true"},
		{"a or b", "yes", "", `error: field 1, "yes", is not true or false`},
		{`a in ["x", "y"]`, "y", "", "true"},
		{`"x" not in [a, b]`, "y", "x", "false"},
		{"a > b", "10", "9", "true"},
		{"a > b", "pear", "fig", "true"},
		{"a <= b", "NA", "NA", "false"},
		{"a > b", "NA", "2024-01-01", "false"},
		{"a > b", "2024-01-01 10:00", "2024-01-01T09:00", "true"},
		{"a > b", "fig", "9", "error: are not both numbers"},
		{"a > b", "3/1/2024", "12/1/2024", "error: are not both plain numbers or ISO dates"},
		{"a > b", "2024-01-01T10:00+02", "2024-01-01T09:00Z", "error: different UTC offsets"},
		{"a == b", "1.5", "1.50", "error: equal as numbers but not as text"},
		{"number(a) == b", "1.5", "1.50", "true"},
		{"concat(a) > b", "10", "9", "false"},
		{`a <= "2024-03"`, "2024-03-31T23:59", "", "true"},
		{`"2024-03" < a`, "3/1/2024", "", "error: not a valid, zero-padded ISO date"},
		{"a[11:13] >= 9", "2024-03-01T09:30", "", "true"},
		{"a[0:2] * 2", "abc", "", `error: a value from field 1, "ab", is not a number`},
		{"a[b:]", "abc", "1.0", "bc"},
		{"a[:b]", "abc", "0.5", "error: not an integer"},
		{"a[-1e30:1e30]", "abc", "", "abc"},
		{`extract(a, "\b\d+\.")`, "x1. 25.", "", "25."},
		{`concat("\u00e9\"\\", '\'', ` + "`\\n`)", "", "", `é"\'\n`},
		{`replace(a, b, "-")`, "abc", "", "abc"},
		{"upper(a)", "straße", "", "STRASSE"},
		{"lower(a)", "\xff", "", "error: not valid UTF-8"},
		{`date(a, "%m/%d/%Y")`, "3/1/2024", "", "2024-03-01"},
		{`date(a, "%m/%d/%Y")`, "2/30/2024", "", "error: not a valid date"},
		{`date(a, "%m/%d/%Y")`, "NA", "", ""},
		{`date(a, "%b %y")`, "SEPTEMBER  69", "", "1969-09"},
		{`date(a, "%I:%M %p")`, "12:05 am", "", "00:05:00"},
		{`date(a, "%F %T.%f")`, "2024-03-01 10:00:00.250", "", "2024-03-01T10:00:00.250"},
		{`date(epoch(a) + 3600, "%s")`, "2024-02-29T23:30:00.5", "", "2024-03-01T00:30:00.5Z"},
		{"epoch(a)", "1969-12-31T23:59:59.75Z", "", "-0.25"},
		{"epoch(a)", "09:30", "", "error: not a valid ISO date"},
		{"a * a", "1e1000", "", "error: over 2000 digits"},
		{"a * a * 10 / 1e-1999", "1e-1000", "", "1"},
		{"a / b", "1e300", "1e-300", "error: outside the range"},
	} {
		source, expected := testCase[0], testCase[3]
		p := newTestProgram("a", "b")
		if err := p.AddComputedField("c=" + source); err != nil {
			t.Errorf("%s: %v", source, err)
			continue
		}
		actual := runProgram(p, formatLine(testCase[1], testCase[2]))[0]
		part, expectsError := strings.CutPrefix(expected, errorPrefix)
		if actual != expected && (!expectsError || !strings.Contains(actual, part)) {
			t.Errorf("%s on %q: got %q, expected %q", source, testCase[1:3], actual, expected)
		}
	}
}

// invalidFilters holds an expression, and the column and a part of its error.
var invalidFilters = [][2]string{
	{"a = 1", "3: unexpected \"=\"; the comparisons"},
	{"a > 1 AND b > 1", "7: unexpected \"AND\"; combine"},
	{"a // 2 > 1", "3: unexpected \"//\"; write floor"},
	{"a ** 2 > 1", "3: unexpected \"**\""},
	{"(a > 1", "7: the expression is incomplete"},
	{"", "1: the expression is incomplete"},
	{`"é" == 'x`, "8: the string has no closing quote"},
	{"a == East", `6: there is no field "East"; the fields are a, b, field("a-b")`},
	{"a-b > 0", `1: "a-b" is a field`},
	{"a > 2024-03-01", "5: this date would be read as arithmetic"},
	{"a > 10k", `5: "10k" is not a number`},
	{"a > 1e9999", "5: the number has over 2000 digits"},
	{"2 > 20", "1: the test reads no field"},
	{"not a > 1", "1: true or false can only be tested"},
	{`not a matches "x"`, "1: matches takes text"},
	{`a > "5"`, "5: this number is in quotes"},
	{`a > "3/1/2024"`, "5: this is not a number or an ISO date"},
	{`a + "x" == b`, "5: this is text"},
	{"a + 1", "3: this is a number, but a test is expected"},
	{`a == "x" or "y"`, "13: this is text, but a test is expected"},
	{`a in [1, "x"]`, "6: the list has both"},
	{"a in b", "3: in takes a list"},
	{"a ?? 0 > 1", "8: ?? cannot be followed"},
	{"a < nil", "5: nil has no order"},
	{"a[0] == 1", "2: there is no indexing"},
	{"sqrt(a) > 1", `1: there is no function "sqrt"`},
	{"replace(a) == b", "1: replace has the wrong number of arguments"},
	{"round(a, b) > 1", "10: the digits must be a constant"},
	{"a matches b", "11: the pattern must be a string"},
	{`a matches "("`, "11: error parsing regexp"},
	{`date(a, "%Y-%M-%d") == b`, "9: the format"},
	{`date(a, "%q") == b`, `9: "%q" is not a directive`},
	{"0 < a" + strings.Repeat(" + a", maxNodeCount), "1: the expression has over 1000"},
}

func TestErrorsNameTheColumn(t *testing.T) {
	for _, testCase := range invalidFilters {
		err := newTestProgram("a", "b", "a-b").AddFilter(testCase[0])
		if !strings.HasPrefix(fmt.Sprint(err), "column "+testCase[1]) {
			t.Errorf("%.40s: got %.200v, expected column %s", testCase[0], err, testCase[1])
		}
	}
}

// FuzzProgram checks that any argument is either refused or can be evaluated.
func FuzzProgram(f *testing.F) {
	for _, testCase := range invalidFilters[:len(invalidFilters)-1] {
		f.Add(testCase[0])
	}
	for _, seed := range []string{
		`a ? nil : b ?? 1`, `date(a[1:], "%F %z") < b`, `-a not in [1, b]`, `extract(nil, "(a)") contains true`,
		"a<=1e3", `b!~"^x"`, "a=5-7", "b<text", "a:low<1,mid<=1,high",
	} {
		f.Add(seed)
	}
	lines := formatLine("1", "0") + formatLine("", "é\n") + formatLine("true", "2024-03-01")
	f.Fuzz(func(t *testing.T, argument string) {
		for _, add := range []func(*Program, string) error{
			(*Program).AddFilter,
			(*Program).AddWhere,
			func(p *Program, source string) error { return p.AddComputedField("c=" + source) },
			func(p *Program, source string) error { _, err := p.AddBins(source); return err },
		} {
			p := newTestProgram("a", "b")
			err := add(p, argument)
			if err != nil && err.Error() == "" || err == nil && len(runProgram(p, lines)) != 3 {
				t.Errorf("%q has neither an error message nor a result for each row", argument)
			}
		}
	})
}

func TestComputedTextIsBounded(t *testing.T) {
	p := newTestProgram("a")
	if err := p.AddComputedField(`a=len(replace(a, "x", a))`); err != nil {
		t.Fatal(err)
	}
	var lines string
	lengths := []int{1, 400, 400, 2, 1000, 2000, 3}
	for _, length := range lengths {
		lines += formatLine(strings.Repeat("x", length))
	}
	for i, actual := range runProgram(p, lines) {
		isRefused := strings.Contains(actual, "the limit for a row")
		if isRefused != (lengths[i] == 2000) || !isRefused && actual != strconv.Itoa(lengths[i]*lengths[i]) {
			t.Errorf("a field of %d bytes gave %q", lengths[i], actual)
		}
	}
}

func TestEvaluationDoesNotAllocate(t *testing.T) {
	p := newTestProgram("x", "s", "d")
	for i, source := range []string{
		"round(x / 7 * x * 1.25 + x % 3 - floor(-x), 2) + abs(log(x)) + x / 64",
		`x in [1, 2] or s in ["a"] or s matches "\d$" or s contains d or d > "2024-01" and d > d and x < x or x == s`,
		`concat(lower(s), upper(s), trim(s)[1:-1], replace(s, "a", "\t"), len(s), extract(s, "(\pL+) "), x ?? 0)`,
		`epoch(date(d, "%F %T %z"))`,
	} {
		if err := p.AddComputedField(fmt.Sprintf("c%d=%s", i, source)); err != nil {
			t.Fatal(err)
		}
		p.ComputedFields()[i].MarkPrinted()
	}
	var rows record.Rows
	const longText = "Éa\tand a text that is longer than a small buffer"
	rows.Reset([]byte(formatLine("12.5", longText, "2024-03-01 10:00:00.5 +01") +
		formatLine("NA", "", "") + formatLine("16", "a b", "2024-03-01 10:00:00 Z")))
	rows.Next()
	evaluator := p.NewEvaluator()
	allocationCount := testing.AllocsPerRun(10, func() {
		if window := evaluator.Evaluate(&rows, 0, true); len(window.Kept) != 3 {
			t.Fatal(window.Errors)
		}
	})
	if allocationCount > 0 {
		t.Errorf("got %v allocations per window, expected 0", allocationCount)
	}
}
