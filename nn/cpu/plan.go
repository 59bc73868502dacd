package cpu

import (
	"cmp"
	"slices"

	"github.com/go-spl/spl/nn/internal/op"
)

// schedule keeps the instructions in order, but brings one forward as soon as it
// can run and frees as much memory as it takes. Final buffers are never freed.
func schedule(instructions []*instruction, final map[*buffer]bool) []*instruction {
	s := scheduler{final: final, writer: map[*buffer]*instruction{}, readers: map[*buffer][]*instruction{}, done: map[*instruction]bool{}}
	for _, in := range instructions {
		s.writer[in.out.buffer] = in
		for _, operand := range in.in {
			s.readers[operand.buffer] = append(s.readers[operand.buffer], in)
		}
	}
	for _, in := range instructions {
		if !s.done[in] {
			s.take(in)
		}
	}
	return s.order
}

type scheduler struct {
	final   map[*buffer]bool
	writer  map[*buffer]*instruction
	readers map[*buffer][]*instruction
	done    map[*instruction]bool
	order   []*instruction
}

func (s *scheduler) take(in *instruction) {
	s.order, s.done[in] = append(s.order, in), true
	for _, touched := range append([]slot{in.out}, in.in...) {
		for _, next := range s.readers[touched.buffer] {
			if !s.done[next] && s.pays(next) {
				s.take(next)
			}
		}
	}
}

// pays reports whether in can run now, and would leave no more memory in use.
func (s *scheduler) pays(in *instruction) bool {
	freed := 0
	for _, operand := range in.in {
		writer := s.writer[operand.buffer]
		if writer != nil && !s.done[writer] {
			return false
		}
		awaited := slices.ContainsFunc(s.readers[operand.buffer], func(other *instruction) bool { return other != in && !s.done[other] })
		if writer != nil && !awaited && !s.final[operand.buffer] {
			freed += operand.size
		}
	}
	return in.kind() != "" && freed >= in.out.size // stock ops may have effects, and keep their order
}

// alignment is a cache line, in values.
const alignment = 16

// inPlace are the kinds whose kernels may write over any operand that is shaped like the result.
var inPlace = []op.Kind{op.Add, op.Multiply, op.Divide, op.Scale, op.ReLU, op.ReLUGrad}

// overwritable returns the operands whose place the result may take.
func (in *instruction) overwritable() []slot {
	own, _ := in.op.(*op.Op)
	var at int
	switch {
	case own == nil:
		return nil
	case slices.Contains(inPlace, own.Kind):
		return slices.DeleteFunc(slices.Clone(in.in), func(s slot) bool { return s.size != in.out.size })
	case own.Add && own.Gate:
		at = len(in.in) - 2
	case own.Add || own.Kind == op.NormInputGrad:
		at = len(in.in) - 1
	default:
		return nil
	}
	for i, other := range in.in {
		if i != at && other.buffer == in.in[at].buffer {
			return nil
		}
	}
	return in.in[at : at+1]
}

// A lease is a part of the arena, for the time from one instruction to another.
type lease struct {
	first, last  int
	offset, size int
}

// layOut gives each result a place in the arena. It returns their buffers, and
// the size of the arena.
func layOut(instructions []*instruction, final map[*buffer]bool) (temporaries []*buffer, size int) {
	lastRead := map[*buffer]int{}
	for t, in := range instructions {
		for _, operand := range in.in {
			lastRead[operand.buffer] = t
		}
	}
	for b := range final {
		lastRead[b] = len(instructions)
	}

	var leases []*lease
	leaseOf := map[*buffer]*lease{}
	for t, in := range instructions {
		if in.out.size == 0 {
			continue
		}
		var l *lease
		free := in.overwritable()
		dying := slices.IndexFunc(free, func(s slot) bool { return leaseOf[s.buffer] != nil && lastRead[s.buffer] == t })
		if dying >= 0 {
			l = leaseOf[free[dying].buffer]
		} else {
			l = &lease{first: t, size: (in.out.size + alignment - 1) / alignment * alignment}
			leases = append(leases, l)
		}
		l.last, leaseOf[in.out.buffer] = max(t, lastRead[in.out.buffer]), l
		temporaries = append(temporaries, in.out.buffer)
	}
	size = pack(leases)
	for _, b := range temporaries {
		b.offset = leaseOf[b].offset
	}
	return temporaries, size
}

// pack places the leases, the largest first, each in the lowest gap that is free
// for all of its time. It returns the room that they take.
func pack(leases []*lease) (size int) {
	slices.SortStableFunc(leases, func(a, b *lease) int { return cmp.Compare(b.size, a.size) })
	var placed []*lease // by offset
	for _, l := range leases {
		for _, other := range placed {
			if other.offset >= l.offset+l.size {
				break
			}
			if other.first <= l.last && l.first <= other.last {
				l.offset = max(l.offset, other.offset+other.size)
			}
		}
		at, _ := slices.BinarySearchFunc(placed, l, func(a, b *lease) int { return cmp.Compare(a.offset, b.offset) })
		placed, size = slices.Insert(placed, at, l), max(size, l.offset+l.size)
	}
	return size
}
