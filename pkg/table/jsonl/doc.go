// Package jsonl converts JSON Lines to TSV. Read decoder.go first.
//
// A record is one JSON object on one line, in UTF-8, as encoding/json/jsontext defines it, with two allowances for
// what real exports hold. A key may repeat unless that gives a column two values. An escaped lone surrogate, which
// Python and JavaScript write for a truncated string, becomes its three WTF-8 bytes, so distinct strings stay distinct.
//
// Three readers find a record's values. Each validates the whole record, and passes on those that it cannot accept:
//
//	layout.go, match.go   compare the text between values with that of earlier records
//	scanner.go            reads any valid record
//	parser.go             uses jsontext; it words the errors, and is the only source of layouts
//
// row.go then turns the values into cells.
package jsonl
