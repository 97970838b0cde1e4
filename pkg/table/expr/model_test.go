package expr

// This file generates random expressions, each with a naive interpreter over math/big that evaluates one row.

import (
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"mrkit/pkg/table/decimal"
)

// modelRow holds the input's and the computed fields by name.
type modelRow map[string]string

// badRow is the panic with which the model rejects a row.
type badRow struct{}

// term is an expression's source, and its interpreter. A nil *big.Rat is a missing number.
type term[T any] struct {
	source   string
	evaluate func(modelRow) T
}

type generator struct {
	*rand.Rand
	numberFields, textFields []string
}

func pick[T any](g *generator, options ...T) T { return options[g.IntN(len(options))] }

func (g *generator) generateDigits(count int) string {
	digits := make([]byte, count)
	for i := range digits {
		digits[i] = pick(g, '0', '5', '9', '0'+byte(g.IntN(10)))
	}
	return string(digits)
}

// generateLiteral favors short numbers, and those near the limits of 64 and 128 bits.
func (g *generator) generateLiteral() string {
	switch g.IntN(12) {
	case 0:
		return pick(g, "9223372036854775807", "9223372036854775808", "18446744073709551616", "9007199254740993",
			"42535295865117307932921825928971026432", "170141183460469231731687303715884105727")
	case 1:
		return g.generateDigits(1+g.IntN(22)) + "." + g.generateDigits(1+g.IntN(22))
	case 2:
		return g.generateDigits(1+g.IntN(2)) + pick(g, "e3", "e-2", "e18", "e-19", "e40", "e-40", "e1100", "e-1100")
	case 3, 4, 5, 6:
		return g.generateDigits(1+g.IntN(3)) + "." + g.generateDigits(1+g.IntN(3))
	}
	return strconv.Itoa(g.IntN(12))
}

func (g *generator) generateNumberCell() string {
	if g.IntN(12) == 0 {
		return pick(g, "", "NA", `\N`, "null", " 7 ", "+3", "abc")
	}
	return pick(g, "", "", "-") + g.generateLiteral()
}

func (g *generator) generateTextCell() string {
	if g.IntN(12) == 0 {
		return `\N`
	}
	var text string
	if g.IntN(6) == 0 {
		text = "a long ASCII prefix"
	}
	for range g.IntN(5) {
		text += pick(g, "a", "b", "A", "é", "É", "語", " ", "\t", "\n", "1")
	}
	return text
}

func parseModelNumber(text string) *big.Rat {
	text = strings.Trim(text, " ")
	if text == "" || text == `\N` || text == "NA" || text == "null" {
		return nil
	}
	number, ok := new(big.Rat).SetString(text)
	if !ok {
		panic(badRow{})
	}
	return number
}

func formatModelNumber(number *big.Rat) string {
	if number == nil {
		return ""
	}
	digitCount, _ := number.FloatPrec()
	return number.FloatString(digitCount)
}

func checkModelDigits(number *big.Rat) *big.Rat {
	integer, fraction, _ := strings.Cut(strings.TrimPrefix(formatModelNumber(number), "-"), ".")
	if max(len(integer), len(fraction)) > decimal.MaxDigits {
		panic(badRow{})
	}
	return number
}

func convertModelFloat(value float64) *big.Rat {
	if math.IsInf(value, 0) {
		panic(badRow{})
	}
	return parseModelNumber(strconv.FormatFloat(value, 'e', -1, 64))
}

func floorModelNumber(x *big.Rat) *big.Rat {
	return new(big.Rat).SetInt(new(big.Int).Div(x.Num(), x.Denom()))
}

func applyModelOperator(operator string, x, y *big.Rat) *big.Rat {
	switch {
	case x == nil || y == nil:
		return nil
	case operator == "+":
		return new(big.Rat).Add(x, y)
	case operator == "-":
		return new(big.Rat).Sub(x, y)
	case operator == "*":
		return new(big.Rat).Mul(x, y)
	case y.Sign() == 0:
		return nil
	}
	quotient := new(big.Rat).Quo(x, y)
	if operator == "/" {
		value, _ := quotient.Float64()
		return convertModelFloat(value)
	}
	quotient.SetInt(new(big.Int).Quo(quotient.Num(), quotient.Denom()))
	return quotient.Sub(x, quotient.Mul(quotient, y))
}

func roundModelNumber(x *big.Rat, digitCount int) *big.Rat {
	unit := parseModelNumber("1e" + strconv.Itoa(-digitCount))
	units := new(big.Rat).Quo(new(big.Rat).Abs(x), unit)
	units = floorModelNumber(units.Add(units, big.NewRat(1, 2)))
	return units.Mul(units.Mul(units, unit), big.NewRat(int64(x.Sign()), 1))
}

