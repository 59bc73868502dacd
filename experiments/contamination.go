package experiments

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"

	"gonum.org/v1/plot"

	"github.com/go-spl/spl/plots"
)

// nearOracle is the error ratio that passes a cell. Breakdown costs many times that.
const nearOracle = 1.25

var (
	gridPercents = []int{10, 20, 30, 40, 45}
	gridSizes    = [][2]int{{1000, 5}, {2000, 20}}
	gridOutliers = []scenario{vertical, shift10, shift5, leverage, tightLeverage}
)

// A suite is a set of cells with the estimators' error ratios in each.
type suite struct {
	name   string
	cells  []cell
	ratios [][]float64
}

// newSuite crosses the sizes with the given cells and with each kind of outlier
// at each percentage.
func newSuite(name string, sizes [][2]int, given []cell, outliers []scenario) *suite {
	s := &suite{name: name}
	for _, size := range sizes {
		for _, c := range given {
			s.cells = append(s.cells, cell{c.scenario, c.percent, size[0], size[1]})
		}
		for _, kind := range outliers {
			for _, percent := range gridPercents {
				s.cells = append(s.cells, cell{kind, percent, size[0], size[1]})
			}
		}
	}
	return s
}

func (s *suite) run(ctx context.Context, seed uint64, repeats int, step func()) error {
	for _, c := range s.cells {
		ratios, err := c.errorRatios(ctx, estimators, seed, repeats)
		if err != nil {
			return err
		}
		s.ratios = append(s.ratios, ratios)
		step()
	}
	return nil
}

// passed counts the cells in which estimator k is near the oracle.
func (s *suite) passed(k int) (count int) {
	for _, ratios := range s.ratios {
		if ratios[k] <= nearOracle {
			count++
		}
	}
	return count
}

func (s *suite) table(raw bool) Table {
	table := Table{Name: s.name, Header: slices.Concat([]string{"scenario", "percent", "n", "p"}, estimatorNames()), Raw: raw}
	for i, c := range s.cells {
		row := []string{c.name, strconv.Itoa(c.percent), strconv.Itoa(c.n), strconv.Itoa(c.p)}
		for _, ratio := range s.ratios[i] {
			row = append(row, fmt.Sprintf("%.2f", ratio))
		}
		table.Rows = append(table.Rows, row)
	}
	return table
}

// figure draws error against contamination for the rows of size n, with a panel
// for each kind of outlier.
func (s *suite) figure(kinds []scenario, n int) (*plot.Plot, error) {
	var panels []*plot.Plot
	for _, kind := range kinds {
		series := make([]plots.Series, len(estimators))
		for i, c := range s.cells {
			if c.n != n || c.name != kind.name && c.name != clean.name {
				continue
			}
			for k, ratio := range s.ratios[i] {
				series[k] = plots.Series{Name: estimators[k].name, X: append(series[k].X, float64(c.percent)), Y: append(series[k].Y, ratio)}
			}
		}
		panel, err := plots.Curves(series, plots.CurveSettings{
			Labels: plots.Labels{Title: kind.name, X: "outliers, % of rows", Y: "error / oracle's error"}, LogY: true, Markers: true,
		})
		if err != nil {
			return nil, err
		}
		panels = append(panels, panel)
	}
	return plots.Panels(0, panels...)
}

func estimatorNames() (names []string) {
	for _, e := range estimators {
		names = append(names, e.name)
	}
	return names
}

