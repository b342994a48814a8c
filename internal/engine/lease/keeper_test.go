package lease

import (
	"context"
	"errors"
	"log/slog"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/internal/engine/statedir"
	"github.com/idalloc/idalloc/internal/store"
	"github.com/idalloc/idalloc/internal/store/memstore"
	"github.com/idalloc/idalloc/snowflake"
)

const (
	installation = 7
	minute       = 60
	hour         = 60 * minute
)

// start is what the database's clock reads as each test begins.
var start = time.Date(2030, time.January, 1, 0, 0, 0, 0, time.UTC)

// A fixture is a database on fake time. Its times are seconds since start.
type fixture struct {
	*testing.T
	db *memstore.Store
}

func run(t *testing.T, workers int, test func(fixture)) {
	synctest.Test(t, func(t *testing.T) {
		db := memstore.New(1)
		db.Edit(func(s *memstore.State) { s.Workers, s.ClockSkew = s.Workers[:workers], time.Until(start) })
		test(fixture{t, db})
	})
}

func (f fixture) keeper(disk Disk) *Keeper {
	return NewKeeper(f.db, disk, slog.New(slog.DiscardHandler))
}

func (f fixture) holder(disk Disk) *Keeper {
	k := f.keeper(disk)
	f.upkeep(k)
	return k
}

func (f fixture) resumer(disk Disk) *Keeper {
	k := f.keeper(disk)
	require.NoError(f, k.Resume())
	return k
}

func (f fixture) upkeep(k *Keeper) { require.NoError(f, k.Upkeep(f.Context(), installation)) }

func (f fixture) row(worker int64) (row store.Worker) {
	f.db.Edit(func(s *memstore.State) { row = s.Workers[worker-1] })
	row.Until -= start.Unix()
	return row
}

func (f fixture) stamp(k *Keeper, layout *snowflake.Layout) int64 {
	id, err := k.Next(f.Context(), layout)
	require.NoError(f, err)
	parts, err := layout.Decode(id)
	require.NoError(f, err)
	return parts.Time.Unix() - start.Unix()
}

func span(k *Keeper) [2]int64 {
	status := k.Status()
	return [2]int64{status.From.Unix() - start.Unix(), status.Until.Unix() - start.Unix()}
}

type memoryDisk struct {
	lease statedir.Lease
	err   error
}

func (d *memoryDisk) LoadLease() (statedir.Lease, error) { return d.lease, nil }

func (d *memoryDisk) SaveLease(lease statedir.Lease) error {
	if d.err == nil {
		d.lease = lease
	}
	return d.err
}

func TestTakesOfOneWorkerFollowEachOther(t *testing.T) {
	run(t, 1, func(f fixture) {
		assert.Equal(f, [2]int64{0, 2 * hour}, span(f.holder(nil)))
		assert.Equal(f, [2]int64{2*hour + 5*minute, 2*hour + 20*minute}, span(f.holder(nil)))
		assert.Equal(f, [2]int64{2*hour + 25*minute, 2*hour + 40*minute}, span(f.holder(nil)))
	})
}

func TestALeaseTooFarAheadIsRefused(t *testing.T) {
	run(t, 1, func(f fixture) {
		f.db.Edit(func(s *memstore.State) { s.Workers[0].Until = start.AddDate(0, 0, 30).Unix() })
		k := f.keeper(nil)
		require.ErrorContains(f, k.Upkeep(f.Context(), installation), "check the database's clock")
		_, err := k.Next(f.Context(), snowflake.Snowflake)
		require.ErrorIs(f, err, ErrNone)
		assert.ErrorContains(f, k.Status().Problem, "reserved until 2030-01-31")

		time.Sleep(5 * time.Minute)
		f.upkeep(k)
		assert.NoError(f, k.Status().Problem)
	})
}

