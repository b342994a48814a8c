package numbers_test

import (
	"log/slog"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/allocator"
	"github.com/idalloc/idalloc/integration_test/rig"
	"github.com/idalloc/idalloc/internal/testkit/benchtest"
)

// BenchmarkSeriesNext compares Next with reading the clock and appending the same
// string by hand. Segments are large, so that the database's speed does not count.
func BenchmarkSeriesNext(b *testing.B) {
	db := migrated(b, rig.Shared(b))
	_, calendar := createDaily(b, db, "Asia/Shanghai")
	db.Admin.MustExec("UPDATE id_series SET step = 1e9, max_step = 1e9, failover_gap = 1e11")
	ids, err := allocator.Open(b.Context(), db.DSN, allocator.WithLogger(slog.New(slog.DiscardHandler)))
	require.NoError(b, err)
	defer ids.Close()
	so, err := ids.Series(b.Context(), "so")
	require.NoError(b, err)

	// Each loop keeps its last string, or the compiler could leave it on the stack.
	var kept atomic.Pointer[string]
	var counter atomic.Int64
	byHand := func(n int) {
		var number string
		for range n {
			year, month, day := time.Now().In(calendar.Zone()).Date()
			text := strconv.AppendInt(append(make([]byte, 0, 32), "SO-"...), int64(year*10000+int(month)*100+day), 10)
			digits := strconv.AppendInt(make([]byte, 0, 20), counter.Add(1), 10)
			number = string(append(append(text, "-000000"[:1+max(0, 6-len(digits))]...), digits...))
		}
		kept.Store(&number)
	}
	next := func(n int) {
		var number string
		var err error
		for ctx := b.Context(); n > 0 && err == nil; n-- {
			number, err = so.Next(ctx)
		}
		kept.Store(&number)
		assert.NoError(b, err)
	}
	next(1)
	b.Run("Next", func(b *testing.B) {
		benchtest.Against(b, "x-by-hand", byHand, 100_000, func() func(int) { return next })
		// The usual counts of allocations include the baseline's string.
		b.ReportMetric(testing.AllocsPerRun(1000, func() { _, _ = so.Next(b.Context()) }), "allocs/Next")
	})
}
