// Package sqlstore is the store in SQL, as far as MySQL and SQLite agree.
package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"strings"

	"github.com/jmoiron/sqlx"

	"github.com/idalloc/idalloc/internal/store"
)

// A Dialect is what differs between the databases.
type Dialect struct {
	// Expressions.
	Identity   string // names the server that runs the statement
	NowMillis  string // the database's clock, in Unix milliseconds
	UpdateTime string // update_time, in Unix seconds
	Random     string

	// Operators and clauses.
	NullSafeEqual string
	ForUpdate     string
	SkipLocked    string

	// AdvanceSQL wraps the assignment and the condition of an advance into a
	// statement, and RunAdvance runs that.
	AdvanceSQL func(newMaxID, condition string) string
	RunAdvance func(ctx context.Context, db *sqlx.DB, query string, args Args) (maxID int64, matched bool, err error)

	// Check tests what only this database needs. It may be nil.
	Check func(ctx context.Context, db *sqlx.DB, server store.Server) error
	// BeforeFence runs on the fence's connection. It may be empty.
	BeforeFence string
	// Explain turns a driver's error into one for people, or a store's sentinel.
	Explain func(error) error
}

// Args are the values of a statement's placeholders.
type Args = []any

// A Store implements [store.Store], and has what administration needs besides.
type Store struct {
	db      *sqlx.DB
	dialect Dialect
	address string
	tables  *strings.Replacer
	// trusted is the test that every write and locking read carries.
	trusted string
}

var _ store.Store = (*Store)(nil)

// New returns a store that owns db. Its tables' names start with tablePrefix,
// which is empty but for scratch tables.
func New(db *sqlx.DB, dialect Dialect, address, tablePrefix string) *Store {
	return &Store{
		db: db, dialect: dialect, address: address,
		tables: strings.NewReplacer(
			"id_alloc", tablePrefix+"id_alloc", "id_worker", tablePrefix+"id_worker", "id_server", tablePrefix+"id_server"),
		trusted: "EXISTS (SELECT 1 FROM id_server WHERE id = 1 AND (fence_enabled = 0 OR server = " + dialect.Identity + "))",
	}
}

// DB returns the store's pool, for SQL that only one database has.
func (s *Store) DB() *sqlx.DB { return s.db }

// SQL gives the tables in a statement their prefix.
func (s *Store) SQL(statement string) string { return s.tables.Replace(statement) }

// Explain turns a driver's error into one for people. It keeps nil.
func (s *Store) Explain(err error) error {
	if err == nil {
		return nil
	}
	return s.dialect.Explain(err)
}

// Address implements [store.Store].
func (s *Store) Address() string { return s.address }

// Close implements [store.Store].
func (s *Store) Close() error { return s.db.Close() }

// Check implements [store.Store].
func (s *Store) Check(ctx context.Context) (store.Status, error) {
	// This fails as a reservation would on a server that is read-only or denies it.
	if _, err := s.update(ctx, s.db, "UPDATE id_alloc SET had_fallback = had_fallback WHERE biz_tag IS NULL"); err != nil {
		return store.Status{}, err
	}
	server, err := s.Server(ctx)
	if err == nil && s.dialect.Check != nil {
		err = s.Explain(s.dialect.Check(ctx, s.db, server))
	}
	if err == nil && server.Foreign() {
		// A plain read may have come from a replica behind a proxy.
		if server, err = s.server(ctx, s.db, s.dialect.ForUpdate); err == nil && server.Foreign() {
			err = store.ErrOtherServer
		}
	}
	return store.Status{Installation: server.Installation}, err
}

// Server returns the row of id_server.
func (s *Store) Server(ctx context.Context) (store.Server, error) { return s.server(ctx, s.db, "") }

func (s *Store) server(ctx context.Context, from sqlx.QueryerContext, lock string) (store.Server, error) {
	var server store.Server
	err := sqlx.GetContext(ctx, from, &server, s.SQL("SELECT installation, server, "+s.dialect.Identity+
		" AS answering, fence_enabled <> 0 AS fence_enabled, fences, fenced_at FROM id_server WHERE id = 1"+lock))
	if errors.Is(err, sql.ErrNoRows) {
		return server, &store.SetupError{Err: errors.New(
			"id_server has lost its row: run the INSERT for it that `idalloc migrate --print` shows, then `idalloc fence`")}
	}
	return server, s.Explain(err)
}

// update reports whether the statement matched a row.
func (s *Store) update(ctx context.Context, on sqlx.ExecerContext, statement string, args ...any) (bool, error) {
	result, err := on.ExecContext(ctx, s.SQL(statement), args...)
	if err != nil {
		return false, s.Explain(err)
	}
	matched, err := result.RowsAffected()
	return matched > 0, err
}
