package main

import (
	"database/sql"
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/allocator/sqlite"
)

func seriesOK(t *testing.T, line string) string {
	t.Helper()
	got := idalloc(t, "", strings.Fields(line)...)
	require.Zero(t, got.code, "%s: %s", line, got.stderr)
	return got.stdout
}

func TestSeriesFromCreateToShow(t *testing.T) {
	useSQLite(t)
	seriesOK(t, "series create so --format SO-{yyyy}{mm}{dd}-{n:6} --tz America/Sao_Paulo")
	created := seriesOK(t, "series create so:2 --format {n:3}&{YYYY} --tz utc+8 --reset NEVER --start 1,000 --json")
	assert.Regexp(t, `"example": ?"1000`, created, "the example is no number that was skipped")

	assert.Equal(t, "SO-20260214-000001\nSO-20260214-000002\n", seriesOK(t, "series next so -n 2 --at 2026-02-14"))
	assert.Equal(t, "SO-20260214-000003\n", seriesOK(t, "series next SO --at 2026-02-15T02:59:59Z"))
	assert.Equal(t, "SO-20181104-000001\n", seriesOK(t, "series next so --at 2018/11/4"), "that day had no midnight")
	assert.Equal(t, `{"number":"1000&2020"}`+"\n", seriesOK(t, "series next so:2 --at 2020-01-01 --json"))

	var shown seriesStatus
	require.NoError(t, json.Unmarshal([]byte(seriesOK(t, "series show so --json")), &shown))
	assert.Equal(t, []periodStatus{{"2026-02-14", "_series:so:2026-02-14", 4}, {"2018-11-04", "_series:so:2018-11-04", 2}}, shown.Periods)
	assert.Regexp(t, `(?s)zone +America/Sao_Paulo.*2026-02-14 +4 `, seriesOK(t, "series show so"))
	assert.Regexp(t, `(?s)so +SO-.* day +SO-\d{8}-000001\nso:2 .* \+08:00 +never`, seriesOK(t, "series list"))
	assert.Regexp(t, `^SO-\d{8}-000001\n$`, seriesOK(t, "series next so"))
	assert.JSONEq(t, "[]", seriesOK(t, "list --json"), "periods do not flood the list of sequences")
}

func TestSeriesWithAFiscalYear(t *testing.T) {
	useSQLite(t)
	created := idalloc(t, "", "series", "create", "inv", "--format", "{'DD'}/{fy}-{fy+1}/{n:5}", "--year-starts", "April 1", "--tz", "Asia/Kolkata")
	assert.Contains(t, created.stderr, "each year on 1 April in Asia/Kolkata")
	assert.Equal(t, "DD/25-26/00001\n", seriesOK(t, "series next inv --at 2025-04-01"))
	assert.Equal(t, "DD/25-26/00002\n", seriesOK(t, "series next inv --at 2026-03-31T18:29:59Z"))
	assert.Equal(t, "DD/26-27/00001\n", seriesOK(t, "series next inv --at 2026-03-31T18:30:00Z"))
	assert.Regexp(t, `year_starts +04-01\n`, seriesOK(t, "series show inv"))
}

func TestSeriesMistakes(t *testing.T) {
	useSQLite(t)
	seriesOK(t, "series create so --format {yyyy}{mm}{dd}{n:6}")
	seriesOK(t, "series next so --at 2026-02-14")
	for _, c := range []struct {
		line, reason string
		code         int
	}{
		{"series create x", `"format" not set`, exitUsage},
		{"series create x --format {yyyy}{dd}{n}", "without the month", exitUsage},
		{"series create x --format {n} --tz Asia/Beijing", "unknown time zone", exitUsage},
		{"series create x --format {n} --tz local", "differs from one machine", exitUsage},
		{"series create x --format {n} --reset week", "use day, month, year or never", exitUsage},
		{"series create x --format {n} --failover-gap 0", "whole number from 1", exitUsage},
		{"series create x --format INV-%Y%m-{n}", "write INV-{yyyy}{mm}-{n}", exitUsage},
		{"series create x --format {yyyy}{n} --year-starts 04-01", "add {fy}", exitUsage},
		{"series create SO --format {n}", "exists already", exitFailure},
		{"series next x", `no such series "x"`, exitFailure},
		{"series show x", `no such series "x"`, exitFailure},
		{"series next so --at 14.02.2026", "year first", exitUsage},
		{"series next so --at 2999-01-01", "up to the next period", exitFailure},
		{"create _series:so:2026-02-15", "belong to series", exitUsage},
		{"next _SERIES:so:2026-02-15 --create", "belong to series", exitFailure},
		{"alter _series:so:2026-02-14 --kind snowflake --fallback snowflake", "belongs to a series", exitFailure},
		{"alter _series:so:2026-02-14 --max-value 300 --cycle --yes", "belongs to a series", exitFailure},
		{"drop _series:so:2026-02-14 --yes", "belong to series", exitFailure},
	} {
		got := idalloc(t, "", strings.Fields(c.line)...)
		assert.Equal(t, c.code, got.code, c.line)
		assert.Contains(t, got.stderr, c.reason, c.line)
		assert.Empty(t, got.stdout, c.line)
	}
	assert.Regexp(t, `periods +1\n`, seriesOK(t, "series show so"))
}

func TestASeriesThatIsLostWithItsStartStaysClearOfTheOldNumbers(t *testing.T) {
	path := useSQLite(t)
	const create = "series create so --format SO-{n:6} --start "
	require.NotContains(t, succeed(t, create+"500001").stderr, "fence")
	ids, err := sqlite.Open(t.Context(), path)
	require.NoError(t, err)
	defer ids.Close()
	so, err := ids.Series(t.Context(), "so")
	require.NoError(t, err)
	draw := func() (number string, err error) {
		for i := 0; i < 5000 && err == nil; i++ {
			if number, err = so.Next(t.Context()); err == nil {
				require.GreaterOrEqual(t, number, "SO-500001")
			}
		}
		return number, err
	}
	_, err = draw()
	require.NoError(t, err)

	db, err := sql.Open("sqlite", path+"?_pragma=busy_timeout(10000)")
	require.NoError(t, err)
	defer db.Close()
	_, err = db.ExecContext(t.Context(), "DELETE FROM id_series; DELETE FROM id_alloc")
	require.NoError(t, err)
	succeed(t, "fence --yes")
	_, err = draw()
	require.ErrorContains(t, err, `no such series "so"`)

	require.Regexp(t, "idalloc advance .*_series:so:.* --by 100000", succeed(t, create+"600001").stderr)
	number, err := draw()
	require.NoError(t, err)
	require.Greater(t, number, "SO-600001")
}
