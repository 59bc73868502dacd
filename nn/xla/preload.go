package xla

import (
	"fmt"
	"slices"
	"sync"

	"github.com/go-spl/spl/nn"
	"github.com/go-spl/spl/nn/xla/internal/lower"
)

// batchesKept is how many preloaded batches may wait for their runs.
const batchesKept = 4

// preloads are the tensors that have gone to the device ahead of their runs.
type preloads struct {
	sync.Mutex
	waiting map[*float32]preload // by the address of their data
	batches int
	closed  bool
}

type preload struct {
	*resident
	batch int
}

// Preload implements [nn.Preloader]. It returns once the batch is in pinned
// memory, from which the GPU fetches it beside its other work.
func (e *Engine) Preload(batch nn.Tensors) error {
	staged, err := store{}.stage(e.device, batch, lower.Input)
	if err != nil {
		staged.free()
		return fmt.Errorf("xla: preloading %w", advise(err))
	}
	p := &e.preloaded
	p.Lock()
	defer p.Unlock()
	if p.closed {
		staged.free()
		return nil
	}
	p.batches++
	for name, r := range staged {
		address := &batch[name].Data[0]
		p.drop(address)
		p.waiting[address] = preload{r, p.batches}
	}
	for address, old := range p.waiting {
		if old.batch <= p.batches-batchesKept {
			p.drop(address)
		}
	}
	return nil
}

// claim hands over the inputs that were preloaded, and forgets them, since their
// memory may come round again with other contents.
func (p *preloads) claim(inputs nn.Tensors) store {
	p.Lock()
	defer p.Unlock()
	claimed := store{}
	for name, t := range inputs {
		if len(t.Data) == 0 {
			continue
		}
		if found, ok := p.waiting[&t.Data[0]]; ok && slices.Equal(found.shape, t.Shape) {
			claimed[name] = found.resident
			delete(p.waiting, &t.Data[0])
		}
		p.drop(&t.Data[0])
	}
	return claimed
}

func (p *preloads) drop(address *float32) {
	if old, ok := p.waiting[address]; ok {
		old.replace(nil)
		delete(p.waiting, address)
	}
}

func (p *preloads) close() {
	p.Lock()
	defer p.Unlock()
	for address := range p.waiting {
		p.drop(address)
	}
	p.closed = true
}
