package source

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"syscall"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz/lzma"

	"mrkit/pkg/table/record"
)

var errParquet = errors.New("the input is Parquet; pipe it from mr-parquet read FILE, and add -H")

// WrapError adds the file's name, and a hint if there is one, to an error from opening or reading it.
func WrapError(name string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	_, isLargeDictionary := errors.AsType[*lzma.ErrDictSize](err)
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return fmt.Errorf("%s: the file is truncated; download or generate it again", name)
	case errors.Is(err, gzip.ErrHeader), errors.Is(err, zlib.ErrHeader), errors.Is(err, zstd.ErrMagicMismatch),
		errors.Is(err, errInvalidBlock):
		return fmt.Errorf("%s: %w; it is damaged, or not compressed as its name says", name, err)
	case errors.Is(err, zstd.ErrWindowSizeExceeded), errors.Is(err, zstd.ErrDecoderSizeExceeded), isLargeDictionary:
		return record.NewLimitError("%s: %w; increase --mem to four times the window that it was compressed with",
			name, err)
	case errors.Is(err, syscall.EISDIR):
		return fmt.Errorf("%s: %w; name the files in it", name, err)
	}
	return fmt.Errorf("%s: %w", name, err)
}
