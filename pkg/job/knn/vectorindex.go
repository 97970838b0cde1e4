package knn

// Numeric metrics filter rows in float32 (floatfilter.go) or in bytes (bytefilter.go), and compute the exact distances
// of the remaining rows in float64 (distance.go). A filter never drops a true neighbour; poorly scaled data only lets
// more rows pass.
//
// The filters work on points: vectors that are normalized for Cosine, centred on the median, weighted and scaled.
// For Dot, a query is normalized and not centred. The distance then is an increasing function of a pair's point
// score: Σ|q − t| for Manhattan, −2·q·t for Dot, and otherwise |q − t|².
//
// Points are stored in panels of consecutive rows, and the panels in a low-discrepancy order. Any prefix of a scan
// thus samples the whole block, and the bounds tighten as fast for sorted rows as for shuffled ones.
// Memory is 4 bytes per number, and 1 more with the byte filter.

import (
	"math"
	"slices"
	"sync"

	"mrkit/pkg/job/knn/kernel"
)

const (
	// A point with a larger squared norm could overflow float32, and bypasses the filter.
	maxSquaredNorm = 0x1p100
	// bypassBias is the score of such a row, which is below every limit.
	bypassBias = -math.MaxFloat32 / 2
	// typicalMagnitude is what the scale makes of a median point's largest coordinate.
	typicalMagnitude = 0x1p10
)

type vectorIndex struct {
	spec      *Spec
	rows      *rowTable
	pointMap  kernel.AffineMap
	dotMap    kernel.AffineMap // for the queries of Dot
	scale     float64
	stride    int
	positions []int32 // by panel in row order: its index in scan order
	firstRows []int32 // by panel in scan order

	bytePanels     *bytePanels // nil unless the byte filter applies
	getFloatPanels func() []kernel.PanelColumn
}

func newVectorIndex(spec *Spec, rows *rowTable) *vectorIndex {
	x := &vectorIndex{spec: spec, rows: rows, scale: 1}
	x.pointMap = kernel.AffineMap{Centre: make([]float64, len(spec.Weights)), Factors: slices.Clone(spec.Weights)}
	if spec.Metric != Manhattan {
		for d, weight := range spec.Weights {
			x.pointMap.Factors[d] = math.Sqrt(weight)
		}
	}
	x.dotMap = kernel.AffineMap{Centre: slices.Clone(x.pointMap.Centre), Factors: slices.Clone(x.pointMap.Factors)}
	x.estimateCentreAndScale()
	x.permutePanels()
	x.getFloatPanels = sync.OnceValue(x.buildFloatPanels)
	if spec.usesByteFilter() {
		x.bytePanels = x.buildBytePanels()
	} else {
		x.getFloatPanels()
	}
	return x
}

// estimateCentreAndScale uses the medians of a sample, which are robust against outliers.
func (x *vectorIndex) estimateCentreAndScale() {
	const maxSampleRows, maxSampleNumbers = 101, 1 << 17
	centre, factors := x.pointMap.Centre, x.pointMap.Factors
	sampleSize := min(maxSampleRows, x.rows.rowCount, 1+maxSampleNumbers/len(centre))
	if sampleSize == 0 {
		return
	}
	vectors, rowScales := make([][]float64, sampleSize), make([]float64, sampleSize)
	for i := range vectors {
		vector := x.rows.getRow(i*x.rows.rowCount/sampleSize).getVector(x.spec.kernels, new([]float64))
		vectors[i], rowScales[i] = x.normalizeVector(vector)
	}
	values := make([]float64, sampleSize)
	deviations := make([]float64, sampleSize) // by vector: the maximum over its dimensions
	for d := range centre {
		for i, vector := range vectors {
			values[i] = vector[d] * rowScales[i]
		}
		slices.Sort(values)
		centre[d] = values[sampleSize/2]
		for i, vector := range vectors {
			deviations[i] = max(deviations[i], math.Abs(vector[d]*rowScales[i]-centre[d])*factors[d])
		}
	}
	slices.Sort(deviations)
	medianDeviation := deviations[sampleSize/2]
	if medianDeviation > 1e-100 {
		x.scale = math.Ldexp(typicalMagnitude, -math.Ilogb(medianDeviation))
	}
	for d := range factors {
		factors[d] *= x.scale
	}
}

