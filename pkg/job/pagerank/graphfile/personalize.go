package graphfile

import (
	"errors"
	"fmt"

	"mrkit/pkg/engine/intern"
	"mrkit/pkg/engine/memory"
	"mrkit/pkg/engine/scan"
	"mrkit/pkg/job/pagerank"
	"mrkit/pkg/table/input"
	"mrkit/pkg/table/record"
)

// A PersonalizeFile is a list of 'node' or 'node weight' rows, which defines the teleport vector.
type PersonalizeFile struct {
	Input    input.Options
	ExactIDs bool
	Comments CommentRule
}

// ReadVector returns the teleport vector by node index, for the whole job.
func (p PersonalizeFile) ReadVector(nodes *pagerank.NodeTable) ([]pagerank.Mass, error) {
	weights, err := memory.Alloc[float64](max(1, nodes.Len()))
	if err != nil {
		return nil, err
	}
	defer memory.Free(weights)
	err = p.forEachWeight(func(id []byte, weight float64) error {
		node := nodes.Find(id)
		if node == pagerank.NotFound {
			return newUnknownNodeError(nodes, id, "the graph", "correct it")
		}
		weights[node] += weight
		return nil
	})
	if err != nil {
		return nil, err
	}
	return p.normalizeWeights(weights)
}

// A TeleportTable is the teleport vector by node id, for the stages, which have no NodeTable.
type TeleportTable struct {
	ids    *intern.Table
	masses []pagerank.Mass
}

// Len returns the number of listed nodes.
func (t *TeleportTable) Len() int { return len(t.masses) }

// Find returns a node's entry of the teleport vector.
func (t *TeleportTable) Find(id []byte) (mass pagerank.Mass, isListed bool) {
	index := t.ids.Find(id)
	if index == intern.NotFound {
		return 0, false
	}
	return t.masses[index], true
}

// ReadTable returns a TeleportTable of up to half of budget.
func (p PersonalizeFile) ReadTable(budget memory.Budget) (*TeleportTable, error) {
	const bytesPerNode = 16 // a weight and a Mass
	maxBytes := max(1<<20, budget.Bytes/2)
	ids := intern.New()
	var weights []float64
	err := p.forEachWeight(func(id []byte, weight float64) error {
		index := int(ids.Intern(id))
		if index == len(weights) {
			weights = append(weights, 0)
		}
		weights[index] += weight
		if ids.Bytes()+bytesPerNode*len(weights) > maxBytes {
			err := errors.New("the nodes of --personalize exceed half of --mem; increase --mem")
			return &record.LimitError{Err: err}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	masses, err := p.normalizeWeights(weights)
	return &TeleportTable{ids, masses}, err
}

// forEachWeight passes each row to addWeight, whose error marks a bad row.
func (p PersonalizeFile) forEachWeight(addWeight func(id []byte, weight float64) error) error {
	list, err := openList(p.Input, Options{Weighted: true, ExactIDs: p.ExactIDs, Comments: p.Comments})
	if err != nil {
		return err
	}
	var fields []scan.Span
	addRow := func(chunk *input.Chunk, line scan.Span) error {
		fields = list.splitLine(fields, chunk, line, 3)
		weight, err := parsePersonalizeRow(chunk.Data, fields)
		if err == nil {
			err = addWeight(fields[0].In(chunk.Data), weight)
		}
		if err != nil {
			return chunk.RejectRow(int(line.Start), err)
		}
		return nil
	}
	return list.forEachRow(addRow, func(*input.Chunk) error { return nil })
}

func parsePersonalizeRow(data []byte, fields []scan.Span) (weight float64, err error) {
	switch {
	case fields[0].Len() == 0:
		return 0, errEmptyID
	case len(fields) == 1:
		return 1, nil
	case len(fields) > 2:
		return 0, errors.New("a row is 'node' or 'node weight'; put a TAB after an id that contains blanks")
	}
	weight, err = ParseWeight(fields[1].In(data), 1)
	if err != nil {
		// Wrapping drops the hints for -H and --skip, which do not apply to this file.
		return 0, fmt.Errorf("%w; a row is 'node' or 'node weight', with no header, "+
			"and a TAB follows an id that contains blanks", err)
	}
	return weight, nil
}

// normalizeWeights divides pagerank.TotalMass in proportion to weights.
func (p PersonalizeFile) normalizeWeights(weights []float64) ([]pagerank.Mass, error) {
	total := pagerank.SumWeights(weights)
	if total == 0 {
		return nil, fmt.Errorf("%s gives no node a weight above 0; list at least one", p.Input.Files[0])
	}
	masses := make([]pagerank.Mass, len(weights))
	rate := pagerank.TotalMass.DivideByWeight(total)
	for i, weight := range weights {
		if weight > 0 {
			masses[i] = rate.MultiplyByWeight(weight)
		}
	}
	return masses, nil
}
