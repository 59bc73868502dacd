package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A search for cats put a car third, and a cat seventh.
var searchIDs = strings.Fields("cat1 1.10 =car cat3 1.1 van1 cat4 car2 bus1 van2 car3 bus2")

// searchTable writes a table with a row for each id, the last first.
func searchTable(t *testing.T, header string, values ...float64) string {
	text := header + "\n"
	for i, id := range slices.Backward(searchIDs) {
		text += fmt.Sprintf("%s,%v\n", id, values[i])
	}
	return searchFile(t, text)
}

func searchFile(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "table.csv")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func furTable(t *testing.T) string {
	return searchTable(t, "ID,fur", 9, 8, 1, 9, 2, 1, 8, 0, 1, 2, 1, 0)
}

func TestRerankJoinsByID(t *testing.T) {
	fur, roads := furTable(t), searchTable(t, "id,roads", 0, 1, 7, 0, 9, 8, 1, 8, 9, 7, 8, 9)
	for _, ranking := range [][]string{
		{searchTable(t, "id,score", 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1)},
		{searchTable(t, "id,Rank", 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12), "--standardize"},
		{searchTable(t, "id,distance", 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12), "--rank", "distance", "--paces", "0"},
		{"-"},
	} {
		got := splJSON[rerankJSON](t, "id\n"+strings.Join(searchIDs, "\n"), slices.Concat([]string{"rerank"}, ranking, []string{fur, roads, "--positives", "3"})...)
		firstRanks := map[string]int{}
		for _, item := range got.Ranking[:4] {
			firstRanks[item.ID] = item.FirstRank
		}
		assert.Equal(t, map[string]int{"cat1": 1, "1.10": 2, "cat3": 4, "cat4": 7}, firstRanks, ranking)
	}
}

func TestRerankWritesTextAsTextAndKeepsAnOrder(t *testing.T) {
	ranking, out := searchTable(t, "id,rank", 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12), filepath.Join(t.TempDir(), "new.csv")
	weight := func(more ...string) (weights map[string]float64) {
		weights = map[string]float64{}
		for _, item := range splJSON[rerankJSON](t, "", append([]string{"rerank", ranking, furTable(t), "--out", out}, more...)...).Ranking {
			weights[item.ID] = item.Weight
		}
		return weights
	}
	free, ordered := weight(), weight("--order", searchFile(t, "from,to\n=car,bus2\n"))
	assert.Less(t, free["=car"], free["bus2"])
	assert.GreaterOrEqual(t, ordered["=car"], ordered["bus2"])
	written, err := os.ReadFile(out)
	require.NoError(t, err)
	assert.Contains(t, string(written), "rank,id,score,first_rank,relevant,weight\n1,cat1,")
	assert.Contains(t, string(written), ",'=car,")
}

func TestRerankWarnsOfDoubtfulFeatures(t *testing.T) {
	ranking := searchFile(t, "id,score\na,3\nb,2\nc,1\n")
	warnings := func(features string, more ...string) string {
		got := splJSON[rerankJSON](t, "", append([]string{"rerank", ranking, searchFile(t, features)}, more...)...)
		return strings.Join(got.Warnings, "\n")
	}
	const unlike = "id,red,bytes\na,0.9,5000\nb,0.2,7000\nc,0.1,100\n"
	assert.Contains(t, warnings(unlike), `"bytes" has over 99%`)
	assert.Empty(t, warnings(unlike, "--standardize", "--regularizer", "mcp", "--gamma", "2"))
	assert.Empty(t, warnings("id,red,one\na,9,1\nb,2,1\nc,1,1\n"))
	assert.Contains(t, warnings("id,Score,red\na,3,9\nb,2,2\nc,1,1\n"), `"Score" is named like a ranking`)
}

func TestRerankRefusals(t *testing.T) {
	ranking, fur := searchFile(t, "id,score\ncat1,2\nvan1,1\n"), furTable(t)
	for message, args := range map[string][]string{
		`no row for the id "van1"`:        {ranking, searchFile(t, "id,x\ncat1,1\nbus,2\n")},
		`rows 1 and 2 both have the id`:   {ranking, searchFile(t, "id,x\ncat1,1\ncat1,2\n")},
		"row 2 has no id":                 {ranking, searchFile(t, "id,x\ncat1,1\n,2\n")},
		`row 2, column "x"`:               {ranking, searchFile(t, "id,x\ncat1,1\nvan1,NaN\n")},
		"(see --exclude)":                 {ranking, searchFile(t, "id,x,kind\ncat1,1,cat\nvan1,2,van\n")},
		"no column of features":           {ranking, fur, "--exclude", "fur"},
		`the column "tail"`:               {ranking, fur, "--exclude", "tail"},
		"(see --id)":                      {ranking, searchFile(t, "file,x\ncat1,1\nvan1,2\n")},
		"name one with --score":           {fur, fur},
		"all equal":                       {searchFile(t, "id,score\ncat1,1\nvan1,1\n"), fur},
		"--out would overwrite the input": {ranking, fur, "--out", fur},
		"only one table can come":         {"-", fur, "-"},
		"--gamma is -1":                   {ranking, fur, "--regularizer", "mcp", "--gamma=-1"},
		"each of --growth":                {ranking, fur, "--paces", "0", "--regularizer", "hard"},
		"--cost is 0":                     {ranking, fur, "--cost", "0"},
		"--order needs at least one pace": {ranking, fur, "--paces", "0", "--order", fur},
	} {
		requireFailure(t, spl(t, "", append([]string{"rerank"}, args...)...), message)
	}
}
