package main

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestLayouts(t *testing.T) {
	table := idalloc(t, "", "layouts").stdout
	require.Regexp(t, `snowflake +1ms +4,096,000 +2020-03-27 +2089-12-01 +version:1,time:41,worker:10,sequence:12`, table)
	require.Regexp(t, `vesta --type 1 +1ms +1,024,000`, table)

	var reports []layoutReport
	require.NoError(t, json.Unmarshal([]byte(idalloc(t, "", "layouts", "--json", "epoch=2026-01-01,tick=2s,time:4,sequence:3").stdout), &reports))
	require.Equal(t, []layoutReport{{
		Layout: "custom", Definition: "epoch=1767225600000,tick=2s,time:4,sequence:3",
		Fields: []fieldReport{{"time", 4}, {"sequence", 3}}, TickMillis: 2000, IDsPerSecond: 4,
		Epoch: "2026-01-01T00:00:00.000Z", End: "2026-01-01T00:00:32.000Z",
	}}, reports)
	requireMisuse(t, map[string]string{"layouts time:41": "no epoch"})
}
