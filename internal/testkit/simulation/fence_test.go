package simulation

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/store/memstore"
	"github.com/idalloc/idalloc/snowflake"
)

func TestAChangeOfIdentityInOneBootSkipsNothing(t *testing.T) {
	counts := play(t, 4, func(w *world) {
		w.create(ordersRow())
		running := w.addHost(false).startAndWait()
		for range 3 {
			w.changeIdentity()
			time.Sleep(10 * time.Second)
			running.mustDraw(t, 30)
			w.changeIdentity()
			time.Sleep(10 * time.Second)
			assert.Less(t, w.addHost(false).startAndWait().mustDraw(t, 1), int64(1000))
		}
	})
	assert.Zero(t, counts["fences"])
}

func TestARestartThatLosesCommitsIsFenced(t *testing.T) {
	counts := play(t, 4, func(w *world) {
		w.create(ordersRow())
		first := w.addHost(false).startAndWait()
		w.lag()
		first.mustDraw(t, 30)
		first.host.crash()
		w.restartLosingWrites()
		w.addHost(false).startAndWait().mustDraw(t, 30)
	})
	assert.Equal(t, 1, counts["failovers that lose writes"])
	assert.Equal(t, 1, counts["fences"])
}

// The record of the boot still names the first server when it comes back, as no fence has voided it.
func TestAHandoverSkipsNothingAndAFailbackAfterItIsFenced(t *testing.T) {
	counts := play(t, 4, func(w *world) {
		w.create(ordersRow())
		first := w.addHost(false).startAndWait()
		first.mustDraw(t, 5)
		w.handOver(false)
		w.lag()
		assert.EqualValues(t, 45, first.mustDraw(t, 40))
		first.host.crash()
		w.failBack()
		w.addHost(false).startAndWait().mustDraw(t, 30)
	})
	assert.Equal(t, 1, counts["failovers that lose writes"])
	assert.Equal(t, 1, counts["fences"])
}

// Left to grow, these processes' segments would hold far more than the 9,000 numbers that the fence skips.
func TestSegmentsOfASmallRangeStayInsideItsGap(t *testing.T) {
	play(t, 8, func(w *world) {
		row := sequence.NewRow(orders)
		row.MaxID, row.MaxValue, row.Step = 100_000, sequence.Int(999_999), 10
		w.create(row)
		var before memstore.State
		w.locked(func() { before = w.state() })
		for range 4 {
			w.addHost(false).startAndWait().mustDraw(t, 1500)
		}
		for _, h := range w.hosts {
			h.crash()
		}
		w.locked(func() { w.promote(before) })
		w.addHost(false).startAndWait().mustDraw(t, 1500)
	})
}

func TestACycleDoesNotRepeatItsLatestNumbersAfterAFailover(t *testing.T) {
	play(t, 8, func(w *world) {
		row := sequence.NewRow(orders)
		row.MinValue, row.MaxValue, row.Cycle = sequence.Int(1), sequence.Int(999_999), true
		w.create(row)
		var before memstore.State
		w.locked(func() { before = w.state() })
		var last int64
		for range 2 {
			h := w.addHost(false)
			last = h.startAndWait().mustDraw(t, 1500)
			h.crash()
		}
		w.locked(func() { w.promote(before) })
		assert.Greater(t, w.addHost(false).startAndWait().mustDraw(t, 1), last)
	})
}

func TestIDsByTimeRiseThroughOutagesAndChangesOfLease(t *testing.T) {
	counts := play(t, 2, func(w *world) {
		row := ordersRow()
		row.Kind = sequence.KindSnowflake
		w.create(row)
		// One worker is hours ahead of the clock, and the other is given back later.
		setWorkers := func(until ...int64) {
			w.db.Edit(func(s *memstore.State) {
				for i := range until {
					s.Workers[i].Until, s.Workers[i].Token = until[i], 0
				}
			})
		}
		ahead := openingTime.Add(10 * time.Hour).Unix()
		setWorkers(ahead, openingTime.Add(year).Unix())
		p := w.addHost(false).startAndWait()
		last := int64(firstSnowflake)
		draw := func(when string) {
			id := p.mustDraw(t, 3)
			assert.Greater(t, id, last, when)
			last = id
		}
		draw("at first")
		p.host.setWeather(refusing)
		time.Sleep(2 * time.Minute)
		draw("in an outage")
		p.host.setWeather(fair)
		setWorkers(ahead+3600, 0)
		time.Sleep(time.Minute)
		draw("on a free worker")
		parts, err := snowflake.Snowflake.Decode(last)
		assert.NoError(t, err)
		assert.EqualValues(t, 2, parts.Worker)
	})
	assert.Zero(t, counts["reservations"])
}
