package main

import (
	"encoding/json"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestFenceAndWorkers(t *testing.T) {
	useSQLite(t)
	require.Zero(t, idalloc(t, "", "next", "orders", "--create", "--state-dir", t.TempDir()).code)
	require.Contains(t, idalloc(t, "", "workers").stdout, "1 held, 0 waiting, 1022 free")

	require.Contains(t, idalloc(t, "", "fence").stderr, "give --yes")
	refused := idalloc(t, "", "fence", "--skip", "9000000000000000")
	require.Equal(t, exitFailure, refused.code)
	require.Contains(t, refused.stderr, `may use up "orders"`)

	var fenced []fencedSequence
	require.NoError(t, json.Unmarshal([]byte(idalloc(t, "", "fence", "--skip", "1,000", "--json", "--yes").stdout), &fenced))
	require.Len(t, fenced, 1)
	require.EqualValues(t, 2, fenced[0].Before)
	require.InDelta(t, 1502, fenced[0].After, 500)
	require.Equal(t, strconv.FormatInt(fenced[0].After, 10)+"\n", idalloc(t, "", "next", "orders").stdout)
	require.Equal(t, "0 held, 1023 waiting, 0 free\n", idalloc(t, "", "workers").stdout)
}
