package simulation

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/idalloc/idalloc/allocator"
	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/store/memstore"
	"github.com/idalloc/idalloc/snowflake"
)

func TestAProcessThatMeetsAnUnfencedRewindSkipsFromItsOwnMark(t *testing.T) {
	for name, c := range map[string]struct {
		increment int64
		trigger   bool
		idle      time.Duration
	}{
		"ascending":         {increment: 1},
		"in sevens":         {increment: 7},
		"descending":        {increment: -3},
		"behind a trigger":  {increment: 1, trigger: true},
		"found by a reread": {increment: 1, idle: time.Minute},
	} {
		t.Run(name, func(t *testing.T) {
			play(t, 2, func(w *world) {
				row := ordersRow()
				row.IncrementBy, row.FailoverGap = c.increment, sequence.Int(50)
				w.create(row)
				p, other := w.addHost(false).startAndWait(), w.addHost(false).startAndWait()
				var dump memstore.State
				w.locked(func() { dump, w.trigger = w.state(), c.trigger })
				p.mustDraw(t, 300)
				other.mustDraw(t, 20)
				other.host.crash()
				w.locked(func() { w.install(dump) })

				if c.idle > 0 {
					time.Sleep(c.idle)
					w.addHost(false).startAndWait().mustDraw(t, 20)
				}
				assert.Zero(t, (p.mustDraw(t, 100)-row.MaxID)%c.increment, "the skip keeps to the increment")
			})
		})
	}
}

func TestAProcessWhoseLeaseIsForgottenFencesForAll(t *testing.T) {
	counts := play(t, 1, func(w *world) {
		w.create(ordersRow())
		var dump memstore.State
		w.locked(func() { dump = w.state() })
		// The last of these leases lies further ahead than a fence reaches by itself.
		h := w.addHost(false)
		for range 8 {
			h.crash()
			h.startAndWait().mustStamp(t, snowflake.Snowflake, 1)
			h.process.mustDraw(t, 1)
		}
		w.locked(func() { w.install(dump) })

		time.Sleep(time.Minute)
		h.process.mustStamp(t, snowflake.Snowflake, 1)
		newcomer := w.addHost(false).startAndWait()
		newcomer.mustStamp(t, snowflake.Snowflake, 1)
		newcomer.mustDraw(t, 1)
	})
	assert.Positive(t, counts["fences"])
}

// rewindUnder starts a process, lets it draw 25 numbers, and then has the
// database forget those and its lease.
func rewindUnder(t *testing.T, w *world, options ...allocator.Option) *process {
	row := ordersRow()
	row.FailoverGap = sequence.Int(1000)
	w.create(row)
	var dump memstore.State
	w.locked(func() { dump = w.state() })
	p := w.addHost(false, options...).startAndWait()
	p.mustDraw(t, 25)
	w.locked(func() { w.install(dump) })
	return p
}

func TestASkipThatFailsLeavesTheRewoundCounterUnused(t *testing.T) {
	play(t, 1, func(w *world) {
		p := rewindUnder(t, w, withoutLease)
		p.host.setWeather(readOnly)
		time.Sleep(time.Minute)
		p.host.setWeather(fair)
		time.Sleep(5 * time.Second)
		assert.Greater(t, p.mustDraw(t, 30), int64(1000))
	})
}

func TestASkipDropsTheBufferedNumbersThatTheDatabaseForgot(t *testing.T) {
	play(t, 1, func(w *world) {
		p := rewindUnder(t, w, withoutLease)
		time.Sleep(time.Minute)
		assert.Greater(t, p.mustDraw(t, 1), int64(1000))
	})
}

func TestARewoundCounterHasTheLeaseCheckedAtOnce(t *testing.T) {
	counts := play(t, 1, func(w *world) { rewindUnder(t, w).mustDraw(t, 30) })
	assert.Equal(t, 1, counts["fences"])
}
