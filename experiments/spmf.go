package experiments

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/go-spl/spl/experiments/internal/lowrank"
	"github.com/go-spl/spl/models/spmf"
	"github.com/go-spl/spl/plots"
)

const (
	corruptedMatrix, cleanMatrix, videoMatrix = "outliers", "no outliers", "video"

	plainL2, plainL1, spmfL2, spmfL1, oracleL2 = "L2", "L1", "SPMF", "SPMF, absolute", "oracle"
)

// factorizations compares self-paced factorization with the plain ones. All share
// the start and the rule for the ridge, so only the weights and the loss differ.
func factorizations(ctx context.Context, settings Settings, source pictureSource) (*Report, error) {
	rmse := measure{name: "RMSE", lowerIsBetter: true, log: true}
	c := comparison{
		name: "spmf", cases: []string{corruptedMatrix, cleanMatrix, videoMatrix}, methods: []string{plainL2, plainL1, spmfL2, spmfL1, oracleL2},
		baseline: plainL1, measures: []measure{rmse}, contrasts: []contrast{{rmse, spmfL2, []string{plainL2, plainL1}}},
		try: func(ctx context.Context, t trial) (outcome, error) {
			problem := drawMatrix(source, t.Case, t.Seed)
			fit, err := factorize(ctx, problem, t.Method, t.Seed)
			if err != nil {
				return outcome{}, err
			}
			return outcome{Numbers: map[string]float64{rmse.name: problem.Error(fit)}}, nil
		},
	}
	if settings.Data != "" {
		c.cases = []string{videoMatrix}
	}
	r, err := c.run(ctx, settings)
	if err != nil {
		return nil, err
	}
	report, err := r.report(fmt.Sprintf("RMSE is from the true matrix, over all its entries. The video is made of %s. The oracle is L2 on the true inliers.", source.name))
	if err != nil || !slices.Contains(r.cases, videoMatrix) {
		return report, err
	}
	return report, drawBackgrounds(ctx, report, source, settings.Seed)
}

func drawMatrix(source pictureSource, name string, seed uint64) lowrank.Problem {
	if name == videoMatrix {
		return lowrank.DrawVideo(source.open(seed))
	}
	return lowrank.Draw(map[string]float64{corruptedMatrix: 0.2, cleanMatrix: 0}[name], rand.New(rand.NewPCG(seed, 1)))
}

func factorize(ctx context.Context, problem lowrank.Problem, method string, seed uint64) (*spmf.Result, error) {
	x, settings := problem.Observed, spmf.Settings{Rank: problem.Rank, Seed: seed, Plain: method != spmfL2 && method != spmfL1}
	switch method {
	case plainL1, spmfL1:
		settings.Loss = spmf.Absolute
	case oracleL2:
		x = problem.Inliers
	}
	return spmf.Fit(ctx, spmf.Observed(x), settings)
}

// drawBackgrounds adds frames of the first seed's video, as each method sees it.
func drawBackgrounds(ctx context.Context, report *Report, source pictureSource, seed uint64) error {
	video := drawMatrix(source, videoMatrix, seed)
	frames, pixels := video.Truth.Dims()
	var sheet []plots.Picture
	add := func(caption string, m mat.Matrix) {
		sheet = append(sheet, plots.Picture{Image: video.Frames(m), Caption: caption})
	}
	add("four frames", video.Observed)
	add("true background", video.Truth)
	for _, method := range []string{plainL2, plainL1, spmfL2} {
		fit, err := factorize(ctx, video, method, seed)
		if err != nil {
			return err
		}
		if add(method+" background", fit); method == spmfL2 {
			add("SPMF weights", mat.NewDense(frames, pixels, fit.Weights))
		}
	}
	return report.figure("spmf-video")(plots.Sheet("A video's background", sheet))
}
