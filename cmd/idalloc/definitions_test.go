package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const exported = `sequences:
  events:
    kind: snowflake53
    step: 1000
    max_step: 100000000
    fallback: snowflake53
  Invoices:
    description: 'for: accounting'
    min_value: 100
    max_value: 999999
    step: 10
    max_step: 20
    fallback: none
    failover_gap: 5000
  orders:
    step: 1000
    max_step: 100000000
    fallback: snowflake53
series:
  so:
    format: SO-{yyyy}{mm}{dd}-{n:6}
    zone: Asia/Shanghai
    reset: day
    step: 10
    max_step: 1000
    failover_gap: 100000
`

func TestExportHasDefinitionsAndNoPositions(t *testing.T) {
	useSQLite(t)
	for _, args := range [][]string{
		{"create", "orders", "--start", "77"},
		{"create", "events", "--kind", "snowflake53"},
		{"create", "Invoices", "--min-value", "100", "--max-value", "999999", "--step", "10", "--max-step", "20",
			"--fallback", "none", "--failover-gap", "5000", "--description", "for: accounting"},
		{"series", "create", "so", "--format", "SO-{yyyy}{mm}{dd}-{n:6}", "--tz", "Asia/Shanghai", "--start", "5"},
		{"next", "invoices"},
	} {
		require.Zero(t, idalloc(t, "", args...).code, args)
	}
	require.Equal(t, outcome{stdout: exported}, idalloc(t, "", "export"))
	for _, file := range []string{exported, idalloc(t, "", "export", "--json").stdout} {
		require.Equal(t, outcome{stderr: "the database matches the file\n"}, idalloc(t, file, "apply", "-", "--check"))
	}

	useSQLite(t)
	applied := idalloc(t, exported, "apply", "-")
	require.Empty(t, applied.stderr)
	require.Regexp(t, `^create sequence "events"
create sequence "Invoices", starting at 100
create sequence "orders", starting at 1
create series "so": numbers such as SO-\d{8}-000001, starting again each day in Asia/Shanghai
$`, applied.stdout)
	require.Equal(t, exported, idalloc(t, "", "export").stdout)
}

func TestApplyNeverLowersACounterAndNeverDrops(t *testing.T) {
	useSQLite(t)
	idalloc(t, exported, "apply", "-")
	idalloc(t, "", "next", "invoices", "-n", "50")
	const file = "sequences:\n  INVOICES: {start: 100, max_value: 5000000, fallback: none}\n  users: {start: 500}\n" +
		"series:\n  so: {format: 'SO-{yyyy}{mm}{dd}-{n:6}', tz: Asia/Shanghai, step: 20}"
	const differences = `alter sequence "Invoices": description "for: accounting" -> "", min_value 100 -> none, max_value 999999 -> 5000000, failover_gap 5000 -> none
create sequence "users", starting at 500
alter series "so": step 10 -> 20
`
	checked := idalloc(t, file, "apply", "-", "--check")
	require.Equal(t, exitFailure, checked.code)
	require.Equal(t, differences, checked.stdout)
	require.Equal(t, exported, idalloc(t, "", "export").stdout)

	require.Equal(t, outcome{stdout: differences, stderr: `"events", "orders": not in the file, and kept` + "\n"}, idalloc(t, file, "apply", "-"))
	require.Equal(t, "150\n", idalloc(t, "", "next", "invoices").stdout)
	require.Equal(t, "1\n", idalloc(t, "", "next", "orders").stdout)
	require.Zero(t, idalloc(t, file, "apply", "-", "--check").code)
}

func TestARefusedApplyChangesNothing(t *testing.T) {
	useSQLite(t)
	idalloc(t, exported, "apply", "-")
	idalloc(t, "", "next", "orders", "-n", "50")
	const start = "sequences:\n  new:\n  events:\n"
	for rest, want := range map[string]string{
		"  orders: {max_value: 10}":                 "below the current value",
		"  orders: {increment_by: -1}":              "would repeat its numbers",
		"  orders: {max_value: 99, cycle: true}":    "give --yes",
		"  _series:so:2026-03-01:":                  "_series:",
		"series:\n  so: {format: 'SO-{yyyy}-{n}'}":  "could print a number twice",
		"  down: {increment_by: -1, min_value: 10}": "the start, -1, is below the minimum",
	} {
		got := idalloc(t, start+rest, "apply", "-")
		require.Equal(t, exitFailure, got.code, rest)
		require.Contains(t, got.stderr, want)
		require.Equal(t, 1, strings.Count(got.stderr, "\n"), got.stderr)
		require.Equal(t, exported, idalloc(t, "", "export").stdout)
	}
}

func TestApplyTakesAnotherSystemsFieldsOnlyAsQuotedOrStoredText(t *testing.T) {
	useSQLite(t)
	const bare = "series:\n  inv:\n    format: YYYY/{fy}/{n}\n    year_starts: 04-01\n"
	require.Contains(t, idalloc(t, bare, "apply", "-").stderr, "write {yyyy}/{fy}/{n}, or {'YYYY'}")
	require.Regexp(t, `such as AYYYY/\d\d/1, starting again each year on 1 April`, idalloc(t, strings.Replace(bare, "YYYY", "A{'YYYY'}", 1), "apply", "-").stdout)
	stored := strings.Replace(bare, "YYYY", "AYYYY", 1)
	require.Zero(t, idalloc(t, stored, "apply", "-", "--check").code)
	require.Contains(t, idalloc(t, strings.Replace(stored, "04-01", "07-01", 1), "apply", "-").stderr, "could print a number twice")
	file := idalloc(t, "", "export").stdout
	useSQLite(t)
	require.Zero(t, idalloc(t, file, "apply", "-").code)
}
