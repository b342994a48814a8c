package main

import (
	"context"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestDecodeArguments(t *testing.T) {
	require.Equal(t, []string{
		"1001  sequence",
		"5396695860932617  snowflake53  2026-12-25T11:40:00.000-05:00  worker=7  sequence=9",
	}, printed(t, "", "decode", "1,001", "--tz", "-05:00", "5396695860932617"))

	const negative = `{"id":"-1966329016050925867","layout":"vesta","time":"2025-04-05T04:29:35.339Z","unix_ms":1743827375339,` +
		`"worker":725,"sequence":879,"version":1,"type":1,"method":2}`
	require.Equal(t, []string{negative, negative},
		printed(t, "", "--json", "decode", "-1966329016050925867", "--layout", "vesta", "16480415057658625749"))

	require.Contains(t, idalloc(t, "", "decode", "--help").stdout, "Examples:")
	requireMisuse(t, map[string]string{"decode --layout nope 1": "unknown layout", "decode --nope": "unknown flag"})
}

func TestDecodeReportsBadLinesAndGoesOn(t *testing.T) {
	got := idalloc(t, "Orders export\r\n\r\norder_id\r\n\"1\"\r\n8.93E+17\r\nNULL\r\n0x10\r\n", "decode")
	require.Equal(t, exitFailure, got.code)
	require.Equal(t, "1  sequence\n16  sequence\n", got.stdout)
	require.Regexp(t, `^.*line 1: skipped.*\n.*line 3: skipped.*\n.*line 5: .*rounded by a spreadsheet.*\n.*line 6: "NULL" is not an ID.*\n$`, got.stderr)

	require.Zero(t, idalloc(t, "id\n1\n", "decode").code)
	require.Equal(t, outcome{}, idalloc(t, "", "decode"))
	require.Equal(t, exitFailure, idalloc(t, "nonsense\n", "decode").code)
	require.NotContains(t, idalloc(t, "", "decode", "app:hunter2@tcp(db:3306)/shop").stderr, "hunter2")
}

func TestDecodeVoicesDoubts(t *testing.T) {
	require.Contains(t, idalloc(t, "", "decode", "9000000000000000001").stderr, "--layout")
	for ids, culprit := range map[string]string{
		"481145120361895000":                                       "spreadsheet",
		"481145120361895000 481145120361895253":                    "spreadsheet",
		"893096233280383600":                                       "JavaScript",
		"893096233280383600 893096233280383658":                    "JavaScript",
		"893096233280383600 893096233280387800 893096233284578000": "JavaScript",
		"74796855460036860 74796855460102400":                      "JavaScript",
	} {
		require.Contains(t, idalloc(t, strings.ReplaceAll(ids, " ", "\n"), "decode").stderr, culprit, ids)
	}
	// Of consecutive IDs, some look rounded by chance.
	for _, first := range []int64{5396695860932000, 9007199254741000, 74796855460036000, 893096233280383000} {
		var ids strings.Builder
		for i := range int64(2000) {
			fmt.Fprintln(&ids, first+i)
		}
		require.NotContains(t, idalloc(t, ids.String(), "decode").stderr, "rounded")
	}
}

func TestDecodeDoesNotJoinColumns(t *testing.T) {
	for _, table := range []string{
		"id,qty\n12,100\n13,250", "Orders, March\n\n\"id\",\"qty\"\r\n12,100", ",id\n1,100", "id;qty\n;100", "id,qty\n12,00", "id qty\n12 100",
	} {
		got := idalloc(t, table, "decode")
		require.Equal(t, exitFailure, got.code, table)
		require.Empty(t, got.stdout, table)
		require.Contains(t, got.stderr, "has 2 columns", table)
	}
	for _, column := range []string{
		"id\n12,100", "Orders, March\nid\n12,100", "Orders, March\n\"12,100\"", "id,,\n12100,,", "| order id |\n| 12100 |", "Order ID\n 12100",
	} {
		require.Equal(t, "12100  sequence\n", idalloc(t, column, "decode").stdout, column)
	}
}

func TestDecodeASwappedUUID(t *testing.T) {
	const stored = "0x11EA0D73A28C7D70AAEF0800200C9A66"
	plain := idalloc(t, "", "decode", stored)
	require.Contains(t, plain.stdout, "version=7  time_if_swapped=2019-11-22T22:01:28.")
	require.Contains(t, plain.stderr, "--layout uuid-swapped")
	require.Contains(t, idalloc(t, "", "decode", "--json", "--tz", "+08:00", stored).stdout, `"time_if_swapped":"2019-11-23T06:01:28.`)

	asked := idalloc(t, "", "decode", "--layout", "uuid-swapped", stored)
	require.Regexp(t, `^a28c7d70-0d73-11ea-aaef-0800200c9a66  uuid  2019-11-22T22:01:28.\d+Z  version=1\n$`, asked.stdout)
	require.Empty(t, asked.stderr)
}

func TestDecodeAnswersEachLineAndEndsOnInterrupt(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	stdin, typed := io.Pipe()
	shown, stdout := io.Pipe()
	code := make(chan int)
	go func() { code <- run(ctx, []string{"decode"}, stdin, stdout, io.Discard) }()

	_, err := io.WriteString(typed, "17\n")
	require.NoError(t, err)
	answer := make([]byte, len("17  sequence\n"))
	_, err = io.ReadFull(shown, answer)
	require.NoError(t, err)
	require.Equal(t, "17  sequence\n", string(answer))

	interrupt()
	require.Equal(t, exitFailure, <-code)
	require.NoError(t, typed.Close())
}

func BenchmarkDecodeMillionLines(b *testing.B) {
	input := strings.Repeat("481145120361895253\n", 1_000_000)
	for b.Loop() {
		require.Zero(b, run(b.Context(), []string{"decode", "--json"}, strings.NewReader(input), io.Discard, io.Discard))
	}
}
