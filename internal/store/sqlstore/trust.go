package sqlstore

import (
	"context"

	"github.com/jmoiron/sqlx"

	"github.com/idalloc/idalloc/internal/store"
)

// What every write tests, so that none lands on a server that may have lost writes before the fence.

// Trusted returns the condition on the server: [store.Server.Refusal] as SQL. It leaves the rows to [InStep].
func Trusted(identity, readOnly string) string {
	return "EXISTS (SELECT 1 FROM id_server WHERE id = 1 AND (fence_enabled = 0 OR server = " + identity +
		" AND mark = " + store.IntactMark + " AND NOT (" + readOnly + ")))"
}

const (
	// InStep is the condition that a sequence or worker has missed no fence. Say that a stray call fences a
	// replica, and replication then overwrites a row there. Once promoted, the replica has its own name
	// in id_server, and only the row's older epoch shows that the fence no longer covers it.
	InStep = "COALESCE(server_epoch = (SELECT epoch FROM id_server WHERE id = 1 AND fence_enabled <> 0), TRUE)"
	// Stamp is the assignment that goes with [InStep]. It also assigns a value that stays the same,
	// because under binlog_row_image=MINIMAL only assigned columns reach a replica.
	Stamp = "server_epoch = COALESCE(server_epoch, (SELECT epoch FROM id_server WHERE id = 1))"

	workerOutOfStep = "EXISTS (SELECT 1 FROM id_worker WHERE NOT " + InStep + ")"
	anyOutOfStep    = "(" + workerOutOfStep + " OR EXISTS (SELECT 1 FROM id_alloc WHERE NOT " + InStep + "))"
)

// trustedOnce is a table of one row, whose column idalloc_trusted is [Trusted].
// In a condition or a select list, MySQL would evaluate that for each row. Each
// time uses up a value of UUID_SHORT(), and 16 million change the server's identity.
func (s *Store) trustedOnce() string {
	return "(SELECT " + s.trusted + " AS idalloc_trusted LIMIT 1) AS idalloc_server"
}

// A verdict is the column that [Store.verdictOn] selects.
type verdict int

const (
	accepted verdict = iota
	readOnly
	fenceDue
)

// verdictOn returns the expression of a [verdict] that also asks for a condition, in a query on [Store.trustedOnce].
func (s *Store) verdictOn(condition string) string {
	return "CASE WHEN idalloc_trusted AND " + condition + " THEN 0 WHEN " + s.dialect.ReadOnly + " THEN 1 ELSE 2 END"
}

func (v verdict) err() error {
	return [...]error{accepted: nil, readOnly: store.ErrReadOnly, fenceDue: store.ErrOtherServer}[v]
}

// requireTrusted returns the [store.Server.Refusal] of the server that takes writes.
// FOR UPDATE makes a proxy send it to the primary. It locks nothing, since the
// clause does not reach into subqueries, so it does not wait for a fence under way.
func (s *Store) requireTrusted(ctx context.Context) error {
	var found verdict
	if err := s.db.GetContext(ctx, &found, s.SQL("SELECT "+s.verdictOn("TRUE")+" FROM "+s.trustedOnce()+s.dialect.ForUpdate)); err != nil {
		return s.Explain(err)
	}
	return found.err()
}

// ShareServer reads id_server for a write that may add rows, and returns its [store.Server.Refusal]. In a
// transaction, the lock keeps a fence out until the end. A row that is missing has no epoch to tell that
// it was lost, so the workers stand in for it: leases are renewed every minute.
func (s *Store) ShareServer(ctx context.Context, from sqlx.QueryerContext) (store.Server, error) {
	server, err := s.readServer(ctx, from, workerOutOfStep, s.shareLock())
	if err == nil {
		err = server.Refusal()
	}
	return server, err
}

// SearchServer is [Store.ReadServerAndBoot] with a search of all rows for one that is out of step. It takes no lock.
func (s *Store) SearchServer(ctx context.Context) (store.Server, error) {
	server, err := s.readServer(ctx, s.db, anyOutOfStep, "")
	if err == nil {
		err = s.readBoot(ctx, s.db, &server)
	}
	return server, err
}
