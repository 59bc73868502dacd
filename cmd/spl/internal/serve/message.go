package serve

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"reflect"
	"slices"
	"strings"
)

// The limits, in bytes, of a request's first line and of all its arrays.
const (
	maxHeader       = 1 << 20
	maxArrays int64 = 16 << 30
)

// An array is little-endian numbers, which follow the message's first line.
type array struct {
	Name  string `json:"name"`
	Type  string `json:"type"`
	Bytes int64  `json:"bytes"`
	data  []byte
}

// A request is a call with its input. A call takes its arrays one by one and then
// its settings, which reports the first fault in any of them.
type request struct {
	Version  int             `json:"version"`
	Call     string          `json:"call"`
	Settings json.RawMessage `json:"settings"`
	Arrays   []array         `json:"arrays"`
	err      error
}

// readRequest fails only where the next request could not be found. It returns
// [io.EOF] at a clean end.
func readRequest(in *bufio.Reader) (*request, error) {
	line, err := in.ReadSlice('\n')
	switch {
	case errors.Is(err, bufio.ErrBufferFull):
		return nil, fmt.Errorf("a request's first line is over the limit of %d bytes", maxHeader)
	case err != nil && len(bytes.TrimSpace(line)) == 0:
		return nil, err
	}
	r := new(request)
	if err := json.Unmarshal(line, r); err != nil {
		if mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && strings.HasPrefix(mistyped.Field, "arrays") {
			return nil, fmt.Errorf("the request's %w", inWords(mistyped))
		}
		r.err = fmt.Errorf("a request must start with one line of JSON: %w", err)
	}
	left := maxArrays
	for i, a := range r.Arrays {
		if left -= a.Bytes; a.Bytes < 0 || left < 0 {
			return nil, fmt.Errorf("the array %q has %d bytes; a request's arrays may have from 0 to %d in all", a.Name, a.Bytes, maxArrays)
		}
		// Memory grows with what arrives, and not with what was announced.
		if r.Arrays[i].data, err = io.ReadAll(io.LimitReader(in, a.Bytes)); int64(len(r.Arrays[i].data)) < a.Bytes {
			return nil, fmt.Errorf("the array %q: %w", a.Name, cmp.Or(err, io.ErrUnexpectedEOF))
		}
	}
	return r, nil
}

// take removes an array from the request. Its data is nil if there is none.
func (r *request) take(name string) array {
	i := slices.IndexFunc(r.Arrays, func(a array) bool { return a.Name == name })
	if i < 0 {
		return array{}
	}
	a := r.Arrays[i]
	r.Arrays = slices.Delete(r.Arrays, i, i+1)
	return a
}

// settings decodes them into dst, once the call has taken all the arrays that it knows.
func settings[T any](r *request, dst *T) error {
	switch {
	case r.err != nil:
		return r.err
	case len(r.Arrays) > 0:
		return fmt.Errorf("%s has no use for the array %q, or has it twice", r.Call, r.Arrays[0].Name)
	case r.Settings == nil:
		return nil
	}
	decoder := json.NewDecoder(bytes.NewReader(r.Settings))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(dst)
	if mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && mistyped.Field != "" {
		err = inWords(mistyped)
	}
	if err != nil {
		return fmt.Errorf("the settings of %s: %w", r.Call, err)
	}
	return nil
}

// inWords names a value of the wrong type as the protocol does, and not as Go does.
func inWords(err *json.UnmarshalTypeError) error {
	wanted := map[reflect.Kind]string{
		reflect.Int: "a whole number", reflect.Int64: "a whole number", reflect.Uint64: "a whole number from 0 up", reflect.Float64: "a number",
		reflect.Bool: "true or false", reflect.String: "a string", reflect.Slice: "a list", reflect.Struct: "an object",
	}[err.Type.Kind()]
	return fmt.Errorf("%s must be %s, not this %s", strings.ToLower(err.Field), wanted, err.Value)
}

// noSettings ends the input of a call that has no settings.
func (r *request) noSettings() error { return settings(r, &struct{}{}) }

