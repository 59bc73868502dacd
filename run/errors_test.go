package run

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/mm"
	"github.com/go-spl/spl/nn/xla"
	"github.com/go-spl/spl/run/internal/data"
)

func TestOutOfMemoryPointsToACheckpointOnlyIfThereIsOne(t *testing.T) {
	r := &runner{folder: folder(t.TempDir()), Data: &data.Data{Training: &data.Split{Set: &dataset.Set{}}}}
	require.Equal(t, xla.ErrOutOfMemory, r.explain(xla.ErrOutOfMemory))

	require.NoError(t, os.WriteFile(r.folder.path(checkpointFile), nil, 0o600))
	err := r.explain(xla.ErrOutOfMemory)
	require.ErrorIs(t, err, xla.ErrOutOfMemory)
	require.ErrorContains(t, err, "can be resumed")
}

func TestPriorThatAdmitsNobodyKeepsItsOwnAdvice(t *testing.T) {
	r := runner{Data: &data.Data{Training: &data.Split{Set: &dataset.Set{}}}}
	require.ErrorContains(t, r.explain(&mm.NoneAdmittedError{ByPrior: true}), "raise its budget")
}