// contamination scores the default fit on a grid of 58 kinds and amounts of
// outliers, on 56 further cells, and on clean data of five sizes.
func contamination(ctx context.Context, settings Settings) (*Report, error) {
	repeats := cmp.Or(settings.Repeats, 5)
	grid := newSuite("contamination-grid", gridSizes,
		[]cell{{scenario: clean}, {scenario: tails3, percent: 100}, {scenario: tails1, percent: 100}, {scenario: goodLeverage, percent: 20}}, gridOutliers)
	others := []scenario{diffuseLeverage, secondPlane, wrongUnits, sentinel, unrelated}
	further := newSuite("contamination-further", gridSizes,
		[]cell{{scenario: clean}, {scenario: unevenNoise, percent: 100}, {scenario: skewedNoise, percent: 100}}, others)
	step := settings.counter(len(grid.cells) + len(further.cells) + len(efficiencySizes))

	report := &Report{Metrics: map[string]float64{}}
	summary := Table{Name: "contamination", Header: slices.Concat([]string{"cells within 1.25 of the oracle", "of"}, estimatorNames())}
	for name, s := range []*suite{grid, further} {
		if err := s.run(ctx, settings.Seed, repeats, step); err != nil {
			return nil, err
		}
		label := []string{"grid", "further"}[name]
		row := []string{label, strconv.Itoa(len(s.cells))}
		for k := range estimators {
			row = append(row, strconv.Itoa(s.passed(k)))
		}
		summary.Rows = append(summary.Rows, row)
		report.Metrics[label+"_passed"], report.Metrics[label+"_cells"] = float64(s.passed(0)), float64(len(s.cells))
	}
	clean, least, err := efficiency(ctx, settings.Seed, repeats, step)
	if err != nil {
		return nil, err
	}
	report.Metrics["least_efficiency"] = least
	report.Tables = []Table{summary, misses(grid, further), clean, grid.table(true), further.table(true)}
	report.Findings = []string{fmt.Sprintf("Errors are root mean squares over %d seeds, divided by that of least squares on the true inliers.", repeats)}
	n := gridSizes[1][0]
	return report, cmp.Or(report.figure(grid.name)(grid.figure(gridOutliers, n)), report.figure(further.name)(further.figure(others, n)))
}

// misses lists the cells in which the default fit is not near the oracle.
func misses(suites ...*suite) Table {
	missed := &suite{name: "contamination-misses"}
	for _, s := range suites {
		for i, ratios := range s.ratios {
			if ratios[0] > nearOracle {
				missed.cells, missed.ratios = append(missed.cells, s.cells[i]), append(missed.ratios, ratios)
			}
		}
	}
	table := missed.table(false)
	table.Header[0] = "where the default misses"
	return table
}

// efficiencySizes holds n, p and the draws for each repeat. A small table needs
// many draws, as its efficiency is lost in a few of them.
var efficiencySizes = [][3]int{{30, 3, 400}, {50, 5, 200}, {100, 20, 40}, {1000, 5, 40}, {2000, 20, 6}}

// efficiency returns least squares' mean squared error on clean data, divided by
// the default fit's, at each size, and the least of them.
func efficiency(ctx context.Context, seed uint64, repeats int, step func()) (Table, float64, error) {
	table := Table{Name: "efficiency", Header: []string{"clean data: n", "p", "draws", "efficiency"}}
	var all []float64
	for _, size := range efficiencySizes {
		ratios, err := cell{clean, 0, size[0], size[1]}.errorRatios(ctx, estimators[:1], seed, size[2]*repeats)
		if err != nil {
			return table, 0, err
		}
		all = append(all, 1/(ratios[0]*ratios[0]))
		table.Rows = append(table.Rows, []string{strconv.Itoa(size[0]), strconv.Itoa(size[1]), strconv.Itoa(size[2] * repeats), fmt.Sprintf("%.3f", all[len(all)-1])})
		step()
	}
	return table, slices.Min(all), nil
}

// breakdown is a quick slice of the contamination grid.
func breakdown(ctx context.Context, settings Settings) (*Report, error) {
	const n, p = 500, 5
	kinds := []scenario{vertical, shift10, leverage}
	s := newSuite("breakdown", [][2]int{{n, p}}, []cell{{scenario: clean}}, kinds)
	if err := s.run(ctx, settings.Seed, cmp.Or(settings.Repeats, 5), settings.counter(len(s.cells))); err != nil {
		return nil, err
	}
	report := &Report{
		Tables: []Table{s.table(false)}, Metrics: map[string]float64{"passed": float64(s.passed(0)), "cells": float64(len(s.cells))},
		Findings: []string{"Each figure is a coefficient error, divided by that of least squares on the true inliers: 1 is ideal."},
	}
	return report, report.figure(s.name)(s.figure(kinds, n))
}
