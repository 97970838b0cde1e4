package main

import (
	"fmt"
	"strings"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const (
	editRows      = 4
	laneBitsBytes = 64 // the size of kernel.LaneBits
)

func (s instructionSet) emitFilterHistograms() {
	s.declareFunction("filterHistograms", "func(rows *uint8, n int, queries *uint8, limits *int32, out *uint16) int")
	rows, n := loadPointer("rows"), loadInteger("n")
	queries, limits, out := loadPointer("queries"), loadPointer("limits"), loadPointer("out")
	row, candidateCount := newZeroRegister(), newZeroRegister()
	Label("row")
	var parts [4]reg.VecVirtual
	for i := range parts {
		parts[i] = s.newVector()
		VPBROADCASTQ(rows.Offset(8*i), parts[i])
	}
	lanes := newZeroRegister()
	for offset := 0; offset < laneBitsBytes; offset += s.bytes {
		// Sums are 64 bits wide, so even and odd lanes are summed apart and interleaved.
		var sums [2]reg.VecVirtual
		for odd := range sums {
			for i, part := range parts {
				sum := s.newVector()
				VPSADBW(queries.Offset((2*i+odd)*laneBitsBytes+offset), part, sum)
				if i > 0 {
					VPADDD(sums[odd], sum, sum)
				}
				sums[odd] = sum
			}
		}
		VPSLLQ(Imm(32), sums[1], sums[1])
		VPADDD(sums[1], sums[0], sums[0])
		mergeBits(s.compareLessOrEqual(sums[0], limits.Offset(offset)), offset/4, lanes)
	}
	Comment("Always store the candidate; keep it only if a lane passed.")
	MOVW(lanes.As16(), out.Idx(candidateCount, 4))
	MOVW(row.As16(), out.Idx(candidateCount, 4).Offset(2))
	CMPQ(lanes, Imm(1))
	SBBQ(I8(-1), candidateCount)
	ADDQ(Imm(32), rows.Base)
	INCQ(row)
	CMPQ(row, n)
	JB(LabelRef("row"))
	emitReturn(candidateCount)
}

func mergeBits(bits reg.GPVirtual, shift int, into reg.GPVirtual) {
	if shift > 0 {
		SHLQ(Imm(uint64(shift)), bits)
	}
	ORQ(bits, into)
}

// A column is the vector form of kernel.Column, with the text that it follows.
type column struct {
	verticalPlus, verticalMinus reg.VecVirtual
	text                        Mem
}

// The offsets of the fields of kernel.band, and its size.
const (
	bandStart = iota * 8
	bandCarryEnd
	bandEnd
	bandBytes
)

func (s instructionSet) emitAlign() {
	s.declareFunction("align", "func(match, valid *uint32, alphabet, blocks int, texts **uint32, bands *int, "+
		"carries *uint32, excess, limit *int32) uint64")
	match, valid := loadPointer("match"), loadPointer("valid")
	blocks, texts := loadInteger("blocks"), loadPointer("texts")
	band, excess := loadPointer("bands"), loadPointer("excess")
	var columns [editRows]column
	zero := s.broadcast(0)
	for row := range columns {
		columns[row] = column{s.newVector(), s.newVector(), Mem{Base: GP64()}}
		MOVQ(texts.Offset(8*row), columns[row].text.Base)
		VMOVUPS(zero, excess.Offset(row*laneBitsBytes))
	}
	constants := editConstants{allBits: s.broadcast(0xffffffff), lowBit: s.broadcast(1)}
	Label("block")
	for _, c := range columns {
		VMOVUPS(constants.allBits, c.verticalPlus)
		VXORPS(c.verticalMinus, c.verticalMinus, c.verticalMinus)
	}
	s.advanceBand(columns, band, match, constants)
	for row, c := range columns {
		s.sumDeltas(c, valid)
		VPADDD(excess.Offset(row*laneBitsBytes), c.verticalPlus, c.verticalPlus)
		VMOVUPS(c.verticalPlus, excess.Offset(row*laneBitsBytes))
	}
	stride := loadInteger("alphabet")
	SHLQ(Imm(6), stride)
	ADDQ(stride, match.Base)
	ADDQ(Imm(laneBitsBytes), valid.Base)
	ADDQ(Imm(bandBytes), band.Base)
	DECQ(blocks)
	JNZ(LabelRef("block"))

	limit, pairs := loadPointer("limit"), newZeroRegister()
	for row, c := range columns {
		mergeBits(s.compareLessOrEqual(c.verticalPlus, limit), 16*row, pairs)
	}
	emitReturn(pairs)
}

type editConstants struct{ allBits, lowBit reg.VecVirtual }

// advanceBand advances a block through the columns that have carries from the block above, and then the others.
func (s instructionSet) advanceBand(columns [editRows]column, band, match Mem, constants editConstants) {
	carryBytes := 2 * editRows * s.bytes // per column
	i, carries, offset := GP64(), loadPointer("carries"), GP64()
	MOVQ(band.Offset(bandStart), i)
	IMUL3Q(U32(carryBytes), i, offset)
	ADDQ(offset, carries.Base)
	for _, end := range []int{bandCarryEnd, bandEnd} {
		label := fmt.Sprint("band", end)
		JMP(LabelRef(label + "Test"))
		Label(label)
		for row, c := range columns {
			symbol, symbolOffset := c.text.Idx(i, 4), GP64()
			MOVL(symbol, symbolOffset.As32())
			ANDL(I8(-2), symbolOffset.As32())
			advance := advanceAVX2
			if s == avx512 {
				advance = advanceAVX512
			}
			advance(c, symbol, match.Idx(symbolOffset, 1), carries.Offset(2*row*s.bytes), constants, end == bandEnd)
		}
		ADDQ(U32(carryBytes), carries.Base)
		INCQ(i)
		Label(label + "Test")
		CMPQ(i, band.Offset(end))
		JLT(LabelRef(label))
	}
}

// Truth tables for VPTERNLOGD, whose operands are written c, b, a with a the destination.
const (
	ternA, ternB, ternC = 0xf0, 0xcc, 0xaa

	anyOf     = ternA | ternB | ternC
	xorThenOr = ternA ^ ternB | ternC
	orNeither = ternA | 0xff&^(ternB|ternC)
	selectByB = ternB&ternC | ternA&^ternB
)

// advanceAVX512 is kernel.Column.Advance. Carries travel as the low bits of two rotated vectors. At the top of the
// band, the one that can be set is the low bit of the symbol.
func advanceAVX512(c column, symbol, table, carries Mem, constants editConstants, isTop bool) {
	match, diagonalZero, horizontalMinus, horizontalPlus := ZMM(), ZMM(), ZMM(), c.verticalMinus
	plusCarry, minusCarry := carries, carries.Offset(64)
	carryIn, minusCarryBit := ZMM(), ZMM()
	if isTop {
		VPBROADCASTD(symbol, carryIn)
		VPORD(table, c.verticalMinus, match)
	} else {
		VMOVUPS(plusCarry, carryIn)
		VPANDD(minusCarry, constants.lowBit, minusCarryBit)
		VMOVUPS(table, match)
		VPTERNLOGD(Imm(anyOf), minusCarryBit, c.verticalMinus, match)
	}
	VPANDD(c.verticalPlus, match, diagonalZero)
	VPADDD(c.verticalPlus, diagonalZero, diagonalZero)
	VPTERNLOGD(Imm(xorThenOr), match, c.verticalPlus, diagonalZero)
	VPTERNLOGD(Imm(orNeither), c.verticalPlus, diagonalZero, horizontalPlus)
	VPANDD(c.verticalPlus, diagonalZero, horizontalMinus)
	shifted := ZMM()
	VPROLD(Imm(1), horizontalPlus, shifted)
	VPROLD(Imm(1), horizontalMinus, c.verticalPlus)
	VMOVUPS(shifted, plusCarry)
	VMOVUPS(c.verticalPlus, minusCarry)
	VPTERNLOGD(Imm(selectByB), carryIn, constants.lowBit, shifted)
	if isTop {
		VPANDND(c.verticalPlus, constants.lowBit, c.verticalPlus)
	} else {
		VPTERNLOGD(Imm(selectByB), minusCarryBit, constants.lowBit, c.verticalPlus)
	}
	VPTERNLOGD(Imm(orNeither), shifted, diagonalZero, c.verticalPlus)
	VPANDD(shifted, diagonalZero, c.verticalMinus)
}

// advanceAVX2 is advanceAVX512 with the carries in the top bits.
func advanceAVX2(c column, symbol, table, carries Mem, constants editConstants, isTop bool) {
	match, diagonalZero, carry, horizontalPlus, horizontalMinus := YMM(), YMM(), YMM(), YMM(), c.verticalPlus
	plusCarry, minusCarry := carries, carries.Offset(32)
	VPOR(table, c.verticalMinus, match)
	minusCarryBit := YMM()
	if isTop {
		VPBROADCASTD(symbol, carry)
		VPAND(constants.lowBit, carry, carry)
	} else {
		VMOVUPS(plusCarry, carry)
		VPSRLD(Imm(31), carry, carry)
		VMOVUPS(minusCarry, minusCarryBit)
		VPSRLD(Imm(31), minusCarryBit, minusCarryBit)
		VPOR(minusCarryBit, match, match)
	}
	VPAND(c.verticalPlus, match, diagonalZero)
	VPADDD(c.verticalPlus, diagonalZero, diagonalZero)
	VPXOR(c.verticalPlus, diagonalZero, diagonalZero)
	VPOR(match, diagonalZero, diagonalZero)
	VPOR(c.verticalPlus, diagonalZero, horizontalPlus)
	VPXOR(constants.allBits, horizontalPlus, horizontalPlus)
	VPOR(c.verticalMinus, horizontalPlus, horizontalPlus)
	VPAND(diagonalZero, c.verticalPlus, horizontalMinus)
	VMOVUPS(horizontalPlus, plusCarry)
	VMOVUPS(horizontalMinus, minusCarry)
	VPADDD(horizontalPlus, horizontalPlus, horizontalPlus)
	VPOR(carry, horizontalPlus, horizontalPlus)
	VPADDD(horizontalMinus, horizontalMinus, horizontalMinus)
	if !isTop {
		VPOR(minusCarryBit, horizontalMinus, horizontalMinus)
	}
	VPAND(horizontalPlus, diagonalZero, c.verticalMinus)
	VPOR(horizontalPlus, diagonalZero, diagonalZero)
	VPXOR(constants.allBits, diagonalZero, diagonalZero)
	VPOR(diagonalZero, horizontalMinus, c.verticalPlus)
}

// sumDeltas is kernel.Column.SumDeltas, and leaves its result in c.verticalPlus.
func (s instructionSet) sumDeltas(c column, valid Mem) {
	loadConstant := func(data Mem) reg.VecVirtual {
		v := s.newVector()
		if s == avx512 {
			VBROADCASTI32X4(data, v)
		} else {
			VBROADCASTI128(data, v)
		}
		return v
	}
	nibbleMask, counts := loadConstant(nibbleMasks), loadConstant(nibbleCounts)
	for _, v := range []reg.VecVirtual{c.verticalPlus, c.verticalMinus} {
		high := s.newVector()
		VANDPS(valid, v, v)
		VPSRLD(Imm(4), v, high)
		VANDPS(nibbleMask, high, high)
		VANDPS(nibbleMask, v, v)
		VPSHUFB(v, counts, v)
		VPSHUFB(high, counts, high)
		VPADDB(high, v, v)
	}
	VPSUBB(c.verticalMinus, c.verticalPlus, c.verticalPlus)
	VPMADDUBSW(c.verticalPlus, loadConstant(byteOnes), c.verticalPlus)
	VPMADDWD(loadConstant(wordOnes), c.verticalPlus, c.verticalPlus)
}

var (
	nibbleCounts = ConstData("nibbleCounts", String("\x00\x01\x01\x02\x01\x02\x02\x03\x01\x02\x02\x03\x02\x03\x03\x04"))
	nibbleMasks  = ConstData("nibbleMasks", String(strings.Repeat("\x0f", 16)))
	byteOnes     = ConstData("byteOnes", String(strings.Repeat("\x01", 16)))
	wordOnes     = ConstData("wordOnes", String(strings.Repeat("\x01\x00", 8)))
)
