package store_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/internal/sequence/series"
	"github.com/idalloc/idalloc/internal/store"
)

func TestARowThatMayHaveBeenLostStartsPastTheGap(t *testing.T) {
	moment := func(text string) time.Time {
		parsed, err := time.Parse(time.RFC3339, text)
		require.NoError(t, err)
		return parsed
	}
	definition, err := series.Definition{Name: "so", Format: "{yyyy}{mm}{dd}{n:6}", Zone: "+08:00"}.Complete()
	require.NoError(t, err)
	calendar, err := definition.Calendar()
	require.NoError(t, err)
	row := store.NewPeriodRow(calendar, calendar.Period(moment("2026-03-10T12:00:00+08:00")))
	now := moment("2026-03-20T00:00:00Z")
	for fencedAt, want := range map[string]int64{
		"1970-01-01T00:00:00Z":      1,
		"2026-03-08T23:00:00+08:00": 1,
		"2026-03-08T23:00:01+08:00": 150_001,
		"2026-03-10T12:00:00+08:00": 150_001,
		"2026-03-19T12:00:00+08:00": 150_001,
	} {
		got, err := row.For(store.Server{FencedAt: moment(fencedAt).Unix()}, now, 0.5)
		require.NoError(t, err)
		assert.Equal(t, want, got.MaxID, fencedAt)
	}

	fencedAt := moment("2026-03-19T12:00:00+08:00").Unix()
	for name, c := range map[string]struct {
		server store.Server
		want   int64
	}{
		"a longer skip":                 {store.Server{FencedAt: fencedAt, Skipped: 500_000, SkippedAt: fencedAt - 60}, 750_001},
		"a shorter one":                 {store.Server{FencedAt: fencedAt, Skipped: 5, SkippedAt: fencedAt}, 150_001},
		"one from before the row opens": {store.Server{FencedAt: fencedAt, Skipped: 500_000, SkippedAt: moment("2026-03-01T00:00:00Z").Unix()}, 150_001},
	} {
		got, err := row.For(c.server, now, 0.5)
		require.NoError(t, err)
		assert.Equal(t, c.want, got.MaxID, name)
	}

	_, err = row.For(store.Server{}, moment("2026-03-08T23:30:00+08:00"), 0)
	require.NoError(t, err)
	_, err = row.For(store.Server{}, moment("2026-03-08T23:29:59+08:00"), 0)
	assert.ErrorContains(t, err, "check both clocks")
}
