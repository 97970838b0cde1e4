package kernel

import "math/bits"

const (
	// EditLanes is the number of queries that the edit kernels take at once.
	EditLanes = 16
	// EditRows is the number of texts that Align takes at once: enough
	// independent chains of instructions to keep the vector units busy.
	EditRows = 4
	// BlockBits is the number of query characters in one bit vector.
	BlockBits = 32
	// Padding fills the front of a text that is shorter than the others in its
	// Alignment. It matches nothing and costs nothing.
	Padding Symbol = 0
)

// A Symbol is a character's number, from 1, times the size of LaneBits, plus 1. That low bit is the cost of inserting
// the character, which the kernels shift in as a carry.
type Symbol uint32

// NewSymbol returns the Symbol of character number n.
func NewSymbol(n int) Symbol { return Symbol(n)<<6 | 1 }

// Number is the inverse of NewSymbol, and 0 for Padding.
func (s Symbol) Number() int { return int(s >> 6) }

// A Histogram counts a text's characters in 32 bins, saturating at 255.
type Histogram [32]uint8

// LaneHistograms has one Histogram per lane, arranged for sums of absolute differences.
type LaneHistograms [4][2][EditLanes / 2][8]uint8

// SetLane stores the Histogram of a lane.
func (h *LaneHistograms) SetLane(lane int, histogram *Histogram) {
	for word := range h {
		copy(h[word][lane%2][lane/2][:], histogram[8*word:])
	}
}

// A Candidate is a row that passed FilterHistograms for at least one lane.
type Candidate struct{ Lanes, Row uint16 }

// FilterHistograms lists the rows (at most 65,536) whose L1 distance from some
// lane's Histogram is within that lane's limit. It returns a prefix of out.
func (s InstructionSet) FilterHistograms(
	rows []Histogram, queries *LaneHistograms, limits *[EditLanes]int32, out []Candidate,
) []Candidate {
	if len(rows) == 0 {
		return nil
	}
	return out[:filterHistograms(s.resolve(), rows, queries, limits, out[:len(rows)])]
}

// filterHistogramsPortable first compares signatures, which bound the distance from below.
func filterHistogramsPortable(
	rows []Histogram, queries *LaneHistograms, limits *[EditLanes]int32, out []Candidate,
) int {
	var wide [EditLanes][8]uint64
	var signatures [EditLanes]uint64
	for lane := range limits {
		var query Histogram
		for word := range queries {
			copy(query[8*word:], queries[word][lane%2][lane/2][:])
		}
		wide[lane], signatures[lane] = widenHistogram(&query), computeSignature(&query)
	}
	count := 0
	for row := range rows {
		var lanes uint32
		rowSignature := computeSignature(&rows[row])
		for lane, querySignature := range &signatures {
			lanes = lanes>>1 | uint32(int32(bits.OnesCount64(rowSignature^querySignature))-1-limits[lane])&(1<<31)
		}
		lanes >>= 32 - EditLanes
		for remaining := lanes; remaining != 0; remaining &= remaining - 1 {
			lane := bits.TrailingZeros32(remaining) % EditLanes
			if computeL1Distance(&wide[lane], &rows[row]) > limits[lane] {
				lanes &^= 1 << lane
			}
		}
		if lanes != 0 {
			out[count] = Candidate{uint16(lanes), uint16(row)}
			count++
		}
	}
	return count
}

// LaneBits holds one bit vector per lane.
type LaneBits [EditLanes]uint32

// An Alignment is the input and output of Align.
type Alignment struct {
	// Match[b*AlphabetSize+n] has a bit for each position in block b of a lane's query
	// that holds character number n. Valid[b] has one for each position in use.
	Match, Valid []LaneBits
	AlphabetSize int
	// Texts all have the same length.
	Texts [EditRows][]Symbol
	// Carries is scratch space of 2*EditRows entries per character of a text.
	Carries []LaneBits
	// Excess receives each edit distance less the text's unpadded length.
	Excess [EditRows][EditLanes]int32
	Limit  [EditLanes]int32

	bands []band // by block
}

// A band is the columns [start, end) of one block. Those before carryEnd are also in the band of the block above.
type band struct{ start, carryEnd, end int }

// SetDiagonals prepares Align for texts of length characters. Align may ignore the cells of the table whose column
// less row is outside [low, high]; low must be at most 0, and high at least 0. Cells next to the band are taken to
// differ by 1, so a distance is exact if a best alignment stays within the band, and otherwise may be too high.
func (a *Alignment) SetDiagonals(length, low, high int) {
	a.bands = a.bands[:0]
	previousEnd := 0
	for block := range a.Valid {
		start := min(max(0, block*BlockBits+low), previousEnd)
		end := min(length, (block+1)*BlockBits+high)
		a.bands = append(a.bands, band{start, previousEnd, end})
		previousEnd = end
	}
}

// Align computes the Levenshtein distances between the texts and the queries, by
// Myers' bit-parallel method. pairs is a mask with bit row*EditLanes+lane for each pair to align.
// It returns those whose Excess is within their lane's Limit. The Excess of other pairs is undefined.
func (s InstructionSet) Align(a *Alignment, pairs uint64) uint64 {
	if len(a.Texts[0]) == 0 || len(a.Valid) == 0 {
		return alignPortable(a, pairs)
	}
	// The assembly has no bounds checks.
	_, _ = a.Carries[2*EditRows*len(a.Texts[0])-1], a.Match[len(a.Valid)*a.AlphabetSize-1]
	_ = a.Texts[0][a.bands[len(a.Valid)-1].end-1]
	return align(s.resolve(), a, pairs) & pairs
}

func alignPortable(a *Alignment, pairs uint64) (passedPairs uint64) {
	for ; pairs != 0; pairs &= pairs - 1 {
		pair := bits.TrailingZeros64(pairs)
		row, lane := pair/EditLanes, pair%EditLanes
		a.Excess[row][lane] = a.alignPair(a.Texts[row], lane)
		if a.Excess[row][lane] <= a.Limit[lane] {
			passedPairs |= 1 << pair
		}
	}
	return passedPairs
}

// alignPair joins two blocks at a time, to fill a 64-bit register.
func (a *Alignment) alignPair(text []Symbol, lane int) (excess int32) {
	carries := a.Carries[:len(text)]
	for block := 0; block < len(a.Valid) && a.Valid[block][lane] != 0; block += 2 {
		next := min(block+1, len(a.Valid)-1)
		low, high := a.Match[block*a.AlphabetSize:], a.Match[next*a.AlphabetSize:]
		valid := uint64(a.Valid[block][lane])
		if next > block {
			valid |= uint64(a.Valid[next][lane]) << BlockBits
		}
		column := NewColumn()
		for i, symbol := range text {
			carry := Carry(symbol & 1)
			if block > 0 {
				carry = Carry(carries[i][0])
			}
			match := uint64(low[symbol.Number()][lane]) | uint64(high[symbol.Number()][lane])<<BlockBits
			column, carry = column.Advance(match, carry)
			carries[i][0] = uint32(carry)
		}
		excess += int32(column.SumDeltas(valid))
	}
	return excess
}
