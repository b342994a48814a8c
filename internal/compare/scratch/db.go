// Package scratch is the place where measurements run: tables of their own in the user's MySQL
// database, or a temporary SQLite file. Closing it leaves nothing behind.
package scratch

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-sql-driver/mysql"
	"github.com/jmoiron/sqlx"
	_ "modernc.org/sqlite" // the driver of the temporary file

	"github.com/idalloc/idalloc/internal/compare/netfault"
	"github.com/idalloc/idalloc/internal/store/mysqlerr"
	"github.com/idalloc/idalloc/internal/store/sqlstore"
)

// tableMark starts the name of every scratch table; a random part of each run's own follows it.
const tableMark = "idscratch_"

// ddlTimeout bounds the statements that an interrupt must not abandon.
const ddlTimeout = time.Minute

// DB is one run's scratch space.
type DB struct {
	// Server describes what is being measured.
	Server Server

	config   *mysql.Config   // nil on SQLite
	dir      string          // empty on MySQL
	embedded *sqlstore.Store // nil on MySQL
	admin    *sqlx.DB
	prefix   string
	names    atomic.Int64

	// counterReads is how many statements reading the counters has itself cost.
	counterReads int64
	// enabled lists the InnoDB metrics that this run switched on.
	enabled []string

	mu      sync.Mutex
	created map[string]bool
}

// Open makes a scratch space, with a set of idalloc's own tables in it, in the database that
// config names. With a nil config it makes one in a temporary SQLite file.
func Open(ctx context.Context, config *mysql.Config) (*DB, error) {
	db := &DB{prefix: tableMark + strings.ToLower(rand.Text()[:6]) + "_", created: map[string]bool{}}
	var err error
	if config == nil {
		err = db.openSQLite(ctx)
	} else {
		err = db.openMySQL(ctx, config)
	}
	if err != nil {
		return nil, err
	}
	if err := db.migrate(ctx); err != nil {
		if mysqlerr.IsDenied(err) {
			err = mysqlerr.Answer(err) // the store's remedy names the live tables
		}
		return nil, errors.Join(fmt.Errorf("create scratch tables (the user needs CREATE, DROP, SELECT, INSERT and UPDATE in this database): %w", err), db.Close())
	}
	return db, nil
}

func (db *DB) openMySQL(ctx context.Context, config *mysql.Config) error {
	if config.DBName == "" {
		return errors.New("the DSN names no database for the scratch tables: add one, as in user:password@tcp(host:3306)/shop")
	}
	db.config = config
	admin, err := db.connect(new(netfault.Link))
	if err != nil {
		return err
	}
	// One connection that stays open adds no session set-up to the counters.
	admin.SetMaxOpenConns(1)
	db.admin = sqlx.NewDb(admin, "mysql")
	if err := db.describeMySQL(ctx); err != nil {
		return errors.Join(fmt.Errorf("connect to MySQL at %s (check the DSN and that the server is up): %w", config.Addr, err), admin.Close())
	}
	return nil
}

func (db *DB) openSQLite(ctx context.Context) (err error) {
	if db.dir, err = os.MkdirTemp("", "idalloc-scratch-"); err != nil {
		return err
	}
	file := url.URL{Scheme: "file", OmitHost: true, Path: filepath.ToSlash(db.path()),
		RawQuery: "_pragma=busy_timeout(10000)&_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)"}
	if db.admin, err = sqlx.Open("sqlite", file.String()); err != nil {
		return errors.Join(err, os.RemoveAll(db.dir))
	}
	// SQLite has one writer, and a queue here is fairer than its sleep-and-retry.
	db.admin.SetMaxOpenConns(1)
	if err := db.describeSQLite(ctx); err != nil {
		return errors.Join(err, db.Close())
	}
	return nil
}

func (db *DB) path() string { return filepath.Join(db.dir, "scratch.db") }

// through is the user's configuration with its connections going through l.
func (db *DB) through(l *netfault.Link) *mysql.Config {
	config := db.config.Clone()
	config.DialFunc = l.Wrap(config.DialFunc)
	return config
}

// connect opens a pool on which a statement is one round trip and commits, as the allocator's is.
func (db *DB) connect(l *netfault.Link) (*sql.DB, error) {
	config := db.through(l)
	config.InterpolateParams = true
	config.Logger = &mysql.NopLogger{}
	if config.Timeout == 0 {
		config.Timeout = 10 * time.Second
	}
	maps.DeleteFunc(config.Params, func(name, _ string) bool { return strings.EqualFold(name, "autocommit") })
	if config.Params == nil {
		config.Params = map[string]string{}
	}
	config.Params["autocommit"] = "1"
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return nil, err
	}
	return sql.OpenDB(connector), nil
}

// IsMySQL tells a server from the SQLite file.
func (db *DB) IsMySQL() bool { return db.config != nil }

// NewName returns a row name that this run has not used.
func (db *DB) NewName() string { return fmt.Sprint("run", db.names.Add(1)) }

// Exec runs a set-up statement to its end even if ctx is cancelled meanwhile: the server would
// finish an abandoned CREATE TABLE after Close had looked for tables to drop.
func (db *DB) Exec(ctx context.Context, statement string) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), ddlTimeout)
	defer cancel()
	_, err := db.admin.ExecContext(ctx, statement)
	return err
}

// Table returns the full name of a scratch table, creating it from definition the first time.
func (db *DB) Table(ctx context.Context, name, definition string) (string, error) {
	table := db.prefix + name
	db.mu.Lock()
	defer db.mu.Unlock()
	if db.created[table] {
		return table, nil
	}
	if db.IsMySQL() {
		definition += " ENGINE=InnoDB"
	}
	if err := db.Exec(ctx, "CREATE TABLE "+table+" "+definition); err != nil {
		return "", err
	}
	db.created[table] = true
	return table, nil
}

// Drop drops a table that Table returned.
func (db *DB) Drop(ctx context.Context, table string) error {
	db.mu.Lock()
	defer db.mu.Unlock()
	delete(db.created, table)
	return db.Exec(ctx, "DROP TABLE "+table)
}

// tablesStarting lists the tables of the MySQL database whose names start with prefix.
func (db *DB) tablesStarting(ctx context.Context, prefix string) ([]string, error) {
	var tables []string
	err := db.admin.SelectContext(ctx, &tables, `SELECT table_name FROM information_schema.tables
		WHERE table_schema = DATABASE() AND LEFT(table_name, ?) = ? ORDER BY 1`, len(prefix), prefix)
	return tables, err
}

// Close drops this run's tables and puts back what EnableMetrics changed.
func (db *DB) Close() error {
	if !db.IsMySQL() {
		var err error
		if db.embedded != nil {
			err = db.embedded.Close()
		}
		return errors.Join(err, db.admin.Close(), os.RemoveAll(db.dir))
	}
	ctx, cancel := context.WithTimeout(context.Background(), ddlTimeout)
	defer cancel()
	tables, err := db.tablesStarting(ctx, db.prefix)
	if err == nil && len(tables) > 0 {
		err = db.Exec(ctx, "DROP TABLE IF EXISTS "+strings.Join(tables, ", "))
	}
	if err != nil {
		err = fmt.Errorf("the tables named %s* are left over, so drop them by hand: %w", db.prefix, err)
	}
	return errors.Join(err, db.restoreMetrics(ctx), db.admin.Close())
}
