package record

import "errors"

// ErrInvalidUTF8 is the error for a row that is not valid UTF-8, where its characters must be decoded.
var ErrInvalidUTF8 = errors.New("the text is not valid UTF-8; " +
	"name its encoding, as in --encoding latin1, or drop such lines with --skip-bad")
