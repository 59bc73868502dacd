package serve

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/go-spl/spl/online"
	"github.com/go-spl/spl/sampler"
)

// message writes a request as docs/protocol.md says. Its arrays are names and slices in turn.
func message(call, settings string, arrays ...any) []byte {
	var described []string
	var data []byte
	for pair := range slices.Chunk(arrays, 2) {
		before := len(data)
		data, _ = binary.Append(data, binary.LittleEndian, pair[1])
		described = append(described, fmt.Sprintf(`{"name": %q, "type": %q, "bytes": %d}`, pair[0], fmt.Sprintf("%T", pair[1])[2:], len(data)-before))
	}
	line := fmt.Appendf(nil, `{"version": 1, "call": %q, "settings": {%s}, "arrays": [%s]}`+"\n", call, settings, strings.Join(described, ", "))
	return append(line, data...)
}

func readReplies(t testing.TB, out io.Reader) (replies []reply) {
	for in := bufio.NewReader(out); ; {
		line, err := in.ReadBytes('\n')
		if len(line) == 0 {
			return replies
		}
		var r reply
		require.NoError(t, err)
		require.NoError(t, json.Unmarshal(line, &r))
		for i, a := range r.Arrays {
			r.Arrays[i].data = make([]byte, a.Bytes)
			_, err = io.ReadFull(in, r.Arrays[i].data)
			require.NoError(t, err)
		}
		replies = append(replies, r)
	}
}

// talk runs one session, and returns a reply for each request.
func talk(t testing.TB, requests ...[]byte) []reply {
	var out bytes.Buffer
	require.NoError(t, Run(t.Context(), bytes.NewReader(slices.Concat(requests...)), &out))
	replies := readReplies(t, &out)
	require.Len(t, replies, len(requests))
	return replies
}

// last returns the last reply of a session in which nothing fails.
func last(t testing.TB, requests ...[]byte) reply {
	replies := talk(t, requests...)
	for _, r := range replies {
		require.Empty(t, r.Error)
	}
	return replies[len(replies)-1]
}

func values[T float32 | int64](t testing.TB, r reply, name string) []T {
	a := (&request{Arrays: slices.Clone(r.Arrays)}).take(name)
	all := make([]T, len(a.data)/binary.Size(T(0)))
	require.Equal(t, fmt.Sprintf("%T", T(0)), a.Type)
	_, err := binary.Decode(a.data, binary.LittleEndian, all)
	require.NoError(t, err)
	return all
}

const samples, classes, batch = 60, 4, 10

var (
	openClassifier = message("table.open", `"samples": 60, "classes": 4, "steps": 40`)
	getWeights     = message("table.weights", "")
)

// classifierSteps returns so many steps from the first, in which every fifth label is wrong.
func classifierSteps(from, to int) (ids, labels []int32, logits []float32) {
	for k := from * batch; k < to*batch; k++ {
		id, rng := k%samples, rand.New(rand.NewPCG(1, uint64(k)))
		ids, labels = append(ids, int32(id)), append(labels, int32((id+map[bool]int{true: 1}[id%5 == 0])%classes))
		for class := range classes {
			logits = append(logits, map[bool]float32{true: 6}[class == id%classes]+rng.Float32())
		}
	}
	return ids, labels, logits
}

func reportSteps(from, to int) []byte {
	ids, labels, logits := classifierSteps(from, to)
	return message("table.report", "", "ids", ids, "ids_counts", slices.Repeat([]int32{batch}, to-from), "labels", labels, "logits", logits)
}

func ints(values []int32) (all []int) {
	for _, v := range values {
		all = append(all, int(v))
	}
	return all
}

func TestStepsGiveTheTablesWeightsHoweverTheyAreGathered(t *testing.T) {
	table, err := online.NewTable(samples, online.Classifier(classes, online.Plan{Samples: samples, Batch: batch, Steps: 40}))
	require.NoError(t, err)
	for step := range 40 {
		ids, labels, logits := classifierSteps(step, step+1)
		require.NoError(t, table.ReportLogits(ints(ids), logits, ints(labels)))
	}
	require.Less(t, table.Admitted(), 0.9)
	for _, gathered := range []int{1, 7, 40} {
		requests := [][]byte{openClassifier}
		for from := 0; from < 40; from += gathered {
			requests = append(requests, reportSteps(from, min(from+gathered, 40)))
		}
		assert.InDeltaSlice(t, table.State().Weights, values[float32](t, last(t, append(requests, getWeights)...), "weights"), 1e-7)
	}
}

func TestDueCountsDownToEachVStep(t *testing.T) {
	var got [][2]float64
	for _, r := range talk(t, openClassifier, reportSteps(0, 1), reportSteps(1, 19), reportSteps(19, 20), reportSteps(20, 28)) {
		got = append(got, [2]float64{r.Results["due"], r.Results["v_steps"]})
	}
	assert.Equal(t, [][2]float64{{1, 0}, {19, 0}, {1, 0}, {6, 1}, {4, 2}}, got)
}