func logModelNumber(x *big.Rat) *big.Rat {
	if x.Sign() <= 0 {
		return nil
	}
	value, _ := x.Float64()
	if value < 0x1p-1022 {
		panic(badRow{})
	}
	return convertModelFloat(math.Log(value))
}

func mapTerm[A, R any](layout string, operand term[A], apply func(A) R) term[R] {
	return term[R]{fmt.Sprintf(layout, operand.source), func(row modelRow) R { return apply(operand.evaluate(row)) }}
}

func combineTerms[A, R any](layout string, a, b term[A], apply func(A, A) R) term[R] {
	return term[R]{fmt.Sprintf(layout, a.source, b.source), func(row modelRow) R {
		return apply(a.evaluate(row), b.evaluate(row))
	}}
}

func chooseTerm[T any](condition term[bool], a, b term[T]) term[T] {
	return term[T]{fmt.Sprintf("(%s ? %s : %s)", condition.source, a.source, b.source), func(row modelRow) T {
		if condition.evaluate(row) {
			return a.evaluate(row)
		}
		return b.evaluate(row)
	}}
}

func coalesceTerms[T any](a, b term[T], isMissing func(T) bool) term[T] {
	return term[T]{fmt.Sprintf("(%s ?? %s)", a.source, b.source), func(row modelRow) T {
		value := a.evaluate(row)
		if isMissing(value) {
			return b.evaluate(row)
		}
		return value
	}}
}

func newConstantTerm[T any](source string, value T) term[T] {
	return term[T]{source, func(modelRow) T { return value }}
}

// generateNumber returns a term that must be used where a number is expected, as it may be a bare field.
func (g *generator) generateNumber(depth int) term[*big.Rat] {
	if depth == 0 || g.IntN(8) == 0 {
		if g.IntN(3) == 0 {
			literal := g.generateLiteral()
			return newConstantTerm(literal, parseModelNumber(literal))
		}
		name := pick(g, g.numberFields...)
		return term[*big.Rat]{name, func(row modelRow) *big.Rat { return parseModelNumber(row[name]) }}
	}
	operand := g.generateNumber(depth - 1)
	switch g.IntN(10) {
	case 0:
		return chooseTerm(g.generateBoolean(depth-1), operand, g.generateNumber(depth-1))
	case 1:
		return coalesceTerms(operand, g.generateNumber(depth-1), func(x *big.Rat) bool { return x == nil })
	case 2:
		return mapTerm("len(%s)", g.generateTextArgument(depth-1), func(text string) *big.Rat {
			return big.NewRat(int64(len([]rune(text))), 1)
		})
	case 3, 4:
		return g.generateNumberFunction(operand)
	}
	operator := pick(g, "+", "-", "*", "/", "%")
	layout := "(%s " + strings.ReplaceAll(operator, "%", "%%") + " %s)"
	return combineTerms(layout, operand, g.generateNumber(depth-1), func(x, y *big.Rat) *big.Rat {
		return checkModelDigits(applyModelOperator(operator, x, y))
	})
}

func (g *generator) generateNumberFunction(operand term[*big.Rat]) term[*big.Rat] {
	digitCount := pick(g, 0, 1, 2, -1, -20, 19, 30)
	layouts := []string{"(-%s)", "abs(%s)", "floor(%s)", "log(%s)", "round(%s, " + strconv.Itoa(digitCount) + ")"}
	functions := []func(*big.Rat) *big.Rat{
		func(x *big.Rat) *big.Rat { return new(big.Rat).Neg(x) },
		func(x *big.Rat) *big.Rat { return new(big.Rat).Abs(x) },
		floorModelNumber,
		logModelNumber,
		func(x *big.Rat) *big.Rat { return roundModelNumber(x, digitCount) },
	}
	index := g.IntN(len(layouts))
	return mapTerm(layouts[index], operand, func(x *big.Rat) *big.Rat {
		if x == nil {
			return nil
		}
		return checkModelDigits(functions[index](x))
	})
}

func (g *generator) generateTypedNumber(depth int) term[*big.Rat] {
	return mapTerm("number(%s)", g.generateNumber(depth), func(x *big.Rat) *big.Rat { return x })
}

// generateTextArgument returns a term that must be a function's argument, where a field's \N is empty.
func (g *generator) generateTextArgument(depth int) term[string] {
	if depth > 0 && g.IntN(3) > 0 {
		return g.generateText(depth)
	}
	name := pick(g, g.textFields...)
	return term[string]{name, func(row modelRow) string { return strings.TrimPrefix(row[name], `\N`) }}
}

