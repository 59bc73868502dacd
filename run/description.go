package run

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/go-spl/spl/run/internal/data"
)

// A description says what was run on which data. It is all of settings.json,
// and the start of a checkpoint.
type description struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
	Recipe  Recipe `json:"settings"`
	// PlannedSteps is the run's first length, if it has been given more steps since.
	PlannedSteps int         `json:"planned_steps,omitempty"`
	Priors       data.Inputs `json:"priors,omitempty"`
	// Inputs are the difficulty scores, the pretrained weights, and the types of the caller's own parts.
	Inputs data.Inputs `json:"inputs,omitempty"`

	// Where the data came from is for people: a run knows them by their content.
	Data     string  `json:"data,omitempty"`
	Split    string  `json:"split,omitempty"`
	ValData  string  `json:"val_data,omitempty"`
	ValSplit string  `json:"val_split,omitempty"`
	ValShare float64 `json:"val_share,omitempty"`

	data.Known
	Training data.Fingerprint `json:"training"`
	HeldOut  data.Fingerprint `json:"held_out"`
}

const (
	formatName    = "spl run"
	formatVersion = 3
)

func describe(ctx context.Context, s Settings, recipe Recipe, d *data.Data, needs data.Needs) (run description, err error) {
	run = description{
		Format: formatName, Version: formatVersion, Recipe: recipe, Inputs: s.Own.describe(),
		Data: s.Data, Split: s.Split, ValData: s.ValData, ValSplit: s.ValSplit, ValShare: s.ValShare,
	}
	if d.Training.Images == nil {
		if run.Split = d.Training.Split; d.HeldOut != nil && s.ValShare == 0 {
			run.ValSplit = d.HeldOut.Split
		}
	}
	if run.Training, err = d.Training.Fingerprint(ctx, needs); err != nil {
		return run, fmt.Errorf("reading the training images: %w", err)
	}
	if run.HeldOut, err = d.HeldOut.Fingerprint(ctx, needs); err != nil {
		return run, fmt.Errorf("reading the held-out images: %w", err)
	}
	return run, nil
}

// differences lists what keeps d from continuing the run that was.
func (d description) differences(was description) []string {
	if d.Recipe.Model != was.Recipe.Model { // and with it most defaults
		return []string{data.Difference("model", d.Recipe.Model, was.Recipe.Model)}
	}
	found := slices.Concat(d.Priors.Differences(was.Priors), d.Inputs.Differences(was.Inputs))
	now, then := reflect.ValueOf(d.Recipe), reflect.ValueOf(was.Recipe)
	for i := range now.NumField() {
		if is, had := spelled(now.Field(i)), spelled(then.Field(i)); is != had {
			setting, _, _ := strings.Cut(now.Type().Field(i).Tag.Get("json"), ",")
			found = append(found, data.Difference(strings.ReplaceAll(setting, "_", "-"), is, had))
		}
	}
	switch {
	case d.Image != was.Image:
		return append(found, fmt.Sprintf("the images are %v, not %v", d.Image, was.Image))
	case d.Classes != was.Classes:
		return append(found, fmt.Sprintf("there are %d classes, not %d", d.Classes, was.Classes))
	}
	return slices.Concat(found, d.Training.Differences(was.Training, "training"), d.HeldOut.Differences(was.HeldOut, "held-out"))
}

// spelled returns a setting as text, which is empty for nil.
func spelled(setting reflect.Value) string {
	if setting = reflect.Indirect(setting); !setting.IsValid() {
		return ""
	}
	return fmt.Sprint(setting)
}
