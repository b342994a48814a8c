package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestNextReservesExactlyWhatItPrints(t *testing.T) {
	useSQLite(t)
	require.Equal(t, outcome{stdout: "1\n2\n3\n4\n5\n"}, idalloc(t, "", "next", "orders", "--create", "-n", "5"))
	require.Equal(t, outcome{stdout: "6\n"}, idalloc(t, "", "next", "ORDERS", "--create"))
	require.True(t, strings.HasSuffix(idalloc(t, "", "next", "orders", "-n", "20,000").stdout, "\n20005\n20006\n"))
	require.Equal(t, outcome{stdout: `{"id":"20007"}` + "\n"}, idalloc(t, "", "--json", "next", "orders"))
	require.Equal(t, "20008\n20009\n", idalloc(t, "", "next", "orders", "-n", "02", "--every", "1ms").stdout)
}

func TestNextPrintsARangeAsFirstAndLast(t *testing.T) {
	useSQLite(t)
	require.Equal(t, outcome{stdout: "1 500\n"}, idalloc(t, "", "next", "orders", "--create", "--range", "-n", "500"))
	require.Equal(t, outcome{stdout: "501 501\n"}, idalloc(t, "", "next", "ORDERS", "--range"))
	require.JSONEq(t, `{"first": "502", "last": "10000000501", "increment_by": "1", "count": 10000000000}`,
		idalloc(t, "", "next", "orders", "--range", "-n", "10,000,000,000", "--json").stdout)

	idalloc(t, "", "create", "odd", "--increment-by", "2", "--max-value", "9")
	tooMany := idalloc(t, "", "next", "odd", "--range", "-n", "6")
	require.Equal(t, exitFailure, tooMany.code)
	require.Contains(t, tooMany.stderr, "has 5 numbers left, not 6")
	all := idalloc(t, "", "next", "odd", "--range", "-n", "5")
	require.Equal(t, "1 9\n", all.stdout)
	require.Contains(t, all.stderr, "steps of 2")
}

func TestMistakesGetOneLineAndChangeNothing(t *testing.T) {
	path := useSQLite(t)
	for _, c := range []struct {
		code int
		want string
		args []string
	}{
		{exitUsage, "give one sequence name", []string{"next"}},
		{exitUsage, "use 1 to 128", []string{"next", "", "--create"}},
		{exitUsage, "from 1 to 10000000000", []string{"next", "s", "--create", "-n", "0"}},
		{exitUsage, "from 1 to 10000000000", []string{"next", "s", "--create", "-n", "1,5"}},
		{exitUsage, "from 1 to 10000000000", []string{"next", "s", "--create", "-n", "10000000001"}},
		{exitUsage, "positive interval", []string{"next", "s", "--create", "--every", "0s"}},
		{exitUsage, "leave out --every", []string{"next", "s", "--create", "--range", "--every", "1s"}},
		{exitUsage, "the DSN is empty", []string{"next", "s", "--create", "--dsn", ""}},
		{exitUsage, "write sqlite:PATH", []string{"next", "s", "--create", "--dsn", "sqlite:"}},
		{exitUsage, "are for MySQL", []string{"next", "s", "--create", "--tls-ca", "ca.pem"}},
		{exitUsage, "give that with --dsn", []string{"next", "app:hunter2@tcp(db)/shop"}},
		{exitUsage, "unknown command", []string{"migrate", "app:hunter2@tcp(db)/shop"}},
		{exitUsage, "unknown shorthand", []string{"next", "s", "-dsn=mysql://app:hunter2@db/shop"}},
		{exitUsage, "try next", []string{"nxt"}},
		{exitFailure, "needs a file", []string{"next", "s", "--create", "--dsn", "sqlite::memory:"}},
		{exitFailure, "--create", []string{"next", "s"}},
	} {
		got := idalloc(t, "", c.args...)
		require.Equal(t, c.code, got.code, c.args)
		require.Contains(t, got.stderr, c.want, c.args)
		require.NotContains(t, got.stderr, "hunter2")
		require.Equal(t, 1, strings.Count(got.stderr, "\n"), got.stderr)
		require.Empty(t, got.stdout)
		require.NoFileExists(t, path)
	}
}
