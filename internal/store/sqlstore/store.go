// Package sqlstore is the store in SQL, as far as MySQL and SQLite agree.
package sqlstore

import (
	"context"
	"database/sql/driver"
	"strings"
	"sync/atomic"
	"time"

	"github.com/jmoiron/sqlx"

	"github.com/idalloc/idalloc/internal/store"
)

// A Dialect is what differs between the databases.
type Dialect struct {
	// Expressions.
	Identity   string // names the server that runs the statement
	ReadOnly   string // whether that server has read_only on
	NowMillis  string // the database's clock, in Unix milliseconds
	UpdateTime string // update_time, in Unix seconds
	Random     string
	Facts      string // the fields of [ServerFacts]

	// Operators and clauses.
	NullSafeEqual string
	ForUpdate     string
	SkipLocked    string

	// Advance runs a reservation, and returns the new max_id.
	Advance func(ctx context.Context, db *sqlx.DB, statement Advance) (maxID int64, matched bool, err error)
	// Commit is [store.Store.Commit] on the given id_worker. It is nil for a database whose commits wait for nobody.
	Commit func(ctx context.Context, db *sqlx.DB, workers string) error

	// Check tests what only this database needs. It may be nil.
	Check func(ServerFacts, store.Server) error
	// Boot returns the server's name and when it started, or "" if it will not
	// tell. It is nil for a database that no restart makes forget.
	Boot func(ctx context.Context, from sqlx.QueryerContext) (string, error)
	// BeforeFence runs on the fence's connection. It may be empty.
	BeforeFence string
	// Explain turns a driver's error into one for people, or a store's sentinel.
	Explain func(error) error

	// PoolSize is the most connections, or 0 if there is no pool to adjust.
	PoolSize int
}

// ServerFacts are what a check reads of the server, in the same statement as id_server.
type ServerFacts struct {
	Version        string
	LogsStatements bool
	// LikelyBoot is a cheap guess at what [Dialect.Boot] returns.
	LikelyBoot string
}

// An Advance is the parts of a reservation's UPDATE. It sets high_water and then max_id to Value, and also has the assignment Stamp.
type Advance struct {
	Table, Value, Stamp, Condition string
	Args                           Args
	// IsNegative says that max_id is below zero.
	IsNegative bool
}

// Args are the values of a statement's placeholders.
type Args = []any

// A Store implements [store.Store]. It also exports the reads and writes that it is
// built from, so that commands and the ID server can keep their SQL to themselves.
type Store struct {
	db      *sqlx.DB
	dialect Dialect
	address string
	tables  *strings.Replacer
	// trusted is [Trusted] in this dialect.
	trusted string

	// bootReadAt is cleared with the pool, since the server may then have restarted.
	bootReadAt atomic.Pointer[time.Time]
}

var _ store.Store = (*Store)(nil)

// New returns a store that owns db. Its tables' names start with tablePrefix,
// which is empty but for scratch tables.
func New(db *sqlx.DB, dialect Dialect, address, tablePrefix string) *Store {
	return &Store{
		db: db, dialect: dialect, address: address,
		tables: strings.NewReplacer(
			"id_alloc", tablePrefix+"id_alloc", "id_worker", tablePrefix+"id_worker", "id_server", tablePrefix+"id_server"),
		trusted: Trusted(dialect.Identity, dialect.ReadOnly),
	}
}

// DB returns the store's pool, for SQL that only one database has.
func (s *Store) DB() *sqlx.DB { return s.db }

// Dialect returns what is particular to the store's database.
func (s *Store) Dialect() Dialect { return s.dialect }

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

// DropIdle implements [store.Pool].
func (s *Store) DropIdle() {
	s.bootReadAt.Store(nil)
	if s.dialect.PoolSize > 0 {
		s.db.SetMaxIdleConns(0)
		s.db.SetMaxIdleConns(s.dialect.PoolSize)
	}
}

// Close implements [store.Store].
func (s *Store) Close() error { return s.db.Close() }

// Write runs a statement, and reports whether it matched a row.
func (s *Store) Write(ctx context.Context, on sqlx.ExecerContext, statement string, args ...any) (bool, error) {
	result, err := on.ExecContext(ctx, s.SQL(statement), args...)
	if err != nil {
		return false, s.Explain(err)
	}
	matched, err := result.RowsAffected()
	return matched > 0, err
}

// InTransaction commits if work succeeds. The connection is closed afterwards:
// under completion_type=CHAIN it would sit in a new transaction, where a later
// reservation would never be committed.
func (s *Store) InTransaction(ctx context.Context, prepare string, work func(*sqlx.Tx) error) error {
	conn, err := s.db.Connx(ctx)
	if err != nil {
		return s.Explain(err)
	}
	defer func() { _ = conn.Raw(func(any) error { return driver.ErrBadConn }) }()
	if prepare != "" {
		if _, err := conn.ExecContext(ctx, prepare); err != nil {
			return s.Explain(err)
		}
	}
	tx, err := conn.BeginTxx(ctx, nil)
	if err != nil {
		return s.Explain(err)
	}
	defer func() { _ = tx.Rollback() }()
	if err := work(tx); err != nil {
		return err
	}
	return s.Explain(tx.Commit())
}
