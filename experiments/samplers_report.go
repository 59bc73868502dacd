package experiments

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-spl/spl/internal/output"
	"github.com/go-spl/spl/plots"
)

// report adds the paper's tables and figures to the standard report. Without any
// sweep, swept is nil.
func (s *samplerStudy) report(r, swept *results) (*Report, error) {
	report, err := r.report(s.findings(r, swept)...)
	if err != nil {
		return nil, err
	}
	report.Tables[0].Raw = true // the next tables say the same in fewer rows
	report.Tables = append(report.Tables, headlineTable(r))
	thirds := partition{results: r, kind: "third", parts: []string{"easy", "medium", "hard"}, suffix: " AP50"}
	classes := partition{results: r, kind: "class", parts: s.classes, prefix: classAP}
	objects := partition{results: r, kind: "class", parts: s.classes, prefix: classDraws}
	err = errors.Join(
		classes.addTo(report, "classes", "AP50", repeats.format),
		thirds.addTo(report, "thirds", "AP50", repeats.format),
		objects.addTo(report, "objects", "objects drawn", func(r repeats) string { return fmt.Sprintf("%.0f", r.mean()) }),
	)
	if err != nil || swept == nil {
		return report, err
	}
	return report, addSweeps(report, swept)
}

// against returns the cells of a paired difference in AP50, and of its verdict.
func (r *results) against(caseName, method, other string) []string {
	differences := r.differences(caseName, method, other, overallAP.name)
	if len(differences) == 0 || method == other {
		return []string{"", ""}
	}
	return []string{differences.format(), overallAP.verdict(differences)}
}

func headlineTable(r *results) Table {
	shown := slices.Concat(stricterAPs, []measure{rareAP, overallAP})
	table := Table{Name: r.name + "-ap", Header: []string{"case", "method"}}
	for _, m := range shown {
		table.Header = append(table.Header, m.name)
	}
	table.Header = append(table.Header, "AP50 less uniform's", "verdict")
	for _, name := range r.cases {
		for _, method := range r.methods {
			row := []string{output.Text(name), method}
			for _, m := range shown {
				row = append(row, r.values(name, method, m.name).format())
			}
			table.Rows = append(table.Rows, append(row, r.against(name, method, r.baseline)...))
		}
	}
	return table
}

// A partition is one number of the trials, taken for each class or each third.
type partition struct {
	*results
	// kind says what the parts are.
	kind  string
	parts []string
	// prefix and suffix make a part's name into its number's.
	prefix, suffix string
}

// addTo adds a table with a column for each method, and for each case a figure with a bar for each.
func (p partition) addTo(report *Report, name, axis string, format func(repeats) string) error {
	table := Table{Name: p.name + "-" + name, Header: append([]string{"case", p.kind + ": " + axis}, p.methods...)}
	for _, caseName := range p.cases {
		var groups []string
		bars := make([]plots.BarSeries, len(p.methods))
		for _, part := range p.parts {
			number := p.prefix + part + p.suffix
			if len(p.values(caseName, p.methods[0], number)) == 0 {
				continue // it has nothing to find, whatever the method
			}
			row := []string{output.Text(caseName), output.Text(part)}
			for i, method := range p.methods {
				values := p.values(caseName, method, number)
				bars[i].Name, bars[i].Values = method, append(bars[i].Values, values.mean())
				row = append(row, format(values))
			}
			groups, table.Rows = append(groups, part), append(table.Rows, row)
		}
		if len(groups) == 0 {
			continue
		}
		settings := plots.BarSettings{Labels: plots.Labels{Title: caseName, X: p.kind, Y: axis}}
		if err := report.figure(table.Name + "-" + slug(caseName, "-"))(plots.Bars(groups, bars, settings)); err != nil {
			return fmt.Errorf("drawing the %s: %w", name, err)
		}
	}
	report.Tables = append(report.Tables, table)
	return nil
}

