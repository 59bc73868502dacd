//go:build unix

package run

import (
	"bufio"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/go-spl/spl/dataset/scenes"
)

const dataVariable, outVariable = "SPL_TEST_DATA", "SPL_TEST_OUT"

// kill runs the test again in a process of its own, which it kills on hearing of the given step.
func kill(t *testing.T, settings Settings, step int) {
	t.Helper()
	child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), dataVariable+"="+settings.Data, outVariable+"="+settings.Out)
	progress, err := child.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, child.Start())
	heard := false
	for lines := bufio.NewScanner(progress); !heard && lines.Scan(); {
		heard = lines.Text() == fmt.Sprint(step)
	}
	require.NoError(t, child.Process.Kill())
	require.ErrorContains(t, child.Wait(), "killed")
	require.True(t, heard)
}

func TestKilledDetectorResumesToTheSameBytes(t *testing.T) {
	if data := os.Getenv(dataVariable); data != "" {
		settings := everyPart(data, os.Getenv(outVariable))
		settings.Share = 0
		settings.Progress = func(done, _ int) { fmt.Println(done) }
		_, err := Train(t.Context(), settings)
		t.Fatal("the run was to be killed before its end:", err)
	}
	settings := everyPart(sceneFolder(t, scenes.Settings{}), t.TempDir())
	settings.Share = 0 // so that boxes are weighed too
	_, err := Train(t.Context(), settings)
	require.NoError(t, err)
	want := files(t, settings.Out)
	require.Contains(t, want, "boxes.csv")

	settings.Out = t.TempDir()
	kill(t, settings, 1)  // before any checkpoint
	kill(t, settings, 6)  // about when one is written
	kill(t, settings, 10) // about the last
	_, err = Train(t.Context(), settings)
	require.NoError(t, err)
	got := files(t, settings.Out)
	require.ElementsMatch(t, slices.Collect(maps.Keys(want)), slices.Collect(maps.Keys(got)))
	for name := range want {
		require.True(t, want[name] == got[name], "%s differs", name)
	}
}

// A limit on the size of files fails a write halfway, as a full disk does.
func TestFullDiskLeavesTheLastCheckpointWhole(t *testing.T) {
	settings := everyPart(sceneFolder(t, scenes.Settings{}), t.TempDir())
	interrupt(t, settings, 2)
	before := files(t, settings.Out)

	var roomy syscall.Rlimit
	require.NoError(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &roomy))
	require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 1 << 20, Max: roomy.Max}))
	_, err := Train(t.Context(), settings)
	require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &roomy))
	require.ErrorIs(t, err, syscall.EFBIG)
	require.ErrorContains(t, err, checkpointFile)

	after := files(t, settings.Out)
	for name := range after { // the log has gone on, but no draft is left
		require.True(t, before[name] != "" || filepath.Dir(name) == eventsFolder || name == curvesFile, name)
	}
	require.True(t, before[checkpointFile] == after[checkpointFile])
	interrupt(t, settings, 3)
}

func TestSecondRunIsKeptOutOfABusyFolder(t *testing.T) {
	settings := small(t)
	second := settings
	settings.Progress = func(done, _ int) {
		if second.Resume = done == 2; done <= 2 { // there is no checkpoint yet
			_, err := Train(t.Context(), second)
			require.ErrorContains(t, err, "another run is writing to "+settings.Out)
		}
	}
	_, err := Train(t.Context(), settings)
	require.NoError(t, err)
}
