package series

import (
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/sequence/numberformat"
)

func calendarOf(t *testing.T, format, zone string) *Calendar {
	t.Helper()
	d, err := Definition{Name: "so", Format: format, Zone: zone}.Complete()
	require.NoError(t, err)
	calendar, err := d.Calendar()
	require.NoError(t, err)
	return calendar
}

func moment(t *testing.T, text string) time.Time {
	t.Helper()
	parsed, err := time.Parse(time.RFC3339, text)
	require.NoError(t, err)
	return parsed
}

func TestDefaultsSuitTheWidth(t *testing.T) {
	for given, want := range map[Definition][3]int64{
		{Format: "{n:1}"}:                    {1, 1, 100},
		{Format: "{n:3}"}:                    {1, 1, 100},
		{Format: "{n:4}"}:                    {10, 10, 1000},
		{Format: "{n:6}"}:                    {10, 1000, 100_000},
		{Format: "{n}"}:                      {10, 1000, 100_000},
		{Format: "{n:18}"}:                   {10, 1_000_000, 1e17},
		{Format: "{n:4}", Step: 50}:          {50, 50, 5000},
		{Format: "{n:6}", MaxStep: 1}:        {1, 1, 100_000},
		{Format: "{n:6}", FailoverGap: 2000}: {10, 20, 2000},
	} {
		given.Name = "so"
		d, err := given.Complete()
		require.NoError(t, err)
		assert.Equal(t, want, [3]int64{d.Step, d.MaxStep, d.FailoverGap}, given)
		again, err := d.Complete()
		require.NoError(t, err)
		assert.Equal(t, d, again)
	}
}

func TestBadDefinitionsAreRefusedWithTheReason(t *testing.T) {
	for reason, d := range map[string]Definition{
		"1 to 100":             {Name: strings.Repeat("x", 101), Format: "{n}"},
		"space around":         {Name: "so ", Format: "{n}"},
		"without the month":    {Name: "so", Format: "{yyyy}{dd}{n}"},
		"only gapless":         {Name: "so", Format: "{scope}-{n}"},
		"use day, month":       {Name: "so", Format: "{n}", Reset: "hour"},
		"unknown time zone":    {Name: "so", Format: "{n}", Zone: "Asia/Beijing"},
		"differs from one":     {Name: "so", Format: "{n}", Zone: "Local"},
		"from 1 to 10^12":      {Name: "so", Format: "{n}", Step: -1},
		"set it to 5000 or mo": {Name: "so", Format: "{n}", Step: 50, FailoverGap: 49},
	} {
		_, err := d.Complete()
		assert.ErrorIs(t, err, sequence.ErrInvalid)
		assert.ErrorContains(t, err, reason)
	}
}

func TestRowsAreValidAndTellTheirSeries(t *testing.T) {
	name := strings.Repeat("单:", 50)
	for format, period := range map[string]string{"{yy}{mm}{dd}{n}": "2026-03-02", "{yy}{mm}{n}": "2026-03", "{yy}{n}": "2026", "{n}": "all"} {
		calendar := calendarOf(t, format, "+08:00")
		calendar.definition.Name = name
		row := calendar.Row(calendar.Period(moment(t, "2026-03-01T16:00:00Z")))
		require.NoError(t, row.Validate(), "a fence passes over an invalid row")
		assert.False(t, row.FallsBack())
		assert.Error(t, sequence.RefuseReserved(strings.ToUpper(row.Name)))
		gotName, gotPeriod := SplitRowName(row.Name)
		assert.Equal(t, []string{name, period}, []string{gotName, gotPeriod})
	}
	assert.False(t, IsPeriodRow("_series:tv"))
	assert.NoError(t, sequence.RefuseReserved("series:so:2026"))
}

// These zones have skipped midnight, gone back across it, moved by half an hour, and dropped a whole day.
func TestASpanHoldsOneDateWhereClocksChange(t *testing.T) {
	for zone, around := range map[string]string{
		"America/Sao_Paulo": "2018-11-04", "America/St_Johns": "2010-11-07", "Australia/Lord_Howe": "2026-04-05",
		"Pacific/Apia": "2011-12-30", "Europe/Berlin": "2026-10-25", "-03:30": "2026-01-01",
	} {
		calendar, middle := calendarOf(t, "{n}", zone), moment(t, around+"T00:00:30Z")
		for at := middle.Add(-48 * time.Hour); at.Before(middle.Add(48 * time.Hour)); at = at.Add(10 * time.Minute) {
			from, until := calendar.SameDate(at)
			require.True(t, from <= at.Unix() && at.Unix() < until)
			for _, edge := range []int64{from, until - 1} {
				require.Equal(t, numberformat.DateOf(at, calendar.zone), numberformat.DateOf(time.Unix(edge, 0), calendar.zone), "%s at %s", zone, at)
			}
		}
	}
}
