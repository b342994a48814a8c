package service

import (
	"context"
	"errors"
	"time"

	"github.com/idalloc/idalloc/allocator"
	"github.com/idalloc/idalloc/internal/sequence/series"
)

const (
	scanInterval = time.Minute
	scanRetry    = 2 * time.Second
	// openSingly is how many new sequences are read one by one, not in batches.
	openSingly = 100
)

// scan opens the sequences that are new. It reads no row of one that is open,
// unless many are new. A series opens its own rows.
func (s *Service) scan(ctx context.Context) error {
	if !s.controls.DatabaseUp() {
		return allocator.ErrUnavailable
	}
	names, err := s.db.Names(ctx, "")
	if err != nil {
		return err
	}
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
	return failure
}

// keepScanning goes on from a scan that ended with err.
func (s *Service) keepScanning(ctx context.Context, err error) {
	for {
		pause := scanInterval
		if err != nil {
			pause = scanRetry
		}
		select {
		case <-time.After(pause):
			err = s.scan(ctx)
		case <-ctx.Done():
			return
		}
	}
}
