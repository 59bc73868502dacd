package mm

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
)

// run follows the pace from one start.
func (s *solver) run(ctx context.Context, start int) (ending, error) {
	n := s.Model.Len()
	p := Progress{Losses: make([]float64, n), Weights: make([]float64, n), SampleWeights: s.SampleWeights, Weigher: s.Weigher}
	if err := s.begin(ctx, s.Starts[start], p); err != nil {
		return ending{}, err
	}
	result := &Result{Start: start, Losses: p.Losses, Weights: make([]float64, n)}
	var now lesson
	for ; ; p.Paces++ {
		lambda, done, err := s.Pace.Next(p)
		switch {
		case err != nil:
			return ending{}, err
		case done && p.Paces == 0:
			return ending{}, errors.New("the pace ended before it gave any lambda")
		case done:
			return ending{result, now, s.penalty()}, nil
		case p.Paces == s.MaxPaces:
			result.Status = PaceLimit
			return ending{result, now, s.penalty()}, nil
		}
		if model, ok := s.Model.(Adaptive); ok {
			model.Adapt(p)
		}
		p.Lambda, now.asked = lambda, lambda
		if now.Weigher, now.lambda, err = (Stage{Losses: p.Losses, Lambda: lambda}).Weigher(s.Weigher); err != nil {
			return ending{}, err
		}
		result.Lambda = now.lambda
		if err := s.converge(ctx, now, p, result); err != nil {
			return ending{}, err
		}
		p.Settled = result.Path[p.Paces].Iterations == 0
	}
}

// begin puts the model at the start, and its weights and losses into p.
func (s *solver) begin(ctx context.Context, start Start, p Progress) error {
	for i := range p.Weights {
		p.Weights[i] = count(start.Weights, i)
	}
	if start.Parameters == nil {
		return s.fit(ctx, p)
	}
	s.Model.(Parametric).SetParameters(start.Parameters)
	s.Model.Losses(p.Losses)
	return checkLosses(p.Losses)
}

// converge alternates the two steps through one pace, and adds it to the result.
func (s *solver) converge(ctx context.Context, now lesson, p Progress, result *Result) error {
	step := 0
	for ; ; step++ {
		change, err := s.weigh(result.Weights, now, p)
		if err != nil {
			return err
		}
		if s.Recorder != nil {
			objective := s.latent(now, result.Weights, p.Losses) + s.penalty()
			if err := s.Recorder(Iteration{result.Start, p.Paces, step, now.lambda, objective, p.Losses, result.Weights}); err != nil {
				return err
			}
		}
		// Given parameters need not be the fit to any weights.
		fitted := step > 0 || p.Paces > 0 || s.Starts[result.Start].Parameters == nil
		if change <= s.Tolerance && fitted {
			result.Status = Converged
			break
		}
		if step == s.MaxIterations {
			result.Status = IterationLimit
			break
		}
		copy(p.Weights, result.Weights)
		if err := s.fit(ctx, p); err != nil {
			return err
		}
	}
	point := Point{
		Lambda:     now.lambda,
		Admitted:   Progress{Weights: result.Weights, SampleWeights: s.SampleWeights}.Admitted(),
		Objective:  s.latent(now, result.Weights, p.Losses) + s.penalty(),
		Iterations: step,
	}
	if model, ok := s.Model.(Parametric); ok {
		point.Parameters = model.Parameters()
	}
	result.Path = append(result.Path, point)
	return ctx.Err()
}

// weigh is the v-step. It returns the largest change from the fitted weights.
func (s *solver) weigh(dst []float64, now lesson, p Progress) (change float64, err error) {
	if err := now.Weigh(dst, p.Losses, now.lambda); err != nil {
		return 0, err
	}
	var total float64
	for i, v := range dst {
		if !(v >= 0 && v <= 1) {
			return 0, fmt.Errorf("the weigher gave the loss %v at index %d the weight %v, outside [0, 1]", p.Losses[i], i, v)
		}
		n := count(s.SampleWeights, i)
		total += n * v
		if d := math.Abs(v - p.Weights[i]); d > change && n > 0 {
			change = d
		}
	}
	if total == 0 {
		least := slices.Min(p.Losses)
		_, prior := s.Weigher.(Prior)
		needed, err := s.Weigher.Age(least)
		return 0, &NoneAdmittedError{Lambda: now.lambda, LeastLoss: least, ByPrior: prior && err == nil && needed <= now.asked}
	}
	return change, nil
}

// fit is the w-step on p.Weights. It leaves the new losses in p.Losses.
func (s *solver) fit(ctx context.Context, p Progress) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	weights := p.Weights
	if s.SampleWeights != nil {
		weights = s.scaled
		for i, v := range p.Weights {
			weights[i] = v * s.SampleWeights[i]
		}
	}
	if err := s.Model.Fit(ctx, weights); err != nil {
		return err
	}
	s.Model.Losses(p.Losses)
	return checkLosses(p.Losses)
}
