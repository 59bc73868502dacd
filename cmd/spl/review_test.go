//go:build peer

package main

import (
	"crypto/sha256"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/go-spl/spl/audit"
	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/dataset/imageset"
	"github.com/go-spl/spl/dataset/scenes"
)

func (b *browser) save() string {
	path := filepath.Join(b.downloads, "corrections.csv")
	_ = os.Remove(path) // of an earlier save
	b.press("s")
	require.Eventually(b.tb, func() bool { _, err := os.Stat(path); return err == nil }, time.Minute, 20*time.Millisecond)
	return path
}

func TestReviewInABrowserAndTrainOnTheCorrections(t *testing.T) {
	data, detections, _ := faultyScenes(t)
	out, b := t.TempDir(), openBrowser(t)
	report := splJSON[auditReport](t, "", "audit", "--data", data, "--detections", detections, "--out", out)
	b.open(report.Files[1])
	require.Equal(t, "Annotated as square, but looks like disc", b.text("claim"))

	b.press("a", "a", "u", "r", "l", "T", "r", "i", "Enter")
	b.open(report.Files[1])
	require.Equal(t, "3 reviewed · 4 likely wrong", b.text("progress"))
	require.Contains(t, b.text("about"), "Finding 4 ")
	b.choose("status", "accept")
	require.Equal(t, "1–2 of 2", b.text("range"))
	b.choose("kind", "missing")
	require.Equal(t, "No finding passes the filters.", b.text("range"))
	b.press("a", "u", "ArrowDown")

	saved := b.save()
	corrections, err := audit.ReadCorrections(saved)
	require.NoError(t, err)
	var decisions []string
	for _, c := range corrections {
		decisions = append(decisions, map[bool]string{true: c.Suggestion, false: "reject"}[c.Accept])
	}
	require.Equal(t, []string{"disc", "reject", "triangle"}, decisions)

	corrected := filepath.Join(t.TempDir(), "corrected")
	require.Zero(t, spl(t, "", "audit", "--data", data, "--corrections", saved, "--out", corrected).code)
	before, err := imageset.Open(data, "")
	require.NoError(t, err)
	after, err := imageset.Open(corrected, "")
	require.NoError(t, err)
	require.Equal(t, []int{before.Counts()[0] + 1, before.Counts()[1] - 2, before.Counts()[2] + 1}, after.Counts())

	// Training with the file is training on that data. The steps draw every image once.
	trained := func(args ...string) [32]byte {
		dir := t.TempDir()
		got := spl(t, "", append([]string{"train", "--model", "faster-rcnn", "--steps", "25", "--regularizer", "none", "--out", dir}, args...)...)
		require.Zero(t, got.code, got.stderr)
		model, err := os.ReadFile(filepath.Join(dir, "model.safetensors"))
		require.NoError(t, err)
		return sha256.Sum256(model)
	}
	model := trained("--data", data, "--corrections", saved)
	require.Equal(t, trained("--data", corrected), model)
	require.NotEqual(t, trained("--data", data), model)

	// A second round lists only what is left, and saves both rounds.
	splJSON[auditReport](t, "", "audit", "--data", data, "--detections", detections, "--corrections", saved, "--out", out)
	b.open(report.Files[1])
	require.Equal(t, "0 reviewed · 1 likely wrong", b.text("progress"))
	b.press("a")
	both, err := audit.ReadCorrections(b.save())
	require.NoError(t, err)
	require.Equal(t, corrections, both[:3])
	require.Equal(t, audit.Missing, both[3].Kind)
}

// labelledScenes has images that exist only in memory, each with the first class and a finding.
func labelledScenes(tb testing.TB, images int, classes ...string) (*dataset.Set, []audit.Finding) {
	train, _, err := scenes.Generate(scenes.Settings{Train: images, Size: 48})
	require.NoError(tb, err)
	set := train.Set
	set.Classes = []dataset.Class{{Name: classes[0]}, {Name: classes[1]}}
	for i := range set.Examples {
		set.Examples[i].Objects = []dataset.Object{{}}
	}
	findings, err := audit.Labels(set, slices.Repeat([]float64{0.9}, images), slices.Repeat([]int{1}, images))
	require.NoError(tb, err)
	return set, findings
}

func TestReviewShowsNamesAsTextAndImagesFromMemory(t *testing.T) {
	const markup, formula = `</script><!--<b id=made>"{{js}}`, `=1+1;"é", x`
	set, findings := labelledScenes(t, 130, markup, formula)
	set.Source, set.Examples[0].ID, findings[0].ID = markup, "#"+markup, "#"+markup
	out, b := t.TempDir(), openBrowser(t)
	_, err := audit.Write(t.Context(), out, set, findings, nil)
	require.NoError(t, err)
	b.open(filepath.Join(out, audit.PageFile))

	require.Equal(t, "Labelled "+markup+", but looks like "+formula, b.text("claim"))
	require.Nil(t, b.evaluate(`document.getElementById("made")`))
	require.EqualValues(t, 48, b.evaluate(`(async () => {
		const image = new Image();
		image.src = document.querySelector("#picture image").getAttribute("href");
		await image.decode();
		return image.naturalWidth;
	})()`))
	b.press("a", "PageDown", "d")
	require.Equal(t, "61–120 of 130", b.text("range"))
	require.EqualValues(t, 60, b.evaluate(`document.querySelectorAll(".card").length`))

	corrections, err := audit.ReadCorrections(b.save())
	require.NoError(t, err)
	corrected, _, err := audit.Apply(set, corrections)
	require.NoError(t, err)
	require.Equal(t, []int{128, 1}, corrected.Counts())
}

// BenchmarkReview times a page of 10,000 findings, each with its own image, in
// CPU time of the page's thread. The browser rasterizes on other threads.
func BenchmarkReview(b *testing.B) {
	set, findings := labelledScenes(b, 10_000, "cat", "dog")
	out, tab := b.TempDir(), openBrowser(b)
	_, err := audit.Write(b.Context(), out, set, findings, nil)
	require.NoError(b, err)
	tab.call("Performance.enable", fields{"timeDomain": "threadTicks"})
	seconds := func() float64 {
		metrics := tab.call("Performance.getMetrics", nil)["metrics"].([]any)
		return metrics[slices.IndexFunc(metrics, func(m any) bool { return m.(fields)["name"] == "TaskDuration" })].(fields)["value"].(float64)
	}
	start := 0.0 // the count begins anew with the page
	measure := func(unit string, times float64, work func()) {
		for range int(times) {
			work()
			tab.evaluate("new Promise(requestAnimationFrame)")
		}
		end := seconds()
		b.ReportMetric((end-start)*1000/times, unit)
		start = end
	}
	measure("ms/open", 1, func() { tab.open(filepath.Join(out, audit.PageFile)) })
	measure("ms/decision", 30, func() { tab.press("a") })
	measure("ms/filter", 5, func() { tab.choose("class", "dog") })
}
