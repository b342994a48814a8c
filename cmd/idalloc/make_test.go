package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestMakeKnownIDs(t *testing.T) {
	for want, line := range map[string]string{
		"893096233280383658":   "make --time 2026-12-25T16:40:00Z --worker 682 --sequence 2730",
		"5396695860932617":     "make --layout snowflake53 --time 2026-12-26T00:40 --tz Asia/Shanghai --worker 7 --sequence 9",
		"-1966329016050925867": "make --layout vesta --time 1743827375339 --worker 725 --sequence 879 --version 1 --type 1 --method 2",
	} {
		require.Equal(t, []string{want}, printed(t, "", strings.Fields(line)...))
	}
}

func TestMakeSaysWhereTheNextRepairStarts(t *testing.T) {
	first := idalloc(t, "", "make", "--time", "2026-03-01", "-n", "5000")
	_, advice, found := strings.Cut(first.stderr, "the next free one is ")
	require.True(t, found)
	second := idalloc(t, "", append([]string{"make"}, strings.Fields(advice)...)...)
	require.Empty(t, second.stderr)
	require.Equal(t, idalloc(t, "", "make", "--time", "2026-03-01", "-n", "5001").stdout, first.stdout+second.stdout)
}

func TestMakeRange(t *testing.T) {
	first := printed(t, "", "make", "--time", "2026-03-01")[0]
	last := printed(t, "", "make", "--time", "2026-03-01 00:59:59.999", "--worker", "1023", "--sequence", "4095")[0]
	require.Equal(t, []string{"`o`.`id` BETWEEN " + first + " AND " + last},
		printed(t, "", "make", "--range", "2026-03-01", "2026-03-01 01:00", "--column", "o.id"))
}

func TestMakeMisuse(t *testing.T) {
	requireMisuse(t, map[string]string{
		"make":                                     "give --time",
		"make --time 2026-03-01 12:00":             "in quotes",
		"make --time 2019-01-01":                   "before layout snowflake begins",
		"make --time 2026-03-01 --sequence 4096":   "use 0 to 4095",
		"make --time 2026-03-01 --tz Moon":         "unknown time zone",
		"make --time 1772366400":                   "add 000",
		"make --range 2026-03-01":                  "two times",
		"make --range 2026-03-02 2026-03-01":       "period is empty",
		"make --range 2026-03-01 2026-03-02 -n 2":  "cannot go with --range",
		"make --time 2026-03-01 --column order_id": "--range only",
	})
}
