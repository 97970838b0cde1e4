package graphfile

import (
	"bytes"

	"mrkit/pkg/engine/scan"
	"mrkit/pkg/job/pagerank"
	"mrkit/pkg/table/colname"
	"mrkit/pkg/table/input"
)

// A listReader reads a --nodes or --personalize file on one goroutine.
type listReader struct {
	format
	input     *input.Reader
	projector *listProjector // nil unless the file is JSON Lines
}

func openList(list input.Options, options Options) (*listReader, error) {
	options.Adjacency = true // so that a single id counts as a row
	list.Budget.Jobs = 1
	list.HasFormatFlags = false // it has none of its own, and its ids may contain commas
	list.SideFile = true
	reader, err := input.Open(list)
	if err != nil {
		return nil, err
	}
	r := &listReader{format: newFormat(options), input: reader}
	if reader.Header.IsOpen() {
		r.projector = newListProjector(reader, options.Weighted)
	}
	return r, nil
}

// forEachRow calls addRow for each line that is neither blank nor a comment, and endChunk after each chunk.
func (r *listReader) forEachRow(addRow func(*input.Chunk, scan.Span) error, endChunk func(*input.Chunk) error) error {
	precedesRows := true
	readChunk := func(chunk *input.Chunk) error {
		if r.projector != nil {
			chunk.Data = r.projector.projectChunk(chunk)
		}
		err := chunk.ForEachLine(func(text []byte, offset int) error {
			line := scan.Span{Start: uint32(offset), End: uint32(offset + len(text))}
			isComment, err := r.isComment(chunk, line, precedesRows)
			if isComment || err != nil || isBlankLine(text) {
				return err
			}
			precedesRows = false
			return addRow(chunk, line)
		})
		if err != nil {
			return err
		}
		return endChunk(chunk)
	}
	return r.input.ForEachChunk(nil, func() func(*input.Chunk) error { return readChunk })
}

// ReadNodeList adds the first field of each line of --nodes to nodes, which may grow to maxBytes.
// From then on, an edge with any other id is a bad row.
func (r *Reader) ReadNodeList(list input.Options, nodes *pagerank.NodeTable, maxBytes int) error {
	r.checkListed = func(id []byte) error {
		if nodes.Contains(id) {
			return nil
		}
		return newUnknownNodeError(nodes, id, list.Files[0], "add it there")
	}
	reader, err := openList(list, Options{Comments: r.Comments, NoHeader: r.NoHeader})
	if err != nil {
		return err
	}
	var ids []scan.Span
	mayBeHeader := !r.HasHeader && !r.NoHeader && reader.projector == nil
	addRow := func(chunk *input.Chunk, line scan.Span) error {
		firstField, _, hasTAB := bytes.Cut(line.In(chunk.Data), []byte{'\t'})
		id := scan.Span{Start: line.Start, End: line.Start + uint32(len(firstField))}
		if !hasTAB && !isRecordFormat(chunk) || !r.keepsBlanks(chunk) {
			id = trimBlanks(chunk.Data, id)
		}
		if mayBeHeader && colname.HasRole(string(id.In(chunk.Data)), colname.NodeID) {
			const hint = "remove it, add -H if the edges have a header too"
			return chunk.ErrorAt(int(line.Start), colname.NewUndeclaredHeaderError(line.In(chunk.Data), hint))
		}
		mayBeHeader = false
		if id.Len() > 0 {
			ids = append(ids, id)
		}
		return nil
	}
	resolver := nodes.NewResolver()
	endChunk := func(chunk *input.Chunk) error {
		resolver.Reset(chunk.Data)
		resolver.Lookup(ids)
		ids = ids[:0]
		err := resolver.AddMissing()
		if err == nil && nodes.Bytes() > maxBytes {
			return pagerank.ErrNodesExceedMemory
		}
		return err
	}
	err = reader.forEachRow(addRow, endChunk)
	r.hasTextNodeList = reader.projector == nil || !reader.input.HasOnlyJSONLiterals(reader.projector.fields[0])
	return err
}
