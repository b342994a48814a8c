// Package service is the ID server apart from HTTP: which sequences are open,
// how much one request may ask for, and the code of each failure. Every way of
// drawing goes through it, and it counts them all.
package service

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/singleflight"

	"github.com/idalloc/idalloc/allocator"
	"github.com/idalloc/idalloc/internal/engine/settings"
	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/store"
)

// Config is what a service works with. The caller closes IDs and Reader.
type Config struct {
	IDs      *allocator.Allocator
	Controls settings.Controls // of IDs
	Reader   RowReader
	Logger   *slog.Logger
}

// A Service answers requests for IDs. It is safe for concurrent use.
type Service struct {
	ids      *allocator.Allocator
	controls settings.Controls
	db       store.Store
	reader   RowReader
	log      *slog.Logger

	catalog *catalog
	tallies *tallies
	stats   statsCache

	unscanned atomic.Bool // from Start until the database has listed its sequences

	batchBytes atomic.Int64       // of all batches under way
	peeks      singleflight.Group // by name

	checks   singleflight.Group
	snapshot atomic.Pointer[snapshot] // of the last check
}

// New returns a service that opens each sequence when it is first asked for.
func New(config Config) *Service {
	s := &Service{
		ids: config.IDs, controls: config.Controls, db: config.Controls.Store(), reader: config.Reader, log: config.Logger,
		tallies: &tallies{databaseUp: config.Controls.DatabaseUp, bySubject: map[subject]*tally{}},
	}
	s.catalog = newCatalog(config.IDs, config.Controls.Store(), s.tallies)
	s.snapshot.Store(&snapshot{err: errNotChecked})
	return s
}

// Start opens all sequences, since only an open one can fall back, and reserves for those
// that were written last. It then looks for new ones in the background, until stop is called.
func (s *Service) Start(ctx context.Context) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	s.unscanned.Store(true)
	found, err := s.scan(ctx)
	if err != nil && ctx.Err() == nil {
		s.log.Warn("not all sequences are open yet", "cause", err)
	}
	var scanner sync.WaitGroup
	starting, ready := context.WithTimeout(ctx, prefetchWait)
	scanner.Go(func() { s.keepScanning(ctx, found, err, ready) })
	<-starting.Done()
	return func() {
		cancel()
		scanner.Wait()
	}
}

// Known returns the sequence if it is open, and otherwise nil. It never waits.
func (s *Service) Known(name string) *Sequence { return s.catalog.known(name) }

// Next draws one ID.
func (s *Service) Next(ctx context.Context, name string) (int64, error) {
	seq, err := s.open(ctx, name)
	if err != nil {
		return 0, err
	}
	return seq.Next(ctx)
}

func (s *Service) open(ctx context.Context, name string) (*Sequence, error) {
	if err := sequence.ValidateName(name); err != nil {
		return nil, BadRequest(err)
	}
	seq, err := s.catalog.open(ctx, name)
	if err != nil {
		return nil, s.tallies.note(nil, "", err)
	}
	return seq, nil
}
