package experiments

import (
	"context"
	"errors"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
)

// sleepStudy compares the two drugs of Student's 1908 paper, on ten patients.
func sleepStudy(calls *atomic.Int64) comparison {
	hours := map[string][]float64{
		"drug 1": {0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 0.8, 0, 2},
		"drug 2": {1.9, 0.8, 1.1, 0.1, -0.1, 4.4, 5.5, 1.6, 4.6, 3.4},
	}
	return comparison{
		name: "sleep", cases: []string{"sleep"}, methods: []string{"drug 1", "drug 2"}, baseline: "drug 1",
		measures: []measure{{name: "hours"}}, traces: []trace{{"hours", "dose"}},
		try: func(_ context.Context, t trial) (outcome, error) {
			calls.Add(1)
			y, end := hours[t.Method][t.Seed], 4+float64(t.Seed)
			return outcome{map[string]float64{"hours": y}, map[string]points{"hours": {[]float64{0, end}, []float64{0, y * end / 4}}}}, nil
		},
	}
}

func TestComparisonMatchesTheTTestsOfR(t *testing.T) {
	r, err := sleepStudy(new(atomic.Int64)).run(t.Context(), Settings{})
	require.NoError(t, err)
	report, err := r.report()
	require.NoError(t, err)
	// t.test(drug2) and t.test(drug2, drug1, paired = TRUE)
	row := report.Tables[1].Rows[1]
	for column, want := range map[int]float64{3: 10, 4: 2.33, 5: 0.8976775, 6: 3.7623225, 8: 1.58, 9: 0.7001142, 10: 2.4598858} {
		got, err := strconv.ParseFloat(row[column], 64)
		require.NoError(t, err)
		require.InDelta(t, want, got, 1e-6, report.Tables[1].Header[column])
	}
	require.Equal(t, []string{"sleep", "hours", "drug 2", "2.3 ± 1.4", "1.58 ± 0.88", "better"}, report.Tables[0].Rows[1])
	require.InDelta(t, 0.75, report.Metrics["sleep_drug_1_hours"], 1e-12)
	require.Len(t, report.Tables[2].Rows, 20)

	// Each seed's curve ends elsewhere, but passes through its number at 4.
	curve := r.meanCurve("sleep", "drug 2", "hours")
	require.InDeltaSlice(t, []float64{4, 0.8976775, 3.7623225}, []float64{curve.X[1], curve.Low[1], curve.High[1]}, 1e-6)

	require.Equal(t, "worse", measure{lowerIsBetter: true}.verdict(r.differences("sleep", "drug 2", "drug 1", "hours")))
	require.Equal(t, "no clear difference", measure{}.verdict(r.values("sleep", "drug 1", "hours")))
	files, err := report.Save(t.TempDir())
	require.NoError(t, err)
	require.Len(t, files, 6)
}

func TestComparisonResumesAndNeverMixes(t *testing.T) {
	var calls atomic.Int64
	c, data := sleepStudy(&calls), t.TempDir()
	write := func(content string) {
		require.NoError(t, os.WriteFile(filepath.Join(data, "a"), []byte(content), 0o600))
	}
	write("1")
	base := Settings{Out: filepath.Join(data, "out"), Data: data}
	run := func(wantCalls int, change func(*Settings)) []Table {
		t.Helper()
		settings := base
		change(&settings)
		calls.Store(0)
		results, err := c.run(t.Context(), settings)
		require.NoError(t, err)
		report, err := results.report()
		require.NoError(t, err)
		require.EqualValues(t, wantCalls, calls.Load())
		return report.Tables
	}
	run(3, func(s *Settings) { s.Repeats, s.Methods = 3, []string{"Drug-2"} })
	resumed := run(17, func(s *Settings) { s.Workers = 7 })
	require.Equal(t, resumed, run(0, func(s *Settings) { s.Device = "cpu" }))
	require.Equal(t, resumed, run(20, func(s *Settings) { s.Out, s.Workers = "", 1 }))
	run(20, func(s *Settings) { s.Steps = 5 })
	run(20, func(s *Settings) { s.Device = "cuda" })
	run(0, func(s *Settings) { s.Device = "cuda:1" })
	run(20, func(s *Settings) { s.Device, s.GPU.Precision = "cuda", "float32" })
	run(20, func(*Settings) { write("2") })
	run(0, func(*Settings) { write("1") })
	run(20, func(*Settings) { c.recipe = "another" })

	this := program
	t.Cleanup(func() { program = this })
	run(20, func(*Settings) { program = func() ([32]byte, error) { return [32]byte{1}, nil } })
	run(0, func(*Settings) { program = this })
}

func TestComparisonReadsKeptTrials(t *testing.T) {
	sample, err := os.ReadFile("testdata/trial-v1.json")
	require.NoError(t, err)
	store, key := trialStore{t.TempDir()}, trialKey{"sleep", "drug 1", 0}
	for content, want := range map[string]string{string(sample): "", `{"version": 2}`: "has version 2", `{"vers`: "is damaged"} {
		require.NoError(t, os.WriteFile(store.stem(key)+".json", []byte(content), 0o600))
		found, _, err := store.load(key)
		if want != "" {
			require.ErrorContains(t, err, want)
			continue
		}
		require.NoError(t, err)
		require.Equal(t, outcome{map[string]float64{"hours": 42}, map[string]points{"hours": {[]float64{0, 4}, []float64{0, 42}}}}, found)
	}
}

func TestComparisonNamesWhatFails(t *testing.T) {
	c := sleepStudy(new(atomic.Int64))
	_, err := c.run(t.Context(), Settings{Methods: []string{"placebo"}})
	require.EqualError(t, err, `unknown method "placebo"; choose from drug-1, drug-2`)
	c.try = func(context.Context, trial) (outcome, error) { return outcome{}, errors.New("no patient") }
	_, err = c.run(t.Context(), Settings{Workers: 1})
	require.EqualError(t, err, "drug 1 on sleep, seed 0: no patient")
	c.try = func(context.Context, trial) (outcome, error) {
		return outcome{Numbers: map[string]float64{"hours": math.NaN()}}, nil
	}
	_, err = c.run(t.Context(), Settings{})
	require.ErrorContains(t, err, "hours is NaN")
	_, err = Run(t.Context(), "theory", Settings{Steps: 3})
	require.ErrorContains(t, err, "no number of steps")
}

func TestMissingGPUShowsBeforeTheDataIsRead(t *testing.T) {
	t.Setenv("SPL_CUDA_PLUGIN", filepath.Join(t.TempDir(), "absent.so"))
	_, err := Run(t.Context(), "samplers", Settings{Device: "cuda", Data: filepath.Join(t.TempDir(), "absent")})
	require.ErrorContains(t, err, "CUDA PJRT plugin")
}
