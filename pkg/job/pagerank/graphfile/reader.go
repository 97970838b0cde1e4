// Package graphfile reads edge lists, adjacency lists, JSON Lines, Matrix Market and KONECT files, and the node
// lists that accompany them. The whole job and the "graph map" stage use the same parser.
//
// Start with Reader, then parser.go, which turns a chunk into Batches of id spans, and load.go, which adds them
// to a pagerank.Graph. The other files validate the start of a file and classify comments.
package graphfile

import (
	"errors"
	"io"
	"strings"
	"sync/atomic"

	"mrkit/pkg/engine/scan"
	"mrkit/pkg/hadoop/stage"
	"mrkit/pkg/table/input"
	"mrkit/pkg/table/record"
)

// Options has the flags that describe a graph's files.
type Options struct {
	Adjacency, Weighted, Unweighted, Undirected bool

	Fields       string
	ExactIDs     bool
	Comments     CommentRule
	HasHeader    bool // -H
	NoHeader     bool // --no-header
	HasSeparator bool // -t, or a format other than TSV
}

// A Batch is consecutive edges of a chunk. Ids are spans of the chunk's data.
type Batch struct {
	Endpoints []scan.Span // source and target of each edge
	Weights   []float64   // empty in an unweighted graph
	Isolated  []scan.Span // nodes that are listed with no edge
}

// A BatchFunc consumes a Batch, which is valid only during the call.
type BatchFunc func(*input.Chunk, *Batch) error

// A Reader reads the files of one graph, once.
type Reader struct {
	// Header is the input's header, split at blanks if it has no other separator.
	Header *record.Header

	format
	input *input.Reader
	files []fileState // by Chunk.File
	// checkListed returns an error for an id that is not in --nodes. It is nil without that flag.
	checkListed        func(id []byte) error
	hasTextNodeList    bool // --nodes may have ids that are not JSON literals
	missingWeightCount atomic.Int64
}

// NewReader resolves the columns of in. Its errors are usage errors.
func NewReader(in *input.Reader, options Options) (*Reader, error) {
	r := &Reader{Header: in.Header, format: newFormat(options), input: in}
	r.files = make([]fileState, len(in.Options().Files))
	r.checksFirstRows = !options.NoHeader && !stage.InLaterSplit()
	if r.Header.IsOpen() {
		return r, r.resolveJSONFields()
	}
	if _, isBanner := parseBanner([]byte(strings.Join(r.Header.Names(), " "))); isBanner {
		return nil, errors.New("the first line is a Matrix Market or KONECT banner; omit -H")
	}
	if options.Adjacency || options.HasHeader && r.Header == nil {
		return r, nil
	}
	if r.Header.Len() == 1 && !options.HasSeparator {
		r.Header = record.NewHeader(strings.Fields(strings.TrimPrefix(r.Header.Names()[0], "#")))
	}
	if options.Fields != "" {
		return r, r.resolveFieldsFlag(r.Header)
	}
	return r, r.resolveHeader(r.Header)
}

// IsWeightField reports whether field (from 0) has the weights of a weighted graph.
func (r *Reader) IsWeightField(field int) bool { return field == r.weightField }

// CountMissingWeights returns the number of edges that were read with the weight 0 because theirs is missing.
func (r *Reader) CountMissingWeights() int64 { return r.missingWeightCount.Load() }

// Size returns the input's size in bytes, or 0 if it is unknown.
func (r *Reader) Size() int { return int(r.input.Options().Stats.TotalBytes.Load()) }

// ForEachBatch parses the files in parallel, with one BatchFunc per worker. Chunk output goes to out.
// Call DeclareMatrixNodes afterwards.
func (r *Reader) ForEachBatch(out io.Writer, newWorker func() BatchFunc) error {
	return r.input.ForEachChunk(out, func() func(*input.Chunk) error {
		p := r.newParser(newWorker())
		return func(chunk *input.Chunk) error {
			if err := p.parseChunk(chunk); err != nil || p.headerID == nil {
				return err
			}
			return p.checkRepeatedHeader(chunk)
		}
	})
}
