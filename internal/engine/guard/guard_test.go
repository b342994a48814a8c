package guard_test

import (
	"cmp"
	"context"
	"errors"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/semaphore"

	"github.com/idalloc/idalloc/internal/engine/guard"
	"github.com/idalloc/idalloc/internal/engine/health"
	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/store"
	"github.com/idalloc/idalloc/internal/store/memstore"
	"github.com/idalloc/idalloc/internal/testkit/faketime"
)

const timeout = 2 * time.Second

var (
	errRefused = errors.New("connection refused")
	errDenied  = &store.SetupError{Err: errors.New("INSERT denied")}
)

// A fixture is a guard on a store in memory, on fake time.
type fixture struct {
	*memstore.Store
	guard   *guard.Guard
	monitor *health.Monitor
	began   time.Time
	writes  sync.Map // by a row's generation

	checkTime, fenceTime         time.Duration
	fenceErrs                    []error
	drops, fences, ends, commits atomic.Int64
	// lock, if set, tells whether a row is locked, and its counter.
	lock    func(name string) (locked bool, maxID int64)
	stalled atomic.Bool // commits do not finish
}

func run(t *testing.T, test func(*testing.T, *fixture)) {
	faketime.Test(t, func(t *testing.T) {
		f := &fixture{Store: memstore.New(1), monitor: health.NewMonitor(time.Now()), began: time.Now()}
		f.guard = guard.New(f, guard.Config{
			Timeout: timeout, Health: f.monitor, Report: func([]health.Event) {}, Fenced: func(_ store.Fence, applied bool) {
				if applied {
					f.fences.Add(1)
				}
			},
		})
		defer f.close(t)
		test(t, f)
	})
}

func (f *fixture) close(t *testing.T) {
	f.monitor.Close(time.Now(), errors.New("closed"))
	require.NoError(t, f.guard.Close())
}

func (f *fixture) DropIdle()    { f.drops.Add(1) }
func (f *fixture) Close() error { f.ends.Add(1); return nil }

func (f *fixture) Check(ctx context.Context) (store.Status, error) {
	if err := sleep(ctx, f.checkTime); err != nil {
		return store.Status{}, err
	}
	return f.Store.Check(ctx)
}

func (f *fixture) Commit(ctx context.Context) error {
	if f.commits.Add(1); f.stalled.Load() {
		return sleep(ctx, time.Hour)
	}
	return f.Store.Commit(ctx)
}

func (f *fixture) Peek(_ context.Context, name string) (row sequence.Row, locked bool, _ error) {
	if f.lock != nil {
		locked, row.MaxID = f.lock(name)
	}
	return row, locked, nil
}

// Swap runs an attempt of [fixture.write].
func (f *fixture) Swap(ctx context.Context, old, _ sequence.Row) (bool, error) {
	write, _ := f.writes.Load(old.Generation)
	err := write.(func(context.Context) error)(ctx)
	return err == nil, err
}

// write makes a call on a row, whose attempts are those of attempt.
func (f *fixture) write(ctx context.Context, client guard.Client, name string, attempt func(context.Context) error) error {
	row := sequence.Row{Name: name, Generation: sequence.NewToken()}
	f.writes.Store(row.Generation, attempt)
	_, err := client.Swap(ctx, row, row)
	return err
}

func (f *fixture) Fence(ctx context.Context, fence store.Fence) (bool, error) {
	if err := sleep(ctx, f.fenceTime); err != nil {
		return false, err
	}
	if len(f.fenceErrs) > 0 {
		err := f.fenceErrs[0]
		f.fenceErrs = f.fenceErrs[1:]
		return false, err
	}
	return f.Store.Fence(ctx, fence)
}

func (f *fixture) fail(err error) { f.Edit(func(s *memstore.State) { s.Failure = err }) }
func (f *fixture) failOver()      { f.Edit(func(s *memstore.State) { s.Server.Answering = "another" }) }
func (f *fixture) down() bool     { return f.monitor.Snapshot().State == health.Down }

