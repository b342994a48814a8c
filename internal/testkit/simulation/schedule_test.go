package simulation

import (
	"errors"
	"fmt"
	"time"

	"github.com/idalloc/idalloc/allocator"
	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/snowflake"
)

const stepsPerSchedule = 50

// moves are what a schedule is made of. None lets the state of the world decide
// how the dice are thrown, so a seed always gives the same moves.
var moves = []struct {
	weight int
	play   func(*world, *host)
}{
	{30, callSequence},
	{14, callSnowflake},
	{10, restart},
	{9, changeWeather},
	{6, func(_ *world, h *host) { h.setWeather(fair) }},
	{6, administer},
	{5, func(w *world, _ *host) { time.Sleep(w.dice.span(time.Second, 3*time.Minute)) }},
	{4, func(w *world, _ *host) { w.lag() }},
	{7, loseTail},
	{4, switchServers},
	{4, beBusy},
	{3, lockRow},
	{3, func(w *world, _ *host) { w.stepClock(clockStep(w.dice)) }},
	{2, stepHostClock},
	{2, changeDisk},
	{1, longOutage},
	{1, toggleTrigger},
}

// randomSchedule sets up a few hosts and sequences and plays random moves on
// them. Each schedule leaves out some kinds of move, so that the others go deeper.
func randomSchedule(w *world) {
	d := w.dice
	for i := range 1 + d.IntN(3) {
		w.create(randomRow(d, fmt.Sprint("sequence", i)))
	}
	for range 2 + d.IntN(4) {
		w.addHost(d.oneIn(2)).start()
	}
	var deck []func(*world, *host)
	for i, move := range moves {
		if i < 2 || !d.oneIn(4) {
			for range move.weight {
				deck = append(deck, move.play)
			}
		}
	}
	w.lag()
	for range stepsPerSchedule {
		if w.failed() {
			return
		}
		pick(d, deck...)(w, pick(d, w.hosts...))
		if !d.oneIn(3) {
			time.Sleep(d.span(100*time.Microsecond, 10*time.Second))
		}
	}
	w.checkRecovery()
}

func callSequence(w *world, h *host) {
	d, p, name := w.dice, h.process, pick(w.dice, w.names...)
	for range 1 + d.IntN(3) {
		how, n, patience := pick[method](d, byNext, byFill, byCursor), pick(d, 1, 2, 5, 12, 30), d.span(time.Millisecond, time.Hour)
		w.running.Go(func() { _, _ = p.draw(name, how, n, patience) })
	}
}

func callSnowflake(w *world, h *host) {
	d, p := w.dice, h.process
	layout, n := pick(d, snowflake.Snowflake, snowflake.Snowflake53, coarse), pick(d, 1, 3, 8, 8, 100)
	for range 1 + d.IntN(2) {
		w.running.Go(func() { _, _ = p.stamp(layout, n) })
	}
}

func restart(w *world, h *host) {
	h.end(!w.dice.oneIn(3))
	h.start()
}

func changeWeather(w *world, h *host) {
	next := pick(w.dice, refusing, silent, deaf, lossy, lossy, echoing, sluggish, lagging, readOnly, stormy)
	hosts := []*host{h}
	if w.dice.oneIn(4) {
		hosts = w.hosts
	}
	for _, h := range hosts {
		h.setWeather(next)
	}
}

func administer(w *world, _ *host) {
	name, alteration, amount := pick(w.dice, w.names...), pick(w.dice, alterations...), w.dice.Int64N(100)
	w.alter(name, func(row *sequence.Row) {
		if !row.Cycle {
			alteration(row, amount)
		}
	})
}

func loseTail(w *world, _ *host) {
	switch d := w.dice; d.IntN(13) {
	case 0:
		w.restore(pick[int64](d, 0, 100, 1_000_000_000_000))
	case 1:
		w.failOver(clockStep(d))
	case 2:
		w.restartLosingWrites()
	case 3:
		w.failBack()
	case 4:
		w.restoreUnfenced()
	case 5, 6, 7, 8: // it often finds no lag to work with
		w.promoteStrayFenced()
	default:
		w.failOver(0)
	}
	if w.dice.oneIn(2) {
		w.lag()
	}
}

