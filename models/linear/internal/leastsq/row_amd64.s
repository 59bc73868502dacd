#include "textflag.h"

// A table is read row by row, so both loops fetch ahead of x.
#define AHEAD 2048

// Standardizes the four values from index AX. A NaN becomes the limit.
#define FOUR \
	VMOVUPD (SI)(AX*8), Y0;     \
	VSUBPD  (DX)(AX*8), Y0, Y0; \
	VMULPD  (BX)(AX*8), Y0, Y0; \
	VMINPD  Y1, Y0, Y0;         \
	VMAXPD  Y2, Y0, Y0;         \
	VMOVUPD Y0, (DI)(AX*8)

// func wideStandardize(z, x, centre, inverse *float64, n int, limit float64)
TEXT ·wideStandardize(SB), NOSPLIT, $0-48
	MOVQ         z+0(FP), DI
	MOVQ         x+8(FP), SI
	MOVQ         centre+16(FP), DX
	MOVQ         inverse+24(FP), BX
	MOVQ         n+32(FP), CX
	VBROADCASTSD limit+40(FP), Y1
	VXORPD       Y2, Y2, Y2
	VSUBPD       Y1, Y2, Y2
	SUBQ         $4, CX
	XORQ         AX, AX

four:
	PREFETCHT0 AHEAD(SI)(AX*8)
	FOUR
	ADDQ       $4, AX
	CMPQ       AX, CX
	JLT        four

	// The last four may overlap those before.
	MOVQ CX, AX
	FOUR
	VZEROUPPER
	RET

// func wideCentredDot(x, centre, slopes *float64, n int) float64
TEXT ·wideCentredDot(SB), NOSPLIT, $0-40
	MOVQ   x+0(FP), SI
	MOVQ   centre+8(FP), DX
	MOVQ   slopes+16(FP), BX
	MOVQ   n+24(FP), CX
	MOVQ   CX, R8
	ANDQ   $-4, R8
	XORQ   AX, AX
	VXORPD Y1, Y1, Y1

four:
	CMPQ        AX, R8
	JGE         fold
	PREFETCHT0  AHEAD(SI)(AX*8)
	VMOVUPD     (SI)(AX*8), Y0
	VSUBPD      (DX)(AX*8), Y0, Y0
	VFMADD231PD (BX)(AX*8), Y0, Y1
	ADDQ        $4, AX
	JMP         four

fold:
	VEXTRACTF128 $1, Y1, X0
	VADDPD       X0, X1, X1
	VHADDPD      X1, X1, X1

one:
	CMPQ        AX, CX
	JGE         done
	VMOVSD      (SI)(AX*8), X0
	VSUBSD      (DX)(AX*8), X0, X0
	VFMADD231SD (BX)(AX*8), X0, X1
	INCQ        AX
	JMP         one

done:
	VMOVSD X1, ret+32(FP)
	VZEROUPPER
	RET
