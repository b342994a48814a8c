package guard_test

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/internal/engine/guard"
	"github.com/idalloc/idalloc/internal/engine/health"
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

	checkTime, fenceTime         time.Duration
	fenceErrs                    []error
	drops, shrinks, fences, ends atomic.Int64
}

func run(t *testing.T, test func(*testing.T, *fixture)) {
	faketime.Test(t, func(t *testing.T) {
		f := &fixture{Store: memstore.New(1), monitor: health.NewMonitor(time.Now()), began: time.Now()}
		f.guard = guard.New(f, guard.Config{
			Timeout: timeout, Health: f.monitor, Report: func([]health.Event) {}, Fenced: func(store.Fence) { f.fences.Add(1) },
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
func (f *fixture) StopGrowing() { f.shrinks.Add(1) }
func (f *fixture) Close() error { f.ends.Add(1); return nil }

func (f *fixture) Check(ctx context.Context) (store.Status, error) {
	if err := sleep(ctx, f.checkTime); err != nil {
		return store.Status{}, err
	}
	return f.Store.Check(ctx)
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
	return f.guard.Do(ctx, func(context.Context, store.Store) error {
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

func TestWhatPassesWithinTheTimeoutIsNoFailure(t *testing.T) {
	for err, want := range map[error]struct{ drops, shrinks bool }{
		store.ErrConflict: {}, store.ErrLocked: {}, store.ErrConnectionDenied: {shrinks: true}, store.ErrWrongNode: {drops: true}, errRefused: {drops: true},
	} {
		run(t, func(t *testing.T, f *fixture) {
			require.NoError(t, f.failFor(t.Context(), 1400*time.Millisecond, err))
			require.False(t, f.down(), err)
			require.Equal(t, want.drops, f.drops.Load() > 0, err)
			require.Equal(t, want.shrinks, f.shrinks.Load() > 0, err)
		})
	}
}

func TestWhatLastsIsAnOutageOnlyIfTheCheckFailsToo(t *testing.T) {
	for err, wait := range map[error]time.Duration{
		store.ErrLocked: timeout, store.ErrConnectionDenied: timeout, store.ErrWrongNode: timeout, errRefused: 0, errDenied: 0,
	} {
		run(t, func(t *testing.T, f *fixture) {
			require.ErrorIs(t, f.failFor(t.Context(), time.Hour, err), err)
			require.False(t, f.down(), err)

			f.fail(err)
			began := time.Now()
			require.ErrorIs(t, f.failFor(t.Context(), time.Hour, err), err)
			require.True(t, f.down(), err)
			require.ErrorIs(t, f.failFor(t.Context(), 0, nil), err, "calls now fail at once")
			require.Equal(t, wait, time.Since(began), err)
		})
	}
}

func TestAnswersAndDeniedStatementsReturnAtOnce(t *testing.T) {
	run(t, func(t *testing.T, f *fixture) {
		for _, err := range []error{store.ErrNotFound, errDenied} {
			require.ErrorIs(t, f.failFor(t.Context(), time.Hour, err), err)
		}
		client := f.guard.Client
		client.RowIsFailing = true
		require.ErrorIs(t, client.Do(t.Context(), func(context.Context, store.Store) error { return store.ErrLocked }), store.ErrLocked)
		require.Zero(t, time.Since(f.began))
	})
}

func TestCallsOnLockedRowsLeaveTheSlotsToOthers(t *testing.T) {
	run(t, func(t *testing.T, f *fixture) {
		var locked sync.WaitGroup
		for range 64 {
			locked.Go(func() { assert.ErrorIs(t, f.failFor(t.Context(), time.Hour, store.ErrLocked), store.ErrLocked) })
		}
		synctest.Wait()
		require.NoError(t, f.failFor(t.Context(), 0, nil))
		require.Zero(t, time.Since(f.began))
		locked.Wait()
		require.Equal(t, timeout, time.Since(f.began))
	})
}

func TestSpareSlotsOpenWhenCallsAreStuckButNotWhenTheyAreSlow(t *testing.T) {
	run(t, func(t *testing.T, f *fixture) {
		var inFlight, most atomic.Int64
		crowd := func(calls int, each time.Duration) int64 {
			most.Store(0)
			var callers sync.WaitGroup
			for range calls {
				callers.Go(func() {
					assert.NoError(t, f.guard.Do(t.Context(), func(ctx context.Context, _ store.Store) error {
						for now := inFlight.Add(1); now > most.Load(); {
							most.Store(now)
						}
						defer inFlight.Add(-1)
						return sleep(ctx, each)
					}))
				})
			}
			callers.Wait()
			return most.Load()
		}
		require.EqualValues(t, 4, crowd(16, time.Millisecond))
		require.EqualValues(t, 6, crowd(16, time.Second))
		require.EqualValues(t, 4, crowd(16, time.Second), "a second is now the usual time")
	})
}

func TestOneSilentCallAmongAnsweredOnesIsNoOutageThoughTheCheckIsSlow(t *testing.T) {
	run(t, func(t *testing.T, f *fixture) {
		f.checkTime = time.Minute
		time.AfterFunc(time.Second, func() { assert.NoError(t, f.failFor(t.Context(), 0, nil)) })
		took := time.Hour
		require.NoError(t, f.guard.Do(t.Context(), func(ctx context.Context, _ store.Store) error {
			defer func() { took = 0 }()
			return sleep(ctx, took)
		}))
		time.Sleep(timeout)
		require.False(t, f.down())
		require.Zero(t, f.drops.Load())
	})
}

func TestWaitingForARowThatServesOthersHasNoLimit(t *testing.T) {
	run(t, func(t *testing.T, f *fixture) {
		require.NoError(t, f.failFor(t.Context(), 10*timeout, store.ErrRowInDemand))
	})
}

func TestARowIsWatchedAfterALockWaitThatUsedUpTheTimeout(t *testing.T) {
	for _, lockWait := range []time.Duration{timeout - time.Millisecond, timeout + timeout/5} {
		run(t, func(t *testing.T, f *fixture) {
			// The row is seen to move a fifth of the timeout after each wait, and is free after three.
			var waits int
			var waitEnded time.Time
			require.NoError(t, f.guard.Do(t.Context(), func(ctx context.Context, _ store.Store) error {
				switch {
				case waits == 3:
					return nil
				case waitEnded.IsZero():
					err := cmp.Or(sleep(ctx, lockWait), store.ErrLocked)
					waits, waitEnded = waits+1, time.Now()
					return err
				case time.Since(waitEnded) < timeout/5:
					return store.ErrLocked
				}
				waitEnded = time.Time{}
				return store.ErrRowInDemand
			}))
		})
	}
}

func TestARowThatDoesNotMoveIsWatchedOnlyOnce(t *testing.T) {
	run(t, func(t *testing.T, f *fixture) {
		lockWait := timeout
		require.ErrorIs(t, f.guard.Do(t.Context(), func(ctx context.Context, _ store.Store) error {
			defer func() { lockWait = 0 }()
			return cmp.Or(sleep(ctx, lockWait), store.ErrLocked)
		}), store.ErrLocked)
		require.Equal(t, timeout+timeout/4, time.Since(f.began))
		require.False(t, f.down())
	})
}

func TestASilentCallGetsMoreTimeOnlyIfTheDatabaseIsUp(t *testing.T) {
	for checkTime, wait := range map[time.Duration]time.Duration{0: timeout + timeout/4, time.Minute: timeout} {
		run(t, func(t *testing.T, f *fixture) {
			f.checkTime = checkTime
			attempts := 0
			require.ErrorContains(t, f.guard.Do(t.Context(), func(ctx context.Context, _ store.Store) error {
				attempts++
				return sleep(ctx, time.Minute)
			}), "no answer")
			require.Equal(t, wait, time.Since(f.began))
			require.Equal(t, 1, attempts)
			require.Equal(t, checkTime > 0, f.down())
		})
	}
}

func TestWaitingForAConnectionThatServesOthersHasNoLimit(t *testing.T) {
	run(t, func(t *testing.T, f *fixture) {
		require.NoError(t, f.guard.Do(t.Context(), func(ctx context.Context, _ store.Store) error {
			if time.Since(f.began) > 10*timeout {
				return nil
			}
			return errors.Join(f.failFor(ctx, 0, nil), store.ErrConnectionDenied)
		}))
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
		require.ErrorIs(t, f.guard.Probe(ctx), context.DeadlineExceeded)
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
		time.AfterFunc(time.Second, func() { f.fail(errRefused) })
		_, err := f.guard.Get(t.Context(), "s")
		require.ErrorIs(t, err, errRefused)
		require.Equal(t, timeout, time.Since(f.began))
		time.Sleep(f.fenceTime)
	})
}

func TestAnAddressThatKeepsChangingServersEndsTheCall(t *testing.T) {
	run(t, func(t *testing.T, f *fixture) {
		require.ErrorIs(t, f.failFor(t.Context(), time.Hour, store.ErrOtherServer), store.ErrOtherServer)
	})
}
