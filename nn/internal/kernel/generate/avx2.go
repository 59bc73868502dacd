package main

import (
	"strings"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/pass"
	"github.com/mmcloughlin/avo/printer"
	"github.com/mmcloughlin/avo/reg"
)

// avx2 is the target for amd64 with AVX2 and FMA.
type avx2 struct{ *build.Context }

func newAVX2() avx2 {
	t := avx2{build.NewContext()}
	t.ConstraintExpr("!purego")
	return t
}

var (
	gprs = [mostWords + 1]reg.GPPhysical{nil, reg.RAX, reg.RBX, reg.RCX, reg.RDX, reg.RSI, reg.RDI, reg.R8, reg.R9, reg.R10, reg.R11, reg.R12, reg.R13, reg.R14, reg.R15, reg.RBP}
	ymms = [mostVectors + 1]reg.VecPhysical{nil, reg.Y0, reg.Y1, reg.Y2, reg.Y3, reg.Y4, reg.Y5, reg.Y6, reg.Y7, reg.Y8, reg.Y9, reg.Y10, reg.Y11, reg.Y12, reg.Y13, reg.Y14, reg.Y15}
)

func (a address) mem() operand.Mem {
	m := operand.Mem{Base: gprs[a.base], Disp: a.offset}
	if a.index != 0 {
		return m.Idx(gprs[a.index], uint8(a.scale))
	}
	return m
}

func (p param) mem() operand.Mem { return operand.NewParamAddr(p.name, p.offset) }

// ownTypes hides from avo the types of package kernel, which it cannot see.
var ownTypes = strings.NewReplacer("*run", "*byte", "*share", "*byte")

func (t avx2) begin(k kernel) {
	t.Function(k.name + "Vector")
	t.Attributes(attr.NOSPLIT)
	t.SignatureExpr("func" + ownTypes.Replace(k.signature()))
}

func (t avx2) end() {
	t.VZEROUPPER()
	t.RET()
}

func (t avx2) text() ([]byte, error) {
	file, err := t.Result()
	if err == nil {
		err = pass.Compile.Execute(file)
	}
	if err != nil {
		return nil, err
	}
	return printer.NewGoAsm(printer.Config{Name: "go run -C generate "}).Print(file)
}

func (t avx2) label(name string) { t.Label(name) }
func (t avx2) jump(label string) { t.JMP(operand.LabelRef(label)) }

func (t avx2) jumpIf(x word, c condition, y word, label string) {
	if y == 0 {
		t.TESTQ(gprs[x], gprs[x])
	} else {
		t.CMPQ(gprs[x], gprs[y])
	}
	map[condition]func(operand.Op){below: t.JLT, above: t.JGT, same: t.JEQ}[c](operand.LabelRef(label))
}

func (t avx2) jumpIfAny(x vector, label string) {
	t.VPTEST(ymms[x], ymms[x])
	t.JNE(operand.LabelRef(label))
}

func (t avx2) loadParam(dst word, p param)   { t.MOVQ(p.mem(), gprs[dst]) }
func (t avx2) storeParam(p param, x word)    { t.MOVQ(gprs[x], p.mem()) }
func (t avx2) set(dst word, value int)       { t.MOVQ(operand.I32(value), gprs[dst]) }
func (t avx2) point(dst word, a address)     { t.LEAQ(a.mem(), gprs[dst]) }
func (t avx2) multiply(dst, by word)         { t.IMULQ(gprs[by], gprs[dst]) }
func (t avx2) shiftRight(dst word, bits int) { t.SHRQ(operand.U8(bits), gprs[dst]) }
func (t avx2) prefetch(a address)            { t.PREFETCHT0(a.mem()) }

func (t avx2) loadWord(dst word, a address) { t.MOVQ(a.mem(), gprs[dst]) }

func (t avx2) move(dst, x vector)                 { t.VMOVAPS(ymms[x], ymms[dst]) }
func (t avx2) load(dst vector, a address)         { t.VMOVUPS(a.mem(), ymms[dst]) }
func (t avx2) store(a address, x vector)          { t.VMOVUPS(ymms[x], a.mem()) }
func (t avx2) broadcast(dst vector, a address)    { t.VBROADCASTSS(a.mem(), ymms[dst]) }
func (t avx2) broadcastParam(dst vector, p param) { t.VBROADCASTSS(p.mem(), ymms[dst]) }

func (t avx2) loadHalves(dst vector, low, high address) {
	t.VMOVUPS(low.mem(), ymms[dst].AsX())
	t.VINSERTF128(operand.U8(1), high.mem(), ymms[dst], ymms[dst])
}

func (t avx2) fill(dst vector, bits uint32, spare word) {
	t.MOVL(operand.U32(bits), gprs[spare].As32())
	t.VMOVD(gprs[spare].As32(), ymms[dst].AsX())
	t.VBROADCASTSS(ymms[dst].AsX(), ymms[dst])
}

func (t avx2) do(op opcode, dst, x, y vector) {
	switch predicate, compares := map[opcode]uint8{equal: 0, less: 1, lessOrEqual: 2}[op]; {
	case compares:
		t.VCMPPS(operand.U8(predicate), ymms[y], ymms[x], ymms[dst])
		return
	case op == sqrt:
		t.VSQRTPS(ymms[x], ymms[dst])
		return
	case op == larger || op == andNot: // these take their operands the other way round
		x, y = y, x
	}
	map[opcode]func(...operand.Op){
		add: t.VADDPS, sub: t.VSUBPS, mul: t.VMULPS, div: t.VDIVPS, mulAdd: t.VFMADD231PS, mulSub: t.VFNMADD231PS,
		larger: t.VMAXPS, and: t.VANDPS, andNot: t.VANDNPS, or: t.VORPS, xor: t.VXORPS,
		zipLow: t.VPUNPCKLDQ, zipHigh: t.VPUNPCKHDQ, zipLowPairs: t.VUNPCKLPD, zipHighPairs: t.VUNPCKHPD,
	}[op](ymms[y], ymms[x], ymms[dst])
}

func (t avx2) accumulate(sums, xs []vector, a address, spare vector) {
	t.broadcast(spare, a)
	for i, sum := range sums {
		t.do(mulAdd, sum, xs[i], spare)
	}
}
