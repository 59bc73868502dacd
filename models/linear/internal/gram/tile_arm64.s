#include "textflag.h"

// Go's assembler lacks these instructions on pairs of float64. They take the
// numbers of registers, and the first two multiply by one lane of y.
#define FMUL(x, y, lane, dst) WORD $(0x4fc09000 | (y)<<16 | (lane)<<11 | (x)<<5 | (dst))
#define FMLA(x, y, lane, dst) WORD $(0x4fc01000 | (y)<<16 | (lane)<<11 | (x)<<5 | (dst))
#define FADD(x, y, dst) WORD $(0x4e60d400 | (y)<<16 | (x)<<5 | (dst))

// Adds a weighted value of left times the right row, in V16 to V19, to the row
// of the tile that is in four registers from first.
#define ACCUMULATE(left, lane, first) \
	FMLA(16, left, lane, first);   \
	FMLA(17, left, lane, first+1); \
	FMLA(18, left, lane, first+2); \
	FMLA(19, left, lane, first+3)

#define ZERO(a, b, c, d) \
	VMOVI $0, a.B16; \
	VMOVI $0, b.B16; \
	VMOVI $0, c.B16; \
	VMOVI $0, d.B16

// Adds one row of the tile to dst, and moves to dst's next row.
#define STORE(first) \
	VLD1   (R0), [V16.D2, V17.D2, V18.D2, V19.D2]; \
	FADD(16, first, 16);                           \
	FADD(17, first+1, 17);                         \
	FADD(18, first+2, 18);                         \
	FADD(19, first+3, 19);                         \
	VST1.P [V16.D2, V17.D2, V18.D2, V19.D2], (R0)(R5)

// func neonTile(dst, left, right, weights []float64, stride int)
TEXT ·neonTile(SB), NOSPLIT, $0-104
	MOVD dst_base+0(FP), R0
	MOVD left_base+24(FP), R1
	MOVD right_base+48(FP), R2
	MOVD weights_base+72(FP), R3
	MOVD weights_len+80(FP), R4
	MOVD stride+96(FP), R5
	LSL  $3, R5
	ZERO(V0, V1, V2, V3)
	ZERO(V4, V5, V6, V7)
	ZERO(V8, V9, V10, V11)
	ZERO(V12, V13, V14, V15)

row:
	FMOVD.P 8(R3), F22
	VLD1.P  (R1)(R5), [V20.D2, V21.D2]
	VLD1.P  (R2)(R5), [V16.D2, V17.D2, V18.D2, V19.D2]
	FMUL(20, 22, 0, 20)
	FMUL(21, 22, 0, 21)
	ACCUMULATE(20, 0, 0)
	ACCUMULATE(20, 1, 4)
	ACCUMULATE(21, 0, 8)
	ACCUMULATE(21, 1, 12)
	SUBS    $1, R4
	BNE     row

	STORE(0)
	STORE(4)
	STORE(8)
	STORE(12)
	RET
