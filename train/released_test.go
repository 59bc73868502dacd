package train_test

import (
	"github.com/go-spl/spl/mm"
	"github.com/go-spl/spl/train"
)

// This file uses every released name of the types that moved to package online, with
// its released type. apidiff cannot see through their aliases, so the compiler checks them.

type ownJudge struct{}

func (ownJudge) Losses([]float64, *train.TableState) error { return nil }

var (
	_ func(int, train.TableSettings) (*train.Table, error) = train.NewTable

	_ interface {
		Admitted() float64
		Report([]int, []float32) error
		Restore(train.TableState) error
		State() train.TableState
		Weights([]float32, []int) error
	} = &train.Table{}

	_ interface {
		train.Judge
		Deviations(*train.TableState) (map[string][]float64, error)
	} = train.Spread{Terms: []string{}, Margins: map[string]float64{}, Optional: []string{}, Objects: [][]int{}}

	_ mm.Pace = train.Disputed{Few: float64(0), Many: float64(0), Lenient: float64(0)}

	_ = train.Judge.Losses
	_ = map[train.TableSettings]train.Disputed{} // both can be compared
	_ = map[train.Disputed]bool{}

	_ = train.Settings{
		Judge: train.Judge(ownJudge{}),
		Table: train.TableSettings{Weigher: mm.Weigher(nil), Pace: mm.Pace(nil), WarmUp: int(0), Every: int(0), Opening: int(0)},
	}
	_ = train.State{Table: train.TableState{
		Losses: []float64{}, Weights: []float64{}, Seen: []bool{}, Steps: int(0), Reported: int(0), Paces: int(0), Lambda: float64(0),
		VSteps: int(0), Settled: false, PaceDone: false, Terms: map[string][]float64{}, Visited: []int{}, Draws: []int{},
	}}
)
