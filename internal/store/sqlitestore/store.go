// Package sqlitestore is the store in a SQLite file, which the processes of one
// machine may share.
package sqlitestore

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/jmoiron/sqlx"
	"github.com/pressly/goose/v3"
	"modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"

	"github.com/idalloc/idalloc/internal/store"
	"github.com/idalloc/idalloc/internal/store/sqlstore"
)

// Timeout is how long a statement waits for other processes. SQLite's waiters
// poll and form no line, so it is longer than on MySQL.
const Timeout = 10 * time.Second

const migrateRemedy = "run `idalloc migrate`, or a command that creates a sequence, such as `idalloc next NAME --create`"

// Open returns the store in an existing file.
func Open(path string) (*sqlstore.Store, error) {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return nil, &store.SetupError{Err: fmt.Errorf("there is no store at %s yet: %s", path, migrateRemedy)}
	}
	return open(path)
}

func open(path string) (*sqlstore.Store, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	// A Windows path needs a slash before its drive.
	location := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: url.Values{
		"_pragma": {fmt.Sprintf("busy_timeout(%d)", Timeout.Milliseconds()), "synchronous(FULL)", "fullfsync(1)"},
		"_txlock": {"immediate"},
	}.Encode()}
	db, err := sqlx.Open("sqlite", location.String())
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1)
	return sqlstore.New(db, sqlstore.Dialect{
		Identity:      "'sqlite'",
		ReadOnly:      "FALSE",
		NowMillis:     "CAST(unixepoch('subsec') * 1000 AS INTEGER)",
		UpdateTime:    "COALESCE(unixepoch(update_time), 0)",
		Random:        "random()",
		Facts:         "'', FALSE, ''",
		NullSafeEqual: "IS",
		Advance:       advance,
		Explain:       func(err error) error { return explain(err, path) },
	}, "sqlite:"+path, ""), nil
}

// Migrate creates or upgrades the file and returns how many migrations that
// took. Any number of processes may call it at once.
func Migrate(ctx context.Context, path string) (applied int, err error) {
	if path == "" || path == ":memory:" {
		return 0, errors.New("the SQLite store needs a file, or IDs would repeat after a restart: give its path, as in sqlite:ids.db")
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		return 0, fmt.Errorf("cannot create the store: %w: choose a path that you may write to", err)
	}
	lock := flock.New(path + ".lock")
	if _, err := lock.TryLockContext(ctx, 5*time.Millisecond); err != nil {
		return 0, fmt.Errorf("cannot lock the store: %w: choose a path that you may write to", err)
	}
	defer func() { err = errors.Join(err, lock.Close()) }()
	db, err := open(path)
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	if _, err := db.DB().ExecContext(ctx, "PRAGMA journal_mode = WAL"); err != nil {
		return 0, db.Explain(err)
	}
	applied, err = sqlstore.Migrate(ctx, db.DB().DB, goose.DialectSQLite3, "sqlite")
	return applied, db.Explain(err)
}

// advance commits by hand: RETURNING yields its row before an autocommit,
// whose failure could then go unseen.
func advance(ctx context.Context, db *sqlx.DB, a sqlstore.Advance) (maxID int64, matched bool, err error) {
	query := "UPDATE " + a.Table + " SET high_water = " + a.Value + ", max_id = " + a.Value + ", " + a.Stamp + " WHERE " + a.Condition + " RETURNING max_id"
	tx, err := db.BeginTxx(ctx, nil)
	if err != nil {
		return 0, false, err
	}
	defer func() { _ = tx.Rollback() }()
	if err := tx.GetContext(ctx, &maxID, query, a.Args...); errors.Is(err, sql.ErrNoRows) {
		return 0, false, nil
	} else if err != nil {
		return 0, false, err
	}
	return maxID, true, tx.Commit()
}

func explain(err error, path string) error {
	failure, ok := errors.AsType[*sqlite.Error](err)
	if !ok {
		return err
	}
	const primaryCode = 0xff
	switch code := failure.Code(); {
	case code == codes.SQLITE_CONSTRAINT_PRIMARYKEY:
		return store.ErrExists
	case code&primaryCode == codes.SQLITE_BUSY:
		return fmt.Errorf("%s: %w: %w", path, err, store.ErrLocked)
	case strings.Contains(failure.Error(), "no such column"):
		return &store.SetupError{Err: fmt.Errorf("the tables in %s are older than this program: run `idalloc migrate`", path)}
	case strings.Contains(failure.Error(), "no such table"):
		return &store.SetupError{Err: fmt.Errorf("%s lacks idalloc's tables: %s", path, migrateRemedy)}
	case code == codes.SQLITE_NOTADB, code&primaryCode == codes.SQLITE_CANTOPEN, code&primaryCode == codes.SQLITE_READONLY:
		return &store.SetupError{Err: fmt.Errorf("%s: %w: give the path of a SQLite file that you may write to", path, err)}
	}
	return fmt.Errorf("%s: %w", path, err)
}
