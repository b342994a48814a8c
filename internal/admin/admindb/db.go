// Package admindb is a store with what only commands need of it: whole records,
// transactions that change them, and a look at users' columns.
package admindb

import (
	"context"
	"time"

	"github.com/idalloc/idalloc/internal/store"
	"github.com/idalloc/idalloc/internal/store/sqlstore"
)

// A DB is a store, opened for a command.
type DB struct{ *sqlstore.Store }

// Of wraps a store that has just been opened, as in Of(sqlitestore.Open(path)).
func Of(s *sqlstore.Store, err error) (*DB, error) {
	if err != nil {
		return nil, err
	}
	return &DB{s}, nil
}

// Server returns the row of id_server. It takes no lock.
func (s *DB) Server(ctx context.Context) (store.Server, error) {
	return s.ReadServerAndBoot(ctx, s.DB(), "")
}

// Workers returns all workers and the database's time.
func (s *DB) Workers(ctx context.Context) ([]store.Worker, time.Time, error) {
	return s.ReadWorkers(ctx, s.DB(), "")
}

// InUse reports whether any release has stored a sequence here.
func (s *DB) InUse(ctx context.Context) bool {
	// Naming had_fallback leaves out a table id_alloc that idalloc did not make.
	return s.DB().GetContext(ctx, new(int64), s.SQL("SELECT had_fallback FROM id_alloc LIMIT 1")) == nil
}