func clockStep(d dice) time.Duration {
	size := pick(d, time.Millisecond, d.span(time.Millisecond, year), d.span(time.Minute, 5*time.Hour), d.span(time.Hour, year), year)
	return pick(d, size, -size, size, -size, leapSecond)
}

// stepHostClock restarts a host with another wall clock. A process reads that
// only to resume a lease, where a step is the same as a change of the saved skew.
func stepHostClock(w *world, h *host) {
	step := clockStep(w.dice)
	h.crash()
	w.locked(func() {
		if h.disk != nil && h.disk.saved != nil {
			h.disk.saved.ClockSkew += step.Milliseconds()
			w.tally["steps of a host's clock"]++
			w.record("%s's clock steps by %s", h.name, step)
		}
	})
	h.start()
	callSnowflake(w, h)
}

func changeDisk(w *world, h *host) {
	health := pick(w.dice, sound, full, failing)
	w.locked(func() {
		if h.disk != nil {
			h.disk.health = health
			w.record("%s's disk is %s", h.name, health)
		}
	})
}

// longOutage outlasts a lease. One host may stay connected, to take the others' workers.
func longOutage(w *world, spared *host) {
	d := w.dice
	for _, h := range w.hosts {
		h.setWeather(pick(d, refusing, silent))
	}
	length := d.span(2*time.Hour, 40*day)
	if d.oneIn(8) {
		spared.setWeather(fair)
		length = 135 * time.Minute
	}
	for range 3 {
		callSequence(w, pick(d, w.hosts...))
		time.Sleep(length / 3)
		callSnowflake(w, pick(d, w.hosts...))
	}
	restart(w, spared)
	for _, h := range w.hosts {
		callSnowflake(w, h)
		if d.oneIn(2) {
			h.setWeather(fair)
		}
	}
	w.locked(func() { w.tally["outages longer than a lease"]++ })
}

func toggleTrigger(w *world, _ *host) {
	w.locked(func() {
		w.trigger = !w.trigger
		w.record("UPDATE trigger: %t", w.trigger)
	})
}

// checkRecovery mends the network. Two minutes on, every process must serve
// numbers of each sequence as it is now defined.
func (w *world) checkRecovery() {
	for _, h := range w.hosts {
		h.setWeather(fair)
	}
	time.Sleep(2 * time.Minute)
	for _, h := range w.hosts {
		if h.process.left() {
			continue
		}
		for _, name := range w.names {
			ids, err := h.process.draw(name, pick[method](w.dice, byNext, byFill, byCursor), 1, time.Minute)
			w.locked(func() { w.violate(h.process.checkCurrent(w.row(name), ids, err)) })
		}
	}
}

func (p *process) checkCurrent(row sequence.Row, ids []int64, err error) error {
	// Its disk or the database's clock may still keep a process from stamping.
	if row.ByTime() && (errors.Is(err, allocator.ErrUnavailable) || err == nil && ids[0] >= firstSnowflake53) {
		return nil
	} else if row.ByTime() {
		return fmt.Errorf("%w: %s got %v, %w long after the row became %+v", errDefinition, p.name, ids, err, row)
	}
	if errors.Is(err, allocator.ErrExhausted) && row.Left() == 0 && !row.Cycle {
		return nil
	} else if err != nil {
		return fmt.Errorf("%w: %s asked for %s: %w", errNoRecovery, p.name, row.Name, err)
	}
	r, ok := p.entitlement(row.Name).find(ids[0])
	switch {
	case !ok:
		return fmt.Errorf("%w: %s handed out %s %d", errNoRecovery, p.name, row.Name, ids[0])
	case !allows(row.Definition, r, ids[0]) || r.generation != row.Generation && !row.Cycle:
		return fmt.Errorf("%w: %s handed out %d of %+v long after the row became %+v", errDefinition, p.name, ids[0], r, row)
	}
	return nil
}
