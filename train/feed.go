package train

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"math/rand/v2"

	"github.com/go-spl/spl/nn"
)

// A batch is the samples of one run of the model.
type batch struct {
	ids     []int
	rng     *rand.Rand
	sampler []byte // the sampler's state just after it drew the ids

	// Nobody else may touch these two until loaded is closed.
	inputs nn.Tensors
	err    error
	loaded chan struct{}
}

// A feed hands out a fixed series of batches in order, and loads the next few
// meanwhile. Only the loading is concurrent. The ids and the randomness are
// chosen by the caller's goroutine, in order, so timing changes nothing.
type feed struct {
	length int
	choose func(b *batch, index int) error // sets all but the inputs
	fill   func(dst nn.Tensors, ids []int, rng *rand.Rand) error

	// ring has the batch in use, and one for each loader. Their tensors are reused.
	ring           []batch
	started, given int
}

func (l *loop) newFeed(length int, choose func(b *batch, index int) error) *feed {
	f := &feed{length: length, choose: choose, fill: l.problem.Batch, ring: make([]batch, l.Prefetch+1)}
	for i := range f.ring {
		f.ring[i].inputs = nn.Tensors{}
	}
	return f
}

func (f *feed) slot(index int) *batch { return &f.ring[index%len(f.ring)] }

// next returns the next batch, which is valid until it is called again.
func (f *feed) next() (*batch, error) {
	for ; f.started < min(f.length, f.given+len(f.ring)); f.started++ {
		f.start(f.started)
	}
	b := f.slot(f.given)
	f.given++
	<-b.loaded
	return b, b.err
}

// start begins to load a batch. An error waits in the batch for its turn.
func (f *feed) start(index int) {
	b := f.slot(index)
	b.loaded = make(chan struct{})
	b.err = f.choose(b, index)
	load := func() {
		defer close(b.loaded)
		if b.err == nil {
			b.err = f.fill(b.inputs, b.ids, b.rng)
		}
	}
	if len(f.ring) == 1 {
		load()
	} else {
		go load()
	}
}

// overlap calls run, and meanwhile has an engine with a device fetch the next
// batch, if that is loaded in time.
func (f *feed) overlap(engine nn.Engine, run func() error) (err error) {
	device, ok := engine.(nn.Preloader)
	if !ok || f.started == f.given {
		return run()
	}
	next, ran, preloaded := f.slot(f.given), make(chan struct{}), make(chan error)
	go func() {
		var err error
		select {
		case <-next.loaded:
			if next.err == nil {
				err = device.Preload(next.inputs)
			}
		case <-ran:
		}
		preloaded <- err
	}()
	defer func() {
		close(ran)
		err = cmp.Or(err, <-preloaded)
	}()
	return run()
}

// close waits for the loaders.
func (f *feed) close() {
	for index := f.given; index < f.started; index++ {
		<-f.slot(index).loaded
	}
}

// randomFor returns a generator of its own for the nth use of some purpose.
func randomFor(seed uint64, purpose string, n int) *rand.Rand {
	return rand.New(rand.NewChaCha8(sha256.Sum256(fmt.Appendf(nil, "%d %s %d", seed, purpose, n))))
}

// A stream is an endless run of passes over the ids, each in a new order.
type stream struct {
	seed    uint64
	samples int
	pass    int   // the one whose order is at hand
	order   []int // nil before the first
}

// batch writes the ids of the given batch, which counts from 0, into ids.
func (s *stream) batch(ids []int, batch int) {
	for i := range ids {
		at := batch*len(ids) + i
		if pass := at / s.samples; s.order == nil || pass != s.pass {
			s.pass, s.order = pass, randomFor(s.seed, "pass", pass).Perm(s.samples)
		}
		ids[i] = s.order[at%s.samples]
	}
}
