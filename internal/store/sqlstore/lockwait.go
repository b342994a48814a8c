package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/store"
)

const (
	// spareConnections are never given to a statement that may meet a locked row.
	spareConnections = 2
	// stallTime is how long the other connections may all be silent before they
	// are taken to be waiting for locks.
	stallTime = 100 * time.Millisecond
)

// lockWaits keeps rows that an admin has locked from taking up all connections.
//
// An UPDATE cannot skip a locked row, and MySQL's shortest lock wait is a second.
// So 64 locked rows would hold up every other sequence for ten seconds. Instead,
// a statement on one row is sent only with a permit, of which there are fewer
// than connections, or just after a read has shown that it will not wait long.
// While permits keep coming free, there is no such read.
//
// Once the server has denied a connection, there always is. The pool counts dials
// that are yet to be denied, so it may have fewer connections than it says.
type lockWaits struct {
	permits *semaphore.Weighted
	size    int64

	mu sync.Mutex
	// lastActive is when a permit was last taken or given back.
	lastActive time.Time
	// locked has the rows that were locked when last tried, by folded name.
	locked map[string]lockedRow
}

type lockedRow struct {
	// maxID is as last read, if it has been.
	maxID sql.NullInt64
	// inDemand says that it had moved since the read before.
	inDemand bool
}

func newLockWaits(connections int) *lockWaits {
	size := int64(connections - spareConnections)
	return &lockWaits{permits: semaphore.NewWeighted(size), size: size, locked: map[string]lockedRow{}}
}

// onRow runs a statement that locks the named row. If that would mean waiting on
// a spare connection, it returns a [store.ErrLocked] instead.
func (s *Store) onRow(ctx context.Context, name string, statement func() error) error {
	w := s.lockWaits
	if w == nil {
		return statement()
	}
	key := sequence.FoldName(name)
	lastSeen, wasLocked := w.lockedAt(key)
	permitted := !wasLocked && !s.shrunk() && w.acquire(ctx, 1)
	if !permitted {
		// On a row in demand a process has to queue, or it would never get its turn.
		if !lastSeen.inDemand {
			if err := s.probeRow(ctx, name, key, lastSeen.maxID); err != nil {
				return err
			}
		}
		w.forget(key)
		permitted = w.permits.TryAcquire(1)
	}
	if permitted {
		defer w.hold(1)()
	}
	err := statement()
	if errors.Is(err, store.ErrLocked) {
		w.setLocked(key, lockedRow{})
	}
	return err
}

// onNewRow runs an INSERT, which waits if an admin has locked the range of names
// around it. No read shows such a lock, so without a permit it is not sent.
func (s *Store) onNewRow(ctx context.Context, statement func() error) error {
	w := s.lockWaits
	if w == nil {
		return statement()
	}
	permits := int64(1)
	if s.shrunk() {
		permits = w.size // so that only one at a time can wait
	}
	if !w.acquire(ctx, permits) {
		return fmt.Errorf("other statements are waiting for locks: %w", store.ErrLocked)
	}
	defer w.hold(permits)()
	return statement()
}

// probeRow returns nil if a statement on the row is unlikely to wait for long.
func (s *Store) probeRow(ctx context.Context, name, key string, lastSeen sql.NullInt64) error {
	row, locked, err := s.Peek(ctx, name)
	if store.Classify(err) != store.Answer {
		return err
	}
	if !locked {
		return nil
	}
	inDemand := lastSeen.Valid && lastSeen.Int64 != row.MaxID
	s.lockWaits.setLocked(key, lockedRow{sequence.Int(row.MaxID), inDemand})
	if inDemand {
		return store.ErrRowInDemand
	}
	return fmt.Errorf("the row is locked: %w", store.ErrLocked)
}

// hold notes that n permits have been taken, and returns what gives them back.
func (w *lockWaits) hold(n int64) (release func()) {
	w.noteActivity()
	return func() {
		w.noteActivity()
		w.permits.Release(n)
	}
}

// acquire waits for n permits until none has changed hands for stallTime.
func (w *lockWaits) acquire(ctx context.Context, n int64) bool {
	if w.permits.TryAcquire(n) {
		return true
	}
	w.mu.Lock()
	deadline := w.lastActive.Add(stallTime)
	w.mu.Unlock()
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	return w.permits.Acquire(ctx, n) == nil
}

func (w *lockWaits) noteActivity() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.lastActive = time.Now()
}

func (w *lockWaits) lockedAt(key string) (row lockedRow, locked bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	row, locked = w.locked[key]
	return row, locked
}

func (w *lockWaits) setLocked(key string, row lockedRow) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.locked[key] = row
}

func (w *lockWaits) forget(key string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.locked, key)
}
