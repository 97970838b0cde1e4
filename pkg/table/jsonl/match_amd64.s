//go:build !purego

#include "go_asm.h"
#include "textflag.h"

#define TEXT_BASE   R8
#define STEP        BX
#define OFFSET      SI  // the address of the step's literal in the text
#define VALUE_START R9
#define VALUE_END   DX  // advances while a scalar is skipped
#define HAS_ESCAPES R10
#define ROW         DI
#define ROW_BYTES   R11
#define ROW_COUNT   R12
#define LINE_START  R13

#define QUOTES       Y8
#define BACKSLASHES  Y9
#define LAST_CONTROL Y10
#define DIGIT_BIAS   Y11 // moves '0' to the least signed byte
#define BYTE_UNION   Y13 // of all strings
#define DIGIT_MAX    Y12 // '9' plus DIGIT_BIAS

#define BROADCAST(value, x, y) MOVL $(value), AX; VMOVD AX, x; VPBROADCASTB x, y

// Skips 1 to 32 digits. If more follow, no literal matches them.
#define SKIP_DIGITS \
	VPADDB    (VALUE_END), DIGIT_BIAS, Y1; \
	VPCMPGTB  DIGIT_MAX, Y1, Y1;          \
	VPMOVMSKB Y1, CX;               \
	TZCNTL    CX, CX;               \
	JZ        tryAlternative;       \
	ADDQ      CX, VALUE_END

// Sets AX to the address of the step's slot in ROW, given the slot in AX.
#define LOCATE_SLOT IMUL3Q $value__size, AX, AX; ADDQ ROW, AX

// func matchRecordsAVX2(start *step, text []byte, b *batch) (rowCount, length int)
TEXT ·matchRecordsAVX2(SB), NOSPLIT, $0-56
	MOVQ   text_base+8(FP), TEXT_BASE
	MOVQ   TEXT_BASE, OFFSET
	MOVQ   b+32(FP), AX
	MOVQ   batch_values(AX), ROW
	IMUL3Q $value__size, batch_slotCount(AX), ROW_BYTES
	XORL   ROW_COUNT, ROW_COUNT
	VPXOR  BYTE_UNION, BYTE_UNION, BYTE_UNION
	BROADCAST(0x22, X8, QUOTES)
	BROADCAST(0x5c, X9, BACKSLASHES)
	BROADCAST(0x1f, X10, LAST_CONTROL)
	BROADCAST(0x50, X11, DIGIT_BIAS)
	BROADCAST(0x89, X12, DIGIT_MAX)

nextRecord:
	MOVQ OFFSET, LINE_START
	MOVQ b+32(FP), AX
	CMPQ ROW_COUNT, batch_maxRowCount(AX)
	JGE  done
	MOVQ text_len+16(FP), AX
	ADDQ TEXT_BASE, AX
	CMPQ OFFSET, AX
	JAE  done
	MOVQ start+0(FP), STEP
	PCALIGN $32

enterState:
	VMOVDQU    (OFFSET), Y0
	PREFETCHT0 256(OFFSET)

tryStep:
	VPCMPEQB  transition_literal(STEP), Y0, Y1
	VPMOVMSKB Y1, AX
	ANDNL     transition_literalMask(STEP), AX, AX
	JNZ       tryAlternative
	MOVL      transition_length(STEP), VALUE_START
	ADDQ      OFFSET, VALUE_START
	XORL      HAS_ESCAPES, HAS_ESCAPES
	CMPB      transition_action(STEP), $const_actionScalar
	JNE       otherAction
	MOVBLZX   (VALUE_START), AX
	CMPL      AX, $0x22
	JNE       notString

enterString:
	LEAQ 1(VALUE_START), VALUE_END

	// The string's end depends on the mask of quotes alone, which keeps the dependency chain short.
scanString:
	VMOVDQU   (VALUE_END), Y1
	VPCMPEQB  QUOTES, Y1, Y2
	VPMOVMSKB Y2, CX
	VPOR      Y1, BYTE_UNION, BYTE_UNION
	VPMINUB   LAST_CONTROL, Y1, Y2
	VPCMPEQB  Y2, Y1, Y2
	VPCMPEQB  BACKSLASHES, Y1, Y1
	VPOR      Y2, Y1, Y1
	VPMOVMSKB Y1, AX
	BLSMSKL   CX, R14
	TESTL     R14, AX
	JNZ       foundSpecialByte
	TZCNTL    CX, CX
	JC        foundNoQuote
	INCQ      VALUE_END
	ADDQ      CX, VALUE_END

storeScalar:
	MOVQ    VALUE_END, OFFSET
	MOVLQSX transition_slot(STEP), AX
	MOVQ    step_next(STEP), STEP
	TESTL   AX, AX
	JS      enterState
	LOCATE_SLOT
	CMPL    value_start(AX), $0
	JNE     done
	SUBQ    TEXT_BASE, VALUE_START
	SUBQ    TEXT_BASE, VALUE_END
	MOVL    VALUE_START, value_start(AX)
	MOVL    VALUE_END, value_end(AX)
	MOVB    HAS_ESCAPES, value_hasEscapes(AX)
	JMP     enterState

