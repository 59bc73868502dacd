package run

import (
	"gonum.org/v1/plot"

	"github.com/go-spl/spl/plots"
)

// curve returns a series of the entries that have a value.
func curve(log []Entry, name string, value func(Entry) *float64) []plots.Series {
	series := plots.Series{Name: name}
	for _, entry := range log {
		if y := value(entry); y != nil {
			series.X, series.Y = append(series.X, float64(entry.Step)), append(series.Y, *y)
		}
	}
	if series.X == nil {
		return nil
	}
	return []plots.Series{series}
}

func saveCurves(path string, log []Entry) error {
	score := curve(log, "", func(e Entry) *float64 { return e.Accuracy })
	labels := []string{"held-out accuracy", "share admitted", "weighted training loss"}
	if score == nil {
		score, labels[0] = curve(log, "", func(e Entry) *float64 { return e.AP50 }), "held-out AP50"
	}
	if masks := curve(log, "masks", func(e Entry) *float64 { return e.MaskAP50 }); masks != nil && score != nil {
		score[0].Name = "boxes"
		score = append(score, masks...)
	}
	loss := curve(log, "", func(e Entry) *float64 { return &e.Loss })
	if heldOut := curve(log, "held-out", func(e Entry) *float64 { return e.HeldOutLoss }); heldOut != nil {
		loss[0].Name, labels[2] = "training, weighted", "cross-entropy"
		loss = append(loss, heldOut...)
	}
	var panels []*plot.Plot
	for i, series := range [][]plots.Series{score, curve(log, "", func(e Entry) *float64 { return &e.Admitted }), loss} {
		if series == nil {
			continue
		}
		panel, err := plots.Curves(series, plots.CurveSettings{Labels: plots.Labels{X: "step", Y: labels[i]}, Markers: true})
		if err != nil {
			return err
		}
		panels = append(panels, panel)
	}
	figure, err := plots.Panels(0, panels...)
	if err != nil {
		return err
	}
	return plots.Save(figure, path)
}