func TestRenewalFollowsTheClockAndNeverShortens(t *testing.T) {
	run(t, 1, func(f fixture) {
		k := f.holder(nil)
		time.Sleep(time.Hour)
		f.upkeep(k)
		assert.Equal(f, [2]int64{0, 3 * hour}, span(k))

		f.db.Edit(func(s *memstore.State) { s.ClockSkew -= 24 * time.Hour })
		f.upkeep(k)
		assert.EqualValues(f, 3*hour, f.row(1).Until)
	})
}

func TestRenewalKeepsALeaseThatIsAheadOfTheClockFromRunningOut(t *testing.T) {
	run(t, 1, func(f fixture) {
		f.holder(nil)
		k := f.holder(nil)
		stamp := f.stamp(k, snowflake.Snowflake53)
		f.upkeep(k)
		assert.Equal(f, stamp+1+15*minute, f.row(1).Until)
	})
}

func TestAHolderThatLostItsWorkerKeepsItsLeaseUntilItRunsLow(t *testing.T) {
	run(t, 1, func(f fixture) {
		k := f.holder(nil)
		f.holder(nil)
		taken := f.row(1)
		time.Sleep(90 * time.Minute)
		f.upkeep(k)
		assert.Equal(f, taken, f.row(1))
		assert.EqualValues(f, 90*minute, f.stamp(k, snowflake.Snowflake53))

		time.Sleep(time.Second)
		f.upkeep(k)
		assert.Equal(f, taken.Until+5*minute, f.stamp(k, snowflake.Snowflake53))
	})
}

func TestCloseReleasesToPastTheLastStampOfAnyLayout(t *testing.T) {
	run(t, 1, func(f fixture) {
		k := f.holder(nil)
		f.stamp(k, snowflake.Snowflake53)
		time.Sleep(10 * time.Second)
		f.stamp(k, snowflake.Snowflake)
		h := k.current.Load()
		k.Close(f.Context())
		assert.EqualValues(f, 11, f.row(1).Until)
		assert.Zero(f, f.row(1).Token)

		// A caller may have loaded the lease just before it was closed.
		for _, layout := range []*snowflake.Layout{snowflake.Snowflake, snowflake.Twitter} {
			generator, err := h.generator(layout)
			if err == nil {
				_, err = generator.Next(f.Context())
			}
			assert.ErrorIs(f, err, snowflake.ErrLeaseEnded, layout.Name())
		}
	})
}

func TestCloseLeavesAnotherHoldersLeaseAlone(t *testing.T) {
	run(t, 1, func(f fixture) {
		k := f.holder(nil)
		f.holder(nil)
		taken := f.row(1)
		k.Close(f.Context())
		assert.Equal(f, taken, f.row(1))
	})
}

func TestALeaseOnDiskIsResumedPastItsCeiling(t *testing.T) {
	run(t, 2, func(f fixture) {
		disk := &memoryDisk{}
		first := f.holder(disk)
		stamp, worker := f.stamp(first, snowflake.Snowflake53), first.Status().Worker
		first.Close(f.Context())
		assert.EqualValues(f, 2*hour, f.row(worker).Until, "it is not released")

		second := f.resumer(disk)
		assert.Equal(f, stamp+1+ceilingStep, f.stamp(second, snowflake.Snowflake53))
		f.upkeep(second)
		assert.Equal(f, worker, second.Status().Worker)
		assert.Equal(f, f.row(worker).Token, disk.lease.Token)
	})
}

func TestOnlyOneOfTwoCopiesOfADiskKeepsTheLease(t *testing.T) {
	run(t, 1, func(f fixture) {
		disk := &memoryDisk{}
		f.holder(disk).Close(f.Context())
		clone := *disk
		first, second := f.resumer(disk), f.resumer(&clone)
		f.upkeep(first)
		f.upkeep(second)
		assert.Greater(f, span(second)[0], span(first)[1])
	})
}

func TestALeaseSavedForOtherTablesIsDroppedWithoutAFence(t *testing.T) {
	run(t, 1, func(f fixture) {
		disk := &memoryDisk{}
		f.holder(disk).Close(f.Context())
		f.db.Edit(func(s *memstore.State) { s.Workers[0] = store.Worker{ID: 1} })
		k := f.resumer(disk)
		require.NoError(f, k.Upkeep(f.Context(), installation+1))
		assert.EqualValues(f, installation+1, disk.lease.Installation)
		f.db.Edit(func(s *memstore.State) { assert.Zero(f, s.Server.Fences) })
	})
}