// normalizeVector returns a vector and a factor whose product has unit length if the metric is Cosine, as |a − b|²
// then is twice the distance. A zero vector is unchanged, which underestimates its distance.
func (x *vectorIndex) normalizeVector(vector []float64) (scaled []float64, factor float64) {
	if x.spec.Metric != Cosine {
		return vector, 1
	}
	scaled, squaredNorm := x.spec.scaleToSafeRange(vector)
	if squaredNorm == 0 {
		return scaled, 1
	}
	return scaled, 1 / math.Sqrt(squaredNorm)
}

// permutePanels orders the panels by a stride that is near the golden section of their count.
func (x *vectorIndex) permutePanels() {
	panelCount := ceilDiv(x.rows.rowCount, kernel.PanelRows)
	stride := max(1, int(float64(panelCount)/math.Phi))
	for computeGCD(stride, panelCount) > 1 {
		stride++
	}
	x.positions, x.firstRows = make([]int32, panelCount), make([]int32, panelCount)
	x.stride = stride
	position := 0
	for panel := range panelCount {
		x.positions[panel] = int32(position)
		x.firstRows[position] = int32(panel * kernel.PanelRows)
		position = x.getNextPosition(position)
	}
}

// getNextPosition returns the position of the panel whose rows follow those of the panel at position.
func (x *vectorIndex) getNextPosition(position int) int {
	return (position + x.stride) % len(x.positions)
}

func computeGCD(a, b int) int {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}

// A point is the image of a vector.
type point struct {
	coordinates []float64 // padded with zeros to whole groups of dimensions
	norm        float64   // |p|², or Σ|p| for Manhattan
	isInRange   bool      // if not, the point must bypass the filter
}

func (x *vectorIndex) newPoint() *point {
	return &point{coordinates: make([]float64, x.countGroups()*kernel.GroupDimensions)}
}

func (x *vectorIndex) countGroups() int { return ceilDiv(len(x.spec.Weights), kernel.GroupDimensions) }

func (x *vectorIndex) mapToPoint(p *point, vector []float64, pointMap *kernel.AffineMap, factor float64) {
	squaredNorm, l1Norm := x.spec.kernels.MapVector(p.coordinates, vector, pointMap, factor)
	p.norm, p.isInRange = squaredNorm, squaredNorm <= maxSquaredNorm && x.getFloatError() < 0.25
	if x.spec.Metric == Manhattan {
		p.norm = l1Norm
	}
}

// forEachPoint visits each row's point in parallel, with its panel's position in scan order and its slot there.
func (x *vectorIndex) forEachPoint(visit func(position, slot int, p *point)) {
	x.rows.forEachRow(x.spec.jobs, func() func(int, Row) {
		p := x.newPoint()
		var buffer []float64
		return func(index int, row Row) {
			vector, factor := x.normalizeVector(row.getVector(x.spec.kernels, &buffer))
			x.mapToPoint(p, vector, &x.pointMap, factor)
			visit(int(x.positions[uint(index)/kernel.PanelRows]), int(uint(index)%kernel.PanelRows), p)
		}
	})
}

func (x *vectorIndex) planBatches(queries *rowTable) (order []int, batchSize int) {
	const batchesPerWorker, maxLaneGroups, maxBatchBytes = 8, 8, 512 << 10
	laneGroupCount := queries.rowCount / (kernel.VectorLanes * batchesPerWorker * x.spec.jobs)
	laneGroupCount = min(laneGroupCount, maxLaneGroups, maxBatchBytes/(4*kernel.VectorLanes*len(x.spec.Weights)))
	return makeSequence(queries.rowCount), max(laneGroupCount, 1) * kernel.VectorLanes
}
