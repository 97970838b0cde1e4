package graphfile

// The keys of JSON Lines are a header. It has no comments, banners or undeclared header rows.

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"mrkit/pkg/table/colname"
	"mrkit/pkg/table/encode"
	tableformat "mrkit/pkg/table/format"
	"mrkit/pkg/table/input"
	"mrkit/pkg/table/record"
)

// isRecordFormat reports whether every line of a chunk is a row, whose fields only its separator delimits.
func isRecordFormat(chunk *input.Chunk) bool {
	return chunk.IsCSV() || chunk.Format == tableformat.JSONL
}

// resolveJSONFields selects the fields of an edge, and projects the input on them.
func (r *Reader) resolveJSONFields() error {
	header := r.Header
	r.checksFirstRows = false
	var err error
	switch {
	case r.Adjacency:
		return errors.New("--adjacency needs rows of ids, which JSON Lines lacks; write a record for each edge")
	case r.Fields != "":
		err = r.resolveFieldsFlag(header)
	case header.Len() == 0:
		return nil // the input is empty
	default:
		err = r.resolveJSONKeys(header)
	}
	if err != nil {
		return err
	}
	r.ignoresExtraFields = true // the reader adds some
	r.input.Project(r.listFields())
	return nil
}

func (r *Reader) resolveJSONKeys(header *record.Header) error {
	keys := header.Names()
	if err := r.resolveHeader(header); err != nil {
		return err
	}
	if len(keys) < r.minFieldCount() {
		return fmt.Errorf("the first records have only the keys %q; name the paths in %s",
			keys, r.formatFieldsFlag("FROM,TO"))
	}
	if len(keys) > 2 && !r.ignoresExtraFields {
		return fmt.Errorf("the records have the keys %q, and an edge has two; "+
			"add --weighted if one is a weight, or --unweighted to ignore the others", keys)
	}
	// A later split of a Streaming job may order its keys differently, so it may only select them by name.
	for _, field := range r.listFields() {
		if colname.HasRole(keys[field], colname.Endpoint|colname.Weight) {
			if _, err := header.ResolveField(record.QuoteName(keys[field])); err != nil {
				return err
			}
		}
	}
	return nil
}

// GetIDType returns the type of the node ids, once the graph has been read.
func (r *Reader) GetIDType() encode.Type {
	if r.input.HasOnlyJSONLiterals(r.sourceField) && r.input.HasOnlyJSONLiterals(r.targetField) && !r.hasTextNodeList {
		return encode.JSON
	}
	return encode.Text
}

// A listProjector rewrites the records of a node list as rows 'id' or 'id TAB weight'.
type listProjector struct {
	fields    []int
	projected []byte
}

// newListProjector takes the id from the key that has a node's name, or else from the first.
func newListProjector(reader *input.Reader, hasWeights bool) *listProjector {
	keys := reader.Header.Names()
	findKey := func(role colname.Role) int {
		return slices.IndexFunc(keys, func(key string) bool { return colname.HasRole(key, role) })
	}
	p := &listProjector{fields: []int{max(0, findKey(colname.NodeID))}}
	switch weightField := findKey(colname.Weight); {
	case !hasWeights:
	case weightField >= 0:
		p.fields = append(p.fields, weightField)
	case len(keys) == 2:
		p.fields = append(p.fields, 1-p.fields[0])
	}
	reader.Project(p.fields)
	return p
}

// projectChunk returns a line for each line of chunk.
func (p *listProjector) projectChunk(chunk *input.Chunk) []byte {
	p.projected = p.projected[:0]
	_ = chunk.ForEachLine(func(line []byte, _ int) error { // it cannot fail
		cells := bytes.Split(line, []byte{'\t'})
		for _, field := range p.fields {
			if field < len(cells) {
				p.projected = append(append(p.projected, cells[field]...), '\t')
			}
		}
		p.projected = append(p.projected, '\n')
		return nil
	})
	return p.projected
}
