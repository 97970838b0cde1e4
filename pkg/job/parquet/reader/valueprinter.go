package reader

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"encoding/json/jsontext"
	"fmt"

	"mrkit/pkg/table/cell"
	"mrkit/pkg/table/jsonl"
	"mrkit/pkg/table/record"
)

// BinaryEncoding says how to print the values of binary columns.
type BinaryEncoding string

// The binary encodings.
const (
	Raw    BinaryEncoding = "raw"
	Hex    BinaryEncoding = "hex"
	Base64 BinaryEncoding = "base64"
)

const jsonWhitespace = " \t\r\n"

// valuePrinter turns a value in the PLAIN encoding into an escaped cell.
type valuePrinter struct {
	appendValue func(dst, value []byte) ([]byte, error)
	isVerbatim  bool // appendValue only escapes
}

// newValuePrinter returns a printer of plain text or, with printsJSON, of JSON values.
func newValuePrinter(t valueType, printsJSON bool, binaryEncoding BinaryEncoding) valuePrinter {
	class, appendText := t.class, t.appendText
	if class == binaryClass && binaryEncoding == Hex {
		class, appendText = formattedClass, hex.AppendEncode
	} else if class == binaryClass && binaryEncoding == Base64 {
		class, appendText = formattedClass, base64.StdEncoding.AppendEncode
	}
	var appendValue func(dst, value []byte) ([]byte, error)
	switch {
	case class == jsonClass && printsJSON:
		appendValue = appendJSONValue
	case class == jsonClass:
		appendValue = appendJSONAsText
	case appendText == nil && !printsJSON:
		appendValue = func(dst, value []byte) ([]byte, error) { return cell.AppendEscaped(dst, value), nil }
		return valuePrinter{appendValue: appendValue, isVerbatim: true}
	case class == binaryClass:
		appendValue = newJSONStringPrinter("pass --binary base64, or --binary hex")
	case class == stringClass:
		appendValue = newJSONStringPrinter("select the other columns with -f")
	case !printsJSON:
		appendValue = func(dst, value []byte) ([]byte, error) { return appendText(dst, value), nil }
	case class == formattedClass:
		appendValue = func(dst, value []byte) ([]byte, error) {
			return append(appendText(append(dst, '"'), value), '"'), nil
		}
	case class == numberClass:
		appendValue = func(dst, value []byte) ([]byte, error) {
			return quoteNonFinite(appendText(dst, value), len(dst)), nil
		}
	default:
		appendValue = func(dst, value []byte) ([]byte, error) { return appendText(dst, value), nil }
	}
	return valuePrinter{appendValue: appendValue}
}

// quoteNonFinite turns the number at text[start:] into a string if it is NaN or infinite, which JSON cannot express.
func quoteNonFinite(text []byte, start int) []byte {
	if text[len(text)-1] <= '9' {
		return text
	}
	number := string(text[start:])
	return append(text[:start], `"`+number+`"`...)
}

func newJSONStringPrinter(hint string) func(dst, value []byte) ([]byte, error) {
	return func(dst, value []byte) ([]byte, error) {
		dst, err := jsontext.AppendQuote(dst, value)
		if err != nil {
			return dst, fmt.Errorf("%s is not UTF-8, so JSON cannot hold it; %s", record.Quote(value), hint)
		}
		return dst, nil
	}
}

// appendJSONValue validates a value of a JSON column, and removes its white space if that includes line breaks or TABs.
func appendJSONValue(dst, value []byte) ([]byte, error) {
	options := []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}
	text := jsontext.Value(bytes.Trim(value, jsonWhitespace))
	if !text.IsValid(options...) {
		return dst, fmt.Errorf("%s is not JSON, although the column's type is; select the other columns with -f",
			record.Quote(value))
	}
	if !bytes.ContainsAny(text, "\t\r\n") {
		return append(dst, text...), nil
	}
	text = text.Clone()
	err := text.Compact(options...)
	return append(dst, text...), err
}

// appendJSONAsText gives the cell that the value has in JSON Lines: a string loses its quotes, and null is empty.
func appendJSONAsText(dst, value []byte) ([]byte, error) {
	start := len(dst)
	dst, err := appendJSONValue(dst, value)
	switch {
	case err != nil:
		return dst, err
	case dst[start] == 'n':
		return dst[:start], nil
	case dst[start] == '"':
		return jsonl.AppendStringCell(dst[:start], bytes.Trim(value, jsonWhitespace)), nil
	}
	return dst, nil
}
