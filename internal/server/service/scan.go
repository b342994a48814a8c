package service

import (
	"context"
	"errors"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/idalloc/idalloc/allocator"
	"github.com/idalloc/idalloc/internal/sequence/series"
)

const (
	scanInterval = time.Minute
	scanRetry    = 2 * time.Second
	// openSingly is how many new sequences are read one by one, not in batches.
	openSingly = 100
	// prefetched is how many sequences get numbers before any request. More would
	// make the numbers of every idle tenant jump at each start.
	prefetched = 1000
	// prefetchesAtOnce leaves connections to the reservations that requests wait for.
	prefetchesAtOnce = 2
	// prefetchWait is the longest that those reservations hold up the start.
	prefetchWait = 3 * time.Second
)

// scan opens the sequences that are new, and reports whether there were any. It reads no row of one that is open,
// unless many are new. A series opens its own rows.
func (s *Service) scan(ctx context.Context) (found bool, err error) {
	if !s.controls.DatabaseUp() {
		return false, allocator.ErrUnavailable
	}
	names, err := s.db.Names(ctx, "")
	if err != nil {
		return false, err
	}
	defer s.unscanned.Store(false)
	var fresh []string
	for _, name := range names {
		if s.catalog.known(name) == nil && !series.IsPeriodRow(name) {
			fresh = append(fresh, name)
		}
	}
	if len(fresh) > openSingly {
		if _, err := s.ids.Preload(ctx, ""); err != nil {
			s.log.Warn("cannot preload all sequences", "cause", err)
		}
	}
	// One row that is locked must not keep the others closed.
	var failure error
	for _, name := range fresh {
		if _, err := s.catalog.add(ctx, name); errors.Is(err, allocator.ErrUnavailable) {
			failure = err
		}
	}
	return len(fresh) > 0, failure
}

// prefetch reserves one step of each of the sequences that were written last, unless it has before.
func (s *Service) prefetch(ctx context.Context) error {
	names, err := s.reader.LastWritten(ctx, prefetched)
	if s.noteRead(err) != nil {
		return err
	}
	var group errgroup.Group
	group.SetLimit(prefetchesAtOnce)
	for _, name := range names {
		group.Go(func() error {
			if ctx.Err() == nil {
				s.controls.Prefetch(ctx, name)
			}
			return ctx.Err()
		})
	}
	return group.Wait()
}

// keepScanning goes on from a scan that ended with err, and calls ready after its first prefetch.
func (s *Service) keepScanning(ctx context.Context, found bool, err error, ready func()) {
	for prefetchDue := found; ; prefetchDue = prefetchDue || found {
		if prefetchDue {
			prefetchDue = s.prefetch(ctx) != nil
		}
		ready()
		pause := scanInterval
		if err != nil || prefetchDue {
			pause = scanRetry
		}
		select {
		case <-time.After(pause):
			found, err = s.scan(ctx)
		case <-ctx.Done():
			return
		}
	}
}