func (g *generator) generateText(depth int) term[string] {
	if depth == 0 {
		text := strings.TrimPrefix(g.generateTextCell(), `\N`)
		return newConstantTerm(strconv.Quote(text), text)
	}
	operand := g.generateTextArgument(depth - 1)
	switch g.IntN(10) {
	case 0:
		return chooseTerm(g.generateBoolean(depth-1), g.generateText(depth-1), g.generateText(depth-1))
	case 1:
		return coalesceTerms(operand, g.generateText(depth-1), func(text string) bool { return text == "" })
	case 2:
		return mapTerm("concat(%s)", g.generateTypedNumber(depth-1), formatModelNumber)
	case 3:
		return mapTerm("lower(%s)", operand, strings.ToLower)
	case 4:
		return mapTerm("upper(%s)", operand, strings.ToUpper)
	case 5:
		return mapTerm("trim(%s)", operand, strings.TrimSpace)
	case 6:
		return combineTerms(`replace(%s, "a", %s)`, operand, g.generateTextArgument(depth-1),
			func(text, replacement string) string { return strings.ReplaceAll(text, "a", replacement) })
	case 7:
		return mapTerm(`extract(%s, "[ab]\s*(\pL+)")`, operand, func(text string) string {
			return slices.Concat(extractPattern.FindStringSubmatch(text), []string{"", ""})[1]
		})
	case 8:
		start, end := g.IntN(9)-4, pick(g, g.IntN(9)-4, g.IntN(24))
		return mapTerm(fmt.Sprintf("%%s[%d:%d]", start, end), operand, func(text string) string {
			return sliceModelText([]rune(text), start, end)
		})
	}
	return combineTerms("concat(%s, %s)", operand, g.generateTextArgument(depth-1), func(a, b string) string {
		return a + b
	})
}

var extractPattern, testPattern = regexp.MustCompile(`[ab]\s*(\pL+)`), regexp.MustCompile(`(?m)^a|\t.$`)

func sliceModelText(characters []rune, start, end int) string {
	clamp := func(index int) int {
		if index < 0 {
			index += len(characters)
		}
		return min(max(index, 0), len(characters))
	}
	return string(characters[clamp(start):max(clamp(start), clamp(end))])
}

func testModelComparison(operator string, comparison int) bool {
	return map[string]bool{
		"<": comparison < 0, "<=": comparison <= 0, "==": comparison == 0,
		"!=": comparison != 0, ">=": comparison >= 0, ">": comparison > 0,
	}[operator]
}

func (g *generator) generateBoolean(depth int) term[bool] {
	if depth == 0 || g.IntN(2) == 0 {
		return g.generateComparison(max(0, depth-1))
	}
	a, b := g.generateBoolean(depth-1), g.generateBoolean(depth-1)
	switch g.IntN(4) {
	case 0:
		return mapTerm("(not %s)", a, func(x bool) bool { return !x })
	case 1:
		return combineTerms("(%s != %s)", a, b, func(x, y bool) bool { return x != y })
	case 2:
		return term[bool]{fmt.Sprintf("(%s and %s)", a.source, b.source), func(row modelRow) bool {
			return a.evaluate(row) && b.evaluate(row)
		}}
	}
	return term[bool]{fmt.Sprintf("(%s or %s)", a.source, b.source), func(row modelRow) bool {
		return a.evaluate(row) || b.evaluate(row)
	}}
}

func (g *generator) generateComparison(depth int) term[bool] {
	operator := pick(g, "<", "<=", "==", "!=", ">=", ">")
	switch g.IntN(9) {
	case 0:
		return mapTerm("(%s == nil)", g.generateTypedNumber(depth), func(x *big.Rat) bool { return x == nil })
	case 1:
		operator = pick(g, "in", "not in")
		return mapTerm("(%s "+operator+" [9, -1, 0, 5.0])", g.generateNumber(depth), func(x *big.Rat) bool {
			isMember := slices.Contains([]string{"9", "-1", "0", "5"}, formatModelNumber(x))
			return x != nil && isMember == (operator == "in")
		})
	case 2:
		return combineTerms("(concat(%s) "+operator+" %s)", g.generateTextArgument(depth), g.generateText(depth),
			func(a, b string) bool { return testModelComparison(operator, strings.Compare(a, b)) })
	case 3:
		return combineTerms("(%s contains %s)", g.generateText(depth+1), g.generateText(depth), strings.Contains)
	case 4, 5:
		literal := pick(g, "", "-") + g.generateLiteral()
		return mapTerm("(%s "+operator+" "+literal+")", g.generateNumber(depth), func(x *big.Rat) bool {
			return x != nil && testModelComparison(operator, x.Cmp(parseModelNumber(literal)))
		})
	case 6:
		return mapTerm(`(%s matches "(?m)^a|\t.$")`, g.generateTextArgument(depth), testPattern.MatchString)
	}
	return combineTerms("(%s "+operator+" %s)", g.generateNumber(depth), g.generateTypedNumber(depth),
		func(x, y *big.Rat) bool { return x != nil && y != nil && testModelComparison(operator, x.Cmp(y)) })
}