func TestBadRequestsAreNamedAndChangeNothing(t *testing.T) {
	ids, labels, logits := classifierSteps(21, 40)
	logits[len(logits)-1] = float32(math.NaN()) // after several v-steps
	one := []int32{0}
	want := values[float32](t, last(t, openClassifier, reportSteps(0, 40), getWeights), "weights")
	for words, bad := range map[string][]byte{
		"one line of JSON":             []byte("hello\n"),
		"protocol version 2":           []byte(`{"version": 2, "call": "table.weights"}` + "\n"),
		`unknown call "table.close"`:   message("table.close", "", "ids", one),
		`unknown field "colour"`:       message("table.open", `"samples": 5, "colour": 1`),
		"samples is 0":                 message("table.open", ""),
		"samples is 10000000000":       message("table.open", `"samples": 10000000000`),
		"groups has 1 entries":         message("table.open", `"samples": 5`, "groups", one),
		"a cutoff or a share":          message("table.open", `"samples": 5, "cutoff": 1, "share": 0.5`),
		"gamma needs a regularizer":    message("table.open", `"samples": 5, "gamma": 1`),
		"call sampler.open first":      message("sampler.next", ""),
		`the array "id"`:               message("table.report", "", "id", one),
		"must be int32 or int64":       message("table.report", "", "ids", []float32{0}),
		"ids_counts holds -1":          message("table.report", "", "ids", one, "ids_counts", []int32{-1, 2}),
		"logits has 3 values":          message("table.report", "", "ids", one, "labels", one, "logits", logits[:3]),
		"id 60 is not in the table":    message("table.report", "", "ids", []int32{60}, "labels", one, "logits", logits[:4]),
		"the label 4":                  message("table.report", "", "ids", one, "labels", []int32{4}, "logits", logits[:4]),
		"one table takes one kind":     message("table.report", "", "ids", one, "losses", one),
		"NaN":                          message("table.report", "", "ids", ids, "ids_counts", slices.Repeat([]int32{batch}, 19), "labels", labels, "logits", logits),
		"not the state of a table":     message("table.restore", "", "state", []uint8("{}")),
		"format version 2":             message("table.restore", "", "state", []uint8(`{"format": "spl-table", "version": 2}`)),
		"steps must be a whole number": message("table.open", `"samples": 5, "steps": 10.0`),
		"judged must be a list":        message("table.open", `"samples": 5, "judged": "box"`),
		"it must be uint8":             message("table.review", "", "pixels", []float32{1, 1, 1}),
		"pixels has 1 bytes more":      message("table.review", fmt.Sprintf(`"folder": %q`, t.TempDir()), "images", []int32{0, 1, 1}, "pixels", []uint8{1, 2, 3, 255}),
		"x needs a row for each y":     message("fit", "", "x", []float64{1, 2, 3}, "y", []float64{1, 2}),
	} {
		replies := talk(t, openClassifier, reportSteps(0, 21), bad, reportSteps(21, 40), getWeights)
		assert.Contains(t, replies[2].Error, words)
		assert.Equal(t, want, values[float32](t, replies[4], "weights"), words)
	}
}

func TestTermsThatCannotBeJudgedAreRefusedAtOnce(t *testing.T) {
	report := message("table.report", `"terms": ["box", "class"]`, "ids", []int32{3}, "terms", []float32{-1, 1})
	refusal := func(judged string) string {
		return talk(t, message("table.open", `"samples": 5, "judged": `+judged), report)[1].Error
	}
	assert.Contains(t, refusal(`["mask"]`), `judged names the term "mask"`)
	assert.Contains(t, refusal(`null`), `the term "box" is -1 for id 3`)
	assert.Empty(t, refusal(`["class"]`))
}

func TestAShareOrACurriculumOpensWithinTheRunOnAnySchedule(t *testing.T) {
	var ids []int32
	var losses []float32
	for k := range 100 * batch {
		ids, losses = append(ids, int32(k%samples)), append(losses, float32(1+k%samples))
	}
	report := message("table.report", "", "ids", ids, "ids_counts", slices.Repeat([]int32{batch}, 100), "losses", losses)
	for _, schedule := range []string{`"warm_up": 10`, `"warm_up": 10, "every": 1`, `"warm_up": 10, "every": 30`, `"warm_up": 500`} {
		admitted := func(rule string, arrays ...any) (sum float32) {
			open := message("table.open", `"samples": 60, "steps": 100, `+schedule+", "+rule, arrays...)
			for _, v := range values[float32](t, last(t, open, report, getWeights), "weights") {
				sum += v
			}
			return sum
		}
		assert.GreaterOrEqual(t, admitted(`"share": 0.9`), float32(54), schedule)
		assert.InDelta(t, samples, admitted(`"cutoff": 99`, "curriculum", losses[:samples]), 1e-3, schedule)
	}
}

func TestAVStepThatFailsIsUndone(t *testing.T) {
	report := func(loss float32) []byte {
		return message("table.report", "", "ids", []int32{0}, "losses", []float32{loss})
	}
	save := message("table.save", "")
	replies := talk(t, message("table.open", `"samples": 1, "warm_up": 2, "cutoff": 1`), report(0), save, report(5), save)
	assert.Contains(t, replies[3].Error, "admits no sample")
	before, err := decodeState(replies[2].Arrays[0].data)
	require.NoError(t, err)
	after, err := decodeState(replies[4].Arrays[0].data)
	require.NoError(t, err)
	assert.Equal(t, before, after)
}