func TestAUsedUpLeaseIsNotResumed(t *testing.T) {
	run(t, 1, func(f fixture) {
		disk := &memoryDisk{lease: statedir.Lease{Worker: 1, Ceiling: start.Unix(), Until: start.Unix()}}
		assert.ErrorContains(f, f.keeper(disk).Resume(), "used up")
	})
}

func TestAFailedSaveStopsStampsAndShowsInTheStatus(t *testing.T) {
	run(t, 1, func(f fixture) {
		disk := &memoryDisk{}
		k := f.holder(disk)
		disk.err = errors.New("no space left on device")
		for range 2 {
			_, err := k.Next(f.Context(), snowflake.Snowflake)
			require.ErrorIs(f, err, disk.err)
		}
		assert.ErrorIs(f, k.Status().Problem, disk.err)

		disk.err = nil
		f.stamp(k, snowflake.Snowflake)
		assert.NoError(f, k.Status().Problem)
	})
}

func TestAReplacedLeaseCannotOverwriteTheNextOnDisk(t *testing.T) {
	run(t, 1, func(f fixture) {
		disk := &memoryDisk{}
		k := f.holder(disk)
		replaced := k.current.Load()
		f.holder(nil)
		time.Sleep(100 * time.Minute)
		f.upkeep(k)
		_, err := replaced.writeAhead(start.Add(time.Hour))
		require.ErrorIs(f, err, snowflake.ErrLeaseEnded)
		assert.Equal(f, f.row(1).Token, disk.lease.Token)
	})
}

// unfenceable is a store whose fences fail.
type unfenceable struct{ store.Store }

func (unfenceable) Fence(context.Context, store.Fence) (bool, error) {
	return false, errors.New("lock wait timeout")
}

func TestAForgottenLeaseIsErasedAndNoOtherTakenBeforeAFence(t *testing.T) {
	run(t, 1, func(f fixture) {
		disk := &memoryDisk{}
		k := f.holder(disk)
		f.db.Edit(func(s *memstore.State) { s.Workers[0] = store.Worker{ID: 1} })
		k.store = unfenceable{f.db}
		for range 2 {
			require.Error(f, k.Upkeep(f.Context(), installation))
			assert.Zero(f, k.Status().Worker)
		}
		assert.ErrorContains(f, f.keeper(disk).Resume(), "was dropped")

		k.store = f.db
		f.upkeep(k)
		assert.Greater(f, span(k)[0], int64(3*hour))
	})
}

// The old primary names itself and still has this process's lease, but not
// those that the promoted server has granted since.
func TestAFailbackToAServerThatMissedAFenceIsFenced(t *testing.T) {
	run(t, 1, func(f fixture) {
		k := f.holder(nil)
		var onOldPrimary store.Worker
		f.db.Edit(func(s *memstore.State) { onOldPrimary = s.Workers[0] })
		_, err := f.db.Fence(f.Context(), store.Fence{Manual: true})
		require.NoError(f, err)
		f.upkeep(k)
		granted := span(f.holder(nil))

		f.db.Edit(func(s *memstore.State) { s.Workers[0] = onOldPrimary })
		f.upkeep(k)
		assert.Greater(f, span(k)[0], granted[1])
	})
}

func TestAWorkerSetAsideAndGivenBackIsNoRewind(t *testing.T) {
	run(t, 2, func(f fixture) {
		k := f.holder(nil)
		held := k.Status()
		for _, until := range []time.Time{start.AddDate(1, 0, 0), held.Until} {
			f.db.Edit(func(s *memstore.State) {
				for i := range s.Workers {
					s.Workers[i].Token, s.Workers[i].Until = 0, until.Unix()
				}
			})
			f.upkeep(k)
			assert.Equal(f, held.From, k.Status().From)
		}
	})
}
