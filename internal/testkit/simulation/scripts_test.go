package simulation

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/allocator"
	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/store"
	"github.com/idalloc/idalloc/snowflake"
)

const orders = "orders"

// ordersRow reserves ten numbers at a time.
func ordersRow() sequence.Row {
	row := sequence.NewRow(orders)
	row.Step, row.MaxStep = 10, 10
	return row
}

// play runs a script in which the books must find nothing.
func play(t *testing.T, workers int, script func(*world)) tally {
	t.Helper()
	counts, violation := simulate(t, *firstSeed, workers, script)
	require.NoError(t, violation, "seed %d", *firstSeed)
	return counts
}

// startAndWait returns once the new process has opened.
func (h *host) startAndWait() *process {
	p := h.start()
	<-p.opened
	return p
}

// mustDraw returns the last of n orders, once the process is at rest again.
func (p *process) mustDraw(t *testing.T, n int) int64 {
	t.Helper()
	ids, err := p.draw(orders, byNext, n, time.Minute)
	time.Sleep(time.Second)
	if !assert.NoError(t, err, p.name) {
		return 0
	}
	return ids[n-1]
}

func (p *process) mustStamp(t *testing.T, layout *snowflake.Layout, n int) {
	t.Helper()
	_, err := p.stamp(layout, n)
	assert.NoError(t, err, p.name)
}

func TestFiveThousandRestarts(t *testing.T) {
	restarts, workers := scaled(5000), scaled(store.MaxWorker)
	counts := play(t, workers, func(w *world) {
		w.create(ordersRow())
		for i := range 8 {
			w.addHost(i == 0)
		}
		for range restarts {
			h := pick(w.dice, w.hosts...)
			h.end(!w.dice.oneIn(8))
			p := h.startAndWait()
			_, err := p.draw(orders, byNext, 1, time.Minute)
			assert.NoError(t, err)
			p.mustStamp(t, pick(w.dice, snowflake.Snowflake, snowflake.Snowflake53), 2)
		}
	})
	assert.Equal(t, restarts, counts["starts"])
	assert.Greater(t, counts["takes"], 4*workers, "each worker is taken several times")
}

func TestMoreProcessesThanWorkers(t *testing.T) {
	const processes = store.MaxWorker + 200
	counts := play(t, store.MaxWorker, func(w *world) {
		row := ordersRow()
		row.Cover = 0 // so that no process has numbers
		w.create(row)
		for range processes {
			w.addHost(false).startAndWait().mustStamp(t, snowflake.Snowflake53, 2)
		}
		time.Sleep(time.Minute)
		for _, h := range w.hosts {
			h.setWeather(refusing)
			assert.GreaterOrEqual(t, h.process.ids.Stats().Lease.Worker, int64(1))
		}
		for _, h := range w.hosts {
			_, err := h.process.draw(orders, byFill, 3, time.Minute)
			assert.NoError(t, err)
		}
	})
	assert.Equal(t, 3*processes, counts["snowflake53 fallback IDs"])
}

func TestAnOutageOfAYear(t *testing.T) {
	play(t, 1, func(w *world) {
		w.create(ordersRow())
		cutOff := w.addHost(true)
		cutOff.startAndWait().mustDraw(t, 1)
		cutOff.setWeather(silent)
		for _, pause := range []time.Duration{time.Minute, 2 * time.Hour, day, year} {
			time.Sleep(pause)
			assert.GreaterOrEqual(t, cutOff.process.mustDraw(t, 30), int64(firstSnowflake53), "after another %s", pause)
			other := w.addHost(false)
			other.startAndWait().mustStamp(t, snowflake.Snowflake, 30)
			other.crash()
		}

		cutOff.crash()
		ids, err := cutOff.startAndWait().stamp(coarse, 1000)
		assert.ErrorIs(t, err, allocator.ErrUnavailable)
		assert.InDelta(t, 2*15*3, len(ids), 4, "15 minutes of ticks, at two IDs every 20 s")
		w.checkRecovery()
	})
}

func TestClockStepsFailNoCall(t *testing.T) {
	for _, size := range []time.Duration{time.Millisecond, time.Second, time.Minute, time.Hour, day, year} {
		for _, step := range []time.Duration{size, -size} {
			t.Run(step.String(), func(t *testing.T) {
				play(t, 8, func(w *world) {
					w.create(ordersRow())
					forced := w.addHost(false, allocator.WithForcedFallback()).startAndWait()
					restarting := w.addHost(true, allocator.WithForcedFallback())
					for _, step := range []time.Duration{0, step, -step} {
						w.stepClock(step)
						for range 3 {
							restarting.crash()
							restarting.startAndWait().mustDraw(t, 20)
							forced.mustDraw(t, 20)
							forced.mustStamp(t, snowflake.Snowflake53, 20)
							time.Sleep(30 * time.Second)
						}
					}
				})
			})
		}
	}
}

func TestAClockNearTheEpochGivesNoFallbackIDsAmongOtherRanges(t *testing.T) {
	for _, sinceEpoch := range []time.Duration{-year, day, 20 * day} {
		play(t, 1, func(w *world) {
			row := ordersRow()
			row.Fallback = sequence.FallbackSnowflake
			w.create(row)
			w.stepClock(snowflake.Snowflake.Epoch().Add(sinceEpoch).Sub(openingTime))
			p := w.addHost(false, allocator.WithForcedFallback()).startAndWait()
			_, err := p.draw(orders, byNext, 1, time.Minute)
			assert.ErrorIs(t, err, allocator.ErrUnavailable, "%s after the epoch", sinceEpoch)
		})
	}
}

func TestADeadDiskStopsStampsAtTheCeiling(t *testing.T) {
	play(t, 1, func(w *world) {
		h := w.addHost(true)
		h.startAndWait().mustStamp(t, snowflake.Snowflake, 1)
		w.locked(func() { h.disk.health = full })
		time.Sleep(time.Minute)
		synctest.Wait()
		_, err := h.process.stamp(snowflake.Snowflake, 1)
		assert.ErrorIs(t, err, errDisk)

		w.locked(func() { h.disk.health = sound })
		h.process.mustStamp(t, snowflake.Snowflake, 1)
	})
}