// failFor makes a call that fails with err for some time, and then succeeds.
func (f *fixture) failFor(ctx context.Context, length time.Duration, err error) error {
	until := time.Now().Add(length)
	return f.write(ctx, f.guard.Client, "s", func(context.Context) error {
		if time.Now().Before(until) {
			return err
		}
		return nil
	})
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// waitForLock is MySQL's shortest lock wait.
func waitForLock(ctx context.Context) error { return cmp.Or(sleep(ctx, time.Second), store.ErrLocked) }

// crowd makes calls on as many rows at once, and returns how many were in flight at most.
func (f *fixture) crowd(t *testing.T, calls int, attempt func(context.Context) error) int {
	var mu sync.Mutex
	var inFlight, most int
	count := func(n int) {
		mu.Lock()
		defer mu.Unlock()
		inFlight += n
		most = max(most, inFlight)
	}
	var callers sync.WaitGroup
	for i := range calls {
		callers.Go(func() {
			assert.NoError(t, f.write(t.Context(), f.guard.Client, strconv.Itoa(i), func(ctx context.Context) error {
				count(1)
				defer count(-1)
				return attempt(ctx)
			}))
		})
	}
	callers.Wait()
	return most
}

func TestWhatPassesWithinTheTimeoutIsNoFailure(t *testing.T) {
	for err, drops := range map[error]bool{
		store.ErrConflict: false, store.ErrLocked: false, store.ErrConnectionDenied: false, errDenied: false, store.ErrWrongNode: true, errRefused: true,
	} {
		run(t, func(t *testing.T, f *fixture) {
			f.fail(err)
			require.NoError(t, f.failFor(t.Context(), timeout-time.Millisecond, err))
			require.False(t, f.down(), err)
			require.Equal(t, drops, f.drops.Load() > 0, err)
		})
	}
}

func TestWhatLastsIsAnOutageOnlyIfTheProbeFailsToo(t *testing.T) {
	for _, err := range []error{store.ErrLocked, store.ErrConflict, store.ErrWrongNode, errRefused, errDenied} {
		run(t, func(t *testing.T, f *fixture) {
			require.ErrorIs(t, f.failFor(t.Context(), time.Hour, err), err)
			require.False(t, f.down(), err)

			f.fail(err)
			began := time.Now()
			require.ErrorIs(t, f.failFor(t.Context(), time.Hour, err), err)
			require.True(t, f.down(), err)
			require.ErrorIs(t, f.failFor(t.Context(), 0, nil), err, "calls now fail at once")
			require.Equal(t, timeout, time.Since(began), err)
		})
	}
}

func TestStalledCommitsAreAnOutageThoughReadsAreAnswered(t *testing.T) {
	run(t, func(t *testing.T, f *fixture) {
		f.stalled.Store(true)
		time.AfterFunc(3*timeout/4, func() {
			_, err := f.guard.Check(t.Context())
			assert.NoError(t, err)
		})
		require.ErrorContains(t, f.write(t.Context(), f.guard.Client, "s", func(ctx context.Context) error { return sleep(ctx, time.Hour) }), "no answer")
		require.True(t, f.down())
		require.Equal(t, timeout, time.Since(f.began))
		synctest.Wait()
		require.ErrorContains(t, f.guard.Probe(t.Context()), "no answer")
		f.stalled.Store(false)
		require.NoError(t, f.guard.Probe(t.Context()))
	})
}

func TestCallersWhoGiveUpLeaveNoMoreStatementsThanTheGateHasPlaces(t *testing.T) {
	run(t, func(t *testing.T, f *fixture) {
		f.stalled.Store(true)
		var sent atomic.Int64
		for range 100 {
			ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
			require.Error(t, f.write(ctx, f.guard.Client, "s", func(ctx context.Context) error {
				sent.Add(1)
				return sleep(ctx, time.Hour)
			}))
			cancel()
		}
		require.True(t, f.down())
		require.EqualValues(t, store.MaxConnections-1, sent.Load())
		require.EqualValues(t, 1, f.commits.Load())
	})
}

func TestLockedRowsLeaveTheSparePlacesToOthers(t *testing.T) {
	run(t, func(t *testing.T, f *fixture) {
		f.lock = func(name string) (bool, int64) { return name == "locked", 1 }
		var locked sync.WaitGroup
		for range 64 {
			locked.Go(func() {
				assert.ErrorIs(t, f.write(t.Context(), f.guard.Client, "locked", waitForLock), store.ErrLocked)
			})
		}
		synctest.Wait()
		require.NoError(t, f.failFor(t.Context(), 0, nil))
		require.Equal(t, 100*time.Millisecond, time.Since(f.began))
		locked.Wait()
		require.LessOrEqual(t, time.Since(f.began), 3*timeout/2)
		require.False(t, f.down())
	})
}

func TestSparePlacesOpenOnlyWhenTheMainOnesStall(t *testing.T) {
	run(t, func(t *testing.T, f *fixture) {
		require.Equal(t, 4, f.crowd(t, 16, func(ctx context.Context) error { return sleep(ctx, 50*time.Millisecond) }))
		require.Equal(t, 6, f.crowd(t, 16, func(ctx context.Context) error { return sleep(ctx, 900*time.Millisecond) }))
	})
}

func TestCallsShareTheConnectionsThatTheServerAllows(t *testing.T) {
	run(t, func(t *testing.T, f *fixture) {
		var denials atomic.Int64
		connections := semaphore.NewWeighted(2)
		f.crowd(t, 200, func(ctx context.Context) error {
			if !connections.TryAcquire(1) {
				denials.Add(1)
				return store.ErrConnectionDenied
			}
			defer connections.Release(1)
			return sleep(ctx, 200*time.Millisecond)
		})
		require.InDelta(t, 3, denials.Load(), 2)
	})
}

func TestWaitingForARowThatServesOthersHasNoLimit(t *testing.T) {
	run(t, func(t *testing.T, f *fixture) {
		var looks atomic.Int64
		f.lock = func(string) (bool, int64) { return true, looks.Add(1) }
		require.NoError(t, f.write(t.Context(), f.guard.Client, "s", func(ctx context.Context) error {
			if time.Since(f.began) > 10*timeout {
				return nil
			}
			return waitForLock(ctx)
		}))
		require.Less(t, looks.Load(), int64(21), "one look after each lock wait")
	})
}

func TestACallForARemoteAllocatorReturnsItsFirstFailure(t *testing.T) {
	run(t, func(t *testing.T, f *fixture) {
		client := f.guard.Client
		client.Once = true
		require.ErrorIs(t, f.write(t.Context(), client, "s", func(context.Context) error { return errRefused }), errRefused)
		f.failOver()
		_, err := client.Get(t.Context(), "s")
		require.ErrorIs(t, err, store.ErrOtherServer)
		require.Zero(t, time.Since(f.began))
		synctest.Wait()
		require.Zero(t, f.fences.Load())
	})
}

func TestCallsShareOneFenceAndWaitForIt(t *testing.T) {
	run(t, func(t *testing.T, f *fixture) {
		f.fenceTime, f.fenceErrs = 5*time.Second, []error{store.ErrFencing, store.ErrFencing}
		f.failOver()
		var calls sync.WaitGroup
		for range 20 {
			calls.Go(func() {
				_, err := f.guard.Get(t.Context(), "missing")
				assert.ErrorIs(t, err, store.ErrNotFound)
			})
		}
		calls.Wait()
		require.EqualValues(t, 1, f.fences.Load())
		_, outages := f.monitor.Outages()
		require.Zero(t, outages)
	})
}

// A caller may have spent the timeout in line before the fence began. A brief fence must not cost it its number.
func TestABriefFenceIsOverBeforeAnyWaitIsEnded(t *testing.T) {
	run(t, func(t *testing.T, f *fixture) {
		f.fenceTime = timeout / 40
		f.failOver()
		client := f.guard.Client
		client.WhileFencing = func() { t.Error("WhileFencing was called") }
		_, err := client.Check(t.Context())
		require.NoError(t, err)
		require.EqualValues(t, 1, f.fences.Load())
	})
}

func TestAFenceOutlivesItsCallerAndTheGuard(t *testing.T) {
	run(t, func(t *testing.T, f *fixture) {
		f.fenceTime = 10 * time.Second
		f.failOver()
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		require.ErrorIs(t, f.guard.Connect(ctx, false), context.DeadlineExceeded)
		f.close(t)
		require.Equal(t, time.Second, time.Since(f.began))
		require.Zero(t, f.ends.Load())

		time.Sleep(f.fenceTime)
		require.EqualValues(t, 1, f.fences.Load())
		require.EqualValues(t, 1, f.ends.Load())
	})
}

func TestAServerThatGoesDuringAFenceIsAnOutage(t *testing.T) {
	run(t, func(t *testing.T, f *fixture) {
		f.fenceTime = time.Minute
		f.failOver()
		time.AfterFunc(timeout/4, func() { f.fail(errRefused) })
		_, err := f.guard.Get(t.Context(), "s")
		require.ErrorContains(t, err, "no answer")
		require.True(t, f.down())
		require.Equal(t, timeout, time.Since(f.began))
		time.Sleep(store.FenceTimeout)
	})
}

func TestAnAddressThatKeepsChangingServersEndsTheCall(t *testing.T) {
	run(t, func(t *testing.T, f *fixture) {
		require.ErrorIs(t, f.failFor(t.Context(), time.Hour, store.ErrOtherServer), store.ErrOtherServer)
		require.Equal(t, timeout, time.Since(f.began))
	})
}