func TestAStreamThatCannotBeFollowedEndsTheSession(t *testing.T) {
	for words, input := range map[string]string{
		"unexpected EOF":         `{"arrays": [{"name": "x", "bytes": 4000000000}]}` + "\nab",
		"has -1 bytes":           `{"arrays": [{"name": "x", "bytes": -1}]}` + "\n",
		"must be a whole number": `{"arrays": [{"name": "x", "bytes": 2.0}]}` + "\nab",
		"over the limit ":        strings.Repeat("[", 2*maxHeader),
	} {
		var out bytes.Buffer
		assert.ErrorContains(t, Run(t.Context(), strings.NewReader(input), &out), words)
		assert.Contains(t, readReplies(t, &out)[0].Error, words)
	}
}

func TestASavedTableGoesOnExactly(t *testing.T) {
	want := last(t, openClassifier, reportSteps(0, 40), getWeights)
	for _, step := range []int{0, 5, 23} {
		saved := last(t, openClassifier, reportSteps(0, step), message("table.save", ""))
		assert.Equal(t, want, last(t, openClassifier, message("table.restore", "", "state", saved.Arrays[0].data), reportSteps(step, 40), getWeights))
	}
}

// The sample is a table after reportSteps(0, 23).
func TestVersion1OfTheStateOpens(t *testing.T) {
	state, err := os.ReadFile("testdata/table-v1.state")
	require.NoError(t, err)
	restore := message("table.restore", "", "state", state)
	for _, goOn := range [][]byte{reportSteps(23, 23), reportSteps(23, 40)} {
		for id, v := range values[float32](t, last(t, openClassifier, restore, goOn, getWeights), "weights") {
			assert.Equal(t, id%5 == 0, v < 0.5, id)
		}
	}
}

func TestTheSamplerIsThePackages(t *testing.T) {
	var examples sampler.Examples
	examples.Add(3, 0, 0)
	examples.Add(1)
	examples.Add(2, 1)
	s, err := sampler.New(&examples, sampler.Settings{Seed: 7, Batch: 5, Worker: 1, Workers: 2})
	require.NoError(t, err)
	var want []int64
	for _, id := range s.Next(s.Next(nil)) {
		want = append(want, int64(id))
	}
	got := last(t, message("sampler.open", `"samples": 3, "seed": 7, "batch": 5, "worker": 1, "workers": 2`,
		"difficulty", []int64{3, 1, 2}, "classes", []int32{0, 0, 1}, "classes_counts", []int32{2, 0, 1}), message("sampler.next", `"batches": 2`))
	assert.Equal(t, want, values[int64](t, got, "ids"))
	assert.Equal(t, []int64{2, 3}, values[int64](t, got, "ids_counts"))
}

// FuzzRequests needs every input to get well-formed replies, and no panic.
func FuzzRequests(f *testing.F) {
	f.Add(reportSteps(0, 3))
	f.Add(append(message("table.report", `"terms": ["a", "b"]`, "ids", []int32{1}, "terms", []float32{1, 2}), message("table.findings", "")...))
	f.Add(append(message("sampler.open", `"samples": 2`, "difficulty", []float32{1, 2}), message("sampler.next", `"batches": 2`)...))
	f.Add(message("fit", "", "x", []float32{1, 2, 3, 4}, "y", []float32{1, 2, 3, 9}))
	large := regexp.MustCompile(`\d{5}|(?i)review`)
	f.Fuzz(func(t *testing.T, input []byte) {
		if large.Match(input) {
			t.Skip("it may ask for gigabytes, or write files")
		}
		var out bytes.Buffer
		_ = Run(t.Context(), bytes.NewReader(slices.Concat(openClassifier, input)), &out)
		require.NotEmpty(t, readReplies(t, &out))
	})
}

// BenchmarkEpoch reports a million samples, with their v-step.
func BenchmarkEpoch(b *testing.B) {
	const n, k, size = 1_000_000, 10, 125
	rng, ids, labels, logits := rand.New(rand.NewPCG(1, 1)), make([]int32, n), make([]int32, n), make([]float32, n*k)
	for i, id := range rng.Perm(n) {
		ids[i], labels[i] = int32(id), int32(id%k)
		for class := range k {
			logits[i*k+class] = float32(rng.NormFloat64())
		}
		logits[i*k+(id+map[bool]int{true: 1}[id%7 == 0])%k] += 5
	}
	report := message("table.report", "", "ids", ids, "ids_counts", slices.Repeat([]int32{size}, n/size), "labels", labels, "logits", logits)
	requests := [][]byte{message("table.open", fmt.Sprintf(`"samples": %d, "classes": %d, "warm_up": %d`, n, k, n/size)), report, report, report, getWeights}
	for b.Loop() {
		last(b, requests...)
	}
	b.ReportMetric(float64(b.Elapsed())/float64(3*n*b.N), "ns/sample")
}
