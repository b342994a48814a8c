package mysqlstore

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/jmoiron/sqlx"

	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/store"
	"github.com/idalloc/idalloc/internal/store/mysqlerr"
)

// forgetAfter is when a probe's write no longer holds up the next, in case that thread alone is stuck.
const forgetAfter = time.Minute

var errCommitsStalled = errors.New("commits do not finish: check semi-synchronous replication, a cluster's flow control, and the disk")

// A commitProbe tests whether commits finish. While the server waits for a semi-synchronous
// replica, each write keeps its thread even after the client has hung up. So a second write is
// sent only once the first has left the process list, or another server answers.
type commitProbe struct {
	mu sync.Mutex // held for a whole probe
	// unanswered is the last write's statement, if it got no answer.
	unanswered string
	sentAt     time.Time
}

// run changes a worker that nobody has locked. The write reads nothing of id_server, since
// a lock that it kept there would hold up a fence.
func (p *commitProbe) run(ctx context.Context, db *sqlx.DB, workers string) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	stuck, err := p.isStuck(ctx, db)
	if err != nil {
		return err
	}
	if stuck && time.Since(p.sentAt) < forgetAfter {
		return errCommitsStalled
	}
	worker, err := unlockedWorker(ctx, db, workers)
	switch {
	case errors.Is(err, sql.ErrNoRows) && stuck:
		return errCommitsStalled
	case errors.Is(err, sql.ErrNoRows):
		return nil // an admin or a fence holds them all, which says nothing against commits
	case err != nil:
		return err
	}
	write := fmt.Sprintf("UPDATE %s SET probe = %d WHERE worker = %d", workers, sequence.NewToken(), worker)
	p.unanswered, p.sentAt = "", time.Now()
	_, err = db.ExecContext(ctx, write)
	if err != nil && mysqlerr.Of(err) == 0 {
		p.unanswered = write
	}
	return err
}

// isStuck reports whether the last write is still running. A user sees its own threads with no
// grant. FOR UPDATE makes a proxy send the query to the primary.
func (p *commitProbe) isStuck(ctx context.Context, db *sqlx.DB) (running bool, err error) {
	if p.unanswered != "" {
		err = db.GetContext(ctx, &running, "SELECT running FROM (SELECT COUNT(*) > 0 AS running "+
			"FROM information_schema.processlist WHERE info = ?) AS threads FOR UPDATE", p.unanswered)
	}
	if mysqlerr.Of(err) != 0 {
		return false, nil // a proxy may keep the list to itself
	}
	return running, err
}

// unlockedWorker picks at random, since each process's stuck write keeps one locked.
func unlockedWorker(ctx context.Context, db *sqlx.DB, workers string) (worker int64, err error) {
	for _, from := range []int{1 + rand.N(store.MaxWorker), 1} {
		err = db.GetContext(ctx, &worker, "SELECT worker FROM "+workers+" WHERE worker >= ? ORDER BY worker LIMIT 1 FOR UPDATE SKIP LOCKED", from)
		if !errors.Is(err, sql.ErrNoRows) {
			break
		}
	}
	return worker, err
}
