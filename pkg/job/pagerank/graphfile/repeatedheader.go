package graphfile

// In `cat a b | mr-pagerank -H`, the header of b parses as an edge. It then adds its names as nodes, so the whole
// job searches a chunk for that row only if one of them is a node.

import (
	"strings"

	"mrkit/pkg/engine/scan"
	"mrkit/pkg/table/colname"
	"mrkit/pkg/table/input"
)

// getHeaderID returns a node id that a repeated header would add, or nil. It is not the first name,
// which may follow a BOM.
func (r *Reader) getHeaderID() []byte {
	if r.Header.IsOpen() {
		return nil
	}
	names := r.Header.Names()
	if len(names) == 1 && !r.HasSeparator {
		names = strings.Fields(names[0])
	}
	field := max(r.sourceField, r.targetField)
	if field >= len(names) {
		return nil
	}
	return []byte(names[field])
}

// checkRepeatedHeader returns an error if the header was parsed as an edge of chunk.
func (p *parser) checkRepeatedHeader(chunk *input.Chunk) error {
	isUnlisted := p.checkListed != nil && p.checkListed(p.headerID) != nil
	if p.Weighted || isUnlisted {
		return nil // addRow has rejected any such row
	}
	return chunk.ForEachLine(func(text []byte, offset int) error {
		if !colname.IsRepeatedHeader(text, p.header) {
			return nil
		}
		line := scan.Span{Start: uint32(offset), End: uint32(offset + len(text))}
		isComment, err := p.isComment(chunk, line, true) // parseChunk has checked the line's position
		if isComment || err != nil {
			return err
		}
		return chunk.ErrorAt(offset, colname.ErrRepeatedHeader)
	})
}
