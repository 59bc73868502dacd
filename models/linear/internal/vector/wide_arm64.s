#include "textflag.h"

// Adds both lanes of a register to F16.
#define GATHER(sums) \
	VMOV  sums.D[0], V4.D[0]; \
	VMOV  sums.D[1], V5.D[0]; \
	FADDD F4, F5;             \
	FADDD F5, F16

// func wideDot(x, y []float64) float64
TEXT ·wideDot(SB), NOSPLIT, $0-56
	MOVD  x_base+0(FP), R0
	MOVD  x_len+8(FP), R2
	MOVD  y_base+24(FP), R1
	VMOVI $0, V0.B16
	VMOVI $0, V1.B16
	VMOVI $0, V2.B16
	VMOVI $0, V3.B16
	VMOVI $0, V16.B16

eight:
	CMP    $8, R2
	BLT    gather
	VLD1.P 64(R0), [V4.D2, V5.D2, V6.D2, V7.D2]
	VLD1.P 64(R1), [V8.D2, V9.D2, V10.D2, V11.D2]
	VFMLA  V4.D2, V8.D2, V0.D2
	VFMLA  V5.D2, V9.D2, V1.D2
	VFMLA  V6.D2, V10.D2, V2.D2
	VFMLA  V7.D2, V11.D2, V3.D2
	SUB    $8, R2
	B      eight

gather:
	GATHER(V0)
	GATHER(V1)
	GATHER(V2)
	GATHER(V3)

one:
	CBZ     R2, done
	FMOVD.P 8(R0), F4
	FMOVD.P 8(R1), F5
	FMADDD  F4, F16, F5, F16
	SUB     $1, R2
	B       one

done:
	FMOVD F16, ret+48(FP)
	RET

// func wideAddScaled(dst []float64, factor float64, x []float64)
TEXT ·wideAddScaled(SB), NOSPLIT, $0-56
	MOVD  dst_base+0(FP), R0
	MOVD  dst_len+8(FP), R2
	MOVD  x_base+32(FP), R1
	FMOVD factor+24(FP), F16
	VDUP  V16.D[0], V16.D2

eight:
	CMP    $8, R2
	BLT    one
	VLD1   (R0), [V0.D2, V1.D2, V2.D2, V3.D2]
	VLD1.P 64(R1), [V4.D2, V5.D2, V6.D2, V7.D2]
	VFMLA  V4.D2, V16.D2, V0.D2
	VFMLA  V5.D2, V16.D2, V1.D2
	VFMLA  V6.D2, V16.D2, V2.D2
	VFMLA  V7.D2, V16.D2, V3.D2
	VST1.P [V0.D2, V1.D2, V2.D2, V3.D2], 64(R0)
	SUB    $8, R2
	B      eight

one:
	CBZ     R2, done
	FMOVD   (R0), F0
	FMOVD.P 8(R1), F4
	FMADDD  F4, F0, F16, F0
	FMOVD.P F0, 8(R0)
	SUB     $1, R2
	B       one

done:
	RET
