package online

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestCommonMixUpsGetTheLowerCutoff(t *testing.T) {
	judge, table := Pairs{Classes: 3}, State{Terms: map[string][]float64{}}
	add := func(images, label int, first, second float64, seen bool) (id int) {
		for range images {
			table.Labels, table.Seen = append(table.Labels, label), append(table.Seen, seen)
			for term, value := range map[string]float64{hingeTerm: 2, firstTerm: first, secondTerm: second} {
				table.Terms[term] = append(table.Terms[term], value)
			}
		}
		return len(table.Labels) - 1
	}
	// With one added to each pair, label 0 has 8 of class 0's 10, 4 of class 1's 10, and 2 of class 2's 20.
	agreed, common, rare := add(7, 0, 0, 1, true), add(3, 0, 1, 0, true), add(1, 0, 2, 0, true)
	distrusted := add(4, 1, 1, 0, true) // label 1 has 5 of class 1's 10, and 1 of class 0's
	add(16, 2, 2, 0, true)
	add(50, 0, 0, 0, false)

	losses := make([]float64, len(table.Labels))
	require.NoError(t, judge.Losses(losses, &table))
	require.InDelta(t, 2/(1+0.512*math.Log(2)), losses[common], 1e-12)
	require.InDelta(t, 2/(1+0.512*math.Log(8)), losses[rare], 1e-12)
	require.Equal(t, losses[common], losses[agreed], "the rival of a label that leads is the second class")
	require.InDelta(t, 2/(1+0.3*math.Log(5)), losses[distrusted], 1e-12, "0.5³ is under the least lead")

	delete(table.Terms, secondTerm)
	require.ErrorContains(t, judge.Losses(losses, &table), "lacks the terms")
}

func TestLogitsBecomeHingeLossesAndBadOnesChangeNothing(t *testing.T) {
	table := newTable(t, 3, Settings{Judge: Pairs{Classes: 3}})
	require.NoError(t, table.ReportLogits([]int{2, 0}, []float32{1, 4, 2, 5, 0, 3}, []int{0, 0}))
	before := table.State()
	require.Equal(t, map[string][]float64{hingeTerm: {0, 0, 4}, firstTerm: {0, 0, 1}, secondTerm: {2, 0, 2}}, before.Terms)

	nan := float32(math.NaN())
	require.ErrorContains(t, table.ReportLogits([]int{1}, []float32{1, 2, 3}, []int{3}), "id 1 has the label 3")
	require.ErrorContains(t, table.ReportLogits([]int{1, 2}, []float32{1, 2, 3}, []int{0, 0}), "2 ids, 2 labels and 3 logits")
	require.ErrorContains(t, table.ReportLogits([]int{1}, []float32{1, nan, 3}, []int{0}), "index 1 is NaN")
	require.ErrorContains(t, table.ReportTerms([]int{1}, map[string][]float32{"box": {1}}), "the run so far has had")
	require.Equal(t, before, table.State())
}
