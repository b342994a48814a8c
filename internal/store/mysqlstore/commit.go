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
	if p.unanswered != "" && time.Since(p.sentAt) < forgetAfter {
		// A user sees its own threads with no grant. FOR UPDATE makes a proxy send this to the primary.
		var running bool
		err := db.GetContext(ctx, &running, "SELECT running FROM (SELECT COUNT(*) > 0 AS running "+
			"FROM information_schema.processlist WHERE info = ?) AS threads FOR UPDATE", p.unanswered)
		if err != nil && mysqlerr.Of(err) == 0 {
			return err
		}
		if running {
			return errCommitsStalled
		}
	}
	var worker int64
	err := db.GetContext(ctx, &worker, "SELECT worker FROM "+workers+" WHERE worker <= ? ORDER BY worker DESC LIMIT 1 FOR UPDATE SKIP LOCKED", 1+rand.N(store.MaxWorker))
	if errors.Is(err, sql.ErrNoRows) {
		return nil // an admin or a fence holds them, which says nothing against commits
	} else if err != nil {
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
