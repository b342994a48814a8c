package service

import (
	"context"
	"errors"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/store"
)

const (
	// checkInterval is how long one check serves all who look.
	checkInterval = 3 * time.Second
	// checkWait is how long they wait for one. It covers the allocator's default
	// timeout, so that the first look at a silent database finds it down.
	checkWait = 3 * time.Second
	// checkTimeout ends a check that nobody waits for any more.
	checkTimeout = 20 * time.Second
	// tolerance is how far Used may be off before a row is reread. That takes its
	// lock, which a sequence with 2^52 numbers to go is thus nearly always spared.
	tolerance = 1e-6
)

var errNotChecked = errors.New("the database has not answered yet")

// A RowReader reads rows for display. It takes no lock, and may lag.
type RowReader interface {
	// Fullest returns the n rows that have used most of their range.
	Fullest(ctx context.Context, n int) ([]sequence.Row, error)
	// LastWritten returns the names of the n sequences that were changed or reserved from last.
	LastWritten(ctx context.Context, n int) ([]string, error)
	// Rows returns the rows of those names that exist.
	Rows(ctx context.Context, names []string) ([]sequence.Row, error)
}

// A snapshot holds the rows that were read since the last check began.
type snapshot struct {
	began time.Time

	mu   sync.Mutex
	rows map[string]*sequence.Row // by folded name; nil for one that does not exist
	gone map[string]bool          // those of them that did exist
	err  error                    // of the first read that failed; none follows it
}

// row returns nil unless the row was read. isGone says that it was dropped.
func (s *snapshot) row(name string) (row *sequence.Row, isGone bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	name = sequence.FoldName(name)
	return s.rows[name], s.rows[name] == nil && s.gone[name]
}

// Check brings the allocator's stats up to date. An allocator learns of an
// outage, or of what other processes reserve, only when it next calls the
// database, and an idle one does that once a minute.
//
// However many call it, there is one check in three seconds, and none while
// nobody does. It returns after three seconds at most.
func (s *Service) Check(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, checkWait)
	defer cancel()
	done := s.checks.DoChan("", func() (any, error) {
		if time.Since(s.snapshot.Load().began) >= checkInterval {
			ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), checkTimeout)
			defer cancel()
			s.snapshot.Store(s.check(ctx))
			s.stats.expire()
		}
		return nil, nil
	})
	select {
	case <-done:
	case <-ctx.Done():
	}
}

func (s *Service) check(ctx context.Context) *snapshot {
	fresh := &snapshot{began: time.Now(), rows: map[string]*sequence.Row{}, gone: map[string]bool{}}
	if fresh.err = s.controls.Refresh(ctx); fresh.err != nil {
		return fresh
	}
	var fullest []sequence.Row
	if fullest, fresh.err = s.reader.Fullest(ctx, Listed); s.noteRead(fresh.err) != nil {
		return fresh
	}
	// No row that is not among the fullest can be fuller than cutoff.
	cutoff := 1.0
	for _, row := range fullest {
		fresh.rows[sequence.FoldName(row.Name)], cutoff = &row, min(cutoff, usedOf(row))
		if s.catalog.known(row.Name) == nil && row.Validate() == nil {
			_, _ = s.catalog.add(ctx, row.Name) // if this fails, the next check tries again
		}
	}

	s.recheckFailures(ctx)
	all := s.recentStats().Sequences
	var doubtful []string
	for _, stats := range all {
		if stats.Cause != "" || stats.Used > cutoff+tolerance {
			doubtful = append(doubtful, stats.Name)
		}
	}
	if s.read(ctx, fresh, doubtful) != nil {
		return fresh
	}

	// A failing sequence is reread in case an admin has mended it. One whose row
	// is gone is not, or it would be seen to fail though nobody asks for it.
	var outdated []string
	for _, stats := range all {
		row := fresh.rows[sequence.FoldName(stats.Name)]
		if row != nil && (stats.Cause != "" || math.Abs(stats.Used-usedOf(*row)) > tolerance) {
			outdated = append(outdated, stats.Name)
		}
	}
	if len(outdated) > 0 {
		_ = s.controls.Refresh(ctx, outdated[:min(len(outdated), store.MaxBatch)]...) // an outage shows in the stats
	}
	return fresh
}

// read adds to a snapshot those of the named rows that it lacks. It returns the snapshot's error.
func (s *Service) read(ctx context.Context, into *snapshot, names []string) error {
	into.mu.Lock()
	defer into.mu.Unlock()
	names = slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		_, has := into.rows[sequence.FoldName(name)]
		return has
	})
	for batch := range slices.Chunk(names, store.MaxBatch) {
		if into.err != nil {
			break
		}
		// A name that is not open may be created right after the read, and must not then show as dropped.
		wereOpen := slices.DeleteFunc(slices.Clone(batch), func(name string) bool { return s.catalog.known(name) == nil })
		var rows []sequence.Row
		if rows, into.err = s.reader.Rows(ctx, batch); s.noteRead(into.err) != nil {
			break
		}
		for _, name := range batch {
			into.rows[sequence.FoldName(name)] = nil
		}
		for _, name := range wereOpen {
			into.gone[sequence.FoldName(name)] = true
		}
		for _, row := range rows {
			into.rows[sequence.FoldName(row.Name)] = &row
		}
	}
	return into.err
}

// noteRead passes on the outcome of a read, having dropped the reader's connections if they lead to the wrong server.
func (s *Service) noteRead(err error) error {
	if pool, ok := s.reader.(store.Pool); ok && store.CallsForNewConnections(err) {
		pool.DropIdle()
	}
	return err
}

// usedOf is what [allocator.SequenceStats] reports as Used.
func usedOf(row sequence.Row) float64 {
	if row.Cycle || row.ByTime() {
		return 0
	}
	return row.Fullness()
}
