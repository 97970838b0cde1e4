package expr

import (
	"bytes"
	"cmp"
	"fmt"
)

// selectRows returns, in storage, the rows whose boolean is expected. storage may hold rows.
func selectRows(storage *[WindowSize]rowIndex, rows selection, values *vector, expected bool) selection {
	count := 0
	for _, row := range rows {
		storage[rowIndex(count)] = row
		increment := 0 // compiles to no branch
		if values.booleans[row] == expected {
			increment = 1
		}
		count += increment
	}
	return storage[:count]
}

func newNot(operand *node) *node {
	return newUnary(Boolean, operand, func(_ *Evaluator, rows selection, dst *vector) {
		for _, row := range rows {
			dst.booleans[row] = !dst.booleans[row]
		}
	})
}

func newAnd(left, right *node) *node { return newShortCircuit(left, right, true) }

func newOr(left, right *node) *node { return newShortCircuit(left, right, false) }

// newShortCircuit returns a node whose value is right's where left's is continuesOn, and left's elsewhere.
func newShortCircuit(left, right *node, continuesOn bool) *node {
	return newUnary(Boolean, left, func(e *Evaluator, rows selection, dst *vector) {
		right.evaluate(e, selectRows(e.selections.acquire(), rows, dst, continuesOn), dst)
		e.selections.release()
	})
}

// newRowError returns a test that makes each row that reaches it a bad row, as in: x > 0 or error("...").
func newRowError(message *node) *node {
	return newUnary(Boolean, message, func(e *Evaluator, rows selection, dst *vector) {
		for _, row := range rows {
			e.fail(row, fmt.Errorf("%s", dst.texts[row]))
			dst.booleans[row] = false
		}
	})
}

// newConditional requires that both branches have the same type.
func newConditional(condition, ifTrue, ifFalse *node) *node {
	result := newUnary(ifTrue.valueType, condition, func(e *Evaluator, rows selection, dst *vector) {
		trueRows := selectRows(e.selections.acquire(), rows, dst, true)
		falseRows := selectRows(e.selections.acquire(), rows, dst, false)
		if len(rows) > 0 { // branches may share a subtree, so visiting all of them could take exponential time
			ifTrue.evaluate(e, trueRows, dst)
			ifFalse.evaluate(e, falseRows, dst)
		}
		e.selections.release()
		e.selections.release()
	})
	result.subject = cmp.Or(deriveSubject(ifTrue), deriveSubject(ifFalse))
	result.parseNumber = func() *node { return newConditional(condition, parseNumber(ifTrue), parseNumber(ifFalse)) }
	result.toJSON = selectJSON(condition, ifTrue, ifFalse)
	return result
}

// newCoalesce returns value ?? fallback, which must have the same type.
func newCoalesce(value, fallback *node) *node {
	result := newUnary(value.valueType, newIsMissing(value), func(e *Evaluator, rows selection, dst *vector) {
		fallback.evaluate(e, selectRows(e.selections.acquire(), rows, dst, true), dst)
		e.selections.release()
	})
	result.subject = deriveSubject(value)
	// More markers are missing in a number than in text.
	result.parseNumber = func() *node { return newCoalesce(parseNumber(value), parseNumber(fallback)) }
	result.toJSON = selectJSON(newIsMissing(value), fallback, value)
	return result
}

// newBooleanCoalesce returns value ?? fallback, where value is from parseBoolean, which leaves the texts in dst.
func newBooleanCoalesce(value, fallback *node) *node {
	return newUnary(Boolean, value, func(e *Evaluator, rows selection, dst *vector) {
		missingRows := e.selections.acquire()[:0]
		for _, row := range rows {
			if e.missing.IsMissingNumber(dst.texts[row]) {
				missingRows = append(missingRows, row)
			}
		}
		fallback.evaluate(e, missingRows, dst)
		e.selections.release()
	})
}

// newIsMissing returns a node that also leaves the values of operand, which is not Boolean, in dst.
func newIsMissing(operand *node) *node {
	if operand.valueType == Number {
		return newUnary(Boolean, operand, func(_ *Evaluator, rows selection, dst *vector) {
			for _, row := range rows {
				dst.booleans[row] = dst.numbers[row].IsNull()
			}
		})
	}
	return newTextTest(operand, func(e *Evaluator, text []byte) bool { return e.missing.IsMissingText(text) })
}

// newTextTest returns a node that applies test to each value of operand, which is Untyped or Text.
func newTextTest(operand *node, test func(e *Evaluator, text []byte) bool) *node {
	return newUnary(Boolean, operand, func(e *Evaluator, rows selection, dst *vector) {
		for _, row := range rows {
			dst.booleans[row] = test(e, dst.texts[row])
		}
	})
}

var falseText, trueText = []byte("false"), []byte("true")

// parseBoolean reads an Untyped value as true or false, in any case. A missing value is neither.
func parseBoolean(operand *node, expected bool) *node {
	expectedText, oppositeText := trueText, falseText
	if !expected {
		expectedText, oppositeText = falseText, trueText
	}
	return newUnary(Boolean, operand, func(e *Evaluator, rows selection, dst *vector) {
		for _, row := range rows {
			text := dst.texts[row]
			isExpected := bytes.EqualFold(text, expectedText)
			if !isExpected && !bytes.EqualFold(text, oppositeText) && !e.missing.IsMissingNumber(text) {
				e.fail(row, fmt.Errorf("%s is not true or false; compare it with a value", operand.describe(text)))
			}
			dst.booleans[row] = isExpected
		}
	})
}

func formatBooleans(_ *Evaluator, rows selection, dst *vector) {
	for _, row := range rows {
		dst.texts[row] = falseText
		if dst.booleans[row] {
			dst.texts[row] = trueText
		}
	}
}
