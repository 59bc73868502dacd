package experiments

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/go-spl/spl/internal/output"
	"github.com/go-spl/spl/plots"
)

// report returns the standard report, to which an experiment may add. It has a
// table to read; the same as plain numbers; the raw trials and curves; a figure
// for each measure and trace; and each mean as the metric case_method_measure.
// The given findings come first, and then the contrasts.
func (r *results) report(findings ...string) (*Report, error) {
	report := &Report{Metrics: map[string]float64{}, Findings: slices.Clone(findings)}
	for _, name := range r.cases {
		for _, c := range r.contrasts {
			for _, other := range c.others {
				report.Findings = append(report.Findings, r.versus(name, c.method, other, c.measure)...)
			}
		}
	}
	report.Findings = append(report.Findings, r.aboutSeeds()+" Differences are paired by seed.")
	if r.reused > 0 {
		report.Findings = append(report.Findings, fmt.Sprintf("%d of %d trials were taken from %s; delete it to run them again.", r.reused, len(r.outcomes), r.kept))
	}
	r.summarise(report)
	report.Tables = append(report.Tables, r.rawTable())
	if len(r.traces) > 0 {
		report.Tables = append(report.Tables, r.curveTable())
	}
	for _, m := range r.measures {
		if err := r.drawMeasure(report, m); err != nil {
			return nil, fmt.Errorf("drawing %s: %w", m.name, err)
		}
	}
	for _, t := range r.traces {
		if err := r.drawTrace(report, t); err != nil {
			return nil, fmt.Errorf("drawing %s: %w", t.name, err)
		}
	}
	return report, nil
}

func (r *results) aboutSeeds() string {
	return fmt.Sprintf("Intervals are 95%%, over %d seeds from %d.", len(r.seeds), r.seeds[0])
}

// summarise adds the means and the differences from the baseline.
func (r *results) summarise(report *Report) {
	read := Table{Name: r.name, Header: []string{"case", "measure", "method", "mean", "difference from " + r.baseline, "verdict"}}
	plain := Table{Name: r.name + "-summary", Raw: true, Header: []string{
		"case", "measure", "method", "seeds", "mean", "low", "high", "baseline", "difference", "difference_low", "difference_high",
	}}
	for _, name := range r.cases {
		for _, m := range r.measures {
			for _, method := range r.methods {
				values := r.values(name, method, m.name)
				if len(values) == 0 {
					continue
				}
				report.Metrics[slug(name+" "+method+" "+m.name, "_")] = values.mean()
				row := []string{output.Text(name), output.Text(m.name), output.Text(method)}
				words, numbers := make([]string, 2), make([]string, 4)
				if differences := r.differences(name, method, r.baseline, m.name); len(differences) > 0 && method != r.baseline {
					words = []string{differences.format(), m.verdict(differences)}
					numbers = append([]string{output.Text(r.baseline)}, differences.bounds()...)
				}
				read.Rows = append(read.Rows, slices.Concat(row, []string{values.format()}, words))
				plain.Rows = append(plain.Rows, slices.Concat(row, []string{strconv.Itoa(len(values))}, values.bounds(), numbers))
			}
		}
	}
	report.Tables = append(report.Tables, read, plain)
}

// bounds returns the cells of the mean and of its interval's ends.
func (r repeats) bounds() []string {
	mean, margin := r.interval()
	if len(r) == 1 {
		return []string{output.Number(mean), "", ""}
	}
	return []string{output.Number(mean), output.Number(mean - margin), output.Number(mean + margin)}
}

func (k trialKey) cells() []string {
	return []string{output.Text(k.Case), output.Text(k.Method), strconv.FormatUint(k.Seed, 10)}
}

// table has a row for each case and method, and a column for each of the numbers.
func (r *results) table(name string, header []string, numbers ...string) Table {
	table := Table{Name: name, Header: header}
	for _, caseName := range r.cases {
		for _, method := range r.methods {
			row := []string{caseName, method}
			for _, number := range numbers {
				row = append(row, r.values(caseName, method, number).String())
			}
			table.Rows = append(table.Rows, row)
		}
	}
	return table
}

// rawTable has a row for each trial, and a column for each number that any gave.
func (r *results) rawTable() Table {
	all := map[string]float64{}
	for _, found := range r.outcomes {
		maps.Copy(all, found.Numbers)
	}
	names := slices.Sorted(maps.Keys(all))
	table := Table{Name: r.name + "-trials", Raw: true, Header: append([]string{"case", "method", "seed"}, names...)}
	for _, key := range r.keys() {
		row := key.cells()
		for _, name := range names {
			cell := ""
			if x, ok := r.outcomes[key].Numbers[name]; ok {
				cell = output.Number(x)
			}
			row = append(row, cell)
		}
		table.Rows = append(table.Rows, row)
	}
	return table
}

func (r *results) curveTable() Table {
	table := Table{Name: r.name + "-curves", Raw: true, Header: []string{"case", "method", "seed", "curve", "x", "y"}}
	for _, key := range r.keys() {
		curves := r.outcomes[key].Curves
		for _, name := range slices.Sorted(maps.Keys(curves)) {
			for i, x := range curves[name].X {
				table.Rows = append(table.Rows, append(key.cells(), output.Text(name), output.Number(x), output.Number(curves[name].Y[i])))
			}
		}
	}
	return table
}

func (r repeats) row(name string) plots.Interval {
	mean, margin := r.interval()
	return plots.Interval{Name: name, Value: mean, Low: mean - margin, High: mean + margin, Samples: r}
}

// drawMeasure adds a figure with the means of each case, and beside them the
// differences from the baseline.
func (r *results) drawMeasure(report *Report, m measure) error {
	if m.unplotted {
		return nil
	}
	axis := m.name
	if m.lowerIsBetter {
		axis += " (lower is better)"
	}
	var figure panels
	columns := 0
	for _, name := range r.cases {
		var means, differences []plots.Interval
		log := m.log
		for _, method := range r.methods {
			if values := r.values(name, method, m.name); len(values) > 0 {
				means, log = append(means, values.row(method)), log && slices.Min(values) > 0
			}
			if paired := r.differences(name, method, r.baseline, m.name); len(paired) > 0 {
				differences = append(differences, paired.row(method))
			}
		}
		if len(means) > 0 {
			figure.add(plots.Intervals(means, plots.IntervalSettings{LogX: log, Labels: plots.Labels{Title: name, X: axis}}))
		}
		if len(differences) > 1 {
			labels := plots.Labels{Title: name + ", paired by seed", X: "difference from " + r.baseline}
			figure.add(plots.Intervals(differences, plots.IntervalSettings{Zero: true, Labels: labels}))
			columns = 2
		}
	}
	if len(figure.plots) > 8 {
		columns *= 2
	}
	return report.addPanels(r.name+"-"+slug(m.name, "-"), columns, figure)
}

// drawTrace adds a figure with a panel of mean curves for each case.
func (r *results) drawTrace(report *Report, t trace) error {
	var figure panels
	for _, name := range r.cases {
		var series []plots.Series
		for _, method := range r.methods {
			if curve := r.meanCurve(name, method, t.name); len(curve.X) > 0 {
				series = append(series, curve)
			}
		}
		if len(series) > 0 {
			figure.add(plots.Curves(series, plots.CurveSettings{Labels: plots.Labels{Title: name, X: t.along, Y: t.name}}))
		}
	}
	return report.addPanels(r.name+"-"+slug(t.name, "-")+"-curves", 0, figure)
}
