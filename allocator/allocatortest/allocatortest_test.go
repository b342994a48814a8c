package allocatortest_test

import (
	"context"
	"fmt"
	"runtime"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/idalloc/idalloc/allocator"
	"github.com/idalloc/idalloc/allocator/allocatortest"
	"github.com/idalloc/idalloc/internal/testkit/faketime"
	"github.com/idalloc/idalloc/snowflake"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const (
	lowestSnowflake53 = int64(1) << 52
)

type drawer interface {
	Next(context.Context) (int64, error)
}

func next(t *testing.T, from drawer) int64 {
	t.Helper()
	id, err := from.Next(t.Context())
	require.NoError(t, err)
	return id
}

func open(t *testing.T, ids *allocatortest.Allocator, name string) *allocator.Sequence {
	t.Helper()
	sequence, err := ids.Sequence(t.Context(), name)
	require.NoError(t, err)
	return sequence
}

func TestOutageAndRecover(t *testing.T) {
	scenario := func(t *testing.T) {
		ids := allocatortest.New(t, "orders", "users")
		orders := open(t, ids, "orders")
		cursor := orders.Cursor()
		for want := range int64(200) {
			require.Equal(t, want+1, next(t, cursor))
		}

		ids.Outage()
		batch := make([]int64, 3)
		require.NoError(t, orders.Fill(t.Context(), batch))
		for _, id := range append(batch, next(t, cursor), next(t, orders), next(t, open(t, ids, "users"))) {
			assert.True(t, allocator.IsFallback(id))
		}
		assert.False(t, ids.Stats().Database.Up)

		ids.Recover()
		assert.EqualValues(t, 1001, next(t, cursor))
		stats := ids.Stats()
		assert.True(t, stats.Database.Up)
		require.Len(t, stats.RecentOutages, 1)
		assert.EqualValues(t, 6, stats.RecentOutages[0].FallbackIDs)
	}
	t.Run("real time", scenario)
	t.Run("synctest", func(t *testing.T) { faketime.Test(t, scenario) })
}

func TestOutageLastsUntilRecover(t *testing.T) {
	faketime.Test(t, func(t *testing.T) {
		ids := allocatortest.New(t, "orders")
		orders := open(t, ids, "orders")
		ids.Outage()
		time.Sleep(3 * time.Hour) // past the lease's span
		assert.True(t, allocator.IsFallback(next(t, orders)))
		_, err := ids.Snowflake(t.Context(), snowflake.Twitter)
		require.NoError(t, err)
		ids.Recover()
		assert.EqualValues(t, 1, next(t, orders))
	})
}

func TestRepeatedCallsChangeNothing(t *testing.T) {
	ids := allocatortest.New(t, "orders")
	orders := open(t, ids, "orders")
	ids.Recover()
	assert.EqualValues(t, 1, next(t, orders))
	ids.Outage()
	ids.Outage()
	ids.Recover()
	assert.EqualValues(t, 1001, next(t, orders))
	assert.EqualValues(t, 1, ids.Stats().Outages)
}

func TestOnlyNamedSequencesExist(t *testing.T) {
	ids := allocatortest.New(t, "orders")
	next(t, open(t, allocatortest.New(t, "orders"), "orders"))
	assert.EqualValues(t, 1, next(t, open(t, ids, "orders")), "each allocator has its own database")

	_, err := ids.Sequence(t.Context(), "users")
	require.ErrorIs(t, err, allocator.ErrNotFound)
	users, err := ids.Ensure(t.Context(), "users")
	require.NoError(t, err)
	assert.EqualValues(t, 1, next(t, users))
	ids.Outage()
	assert.True(t, allocator.IsFallback(next(t, users)))
}

func TestDefinitions(t *testing.T) {
	ids := allocatortest.New(t)
	tickets := ids.Create("tickets", allocatortest.Definition{Start: 10, IncrementBy: 5, MaxValue: 19})
	invoices := ids.Create("invoices", allocatortest.Definition{Fallback: "none"})
	posts := ids.Create("posts", allocatortest.Definition{Fallback: "snowflake53"})

	assert.Equal(t, []int64{10, 15}, []int64{next(t, tickets), next(t, tickets)})
	_, err := tickets.Next(t.Context())
	require.ErrorIs(t, err, allocator.ErrExhausted)

	ids.Outage()
	_, err = invoices.Next(t.Context())
	require.ErrorIs(t, err, allocator.ErrUnavailable)
	assert.EqualValues(t, 1, next(t, posts)/lowestSnowflake53)
	ids.Recover()
	assert.EqualValues(t, 1, next(t, invoices))
}

// fatalRecorder notes a fatal message instead of failing the test.
type fatalRecorder struct {
	testing.TB
	message string
}

func (r *fatalRecorder) Fatalf(format string, args ...any) {
	r.message = fmt.Sprintf(format, args...)
	runtime.Goexit()
}

func TestMistakesFailTheTest(t *testing.T) {
	for want, mistake := range map[string]func(testing.TB){
		"exists already":   func(t testing.TB) { allocatortest.New(t, "orders", "Orders") },
		"remove the space": func(t testing.TB) { allocatortest.New(t, "orders ") },
		"set it to snowflake, snowflake53 or none": func(t testing.TB) {
			allocatortest.New(t).Create("orders", allocatortest.Definition{Fallback: "uuid"})
		},
		"call Recover first": func(t testing.TB) {
			ids := allocatortest.New(t)
			ids.Outage()
			ids.Create("orders", allocatortest.Definition{})
		},
	} {
		recorder := &fatalRecorder{TB: t}
		var done sync.WaitGroup
		done.Go(func() { mistake(recorder) })
		done.Wait()
		assert.Contains(t, recorder.message, want)
	}
}