tryAlternative:
	MOVQ  step_alternative(STEP), STEP
	TESTQ STEP, STEP
	JNZ   tryStep
	JMP   done

foundNoQuote:
	ADDQ $32, VALUE_END
	JMP  scanString

notString:
	MOVQ VALUE_START, VALUE_END
	CMPL AX, $0x39
	JA   scanWord
	CMPL AX, $0x2d // minus
	JNE  scanInteger
	INCQ VALUE_END
	MOVBLZX (VALUE_END), AX

scanInteger:
	SKIP_DIGITS

	// A leading zero must be the only digit: reject if the first digit is 0 and the count is not 1.
	SUBL $0x30, AX
	CMPL CX, $2
	ADCL $0, AX
	JZ   tryAlternative
	MOVBLZX (VALUE_END), AX
	CMPL    AX, $0x2c // comma, the usual case
	JEQ     storeScalar
	CMPL    AX, $0x2e // point
	JNE     scanExponent
	INCQ    VALUE_END
	SKIP_DIGITS
	MOVBLZX (VALUE_END), AX

scanExponent:
	ORL     $0x20, AX
	CMPL    AX, $0x65 // e
	JNE     storeScalar
	INCQ    VALUE_END
	MOVBLZX (VALUE_END), AX
	SUBL    $0x2b, AX // plus becomes 0, and minus 2
	TESTL   $~2, AX
	JNZ     scanExponentDigits
	INCQ    VALUE_END

scanExponentDigits:
	SKIP_DIGITS
	JMP storeScalar

	// Booleans are unpredictable, so the three words share one branch.
scanWord:
	XORL  CX, CX
	MOVQ  $0xffffffffff, AX
	ANDQ  (VALUE_START), AX
	MOVQ  $0x65736c6166, R14 // false
	CMPQ  AX, R14
	SETEQ CX
	LEAQ  4(VALUE_START)(CX*1), VALUE_END
	CMPL  AX, $0x65757274    // true
	SETEQ R14
	ORB   R14, CX
	CMPL  AX, $0x6c6c756e    // null
	SETEQ R14
	ORB   R14, CX
	JNZ   storeScalar
	JMP   tryAlternative

foundSpecialByte:
	TZCNTL AX, AX
	ADDQ   AX, VALUE_END
	CMPB   (VALUE_END), $0x5c
	JNE    tryAlternative
	MOVL   $1, HAS_ESCAPES

scanEscape:
	MOVBLZX 1(VALUE_END), AX
	ADDQ    $2, VALUE_END
	CMPL    AX, $0x75 // u
	JEQ     scanHexDigits
	LEAQ    ·shortEscapes(SB), R14
	CMPB    (R14)(AX*1), $0
	JNE     scanString
	JMP     tryAlternative

scanHexDigits:
	LEAQ    ·isHexDigit(SB), R14
	MOVBLZX (VALUE_END), AX
	MOVBLZX (R14)(AX*1), CX
	MOVBLZX 1(VALUE_END), AX
	ANDB    (R14)(AX*1), CX
	MOVBLZX 2(VALUE_END), AX
	ANDB    (R14)(AX*1), CX
	MOVBLZX 3(VALUE_END), AX
	ANDB    (R14)(AX*1), CX
	JZ      tryAlternative
	ADDQ    $4, VALUE_END
	CMPB    (VALUE_END), $0x5c
	JEQ     scanEscape
	JMP     scanString

otherAction:
	MOVBLZX transition_action(STEP), CX
	CMPL    CX, $const_actionAccept
	JNE     notAccept
	MOVQ    VALUE_START, OFFSET
	ADDQ    ROW_BYTES, ROW
	INCQ    ROW_COUNT
	JMP     nextRecord

notAccept:
	CMPL CX, $const_actionKey
	JNE  notKey
	CMPB (VALUE_START), $0x22
	JEQ  enterString
	JMP  tryAlternative

notKey:
	MOVQ    VALUE_START, OFFSET
	CMPL    CX, $const_actionFail
	JEQ     done
	MOVLQSX transition_slot(STEP), AX
	MOVQ    step_next(STEP), STEP
	CMPL    CX, $const_actionContinue
	JEQ     enterState
	LOCATE_SLOT
	SUBQ    TEXT_BASE, VALUE_START
	MOVL    VALUE_START, value_end(AX)
	CMPL    CX, $const_actionClose
	JEQ     enterState
	CMPL    value_start(AX), $0
	JNE     done
	DECL    VALUE_START
	MOVL    VALUE_START, value_start(AX)
	JMP     enterState

done:
	MOVQ      b+32(FP), AX
	VPMOVMSKB BYTE_UNION, CX
	TESTL     CX, CX
	SETEQ     batch_isASCII(AX)
	SUBQ      TEXT_BASE, LINE_START
	MOVQ      ROW_COUNT, rowCount+40(FP)
	MOVQ      LINE_START, length+48(FP)
	VZEROUPPER
	RET
