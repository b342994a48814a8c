package service

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/idalloc/idalloc/allocator"
	"github.com/idalloc/idalloc/internal/sequence"
)

const (
	// allBatches is the weight in [Sequence.batches] of a batch that must be the only one.
	allBatches = math.MaxInt32
	// A count of what is left is repeated this often, for as long as reservations get in its way.
	recounts, recountPause = 100, 50 * time.Millisecond
)

// errRecount says that numbers are on their way from the row to the buffer, and would be counted twice or not at all.
var errRecount = errors.New("a reservation is under way")

// claim refuses a batch that the sequence cannot fill, since what a batch has drawn cannot
// be put back. Batches that may not fit together take turns, each until its release.
func (s *Service) claim(ctx context.Context, seq *Sequence, count int64) (release func(), err error) {
	if err := seq.batches.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	weight := int64(1)
	release = func() {
		seq.claimed.Add(-count)
		seq.batches.Release(weight)
	}
	if s.requireLeft(ctx, seq, seq.claimed.Add(count)) == nil {
		return release, nil
	}
	seq.batches.Release(weight)
	weight = 0
	if err = seq.batches.Acquire(ctx, allBatches); err == nil {
		weight, err = allBatches, s.recount(ctx, seq, count)
	}
	if err != nil {
		release()
		return nil, err
	}
	return release, nil
}

// recount is requireLeft, once no reservation is under way. If one always is, it lets the batch try.
func (s *Service) recount(ctx context.Context, seq *Sequence, count int64) error {
	for range recounts {
		if err := s.requireLeft(ctx, seq, count); !errors.Is(err, errRecount) {
			return err
		}
		select {
		case <-time.After(recountPause):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

// requireLeft fails if the buffer and the row have fewer than count numbers between them.
func (s *Service) requireLeft(ctx context.Context, seq *Sequence, count int64) error {
	before := s.controls.Stock(seq.Name())
	if before.Buffered >= count {
		return nil
	}
	row, err := s.peek(ctx, seq)
	stock := s.controls.Stock(seq.Name())
	switch {
	case err != nil && !s.controls.DatabaseUp() && !stock.FallsBack:
		return fmt.Errorf("%w: the database is down, and %q has no fallback and %d numbers in memory: ask for no more, or try again when it is back",
			allocator.ErrUnavailable, seq.Name(), stock.Buffered)
	case err != nil, row.Validate() != nil, row.Cycle, row.ByTime(), row.Left() >= count:
		return nil // drawing tells of any failure
	case before.Reserving || stock.Reserving || stock.Buffered > before.Buffered:
		return errRecount
	}
	switch left := row.Left() + stock.Buffered; {
	case left >= count:
		return nil
	case left == 0:
		return row.Exhausted()
	default:
		return fmt.Errorf("%w: %q has %d numbers left, and none was drawn: ask for no more, or move its max_value or min_value", allocator.ErrExhausted, seq.Name(), left)
	}
}

// peek lets all batches that wait for a sequence share one read of its row.
func (s *Service) peek(ctx context.Context, seq *Sequence) (sequence.Row, error) {
	read := s.peeks.DoChan(seq.Name(), func() (any, error) {
		row, _, err := s.db.Peek(context.WithoutCancel(ctx), seq.Name()) // the allocator's timeout ends it
		return row, err
	})
	select {
	case result := <-read:
		row, _ := result.Val.(sequence.Row)
		return row, result.Err
	case <-ctx.Done():
		return sequence.Row{}, ctx.Err()
	}
}
