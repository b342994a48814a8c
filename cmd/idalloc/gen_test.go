package main

import (
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/snowflake"
)

// printed runs a command line that must succeed, and returns the lines of its output.
func printed(t *testing.T, stdin string, args ...string) []string {
	t.Helper()
	got := idalloc(t, stdin, args...)
	require.Zero(t, got.code, got.stderr)
	return strings.Split(strings.TrimSuffix(got.stdout, "\n"), "\n")
}

// requireMisuse runs command lines, split at spaces, that must fail as usage errors with the given words.
func requireMisuse(t *testing.T, wantByLine map[string]string) {
	t.Helper()
	for line, want := range wantByLine {
		got := idalloc(t, "", strings.Fields(line)...)
		require.Equal(t, exitUsage, got.code, line)
		require.Empty(t, got.stdout, line)
		require.Contains(t, got.stderr, want, line)
	}
}

func TestGenRunsInQuickSuccessionDoNotRepeat(t *testing.T) {
	useSQLite(t)
	printed(t, "", "migrate")
	for name, flags := range map[string][]string{
		"no state":   {"--worker", "7"},
		"state file": {"--worker", "7", "--state-file", filepath.Join(t.TempDir(), "state")},
		"leased":     nil,
	} {
		t.Run(name, func(t *testing.T) {
			// Two IDs a millisecond, so that every run outpaces the clock.
			const layout = "epoch=2020-01-01,time:41,worker:10,sequence:1"
			seen := map[string]bool{}
			for range 3 {
				for _, id := range printed(t, "", append([]string{"gen", "--layout", layout, "-n", "100"}, flags...)...) {
					seen[id] = true
				}
			}
			require.Len(t, seen, 300)
		})
	}
}

func TestGenWritesTheChosenFields(t *testing.T) {
	lines := printed(t, "", "gen", "--layout", "Vesta", "--worker", "010", "--version", "1", "--type", "1", "--method", "2")
	id, err := strconv.ParseInt(lines[0], 10, 64)
	require.NoError(t, err)
	got, err := snowflake.Vesta.Decode(id)
	require.NoError(t, err)
	require.Equal(t, snowflake.Parts{Time: got.Time, Sequence: got.Sequence, Worker: 10, Version: 1, Type: 1, Method: 2}, got)
}

func TestGenUUIDs(t *testing.T) {
	for _, version := range []string{"4", "7"} {
		lines := printed(t, "", "gen", "--layout", "uuid"+version, "-n", "2", "--json")
		require.Len(t, lines, 2)
		require.NotEqual(t, lines[0], lines[1])
		require.Regexp(t, `^{"id":"\w{8}-\w{4}-`+version+`\w{3}-\w{4}-\w{12}"}$`, lines[0])
	}
}

func TestGenMisuse(t *testing.T) {
	path := useSQLite(t)
	requireMisuse(t, map[string]string{
		"gen --worker 1024":                       "use 0 to 1023",
		"gen --worker one":                        "whole number",
		"gen --worker 1 --dsn sqlite:" + path:     "give one of them",
		"gen --state-file " + path:                "give --worker too",
		"gen --worker 1 --state-file=":            "is empty",
		"gen --worker 1 --layout baidu":           "past the end",
		"gen --layout twitter --type 1":           "no type field",
		"gen --layout uuid4 --worker 1":           "does not apply",
		"gen --layout uuid":                       "uuid4 and uuid7",
		"gen --layout epoch=0,time:45,sequence:8": "needs 10 bits",
	})
	require.NoFileExists(t, path)
}
