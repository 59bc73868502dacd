package rcnn

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"sync"

	"gorgonia.org/gorgonia"

	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/models/internal/pixels"
	"github.com/go-spl/spl/nn"
)

// A Predictor finds objects with the parameters that its engine holds at the
// time, so one serves a whole run. Like the engine, it is for one goroutine at a time.
type Predictor struct {
	// Threshold is the score, below 1, that a detection must pass. The default is 0.05.
	Threshold float64
	// Limit is the most detections in an image, up to 10,000. The default is 100.
	Limit int
	// Progress, if not nil, is told how many of a set's images are done.
	Progress func(done, total int)

	model    Model
	engine   nn.Engine
	programs map[programKey]nn.Program
}

type programKey struct{ height, width, limit int }

const maxLimit = 10_000

// Predictor returns a predictor that compiles its programs on the engine, one for
// each padded size that it meets.
func (m *Model) Predictor(engine nn.Engine) *Predictor {
	return &Predictor{model: *m, engine: engine, programs: map[programKey]nn.Program{}}
}

// Detect returns the objects in every example, by image and then by falling
// score, with boxes and masks in the image's own pixels. It reads no annotations.
func (p *Predictor) Detect(ctx context.Context, set *dataset.Set) ([]dataset.Detection, error) {
	switch {
	case !(p.Threshold >= 0 && p.Threshold < 1):
		return nil, fmt.Errorf("the score threshold is %v; it must be between 0 and 1", p.Threshold)
	case p.Limit < 0 || p.Limit > maxLimit:
		return nil, fmt.Errorf("the limit is %d detections an image; it must be from 1 to %d", p.Limit, maxLimit)
	}
	if err := p.model.Validate(); err != nil {
		return nil, err
	}
	if err := p.Precompile(set); err != nil {
		return nil, err
	}
	// The engine takes one image at a time, so that its detections do not depend
	// on the others. Decoding and pasting are shared among the cores.
	jobs := make([]job, min(runtime.GOMAXPROCS(0), set.Len()))
	var detections []dataset.Detection
	for first := 0; first < set.Len(); first += len(jobs) {
		jobs = jobs[:min(len(jobs), set.Len()-first)]
		if err := each(jobs, func(i int, j *job) error { return j.prepare(&p.model, &set.Examples[first+i]) }); err != nil {
			return nil, err
		}
		for i := range jobs {
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			if err := p.run(&jobs[i]); err != nil {
				return nil, fmt.Errorf("image %s: %w", set.Examples[first+i].ID, err)
			}
		}
		if err := each(jobs, func(i int, j *job) error { return j.collect(first + i) }); err != nil {
			return nil, err
		}
		for _, j := range jobs {
			detections = append(detections, j.found...)
		}
		if p.Progress != nil {
			p.Progress(first+len(jobs), set.Len())
		}
	}
	return detections, nil
}

// A job is an image on its way through the predictor.
type job struct {
	view            view
	inputs, outputs nn.Tensors
	found           []dataset.Detection
}

// each works on all the jobs at once, and returns the earliest one's error.
func each(jobs []job, do func(int, *job) error) error {
	var group sync.WaitGroup
	errs := make([]error, len(jobs))
	for i := range jobs {
		group.Go(func() { errs[i] = do(i, &jobs[i]) })
	}
	group.Wait()
	return cmp.Or(errs...)
}

func (j *job) prepare(m *Model, example *dataset.Example) error {
	p, err := load(example)
	if err != nil {
		return err
	}
	if j.inputs == nil {
		j.inputs = nn.Tensors{}
	}
	j.view = m.view(p)
	m.putImages(j.inputs, []view{j.view})
	p.Image = pixels.Image{} // only its size is needed from here on
	return nil
}

// Precompile has an engine that is an [nn.Precompiler] start on the programs that a set will
// need. Detect does so too. Call it earlier only once the engine holds the model.
func (p *Predictor) Precompile(set *dataset.Set) error {
	if _, ok := p.engine.(nn.Precompiler); !ok {
		return nil
	}
	for i := range set.Examples {
		if width, height := p.model.paddedSize(&set.Examples[i]); width > 0 {
			if _, err := p.program(width, height); err != nil {
				return err
			}
		}
	}
	return nil
}

// program returns the one for images of a padded size.
func (p *Predictor) program(width, height int) (nn.Program, error) {
	key := programKey{height, width, cmp.Or(p.Limit, 100)}
	if program := p.programs[key]; program != nil {
		return program, nil
	}
	b := nn.NewBuilder(gorgonia.NewGraph(), 0)
	step, err := b.Step(p.model.detections(b, imageShapes(width, height), key.limit))
	if err != nil {
		return nil, err
	}
	compile := p.engine.Compile
	if engine, ok := p.engine.(nn.Precompiler); ok {
		compile = engine.Precompile
	}
	program, err := compile(step)
	if err == nil {
		p.programs[key] = program
	}
	return program, err
}

func (p *Predictor) run(j *job) error {
	j.inputs.Resize(thresholdInput, 1, 1)[0] = float32(cmp.Or(p.Threshold, 0.05))
	shape := j.inputs[imagesInput].Shape
	program, err := p.program(shape[2], shape[1])
	if err != nil {
		return err
	}
	outputs, err := program.Run(j.inputs, 0)
	j.outputs = outputs.Clone()
	return err
}

// collect turns the network's outputs into the detections of the given image.
func (j *job) collect(image int) error {
	v := j.view
	scale := [2]float32{float32(v.width) / float32(v.x.Length), float32(v.height) / float32(v.y.Length)}
	size := [2]float32{float32(v.width), float32(v.height)}
	j.found = j.found[:0]
	for i, label := range j.outputs["labels"].Data {
		if label == 0 {
			break
		}
		box := slices.Clone(j.outputs["boxes"].Data[4*i:][:4])
		for k := range box {
			box[k] = min(box[k]*scale[k%2], size[k%2])
		}
		d := dataset.Detection{
			Image: image, Class: int(label) - 1, Score: float64(j.outputs["scores"].Data[i]),
			Box: dataset.Corners(float64(box[0]), float64(box[1]), float64(box[2]), float64(box[3])),
		}
		if masks, ok := j.outputs["masks"]; ok {
			var err error
			if d.Mask, err = paste(masks.Data[i*maskSide*maskSide:], box, v.width, v.height); err != nil {
				return err
			}
		}
		j.found = append(j.found, d)
	}
	return nil
}
