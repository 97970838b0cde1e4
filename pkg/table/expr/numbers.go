package expr

import (
	"fmt"
	"math"

	"mrkit/pkg/table/decimal"
	"mrkit/pkg/table/record"
)

// numberOperator computes a result from operands that are not missing. It returns Null if the result is undefined.
type numberOperator func(x, y decimal.Number) (decimal.Number, error)

// readAsNumber converts a value of any type. A row in which it is not a number is bad.
func readAsNumber(value *node) *node {
	if value.valueType == Number {
		return value
	}
	return parseNumber(toText(value))
}

// parseNumber converts an Untyped or Text value.
func parseNumber(operand *node) *node {
	if operand.parseNumber != nil {
		return operand.parseNumber()
	}
	return newUnary(Number, operand, func(e *Evaluator, rows selection, dst *vector) {
		for _, row := range rows {
			text := dst.texts[row]
			number, ok := e.parseNumber(text)
			if !ok {
				e.fail(row, operand.newNotANumberError(text))
			}
			dst.numbers[row] = number
		}
	})
}

func (n *node) newNotANumberError(text []byte) error {
	return fmt.Errorf("%s is not a number; name it in --missing if it marks a missing value, "+
		"or drop such rows with --skip-bad", n.describe(text))
}

func formatNumbers(e *Evaluator, rows selection, dst *vector) {
	for _, row := range rows {
		dst.texts[row] = nil
		if !dst.numbers[row].IsNull() && e.hasTextCapacity(row, 0) {
			dst.texts[row] = e.commitText(decimal.AppendNumber(e.text, &dst.numbers[row]))
		}
	}
}

// newArithmetic returns a node that is missing where either operand is.
func newArithmetic(left, right *node, operator numberOperator) *node {
	return newBinary(Number, left, right, func(e *Evaluator, rows selection, dst, right *vector) {
		for _, row := range rows {
			x, y := &dst.numbers[row], &right.numbers[row]
			if x.IsNull() || y.IsNull() {
				*x = decimal.Null()
				continue
			}
			var err error
			*x, err = operator(*x, *y)
			if err != nil || !x.LimitDigits() {
				e.failNumber(row, x, err)
			}
		}
	})
}

// newNumberFunction returns a node that is missing where operand is.
func newNumberFunction(operand *node, function func(decimal.Number) (decimal.Number, error)) *node {
	return newUnary(Number, operand, func(e *Evaluator, rows selection, dst *vector) {
		for _, row := range rows {
			x := &dst.numbers[row]
			if x.IsNull() {
				continue
			}
			var err error
			*x, err = function(*x)
			if err != nil || !x.LimitDigits() {
				e.failNumber(row, x, err)
			}
		}
	})
}

// failNumber reports err or, if that is nil, that result has too many digits. Both are limits, not bad rows.
func (e *Evaluator) failNumber(row rowIndex, result *decimal.Number, err error) {
	if err == nil {
		err = fmt.Errorf("a result has over %d digits before or after the point; round its operands", decimal.MaxDigits)
	}
	*result = decimal.Null()
	e.fail(row, &record.LimitError{Err: err})
}

func addNumbers(x, y decimal.Number) (decimal.Number, error) { return decimal.Sum(x, y), nil }

func subtractNumbers(x, y decimal.Number) (decimal.Number, error) {
	return decimal.Sum(x, y.Neg()), nil
}

func multiplyNumbers(x, y decimal.Number) (decimal.Number, error) { return x.Mul(y), nil }

// divideNumbers returns the decimal that the nearest float prints as, so a later step sees what a later tool would.
func divideNumbers(x, y decimal.Number) (decimal.Number, error) {
	if y.IsZero() {
		return decimal.Null(), nil
	}
	quotient, ok := x.DivideToFloat(y)
	if !ok {
		return decimal.Null(), newFloatRangeError("a quotient")
	}
	return decimal.FromFloat(quotient), nil
}

func computeRemainder(x, y decimal.Number) (decimal.Number, error) {
	if y.IsZero() {
		return decimal.Null(), nil
	}
	return decimal.Remainder(x, y), nil
}

func negateNumber(x decimal.Number) (decimal.Number, error) { return x.Neg(), nil }

func computeAbs(x decimal.Number) (decimal.Number, error) { return x.Abs(), nil }

func computeFloor(x decimal.Number) (decimal.Number, error) { return x.Floor(), nil }

func computeLog(x decimal.Number) (decimal.Number, error) {
	if x.Compare(&decimal.Number{}) <= 0 {
		return decimal.Null(), nil
	}
	const minNormalFloat = 0x1p-1022
	value := x.Float64()
	if value < minNormalFloat || math.IsInf(value, 0) {
		return decimal.Null(), newFloatRangeError("the argument of log")
	}
	return decimal.FromFloat(math.Log(value)), nil
}

func newFloatRangeError(subject string) error {
	return fmt.Errorf("%s is outside the range of a 64-bit float; scale it by a power of ten first", subject)
}
