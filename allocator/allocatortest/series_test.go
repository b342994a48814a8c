package allocatortest_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/allocator"
	"github.com/idalloc/idalloc/allocator/allocatortest"
	"github.com/idalloc/idalloc/internal/testkit/faketime"
)

func TestASeriesPassesMidnightAndFailsInAnOutage(t *testing.T) {
	faketime.Test(t, func(t *testing.T) {
		ids := allocatortest.New(t)
		so := ids.CreateSeries("so", allocatortest.SeriesDefinition{Format: "SO-{yyyy}{mm}{dd}-{n:6}", Zone: "+08:00"})
		expect := func(want string) {
			t.Helper()
			number, err := so.Next(t.Context())
			require.NoError(t, err)
			assert.Equal(t, want, number)
		}
		expect("SO-20000101-000001")
		time.Sleep(16*time.Hour - time.Nanosecond)
		expect("SO-20000101-000002")
		time.Sleep(time.Nanosecond)
		expect("SO-20000102-000001")

		ids.Outage()
		_, err := so.Next(t.Context())
		require.ErrorIs(t, err, allocator.ErrUnavailable)
		ids.Recover()
		expect("SO-20000102-000011")
	})
}

func TestASeriesWithoutABufferWastesNothingBeforeMidnight(t *testing.T) {
	faketime.Test(t, func(t *testing.T) {
		narrow := allocatortest.New(t).CreateSeries("narrow", allocatortest.SeriesDefinition{Format: "{yy}{mm}{dd}-{n:3}"})
		time.Sleep(24 * time.Hour)
		number, err := narrow.Next(t.Context())
		require.NoError(t, err)
		assert.Equal(t, "000102-001", number)
	})
}
