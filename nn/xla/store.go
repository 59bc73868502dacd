package xla

import (
	"fmt"
	"maps"
	"slices"

	"github.com/go-spl/spl/nn"
	"github.com/go-spl/spl/nn/xla/internal/lower"
	"github.com/go-spl/spl/nn/xla/internal/pjrt"
)

// A store keeps tensors on a device, by name.
type store map[string]*resident

// A resident is a tensor on a device. Programs point to it, so it is changed, never replaced.
type resident struct {
	name   string
	shape  []int
	buffer pjrt.Buffer // nil once it is lost
}

// replace frees the tensor's buffer, and takes another or nil.
func (r *resident) replace(buffer pjrt.Buffer) {
	if r.buffer != nil {
		r.buffer.Free()
	}
	r.buffer = buffer
}

func (r *resident) check() error {
	if r.buffer == nil {
		return fmt.Errorf("%q was lost when a training step failed: restore a saved state", r.name)
	}
	return nil
}

// placement says what the replicas get of an argument.
func placement(role lower.Role, shape []int) pjrt.Placement {
	if role == lower.Input && lower.Splits(shape) {
		return pjrt.Split
	}
	return pjrt.Copied
}

// provide returns the tensor for a program's argument, first making it if it is new.
func (s store) provide(device pjrt.Device, arg lower.Arg, to pjrt.Placement) (*resident, error) {
	if r := s[arg.Name]; r != nil {
		if !slices.Equal(r.shape, arg.Shape) {
			return nil, fmt.Errorf("the engine's %q does not suit the graph: its shape is %v, not %v", arg.Name, r.shape, arg.Shape)
		}
		return r, nil
	}
	if arg.Role == lower.Moment {
		arg.Data = nn.NewTensor(arg.Shape...).Data
	}
	if arg.Data == nil {
		return nil, fmt.Errorf("parameter %q has no starting value", arg.Name)
	}
	buffer, err := device.Upload(arg.Data, arg.Shape, to)
	if err != nil {
		return nil, err
	}
	s[arg.Name] = &resident{arg.Name, arg.Shape, buffer}
	return s[arg.Name], nil
}

// stage uploads tensors that are to replace those of s. The caller owns the
// result, even after an error.
func (s store) stage(device pjrt.Device, tensors nn.Tensors, role lower.Role) (store, error) {
	staged := store{}
	for _, name := range slices.Sorted(maps.Keys(tensors)) {
		shape := slices.Clone(tensors[name].Shape)
		if old := s[name]; old != nil {
			shape = old.shape
		}
		if err := tensors[name].Check(shape...); err != nil {
			return staged, fmt.Errorf("%q: %w", name, err)
		}
		if slices.ContainsFunc(shape, func(n int) bool { return n < 1 }) {
			return staged, fmt.Errorf("%q: its shape %v is empty", name, shape)
		}
		buffer, err := device.Upload(tensors[name].Data, shape, placement(role, shape))
		if err != nil {
			return staged, fmt.Errorf("%q: %w", name, err)
		}
		staged[name] = &resident{name, shape, buffer}
	}
	return staged, nil
}

// take moves the staged tensors into s.
func (s store) take(staged store) {
	for name, r := range staged {
		if old := s[name]; old != nil {
			old.replace(r.buffer)
		} else {
			s[name] = r
		}
	}
}

func (s store) download() (nn.Tensors, error) {
	tensors := nn.Tensors{}
	for _, name := range slices.Sorted(maps.Keys(s)) {
		if err := s[name].check(); err != nil {
			return nil, err
		}
		if err := s[name].buffer.Download(tensors.Resize(name, s[name].shape...)); err != nil {
			return nil, fmt.Errorf("reading %q: %w", name, err)
		}
	}
	return tensors, nil
}

func (s store) free() {
	for _, r := range s {
		r.replace(nil)
	}
}
