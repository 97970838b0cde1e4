package kernel

import "math"

const (
	// VectorLanes is the number of queries that FindPanel takes at once.
	VectorLanes = 32
	// PanelRows is the number of training rows in a panel.
	PanelRows = 8
)

// A PanelColumn holds one number for each row of a panel. A panel is a column of
// biases followed by a column per dimension.
type PanelColumn [PanelRows]float32

// Lanes holds one number for each query.
type Lanes [VectorLanes]float32

// A Term is what one dimension adds to the score of a row and a query.
type Term int

// The Terms.
const (
	Product Term = iota
	AbsoluteDifference
	SquaredDifference // not for FindPanel
)

// A PanelFilter is the input and output of FindPanel.
type PanelFilter struct {
	Queries []Lanes // one per dimension, and at least one
	Limits  Lanes
	// Hits receives, for each row of the panel found, a bit for each lane whose
	// limit the row's score does not exceed.
	Hits [PanelRows]uint32
}

// FindPanel scores rows against queries, as the row's bias plus a Term per
// dimension, and stops at the first panel with a hit. It returns that panel's
// offset in panels, or len(panels). Instruction sets may round scores differently: the limits
// must allow for that.
func (s InstructionSet) FindPanel(term Term, panels []PanelColumn, filter *PanelFilter) int {
	if len(panels) == 0 {
		return 0
	}
	return findPanel(s.resolve(), term, panels, filter)
}

// findPanelPortable takes the lanes in pairs, and skips those that can have no hit.
func findPanelPortable(term Term, panels []PanelColumn, filter *PanelFilter) int {
	scoreRows := scoreProducts
	if term == AbsoluteDifference {
		scoreRows = scoreDifferences
	}
	filter.Hits = [PanelRows]uint32{}
	for offset := 0; offset < len(panels); offset += 1 + len(filter.Queries) {
		panel := panels[offset:][:1+len(filter.Queries)]
		for lane := 0; lane < VectorLanes; lane += 2 {
			if filter.Limits[lane] >= -math.MaxFloat32 || filter.Limits[lane+1] >= -math.MaxFloat32 {
				scoreRows(panel, filter, 0, lane)
				scoreRows(panel, filter, PanelRows/2, lane)
			}
		}
		if filter.Hits != [PanelRows]uint32{} {
			return offset
		}
	}
	return len(panels)
}

// scoreProducts scores four rows against two lanes.
// Its eight sums are separate variables, so that the compiler keeps them in registers.
func scoreProducts(panel []PanelColumn, filter *PanelFilter, row, lane int) {
	row, lane = row&4, lane&(VectorLanes-2)
	bias, queries := (*[4]float32)(panel[0][row:]), filter.Queries
	columns := panel[1:][:len(queries)]
	a, b, c, d := bias[0], bias[1], bias[2], bias[3]
	e, f, g, h := a, b, c, d
	for dim := range queries {
		q, t := (*[2]float32)(queries[dim][lane:]), (*[4]float32)(columns[dim][row:])
		a, e = a+q[0]*t[0], e+q[1]*t[0]
		b, f = b+q[0]*t[1], f+q[1]*t[1]
		c, g = c+q[0]*t[2], g+q[1]*t[2]
		d, h = d+q[0]*t[3], h+q[1]*t[3]
	}
	filter.recordHits(row, lane, a, b, c, d)
	filter.recordHits(row, lane+1, e, f, g, h)
}

func scoreDifferences(panel []PanelColumn, filter *PanelFilter, row, lane int) {
	row, lane = row&4, lane&(VectorLanes-2)
	bias, queries := (*[4]float32)(panel[0][row:]), filter.Queries
	columns := panel[1:][:len(queries)]
	a, b, c, d := bias[0], bias[1], bias[2], bias[3]
	e, f, g, h := a, b, c, d
	for dim := range queries {
		q, t := (*[2]float32)(queries[dim][lane:]), (*[4]float32)(columns[dim][row:])
		a, e = a+abs(q[0]-t[0]), e+abs(q[1]-t[0])
		b, f = b+abs(q[0]-t[1]), f+abs(q[1]-t[1])
		c, g = c+abs(q[0]-t[2]), g+abs(q[1]-t[2])
		d, h = d+abs(q[0]-t[3]), h+abs(q[1]-t[3])
	}
	filter.recordHits(row, lane, a, b, c, d)
	filter.recordHits(row, lane+1, e, f, g, h)
}

// recordHits compares a lane's scores for four rows with its limit.
func (f *PanelFilter) recordHits(row, lane int, a, b, c, d float32) {
	limit := f.Limits[lane]
	if a <= limit || b <= limit || c <= limit || d <= limit {
		for i, score := range [4]float32{a, b, c, d} {
			if score <= limit {
				f.Hits[row+i] |= 1 << lane
			}
		}
	}
}

func abs(x float32) float32 { return math.Float32frombits(math.Float32bits(x) &^ (1 << 31)) }
