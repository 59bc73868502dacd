//go:build peer || gpu

package xla

import (
	"os"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/go-spl/spl/nn/xla/internal/cache"
	"github.com/go-spl/spl/nn/xla/internal/pjrt"
)

// TestMain keeps the tests out of the user's cache, and has them compile what they test.
func TestMain(m *testing.M) {
	if os.Getenv("SPL_XLA_CACHE") == "" && os.Setenv("SPL_XLA_CACHE", "off") != nil {
		os.Exit(1)
	}
	m.Run()
}

// Ledger is a device that keeps count of what an engine does with it.
type Ledger struct {
	pjrt.Device
	Uploads, Compiles, Live atomic.Int64
	// Failure, if set, is what downloads return.
	Failure error
	// Crowded is the number of compilations, from the first, that run out of memory.
	Crowded int64
}

// NewTestEngine returns an engine on the device that the build tags choose. When
// the test ends, it must have freed all that it took.
func NewTestEngine(t testing.TB, settings Settings) (*Engine, *Ledger) {
	t.Helper()
	device, err := testDevice(t, settings)
	require.NoError(t, err)
	ledger := &Ledger{Device: device}
	engine := newEngine(ledger, settings, cache.Default())
	t.Cleanup(func() {
		require.NoError(t, engine.Close())
		require.Zero(t, ledger.Live.Load(), "buffers and programs left on the device")
	})
	return engine, ledger
}

type (
	countedBuffer struct {
		pjrt.Buffer
		ledger *Ledger
	}
	countedExecutable struct {
		pjrt.Executable
		ledger *Ledger
	}
)

func (l *Ledger) Compile(source pjrt.Source) (pjrt.Executable, error) {
	if l.Compiles.Add(1) <= l.Crowded {
		return nil, ErrOutOfMemory
	}
	return l.count(l.Device.Compile(source))
}

func (l *Ledger) Load(source pjrt.Source, saved []byte) (pjrt.Executable, error) {
	return l.count(l.Device.Load(source, saved))
}

func (l *Ledger) count(executable pjrt.Executable, err error) (pjrt.Executable, error) {
	if err == nil {
		l.Live.Add(1)
	}
	return countedExecutable{executable, l}, err
}

func (l *Ledger) Upload(data []float32, shape []int, to pjrt.Placement) (pjrt.Buffer, error) {
	buffer, err := l.Device.Upload(data, shape, to)
	if err == nil {
		l.Uploads.Add(1)
		l.Live.Add(1)
	}
	return countedBuffer{buffer, l}, err
}

func (e countedExecutable) Start(args []pjrt.Buffer, count int) ([]pjrt.Buffer, error) {
	plain := make([]pjrt.Buffer, len(args))
	for i, arg := range args {
		plain[i] = arg.(countedBuffer).Buffer
	}
	results, err := e.Executable.Start(plain, count)
	for i, result := range results {
		e.ledger.Live.Add(1)
		results[i] = countedBuffer{result, e.ledger}
	}
	return results, err
}

func (e countedExecutable) Free() {
	e.ledger.Live.Add(-1)
	e.Executable.Free()
}

func (b countedBuffer) Download(dst []float32) error {
	if b.ledger.Failure != nil {
		return b.ledger.Failure
	}
	return b.Buffer.Download(dst)
}

func (b countedBuffer) Free() {
	b.ledger.Live.Add(-1)
	b.Buffer.Free()
}
