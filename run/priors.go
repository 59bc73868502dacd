package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/go-spl/spl/dataset/priors"
	"github.com/go-spl/spl/mm"
	"github.com/go-spl/spl/run/internal/data"
	"github.com/go-spl/spl/run/internal/model"
	"github.com/go-spl/spl/spcl"
	"github.com/go-spl/spl/spld"
	"github.com/go-spl/spl/train"
)

// Priors are what is known beforehand about the images' weights, as packages
// spcl and spld have it. They act from the end of the warm-up. The files name
// the images by their ids in weights.csv. The zero value is no prior.
type Priors struct {
	// Group is "classes" or "clusters": the groups that should each get weight. An
	// image with several classes is in the group of its rarest.
	// Empty means clusters if Clusters is set, else classes if Diversity is, else none.
	Group string
	// Clusters is their number, found by k-means on thumbnails. Zero means twice
	// the number of classes.
	Clusters int
	// Diversity and Norm are the Gamma and Norm of [spld.Diversity]. Under the pace
	// "noise", whose weights are soft, the default Norm is [spld.Half].
	Diversity *float64
	Norm      spld.Norm

	// Curriculum is a file of id,score, low for the images to learn first.
	Curriculum string
	// Region takes the run's difficulty for the curriculum, in place of that file.
	// It makes the default Norm [spld.Half], the one that goes with a region.
	Region bool
	// Budget, if not nil, bounds Σ score·weight throughout. Nil means a budget on
	// the scores' ranks, which pays for the first half of the images at first, and
	// for all from halfway through the steps after the warm-up.
	Budget *float64

	// Order is a file of edges from,to: the first image has at least the weight of the second.
	Order string
	// Graph is a file of edges from,to and perhaps weight, between images whose
	// weights should be alike. Smoothness is its μ; nil follows the pace.
	Graph      string
	Smoothness *float64
}

const byClass, byCluster = "classes", "clusters"

// resolve fills in the defaults.
func (p Priors) resolve(set *data.Split, recipe Recipe) Priors {
	switch p.Group = data.Name(p.Group, ""); {
	case p.Group == "" && p.Clusters != 0:
		p.Group = byCluster
	case p.Group == "" && p.Diversity != nil:
		p.Group = byClass
	}
	if p.Group != "" && (p.Region || recipe.Pace == model.Noise) {
		p.Norm = cmp.Or(p.Norm, spld.Half)
	}
	if p.Group == byCluster {
		p.Clusters = cmp.Or(p.Clusters, min(2*len(set.Classes), set.Len()))
	}
	return p
}

// usePriors gives the loop its priors, and adds them to the run's description.
func (r *runner) usePriors(ctx context.Context, p Priors, loop *train.Settings) error {
	recipe := r.saved.Recipe
	if p == (Priors{}) {
		return nil
	}
	if loop.Plain {
		return errors.New("priors do nothing with the regularizer none")
	}
	p = p.resolve(r.Training, recipe)
	choice := priors.Choice{
		Samples: r.Training.Samples(),
		Norm:    string(p.Norm), Diversity: p.Diversity, Budget: p.Budget, Order: p.Order, Graph: p.Graph, Smoothness: p.Smoothness,
	}
	var err error
	if choice.Regularizer, err = r.settings.Own.regularizer(recipe); err != nil {
		return err
	}
	if choice.Curriculum, err = r.curriculum(p); err != nil {
		return err
	}
	if choice.Groups, err = p.groups(ctx, r.Training, recipe.Seed); err != nil {
		return err
	}
	weigher, notes, err := choice.Weigher()
	if err != nil {
		return err
	}
	loop.Table.Weigher, r.Notes = weigher, append(r.Notes, notes...)
	if choice.Curriculum != nil && p.Budget == nil {
		loop.Table.Every, loop.Table.Opening = recipe.plan(r.Training.Len()).Gradual(recipe.WarmUp)
	}
	r.saved.Priors, err = p.describe()
	return err
}

// boxWeigher gives boxes the run's regularizer, and any diversity over classes. The other priors are about images.
func (r *runner) boxWeigher(classes []int) (mm.Weigher, error) {
	weights, err := r.settings.Own.regularizer(r.saved.Recipe)
	if p := r.settings.Priors.resolve(r.Training, r.saved.Recipe); err == nil && p.Group == byClass {
		return spld.New(spld.Diversity{Groups: classes, Norm: p.Norm, Gamma: p.Diversity}, spcl.Prior{Regularizer: weights})
	}
	return mm.Plain(weights), err
}

// curriculum returns each image's score, or nil if there is no region.
func (r *runner) curriculum(p Priors) ([]float64, error) {
	switch {
	case p.Region && p.Curriculum != "":
		return nil, errors.New("the region follows either the difficulty or a curriculum file, not both")
	case p.Region:
		return r.difficulty, nil
	case p.Curriculum != "":
		return r.ReadScores(p.Curriculum)
	}
	return nil, nil
}

func (p Priors) groups(ctx context.Context, set *data.Split, seed uint64) ([]int, error) {
	switch {
	case p.Group == "":
		return nil, nil
	case p.Group == byCluster:
		return set.Clusters(ctx, p.Clusters, seed)
	case p.Group != byClass:
		return nil, fmt.Errorf("unknown group %q; choose classes or clusters", p.Group)
	case p.Clusters != 0:
		return nil, errors.New("a number of clusters does nothing when the groups are the classes")
	}
	return set.RarestClasses(), nil
}

func (p Priors) describe() (data.Inputs, error) {
	settings := data.Inputs{}
	if p.Group != "" {
		settings["group"], settings["norm"] = p.Group, string(cmp.Or(p.Norm, spld.L21))
	}
	if p.Clusters != 0 {
		settings["clusters"] = strconv.Itoa(p.Clusters)
	}
	for setting, value := range map[string]*float64{"diversity": p.Diversity, "budget": p.Budget, "smoothness": p.Smoothness} {
		if value != nil {
			settings[setting] = fmt.Sprint(*value)
		}
	}
	if p.Region {
		settings["region"] = "difficulty"
	}
	return settings, errors.Join(settings.AddFile("curriculum", p.Curriculum), settings.AddFile("order", p.Order), settings.AddFile("graph", p.Graph))
}
