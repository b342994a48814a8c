package lease

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/idalloc/idalloc/internal/engine/statedir"
	"github.com/idalloc/idalloc/snowflake"
)

// With a state directory, the next process resumes the lease. So that it repeats
// no stamp, a ceiling is written there before any stamp below it is made, and the
// next process starts at the ceiling. ceilingStep is how many seconds ahead of use
// it is written, and so the most that a restart wastes.
const ceilingStep = 5

// generators is a list because a process uses a layout or two, and hashing a
// spec would take half as long as making the ID.
type generators []generatorOf

type generatorOf struct {
	spec string
	*snowflake.Generator
}

func (all generators) find(layout *snowflake.Layout) *snowflake.Generator {
	for _, generator := range all {
		if generator.spec == layout.Spec() {
			return generator.Generator
		}
	}
	return nil
}

// An activeLease is a lease with its generators, one for each layout in use. Times
// are Unix seconds of the database's clock.
type activeLease struct {
	worker     int64
	disk       Disk // nil without a state directory
	generators atomic.Pointer[generators]

	mu sync.Mutex
	// from and until bound the stamps. until is only ever what the database has acknowledged.
	from, until int64
	clock       clock
	stopped     bool

	saveMu  sync.Mutex
	saved   statedir.Lease
	saveErr error
	// retired is set by stop. The file may by then belong to a later lease, which
	// a late write from this one would replace.
	retired bool
}

// clock is the database's time, carried on by this process's monotonic time.
type clock struct{ reading, readAt time.Time }

func newClock(now time.Time) clock { return clock{now.Round(0), time.Now()} }

func (c clock) now() time.Time { return c.reading.Add(time.Since(c.readAt)) }

func newActiveLease(lease statedir.Lease, now time.Time, disk Disk) *activeLease {
	l := &activeLease{worker: lease.Worker, from: lease.Ceiling, until: lease.Until, clock: newClock(now), disk: disk, saved: lease}
	l.generators.Store(&generators{})
	return l
}

// generator returns the one generator of a layout, and makes it if need be.
func (l *activeLease) generator(layout *snowflake.Layout) (*snowflake.Generator, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.stopped {
		return nil, snowflake.ErrLeaseEnded
	}
	all := *l.generators.Load()
	if generator := all.find(layout); generator != nil {
		return generator, nil
	}
	lease := snowflake.Lease{
		Worker: l.worker, From: time.Unix(l.from, 0), Until: time.Unix(l.until, 0), Now: l.clock.now(), Tail: tail * time.Second,
	}
	if l.disk != nil {
		lease.WriteAhead = l.writeAhead
	}
	generator, err := snowflake.NewLeasedGenerator(layout, lease)
	if err != nil {
		return nil, err
	}
	all = append(slices.Clip(all), generatorOf{layout.Spec(), generator})
	l.generators.Store(&all)
	return generator, nil
}

// extend takes note of an acknowledged until and of the database's time.
func (l *activeLease) extend(until int64, now time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.until, l.clock = max(l.until, until), newClock(now)
	for _, generator := range *l.generators.Load() {
		generator.Renew(time.Unix(l.until, 0), now)
	}
}

func (l *activeLease) bounds() (from, until int64, now time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.from, l.until, l.clock.now()
}

// used returns the first second of the lease that no stamp has touched.
func (l *activeLease) used() int64 {
	from, _, _ := l.bounds()
	return max(from, l.stamped())
}

// stamped returns the first second after all stamps, or 0 if there are none.
func (l *activeLease) stamped() (second int64) {
	for _, generator := range *l.generators.Load() {
		second = max(second, secondAtOrAfter(generator.Used()))
	}
	return second
}

// stop ends all generators. After it, used is final and nothing more is saved.
func (l *activeLease) stop() {
	l.mu.Lock()
	l.stopped = true
	l.mu.Unlock()
	for _, generator := range *l.generators.Load() {
		generator.Stop()
	}
	l.saveMu.Lock()
	defer l.saveMu.Unlock()
	l.retired = true
}

// writeAhead implements [snowflake.Lease.WriteAhead].
func (l *activeLease) writeAhead(need time.Time) (time.Time, error) {
	l.saveMu.Lock()
	defer l.saveMu.Unlock()
	if second := secondAtOrAfter(need); second > l.saved.Ceiling {
		next := l.saved
		next.Ceiling = second + ceilingStep
		if err := l.write(next); err != nil {
			return time.Time{}, err
		}
	}
	return time.Unix(l.saved.Ceiling, 0), nil
}

// save records the lease's present token and end.
func (l *activeLease) save(token int64) error {
	if l.disk == nil {
		return nil
	}
	_, until, now := l.bounds()
	l.saveMu.Lock()
	defer l.saveMu.Unlock()
	l.saved.Token, l.saved.Until, l.saved.ClockSkew = token, until, now.Sub(time.Now().Round(0)).Milliseconds()
	return l.write(l.saved)
}

func (l *activeLease) write(lease statedir.Lease) error {
	if l.retired {
		return snowflake.ErrLeaseEnded
	}
	if l.saveErr = l.disk.SaveLease(lease); l.saveErr == nil {
		l.saved = lease
	}
	return l.saveErr
}

func (l *activeLease) diskError() error {
	l.saveMu.Lock()
	defer l.saveMu.Unlock()
	return l.saveErr
}

func secondAtOrAfter(t time.Time) int64 { return t.Add(time.Second - 1).Unix() }

// runningLow reports whether a lease that cannot be renewed should be replaced now.
func (l *activeLease) runningLow() bool {
	_, until, now := l.bounds()
	return until-now.Unix() < lowOnTime || until-l.used() < tail/3
}