// raw takes an array of text, pixels or state, or returns nil if there is none.
func (r *request) raw(name string) []byte {
	a := r.take(name)
	if a.data != nil && a.Type != "uint8" {
		r.err = cmp.Or(r.err, fmt.Errorf("the array %q is of type %q; it must be uint8", name, a.Type))
	}
	return a.data
}

// numbers takes an array of any type whose values T can hold, or returns nil if there is none.
func numbers[T int | float32 | float64](r *request, name string) []T {
	a, order := r.take(name), binary.LittleEndian
	_, whole := any(T(0)).(int)
	switch {
	case a.data == nil:
		return nil
	case a.Type == "int32":
		return convert(r, a, 4, func(b []byte) T { return T(int32(order.Uint32(b))) })
	case a.Type == "int64":
		return convert(r, a, 8, func(b []byte) T { return T(int64(order.Uint64(b))) })
	case a.Type == "float32" && !whole:
		return convert(r, a, 4, func(b []byte) T { return T(math.Float32frombits(order.Uint32(b))) })
	case a.Type == "float64" && !whole:
		return convert(r, a, 8, func(b []byte) T { return T(math.Float64frombits(order.Uint64(b))) })
	}
	wanted := map[bool]string{true: "int32 or int64", false: "int32, int64, float32 or float64"}[whole]
	r.err = cmp.Or(r.err, fmt.Errorf("the array %q is of type %q; it must be %s", name, a.Type, wanted))
	return nil
}

func convert[T int | float32 | float64](r *request, a array, size int, value func([]byte) T) []T {
	if len(a.data)%size != 0 {
		r.err = cmp.Or(r.err, fmt.Errorf("the array %q has %d bytes, which is no whole number of %s", a.Name, len(a.data), a.Type))
	}
	values := make([]T, len(a.data)/size)
	for i := range values {
		values[i] = value(a.data[i*size:])
	}
	return values
}

// lists takes the values of several lists, end to end, and their lengths from name_counts.
func lists[T int | byte](r *request, name string, values []T) [][]T {
	counts := numbers[int](r, name+"_counts")
	if counts == nil && values == nil {
		return nil
	}
	if err := checkCounts(name+"_counts", counts, len(values)); err != nil {
		r.err = cmp.Or(r.err, err)
		return nil
	}
	all := make([][]T, len(counts))
	for i, count := range counts {
		all[i], values = values[:count], values[count:]
	}
	return all
}

func checkCounts(name string, counts []int, total int) error {
	left := total
	for _, count := range counts {
		if left -= count; count < 0 || left < 0 {
			return fmt.Errorf("%s holds %d, which does not fit in %d values", name, count, total)
		}
	}
	if left != 0 {
		return fmt.Errorf("%s adds up to %d, but there are %d values", name, total-left, total)
	}
	return nil
}

// A reply is an error, or else a call's results.
type reply struct {
	Error   string             `json:"error,omitempty"`
	Results map[string]float64 `json:"results,omitempty"`
	Arrays  []array            `json:"arrays,omitempty"`
}

func (r *reply) add(name, kind string, data []byte) *reply {
	r.Arrays = append(r.Arrays, array{name, kind, int64(len(data)), data})
	return r
}

func (r *reply) ints(name string, values []int) *reply {
	data := make([]byte, 0, 8*len(values))
	for _, v := range values {
		data = binary.LittleEndian.AppendUint64(data, uint64(v))
	}
	return r.add(name, "int64", data)
}

func (r *reply) floats(name string, values []float64) *reply { return addFloats(r, name, values) }

func addFloats[T float32 | float64](r *reply, name string, values []T) *reply {
	data, _ := binary.Append(nil, binary.LittleEndian, values) // it fails only for other types
	return r.add(name, fmt.Sprintf("%T", T(0)), data)
}

func (r *reply) write(out *bufio.Writer) error {
	line, err := json.Marshal(r)
	if err != nil { // a result that is not finite
		return (&reply{Error: err.Error()}).write(out)
	}
	// The writer keeps its first error for Flush.
	_, _ = out.Write(append(line, '\n'))
	for _, a := range r.Arrays {
		_, _ = out.Write(a.data)
	}
	return out.Flush()
}
