package numberformat_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/idalloc/idalloc/internal/sequence/numberformat"
	_ "github.com/idalloc/idalloc/internal/testkit/seeded"
)

func parseFiscal(text string, reset numberformat.Reset, starts string) (*numberformat.Format, error) {
	start, err := numberformat.ParseYearStart(starts)
	if err != nil {
		return nil, err
	}
	return numberformat.Parse(text, reset, start)
}

func dateOf(t *testing.T, text string) numberformat.Date {
	t.Helper()
	parsed, err := time.Parse(time.DateOnly, text)
	require.NoError(t, err)
	return numberformat.DateOf(parsed, time.UTC)
}

func TestFiscalYearsPrintAndPickTheirPeriod(t *testing.T) {
	for _, c := range []struct{ format, starts, date, want, period, next string }{
		{"INV/{fy}-{fy+1}/{n:5}", "04-01", "2026-03-31", "INV/25-26/00002", "2025", "2026-04-01"},
		{"INV/{fy}-{fy+1}/{n:5}", "1 april", "2026-04-01", "INV/26-27/00002", "2026", "2027-04-01"},
		{"{FYYYY}/{fy + 1}-{n}", "4/6", "2026-04-05", "2025/26-2", "2025", "2026-04-06"},
		{"FY{fyyyy+1}-{n}", "Oct 1", "2026-10-01", "FY2027-2", "2026", "2027-10-01"},
		{"{fy}{mm}-{n}", "07-01", "2026-01-15", "2501-2", "2026-01", "2026-02-01"},
		{"{fy}-{fy+1}/{n}", "01-01", "2099-01-01", "99-00/2", "2099", "2100-01-01"},
	} {
		format, err := parseFiscal(c.format, "", c.starts)
		require.NoError(t, err)
		date := dateOf(t, c.date)
		template, err := format.Template(date, "")
		require.NoError(t, err)
		assert.Equal(t, c.want, template.Print(2))
		assert.Equal(t, c.period, format.Period(date).String())
		assert.Equal(t, c.next, format.Period(date).Add(1).Start(time.UTC).Format(time.DateOnly))
	}
}

func TestBadFiscalYearsAreRefusedWithTheReason(t *testing.T) {
	for _, c := range []struct{ format, starts, reason string }{
		{"{yyyy}-{n}", "04-01", "add {fy}"},
		{"{fy}-{n}", "", "on which day"},
		{"{fy}{mm}-{n}", "04-06", "days of April"},
		{"{fy+2}-{n}", "04-01", "no field"},
		{"{fy}-{n}", "02-29", "every year has"},
		{"{fy}-{n}", "31-03", "month and then the day"},
		{"{fy}-{n}", "1.4.", "month and then the day"},
		{"{fy}-{n}", "01-04", "write 04-01"},
	} {
		_, err := parseFiscal(c.format, "", c.starts)
		assert.ErrorContains(t, err, c.reason, c)
	}
}

// Two strings are alike only if their periods are. The dates lie around a year's start, New Year and the centuries.
func TestNoAcceptedFiscalFormatPrintsOneStringTwice(t *testing.T) {
	fields := rapid.SampledFrom([]string{"{fy}", "{fy+1}", "{fyyyy}", "{fyyyy+1}", "{yy}", "{yyyy}", "{mm}", "{mm}", "{dd}", "1"})
	resets := rapid.SampledFrom([]numberformat.Reset{"", numberformat.Daily, numberformat.Monthly, numberformat.Yearly})
	tried, accepted := 0, 0
	rapid.Check(t, func(t *rapid.T) {
		day := time.Date(2001, 1, rapid.IntRange(1, 365).Draw(t, "day"), 0, 0, 0, 0, time.UTC)
		start, err := numberformat.NewYearStart(day.Month(), day.Day())
		require.NoError(t, err)
		for range 20 {
			tried++
			pieces := append(rapid.SliceOfN(fields, 1, 4).Draw(t, "fields"), "{n}")
			text := strings.Join(rapid.Permutation(pieces).Draw(t, "order"), "")
			format, err := parseFiscal(text, resets.Draw(t, "reset"), start.String())
			if err != nil {
				continue
			}
			accepted++
			periods := map[string]string{}
			for _, year := range []int{1900, 1999, 2000, 2001, 2011, 2012, 2099, 2100, 2111, 9998, 9999} {
				for _, around := range []time.Time{day.AddDate(year-2001, 0, 0), time.Date(year, 1, 1, 0, 0, 0, 0, time.UTC)} {
					for _, days := range []int{-31, -1, 0, 1, 31} {
						date := numberformat.DateOf(around.AddDate(0, 0, days), time.UTC)
						template, err := format.Template(date, "")
						if err != nil {
							continue
						}
						for _, n := range []int64{1, 11} {
							printed, period := template.Print(n), format.Period(date).String()
							if other, seen := periods[printed]; seen && other != period {
								t.Fatalf("%s prints %s in %s and in %s", text, printed, other, period)
							}
							periods[printed] = period
						}
					}
				}
			}
		}
	})
	assert.Greater(t, accepted, tried/10)
}
