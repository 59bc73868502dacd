// Package serve answers calls to a table of weights, a sampler and the regression,
// over a pair of streams, so that a program in any language can use them.
// docs/protocol.md is its specification.
//
// A call that fails gets an error, and changes nothing.
package serve

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/go-spl/spl/sampler"
)

// version is the protocol's. It rises only if a call changes its meaning.
const version = 1

// A session holds what the calls so far have opened.
type session struct {
	table   *table
	sampler *sampler.Sampler
}

var calls = map[string]func(*session, context.Context, *request) (*reply, error){
	"table.open":      (*session).openTable,
	"table.report":    onTable((*table).report),
	"table.weights":   onTable((*table).weights),
	"table.findings":  onTable((*table).findings),
	"table.review":    onTable((*table).review),
	"table.save":      onTable((*table).save),
	"table.restore":   onTable((*table).restore),
	"sampler.open":    (*session).openSampler,
	"sampler.next":    onSampler(nextBatches),
	"sampler.save":    onSampler(saveSampler),
	"sampler.restore": onSampler(restoreSampler),
	"fit":             (*session).fit,
}

// Run answers each request on in with one reply on out, until in ends.
func Run(ctx context.Context, in io.Reader, out io.Writer) error {
	var s session
	requests, replies := bufio.NewReaderSize(in, maxHeader), bufio.NewWriter(out)
	for {
		r, err := readRequest(requests)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return errors.Join(err, (&reply{Error: err.Error()}).write(replies))
		}
		answer, err := s.answer(ctx, r)
		if err != nil {
			answer = &reply{Error: err.Error()}
		}
		if err := answer.write(replies); err != nil {
			return err
		}
	}
}

func (s *session) answer(ctx context.Context, r *request) (*reply, error) {
	switch call, known := calls[r.Call]; {
	case r.err != nil:
		return nil, r.err
	case r.Version != version:
		return nil, fmt.Errorf("the request is of protocol version %d, and this program speaks version %d", r.Version, version)
	case !known:
		return nil, fmt.Errorf("unknown call %q; choose from %q", r.Call, slices.Sorted(maps.Keys(calls)))
	default:
		return call(s, ctx, r)
	}
}

func onTable(call func(*table, context.Context, *request) (*reply, error)) func(*session, context.Context, *request) (*reply, error) {
	return func(s *session, ctx context.Context, r *request) (*reply, error) {
		if s.table == nil {
			return nil, errors.New("there is no table; call table.open first")
		}
		return call(s.table, ctx, r)
	}
}

func onSampler(call func(*sampler.Sampler, *request) (*reply, error)) func(*session, context.Context, *request) (*reply, error) {
	return func(s *session, _ context.Context, r *request) (*reply, error) {
		if s.sampler == nil {
			return nil, errors.New("there is no sampler; call sampler.open first")
		}
		return call(s.sampler, r)
	}
}
