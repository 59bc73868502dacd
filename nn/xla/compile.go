package xla

import (
	"fmt"
	"runtime"
	"sync"
	"time"

	"github.com/go-spl/spl/nn"
	"github.com/go-spl/spl/nn/xla/internal/cache"
	"github.com/go-spl/spl/nn/xla/internal/pjrt"
)

// Compile implements [nn.Engine]. A large network takes minutes, unless it is in the cache.
func (e *Engine) Compile(step nn.Step) (nn.Program, error) {
	p, err := e.newProgram(step)
	if err == nil {
		_, err = p.executable()
	}
	if err != nil {
		return nil, fmt.Errorf("xla: %w", advise(err))
	}
	return p, nil
}

// Precompile implements [nn.Precompiler]. Steps are compiled in the order that they come.
func (e *Engine) Precompile(step nn.Step) (nn.Program, error) {
	p, err := e.newProgram(step)
	if err != nil {
		return nil, fmt.Errorf("xla: %w", advise(err))
	}
	e.ahead.add(func() { _, _ = p.executable() }) // if that fails, the first run tries again
	return p, nil
}

// compile loads a program from the cache, or else compiles it and keeps it there.
// A cache that fails in any way costs only time.
func (e *Engine) compile(source pjrt.Source) (pjrt.Executable, error) {
	if e.closed.Load() {
		return nil, errClosed
	}
	defer func(start time.Time) { e.compileTime.Add(int64(time.Since(start))) }(time.Now())
	key := cache.NewKey(e.device.Fingerprint(source), source.Module)
	if saved, ok := e.cache.Get(key); ok {
		if executable, err := e.device.Load(source, saved); err == nil {
			return executable, nil
		}
	}
	executable, err := e.device.Compile(source)
	if err != nil || e.cache == cache.None {
		return executable, err
	}
	if saved, err := executable.Save(); err == nil {
		_ = e.cache.Put(key, saved)
	}
	return executable, nil
}

// A queue does work in the background, in order, a few pieces at once.
type queue struct {
	sync.Mutex
	waiting []func()
	workers int
}

// XLA uses several cores for one program, and times its kernels on a GPU that is training meanwhile.
const coresPerWorker, mostWorkers = 4, 4

func (q *queue) add(work func()) {
	q.Lock()
	defer q.Unlock()
	q.waiting = append(q.waiting, work)
	if q.workers < min(max(1, runtime.GOMAXPROCS(0)/coresPerWorker), mostWorkers) {
		q.workers++
		go func() {
			for work := q.next(); work != nil; work = q.next() {
				work()
			}
		}()
	}
}

// next returns nil to a worker that is to end.
func (q *queue) next() (work func()) {
	q.Lock()
	defer q.Unlock()
	if len(q.waiting) == 0 {
		q.workers--
		return nil
	}
	work, q.waiting = q.waiting[0], q.waiting[1:]
	return work
}
