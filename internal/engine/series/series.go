// Package series hands out numbers such as SO-20260301-000001.
//
// Each period of a series is counted by an ordinary row of id_alloc, so buffers
// and the fence apply to it as to any sequence. This package adds what is left:
// which rows are open, and when a missing one is inserted.
package series

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/idalloc/idalloc/internal/sequence/numberformat"
	rules "github.com/idalloc/idalloc/internal/sequence/series"
	"github.com/idalloc/idalloc/internal/store"
)

// reserveAheadSpan is how long before its start a period's first segment is reserved.
const reserveAheadSpan = time.Hour

// A Sequence hands out the numbers of one row.
type Sequence interface {
	Next(ctx context.Context) (int64, error)
}

// An Allocator is what a series needs of package allocator. Each call ends
// within the allocator's timeout.
type Allocator[S Sequence] interface {
	// Sequence opens a row, or returns [store.ErrNotFound].
	Sequence(ctx context.Context, name string) (S, error)
	// Do runs op on the store, and repeats it after a fence or a passing failure.
	Do(ctx context.Context, op func(context.Context, store.SeriesStore) error) error
	// ReserveAhead fills an empty buffer, with a segment of the size that suits
	// like. That is the zero S if there is nothing to go by. It returns an error
	// if the row is gone or invalid; after any other failure it tries again by itself.
	ReserveAhead(seq, like S) error
	// Prefetches reports whether numbers are wanted before anyone asks for one.
	Prefetches() bool
	// Prefetch starts a sequence's first reservation in the background.
	Prefetch(seq S)
	// Forget takes a sequence out of memory. Whoever holds it can still draw.
	Forget(seq S)
}

// A Series hands out formatted numbers. It is safe for concurrent use.
type Series[S Sequence] struct {
	calendar  *rules.Calendar
	allocator Allocator[S]
	now       func() time.Time
	// today serves most calls, without a lock. It is nil before the first.
	today   atomic.Pointer[day[S]]
	inserts singleflight.Group

	mu      sync.Mutex
	periods map[numberformat.Period]*openPeriod[S]
}

// A day is all that it takes to print numbers for one date.
type day[S Sequence] struct {
	// Clocks in the series' zone show this date from one Unix second until the other.
	from, until int64
	template    numberformat.Template
	period      numberformat.Period
	seq         S
}

type openPeriod[S Sequence] struct {
	seq S
	// idle is set by each [Set.Maintain], and cleared by a use.
	idle bool
}

// Name returns the name as the database spells it.
func (s *Series[S]) Name() string { return s.calendar.Name() }

// Zone returns the time zone in which the series' days begin.
func (s *Series[S]) Zone() *time.Location { return s.calendar.Zone() }

// Next returns a number that is dated now.
func (s *Series[S]) Next(ctx context.Context) (string, error) { return s.NextAt(ctx, s.now()) }

// NextAt returns a number that is dated t, which may lie in any past period or in the next.
func (s *Series[S]) NextAt(ctx context.Context, t time.Time) (string, error) {
	d := s.today.Load()
	if second := t.Unix(); d == nil || second < d.from || second >= d.until {
		var err error
		if d, err = s.openDay(ctx, t); err != nil {
			return "", err
		}
	}
	n, err := d.seq.Next(ctx)
	if errors.Is(err, store.ErrNotFound) {
		if err = s.restore(ctx, d.period); err == nil {
			n, err = afterInsert(func() (int64, error) { return d.seq.Next(ctx) })
		}
	}
	if err != nil {
		return "", err
	}
	return d.template.Print(n), nil
}

func (s *Series[S]) openDay(ctx context.Context, t time.Time) (*day[S], error) {
	template, err := s.calendar.Template(t)
	if err != nil {
		return nil, err
	}
	now := s.now()
	d := &day[S]{template: template, period: s.calendar.Period(t)}
	// The fence's protection of lost rows rests on this limit: see [store.PeriodRow].
	if last := s.calendar.Period(now).Add(1); d.period.After(last) {
		return nil, rules.Invalid(s.Name(),
			fmt.Errorf("the period %s is too far ahead; numbers can be dated up to the next period, %s", d.period, last))
	}
	if d.seq, err = s.open(ctx, d.period); err != nil {
		return nil, err
	}
	if d.from, d.until = s.calendar.SameDate(t); d.from <= now.Unix() && now.Unix() < d.until {
		s.today.Store(d)
	}
	return d, nil
}

