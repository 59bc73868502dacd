package main

import (
	"fmt"
	"math/bits"
)

// neon is the target for arm64. Word n is the register Rn, and vector n the pair
// V(2n−2) and V(2n−1). R16 holds an address for an instruction or two.
type neon struct{ out []byte }

func (t *neon) line(format string, args ...any) {
	t.out = fmt.Appendf(t.out, "\t"+format+"\n", args...)
}

func (v vector) half(i int) int { return 2*(int(v)-1) + i }

func (p param) String() string { return fmt.Sprintf("%s+%d(FP)", p.name, p.offset) }

func (t *neon) begin(k kernel) {
	_, size := k.frame()
	t.out = fmt.Appendf(t.out, "\n// func %sVector%s\nTEXT ·%[1]sVector(SB), NOSPLIT, $0-%[3]d\n", k.name, k.signature(), size)
}

func (t *neon) end() { t.line("RET") }

func (t *neon) text() ([]byte, error) {
	return append([]byte(header+"//go:build !purego\n\n#include \"textflag.h\"\n"), t.out...), nil
}

func (t *neon) label(name string) { t.out = fmt.Appendf(t.out, "\n%s:\n", name) }
func (t *neon) jump(label string) { t.line("B %s", label) }

func (t *neon) jumpIf(x word, c condition, y word, label string) {
	if y == 0 {
		t.line("CMP $0, R%d", x)
	} else {
		t.line("CMP R%d, R%d", y, x)
	}
	t.line("%s %s", map[condition]string{below: "BLT", above: "BGT", same: "BEQ"}[c], label)
}

func (t *neon) jumpIfAny(x vector, label string) {
	t.line("VORR V%d.B16, V%d.B16, V%[2]d.B16", x.half(1), x.half(0))
	for i := range 2 {
		t.line("VMOV V%d.D[%d], R16", x.half(0), i)
		t.line("CBNZ R16, %s", label)
	}
}

func (t *neon) loadParam(dst word, p param)   { t.line("MOVD %v, R%d", p, dst) }
func (t *neon) storeParam(p param, x word)    { t.line("MOVD R%d, %v", x, p) }
func (t *neon) set(dst word, value int)       { t.line("MOVD $%d, R%d", value, dst) }
func (t *neon) multiply(dst, by word)         { t.line("MUL R%d, R%d", by, dst) }
func (t *neon) shiftRight(dst word, bits int) { t.line("LSR $%d, R%d", bits, dst) }

func (t *neon) point(dst word, a address) {
	if a.index != 0 {
		t.line("ADD R%d<<%d, R%d, R%d", a.index, bits.TrailingZeros(uint(a.scale)), a.base, dst)
		a.base = dst
	}
	if a.offset != 0 || a.base != dst {
		t.line("ADD $%d, R%d, R%d", a.offset, a.base, dst)
	}
}

// operand returns an address as an offset from one register.
func (t *neon) operand(a address) string {
	if a.index != 0 {
		t.point(16, address{base: a.base, index: a.index, scale: a.scale})
		a.base = 16
	}
	return fmt.Sprintf("%d(R%d)", a.offset, a.base)
}

func (t *neon) loadWord(dst word, a address) { t.line("MOVD %s, R%d", t.operand(a), dst) }

func (t *neon) prefetch(a address) { t.line("PRFM %s, PLDL1KEEP", t.operand(a)) }

func (t *neon) move(dst, x vector) { t.do(or, dst, x, x) }

func (t *neon) load(dst vector, a address) {
	t.line("FLDPQ %s, (F%d, F%d)", t.operand(a), dst.half(0), dst.half(1))
}

func (t *neon) loadHalves(dst vector, low, high address) {
	t.line("FMOVQ %s, F%d", t.operand(low), dst.half(0))
	t.line("FMOVQ %s, F%d", t.operand(high), dst.half(1))
}

func (t *neon) store(a address, x vector) {
	t.line("FSTPQ (F%d, F%d), %s", x.half(0), x.half(1), t.operand(a))
}

func (t *neon) fill(dst vector, bits uint32, spare word) {
	t.line("MOVD $%#x, R%d", bits, spare)
	for i := range 2 {
		t.line("VDUP R%d, V%d.S4", spare, dst.half(i))
	}
}

// loadFloat fills the first lane of dst.
func (t *neon) loadFloat(dst vector, a address) {
	if a.scale == 4 && a.offset == 0 {
		t.line("FMOVS (R%d)(R%d<<2), F%d", a.base, a.index, dst.half(0))
	} else {
		t.line("FMOVS %s, F%d", t.operand(a), dst.half(0))
	}
}

// spread copies the first lane of v to the others.
func (t *neon) spread(v vector) {
	t.line("VDUP V%d.S[0], V%d.S4", v.half(0), v.half(1))
	t.line("VDUP V%d.S[0], V%[1]d.S4", v.half(0))
}

func (t *neon) broadcast(dst vector, a address) {
	t.loadFloat(dst, a)
	t.spread(dst)
}

func (t *neon) broadcastParam(dst vector, p param) {
	t.line("FMOVS %v, F%d", p, dst.half(0))
	t.spread(dst)
}

// An instruction is one of the form "name Vd, Vn, Vm". Go's assembler lacks most
// of those for floats, so all are written as numbers.
type instruction struct {
	name string
	code uint32 // with the three registers 0
}

var instructions = map[opcode]instruction{
	add: {"fadd", 0x4e20d400}, sub: {"fsub", 0x4ea0d400}, mul: {"fmul", 0x6e20dc00}, div: {"fdiv", 0x6e20fc00},
	mulAdd: {"fmla", 0x4e20cc00}, mulSub: {"fmls", 0x4ea0cc00}, larger: {"fmax", 0x4e20f400},
	less: {"fcmgt", 0x6ea0e400}, lessOrEqual: {"fcmge", 0x6e20e400}, equal: {"fcmeq", 0x4e20e400},
	and: {"and", 0x4e201c00}, andNot: {"bic", 0x4e601c00}, or: {"orr", 0x4ea01c00}, xor: {"eor", 0x6e201c00},
	zipLow: {"zip1", 0x4e803800}, zipHigh: {"zip2", 0x4e807800},
	zipLowPairs: {"zip1.2d", 0x4ec03800}, zipHighPairs: {"zip2.2d", 0x4ec07800},
}

func (t *neon) encode(in instruction, d, n, m int) {
	t.line("WORD $%#08x // %s v%d, v%d, v%d", in.code|uint32(m<<16|n<<5|d), in.name, d, n, m)
}

func (t *neon) do(op opcode, dst, x, y vector) {
	if op == less || op == lessOrEqual { // NEON asks which is greater
		x, y = y, x
	}
	for i := range 2 {
		if op == sqrt {
			t.line("WORD $%#08x // fsqrt v%d, v%d", 0x6ea1f800|x.half(i)<<5|dst.half(i), dst.half(i), x.half(i))
		} else {
			t.encode(instructions[op], dst.half(i), x.half(i), y.half(i))
		}
	}
}

func (t *neon) accumulate(sums, xs []vector, a address, spare vector) {
	t.loadFloat(spare, a)
	for j, sum := range sums {
		for i := range 2 {
			t.encode(instruction{"fmla by lane 0", 0x4f801000}, sum.half(i), xs[j].half(i), spare.half(0))
		}
	}
}