// addSweeps adds their table, raw trials and metrics, and their figure.
func addSweeps(report *Report, r *results) error {
	table := Table{Name: r.name, Header: []string{"setting", rareAP.name, overallAP.name, "AP50 less the default's", "verdict"}}
	var rows []plots.Interval
	for _, s := range sweeps {
		for _, value := range s.values {
			method, label := s.method(value), s.label(value)
			values := r.values(boxDetector, method, overallAP.name)
			if len(values) == 0 {
				continue
			}
			if value == s.usual {
				label += " (default)"
			}
			report.Metrics[slug(boxDetector+" "+method+" "+overallAP.name, "_")] = values.mean()
			row := []string{label, r.values(boxDetector, method, rareAP.name).format(), values.format()}
			table.Rows = append(table.Rows, append(row, r.against(boxDetector, method, diverseDraws)...))
			rows = append(rows, values.row(label))
		}
	}
	report.Tables = append(report.Tables, table, r.rawTable())
	labels := plots.Labels{Title: "The diverse sampler's settings, on " + boxDetector, X: overallAP.name}
	return report.figure(r.name)(plots.Intervals(rows, plots.IntervalSettings{Labels: labels}))
}

func (s *samplerStudy) findings(r, swept *results) []string {
	findings := s.setUp(r)
	for _, name := range r.cases {
		findings = slices.Concat(findings,
			r.verdicts(name, r.methods, uniformDraws, overallAP),
			r.verdicts(name, r.methods, uniformDraws, rareAP),
			r.versus(name, diverseDraws, easyFirst, overallAP),
			r.versus(name, balancedDraws, repeatFactors, overallAP),
			r.versus(name, pacedDraws, diverseDraws, overallAP),
		)
		if flagged := r.values(name, pacedDraws, flaggedShare); len(flagged) > 0 {
			findings = append(findings, fmt.Sprintf("%s: %s ends with %.1f%% of the training images under a weight of one half.", name, pacedDraws, 100*flagged.mean()))
		}
	}
	if swept != nil {
		findings = append(findings, swept.verdicts(boxDetector, swept.methods, diverseDraws, overallAP)...)
	}
	return append(findings, "No interval is widened for the number of comparisons, so one in twenty will seem clear by chance.")
}

// setUp says what was run.
func (s *samplerStudy) setUp(r *results) []string {
	data := fmt.Sprintf("%d generated scenes, scored on %d others", s.scenes.Train, s.scenes.Val)
	var notes []string
	if d := s.real; d != nil {
		data = fmt.Sprintf("the %d images of %s, scored on the %d of %s", d.Training.Len(), d.Training.Split, d.HeldOut.Len(), d.HeldOut.Split)
		for _, note := range slices.Compact(slices.Sorted(slices.Values(d.Notes))) {
			notes = append(notes, "Note: "+note+".")
		}
	}
	steps := r.values(r.cases[0], r.methods[0], stepsTaken).mean()
	text := fmt.Sprintf("Each run trains to step %.0f on %s.", steps, data)
	if slices.Contains(r.cases, maskDetector) || s.shared.Preset == "cityscapes" {
		text += " Mask R-CNN is scored by its masks."
	}
	if rare := s.rareClasses(); len(rare) > 0 {
		text += fmt.Sprintf(" The rare classes are the last %d of %d, from %s on.", len(rare), len(s.classes), rare[0])
	}
	switch {
	case s.shared.Preset == "":
		text += " This is the paper's comparison in kind; its mAP is not reproduced."
	case s.shared.Pretrained == "":
		text += " The paper starts from a pretrained backbone and these runs do not, so its mAP is not reproduced."
	default:
		text += " The preset follows the paper, but has never been checked against its mAP."
	}
	return append([]string{text}, notes...)
}

// verdicts returns a sentence that sorts the methods by how they do against
// another, or none if nothing can be compared.
func (r *results) verdicts(caseName string, methods []string, other string, m measure) []string {
	var order []string
	groups := map[string][]string{}
	for _, method := range methods {
		if differences := r.differences(caseName, method, other, m.name); len(differences) > 0 && method != other {
			verdict := m.verdict(differences)
			if groups[verdict] == nil {
				order = append(order, verdict)
			}
			groups[verdict] = append(groups[verdict], fmt.Sprintf("%s (%s)", method, differences.format()))
		}
	}
	if len(order) == 0 {
		return nil
	}
	text := fmt.Sprintf("%s, %s against %s's %.3f.", caseName, m.name, other, r.values(caseName, other, m.name).mean())
	if groups["better"] == nil && len(r.seeds) > 1 {
		text += " None is clearly better."
	}
	for _, verdict := range order {
		text += fmt.Sprintf(" %s%s: %s.", strings.ToUpper(verdict[:1]), verdict[1:], strings.Join(groups[verdict], ", "))
	}
	return []string{text}
}