// open returns a period's sequence, and inserts its row if that is missing.
func (s *Series[S]) open(ctx context.Context, period numberformat.Period) (S, error) {
	if seq, found := s.use(period); found {
		return seq, nil
	}
	name := s.calendar.RowName(period)
	seq, err := s.allocator.Sequence(ctx, name)
	if errors.Is(err, store.ErrNotFound) {
		if err = s.insert(ctx, store.NewPeriodRow(s.calendar, period)); err == nil {
			seq, err = afterInsert(func() (S, error) { return s.allocator.Sequence(ctx, name) })
		}
	}
	if err == nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.periods[period] = &openPeriod[S]{seq: seq}
	}
	return seq, err
}

func (s *Series[S]) use(period numberformat.Period) (seq S, found bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	open := s.periods[period]
	if open == nil {
		return seq, false
	}
	open.idle = false
	return open.seq, true
}

// restore inserts the row of a period that is open, and whose row has gone.
func (s *Series[S]) restore(ctx context.Context, period numberformat.Period) error {
	row := store.NewPeriodRow(s.calendar, period)
	row.Lost = true
	return s.insert(ctx, row)
}

// insert lets all callers who miss one row, as at midnight, share one insert.
func (s *Series[S]) insert(ctx context.Context, row store.PeriodRow) error {
	shared := s.inserts.DoChan(row.Name(), func() (any, error) {
		// The first caller's giving up is no answer for the others.
		return nil, s.allocator.Do(context.WithoutCancel(ctx), func(ctx context.Context, db store.SeriesStore) error { return db.InsertPeriod(ctx, row) })
	})
	select {
	case <-ctx.Done():
		return ctx.Err()
	case result := <-shared:
		return result.Err
	}
}

// afterInsert makes a call on a row that was just inserted. Callers share reads
// and reservations, so its first answer may be to one that was sent before the
// insert. The second cannot be.
func afterInsert[T any](call func() (T, error)) (T, error) {
	answer, err := call()
	if errors.Is(err, store.ErrNotFound) {
		return call()
	}
	return answer, err
}

// prefetch opens the present period, so that a stall of the database before the first call
// finds a buffer. If that fails, the first call tries again and reports why.
func (s *Series[S]) prefetch(ctx context.Context) {
	if !s.allocator.Prefetches() {
		return
	}
	if seq, err := s.open(ctx, s.calendar.Period(s.now())); err == nil {
		s.allocator.Prefetch(seq)
	}
}

// reserveAhead reserves a segment of the next period in the last hour of this
// one, so that an outage over midnight finds a buffer.
func (s *Series[S]) reserveAhead(ctx context.Context) error {
	now := s.now()
	current, coming := s.calendar.Period(now), s.calendar.Period(now.Add(reserveAheadSpan))
	if !coming.After(current) {
		return nil
	}
	seq, err := s.open(ctx, coming)
	if err != nil {
		return err
	}
	like, _ := s.use(current)
	if err = s.allocator.ReserveAhead(seq, like); errors.Is(err, store.ErrNotFound) {
		if err = s.restore(ctx, coming); err == nil {
			err = s.allocator.ReserveAhead(seq, like)
		}
	}
	return err
}

func (s *Series[S]) forgetIdle() {
	current := s.calendar.Period(s.now())
	if d := s.today.Load(); d != nil && current.After(d.period) {
		s.today.CompareAndSwap(d, nil)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for period, open := range s.periods {
		if open.idle && current.After(period) {
			delete(s.periods, period)
			s.allocator.Forget(open.seq)
		}
		open.idle = true
	}
}
