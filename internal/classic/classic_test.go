package classic

import (
	"bytes"
	"encoding/csv"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTablesHaveTheirPublishedSizes(t *testing.T) {
	sizes := map[string][2]int{}
	for _, table := range Tables() {
		records, err := csv.NewReader(bytes.NewReader(table.CSV)).ReadAll()
		require.NoError(t, err)
		sizes[table.Name] = [2]int{len(records) - 1, len(records[0]) - 1} // less the header and the response
	}
	require.Equal(t, map[string][2]int{"starsCYG": {47, 1}, "phones": {24, 1}, "hbk": {75, 3}, "stackloss": {21, 3}}, sizes)
}
