// Package kernel has the inner loops of the neighbour search, as assembly (AVX2, and AVX-512 where that is faster)
// and as portable Go. FindPanel also has NEON assembly.
//
// The kernels for edit distance (edit.go) and for dense vectors (vector.go, quantized.go) keep one query in each
// vector lane and broadcast training rows to all lanes. Training data thus needs no gathers, and whatever is built
// from the queries is small enough to stay in the L1 cache. scores.go is for sparse vectors, and has a row per lane.
package kernel

//go:generate go run -C gen . -out ../kernel_amd64.s -stubs ../stubs_amd64.go -pkg kernel

// An InstructionSet selects one implementation of all the kernels. The zero value is the fastest
// that this processor supports.
type InstructionSet int

// The instruction sets, fastest first.
const (
	Fastest InstructionSet = iota
	AVX512
	AVX2
	NEON
	Portable
)

func (s InstructionSet) String() string {
	return [...]string{"fastest", "avx512", "avx2", "neon", "portable"}[s]
}

// GetSupported returns the instruction sets that this processor supports.
func GetSupported() []InstructionSet { return supported }

func (s InstructionSet) resolve() InstructionSet { return max(s, fastest) }
