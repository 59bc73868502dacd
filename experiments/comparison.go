package experiments

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"
)

// A comparison runs every method on every case with every seed. Each such run is
// a trial. Methods are compared seed by seed, so a trial must draw its data from
// the seed alone, whatever its method.
type comparison struct {
	// name is the stem of the files' names.
	name           string
	cases, methods []string
	// baseline is the method from which the others' differences are taken.
	baseline string
	// measures are the numbers to summarise. A trial may give others too, which go
	// into the raw table, and may leave out one that means nothing for it.
	measures []measure
	// contrasts are the differences to put into words, for each case.
	contrasts []contrast
	// traces are the curves to draw.
	traces []trace
	// repeats is the number of seeds, and workers that of the trials at once,
	// unless the settings give one. Zero means 10 seeds, and a trial to a core.
	repeats, workers int
	// recipe spells out whatever a trial depends on besides its case, method and
	// seed, the program, and the settings' Data, Device and Steps. A trial that was
	// kept under another recipe is not reused.
	recipe string
	// skips, if not nil, tells the methods that are not run on some case.
	skips func(trialKey) bool
	// try runs one trial. It is called from several goroutines at once.
	try func(context.Context, trial) (outcome, error)
}

// A measure is a number that trials give.
type measure struct {
	// name is its key in an outcome, and its name in tables and figures.
	name string
	// lowerIsBetter suits an error, and log one that spans powers of ten.
	lowerIsBetter, log bool
	// unplotted keeps it to the tables.
	unplotted bool
}

// A contrast sets a method against others by one measure.
type contrast struct {
	measure
	method string
	others []string
}

// A trace is a curve that trials give: its key in an outcome, which also names
// the vertical axis, and the name of the horizontal one.
type trace struct{ name, along string }

// A trialKey tells one trial from the others.
type trialKey struct {
	Case   string `json:"case"`
	Method string `json:"method"`
	Seed   uint64 `json:"seed"`
}

// A trial is one method on one case with one seed.
type trial struct {
	trialKey
	// dir is a folder of the trial's own, for checkpoints say. It may not exist
	// yet, and is empty if nothing is to be kept.
	dir string
}

// An outcome is what a trial found. All its values must be finite.
type outcome struct {
	Numbers map[string]float64 `json:"numbers"`
	Curves  map[string]points  `json:"curves,omitempty"`
}

// points are a curve, with X rising.
type points struct {
	X []float64 `json:"x"`
	Y []float64 `json:"y"`
}

func (p *points) add(x, y float64) { p.X, p.Y = append(p.X, x), append(p.Y, y) }

func (o outcome) check() error {
	infinite := func(x float64) bool { return math.IsNaN(x - x) }
	for name, x := range o.Numbers {
		if infinite(x) {
			return fmt.Errorf("%s is %v", name, x)
		}
	}
	for name, p := range o.Curves {
		if len(p.X) == 0 || len(p.X) != len(p.Y) || !slices.IsSorted(p.X) || slices.ContainsFunc(slices.Concat(p.X, p.Y), infinite) {
			return fmt.Errorf("the curve of %s needs finite points, with x rising", name)
		}
	}
	return nil
}

// results are the outcomes of a comparison, whose cases and methods are now only
// those that the settings picked.
type results struct {
	comparison
	seeds    []uint64
	outcomes map[trialKey]outcome
	// reused counts the trials that an earlier run had kept in the folder kept.
	reused int
	kept   string
}

// study runs the comparison and returns its standard report.
func (c comparison) study(ctx context.Context, settings Settings, setUp string) (*Report, error) {
	r, err := c.run(ctx, settings)
	if err != nil {
		return nil, err
	}
	return r.report(setUp)
}

// runSmall is run for trials too quick to be worth keeping. Its 50 seeds give a
// share of successes an interval of at most ±0.14.
func (c comparison) runSmall(ctx context.Context, settings Settings) (*results, error) {
	c.repeats, settings.Out = 50, ""
	return c.run(ctx, settings)
}

// run runs the trials that are not yet kept in the settings' folder.
func (c comparison) run(ctx context.Context, settings Settings) (_ *results, err error) {
	if c.cases, err = pickNames("case", c.cases, settings.Cases); err != nil {
		return nil, err
	}
	if c.methods, err = pickNames("method", c.methods, settings.Methods); err != nil {
		return nil, err
	}
	store, err := openTrialStore(ctx, c, settings)
	if err != nil {
		return nil, err
	}
	r := &results{comparison: c, outcomes: map[trialKey]outcome{}, kept: store.dir}
	for k := range cmp.Or(settings.Repeats, c.repeats, 10) {
		r.seeds = append(r.seeds, settings.Seed+uint64(k))
	}
	keys := r.keys()
	// Seed by seed, so that a run cut short leaves whole comparisons behind.
	slices.SortStableFunc(keys, func(a, b trialKey) int { return cmp.Compare(a.Seed-settings.Seed, b.Seed-settings.Seed) })
	settings.progress(0, len(keys))

	var mutex sync.Mutex
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(cmp.Or(settings.Workers, c.workers, runtime.GOMAXPROCS(0)))
	for _, key := range keys {
		group.Go(func() error {
			found, reused, err := c.outcome(ctx, store, key)
			if err != nil {
				return fmt.Errorf("%s on %s, seed %d: %w", key.Method, key.Case, key.Seed, err)
			}
			mutex.Lock()
			defer mutex.Unlock()
			if r.outcomes[key] = found; reused {
				r.reused++
			}
			settings.progress(len(r.outcomes), len(keys))
			return nil
		})
	}
	return r, group.Wait()
}

// outcome takes a trial from the store, or runs it and keeps it there.
func (c comparison) outcome(ctx context.Context, store trialStore, key trialKey) (found outcome, reused bool, err error) {
	if err := ctx.Err(); err != nil {
		return found, false, err
	}
	if found, reused, err = store.load(key); reused || err != nil {
		return found, reused, err
	}
	found, err = c.try(ctx, trial{key, store.stem(key)})
	if err := cmp.Or(err, found.check()); err != nil {
		return found, false, err
	}
	return found, false, store.save(key, found)
}

// keys lists the trials by case, then method, then seed.
func (r *results) keys() (keys []trialKey) {
	for _, name := range r.cases {
		for _, method := range r.methods {
			for _, seed := range r.seeds {
				if key := (trialKey{name, method, seed}); r.skips == nil || !r.skips(key) {
					keys = append(keys, key)
				}
			}
		}
	}
	return keys
}

// pickNames returns those of all that are wanted, in their own order. A name may
// be given as it is or as its slug. None wanted means all.
func pickNames(kind string, all, wanted []string) ([]string, error) {
	if len(wanted) == 0 {
		return all, nil
	}
	picked := map[string]bool{}
	for _, want := range wanted {
		i := slices.Index(all, want)
		if i < 0 {
			i = slices.IndexFunc(all, func(name string) bool { return slug(name, "-") == slug(want, "-") })
		}
		if i < 0 {
			names := make([]string, len(all))
			for i, name := range all {
				names[i] = slug(name, "-")
			}
			return nil, fmt.Errorf("unknown %s %q; choose from %s", kind, want, strings.Join(names, ", "))
		}
		picked[all[i]] = true
	}
	return slices.DeleteFunc(slices.Clone(all), func(name string) bool { return !picked[name] }), nil
}
