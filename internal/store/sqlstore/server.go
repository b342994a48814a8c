package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/jmoiron/sqlx"

	"github.com/idalloc/idalloc/internal/store"
)

// Check implements [store.Store]. It also keeps the record of the server's boot up to date.
func (s *Store) Check(ctx context.Context) (store.Status, error) {
	began := time.Now()
	// This fails as a reservation would on a server that is read-only or denies it, and on older tables.
	const probe = "UPDATE id_alloc SET had_fallback = had_fallback WHERE biz_tag IS NULL AND (" + RowColumns + ") = (" + RowColumns + ")"
	if _, err := s.Write(ctx, s.db, probe); err != nil {
		return store.Status{}, err
	}
	var facts ServerFacts
	server, err := s.readServer(ctx, s.db, "FALSE, "+s.dialect.Facts, "", &facts.Version, &facts.LogsStatements, &facts.LikelyBoot)
	if server.AnsweringBoot = facts.LikelyBoot; err == nil && s.dialect.Check != nil {
		err = s.dialect.Check(facts, server)
	}
	status := store.Status{Installation: server.Installation}
	switch {
	case err != nil:
		return status, err
	case server.Refusal() != nil:
		// A plain read may have come from a replica behind a proxy.
		return status, s.requireTrusted(ctx)
	}
	// Without the record there is at worst a needless fence. So it must not make
	// the check fail, by an error or by taking longer than there is time for.
	if server.FenceEnabled && !server.BootRecorded() && time.Since(began) < slowCheck {
		s.updateBootRecord(ctx, server)
	}
	return status, nil
}

// Commit implements [store.Store].
func (s *Store) Commit(ctx context.Context) error {
	if s.dialect.Commit == nil {
		return nil
	}
	return s.Explain(s.dialect.Commit(ctx, s.db, s.SQL("id_worker")))
}

// slowCheck is half the allocator's default timeout.
const slowCheck = time.Second

// bootReadEvery limits the reads of the server's boot. Each takes time in
// proportion to the server's connections, and checks are most frequent when it is busy.
const bootReadEvery = 10 * time.Second

func (s *Store) updateBootRecord(ctx context.Context, server store.Server) {
	if at := s.bootReadAt.Load(); at != nil && time.Since(*at) < bootReadEvery {
		return
	}
	s.bootReadAt.Store(new(time.Now()))
	if s.readBoot(ctx, s.db, &server) != nil || server.AnsweringBoot == "" || server.BootRecorded() {
		return
	}
	// After a restart all processes get here together, and every reservation would
	// queue behind their writes. Most find by now that another has been first.
	if fresh, err := s.ReadServer(ctx, s.db, ""); err == nil {
		if fresh.AnsweringBoot = server.AnsweringBoot; !fresh.BootRecorded() {
			_ = s.recordBoot(ctx, s.db, server.AnsweringBoot)
		}
	}
}

// recordBoot writes only on the server last written to. Anywhere else, the record
// would make a restart that has lost commits look like the same boot.
func (s *Store) recordBoot(ctx context.Context, on sqlx.ExecerContext, boot string) error {
	_, err := s.Write(ctx, on, "UPDATE id_server SET boot = ?, boot_fences = fences WHERE id = 1 AND server = "+s.dialect.Identity, boot)
	return err
}

// ReadServerAndBoot is [Store.ReadServer] with the boot of the server that answers.
func (s *Store) ReadServerAndBoot(ctx context.Context, from sqlx.QueryerContext, lock string) (store.Server, error) {
	server, err := s.ReadServer(ctx, from, lock)
	if err == nil {
		err = s.readBoot(ctx, from, &server)
	}
	return server, err
}

// readBoot sets AnsweringBoot, if the server tells it.
func (s *Store) readBoot(ctx context.Context, from sqlx.QueryerContext, server *store.Server) (err error) {
	if s.dialect.Boot != nil {
		server.AnsweringBoot, err = s.dialect.Boot(ctx, from)
	}
	return s.Explain(err)
}

// ReadServer reads the row of id_server with the given locking clause.
func (s *Store) ReadServer(ctx context.Context, from sqlx.QueryerContext, lock string) (store.Server, error) {
	return s.readServer(ctx, from, "FALSE", lock)
}

// NotFound returns the [store.Site.NotFound] of this database, or the usual one if that cannot be read.
func (s *Store) NotFound(ctx context.Context, name string) error {
	var site sql.NullInt64
	_ = s.db.GetContext(ctx, &site, s.SQL("SELECT site FROM id_server WHERE id = 1"))
	return store.Site{Shared: site.Valid, Number: site.Int64}.NotFound(name)
}

// readServer takes the SQL for [store.Server.OutOfStep]. Further columns may follow that, which it scans into more.
func (s *Store) readServer(ctx context.Context, from sqlx.QueryerContext, outOfStep, lock string, more ...any) (server store.Server, err error) {
	var enabled int64
	var boot sql.NullString
	var bootFences, site sql.NullInt64
	query := "SELECT " + serverColumns + ", " + s.dialect.Identity + ", " + s.dialect.ReadOnly + ", " + outOfStep + " FROM id_server WHERE id = 1" + lock
	err = from.QueryRowxContext(ctx, s.SQL(query)).Scan(append(Args{
		&server.Installation, &server.LastWritten, &enabled, &server.Fences, &server.FencedAt, &boot, &bootFences, &site,
		&server.Restored, &server.Epoch, &server.Skipped, &server.SkippedAt, &server.Answering, &server.ReadOnly, &server.OutOfStep,
	}, more...)...)
	if errors.Is(err, sql.ErrNoRows) {
		return server, &store.SetupError{Err: errors.New(
			"id_server has lost its row: run the script that `idalloc migrate --print` prints, then `idalloc fence`")}
	}
	server.FenceEnabled, server.Boot, server.BootFences = enabled != 0, boot.String, bootFences.Int64
	server.Site = store.Site{Shared: site.Valid, Number: site.Int64}
	return server, s.Explain(err)
}
