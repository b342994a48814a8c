package main

import (
	"encoding/json"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/internal/admin"
)

func TestFenceAndWorkers(t *testing.T) {
	useSQLite(t)
	require.Zero(t, idalloc(t, "", "next", "orders", "--create", "--state-dir", t.TempDir()).code)
	require.Contains(t, idalloc(t, "", "workers").stdout, "1 held, 0 waiting, 1022 free")

	require.Contains(t, idalloc(t, "", "fence").stderr, "give --yes")
	refused := idalloc(t, "", "fence", "--skip", "9000000000000000")
	require.Equal(t, exitFailure, refused.code)
	require.Contains(t, refused.stderr, `may use up "orders"`)

	var fenced []admin.Fenced
	require.NoError(t, json.Unmarshal([]byte(idalloc(t, "", "fence", "--skip", "1,000", "--json", "--yes").stdout), &fenced))
	require.Len(t, fenced, 1)
	require.EqualValues(t, 2, fenced[0].Before)
	require.InDelta(t, 1502, fenced[0].After, 500)
	require.Equal(t, strconv.FormatInt(fenced[0].After, 10)+"\n", idalloc(t, "", "next", "orders").stdout)
	require.Equal(t, "0 held, 1023 waiting, 0 free\n", idalloc(t, "", "workers").stdout)
}

func jumps(t *testing.T, args ...string) map[string]admin.Jump {
	t.Helper()
	got := idalloc(t, "", append([]string{"fence", "--dry-run", "--json"}, args...)...)
	require.Zero(t, got.code, got.stderr)
	var all []admin.Jump
	require.NoError(t, json.Unmarshal([]byte(got.stdout), &all))
	byName := map[string]admin.Jump{}
	for _, jump := range all {
		byName[jump.Name] = jump
	}
	return byName
}

func TestAFencesDryRunShowsEachJumpAndWhatWouldEnd(t *testing.T) {
	useSQLite(t)
	succeed(t, "create orders")
	succeed(t, "create inv --start 100000 --max-value 999999")
	succeed(t, "create pin --max-value 999999 --cycle")
	before := succeed(t, "list --json").stdout

	require.Equal(t, map[string]admin.Jump{
		"orders": {Name: "orders", MaxID: 1, Nearest: 1e11 + 1, Farthest: 2e11 + 1, Left: 1<<52 - 1, Ends: admin.GoesOn},
		"inv":    {Name: "inv", MaxID: 100_000, Nearest: 109_000, Farthest: 118_000, Left: 900_000, Ends: admin.GoesOn},
		"pin":    {Name: "pin", MaxID: 1, Nearest: 10_000, Farthest: 19_999, Left: 999_999, Ends: admin.GoesOn},
	}, jumps(t))
	require.Equal(t, admin.MayEnd, jumps(t, "--skip", "500000")["inv"].Ends)
	require.Equal(t, admin.WillEnd, jumps(t, "--skip", "900000")["inv"].Ends)
	require.Regexp(t, `inv +100000 +1000000 +1000000 +yes`, succeed(t, "fence --dry-run --skip 5000000000").stdout)
	require.Equal(t, before, succeed(t, "list --json").stdout)
	require.Equal(t, "0 held, 0 waiting, 1023 free\n", succeed(t, "workers").stdout)
}

func TestAFenceGivesSequencesSkipsOfTheirOwn(t *testing.T) {
	useSQLite(t)
	for _, name := range []string{"orders", "a=b", "inv"} {
		succeed(t, "create "+name)
	}
	position := func(name string) int64 { return jumps(t)[name].MaxID }

	require.Contains(t, succeed(t, "fence INV --skip 100 --yes").stderr, "left out: 2")
	require.InDelta(t, 151, position("inv"), 50)
	require.EqualValues(t, 1, position("orders"))

	succeed(t, "fence --skip Orders=1,000,000 --skip a=b=10 --skip 5000 --yes")
	require.InDelta(t, 1_500_001, position("orders"), 500_000)
	require.InDelta(t, 16, position("a=b"), 5)
	require.InDelta(t, 7651, position("inv"), 2550)

	before := succeed(t, "list --json").stdout
	for line, want := range map[string]string{
		"fence ordrs --yes":                     `no such sequence "ordrs"`,
		"fence --skip ordrs=5 --yes":            `no such sequence "ordrs"`,
		"fence --skip inv=5 --skip INV=6 --yes": "give it one skip",
		"fence --skip 5 --skip 6 --yes":         "write NAME=N",
		"fence --skip inv= --yes":               "give a whole number",
	} {
		got := idalloc(t, "", strings.Fields(line)...)
		require.NotZero(t, got.code, line)
		require.Contains(t, got.stderr, want)
	}
	require.Equal(t, before, succeed(t, "list --json").stdout)
}
