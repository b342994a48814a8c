package mysqlstore

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"regexp"
	"strings"

	"github.com/go-sql-driver/mysql"
	"github.com/pressly/goose/v3"

	"github.com/idalloc/idalloc/internal/store"
	"github.com/idalloc/idalloc/internal/store/sqlstore"
)

// Migrate creates or upgrades the tables and returns how many migrations that
// took. Any number of processes may call it at once.
func Migrate(ctx context.Context, config *mysql.Config) (applied int, err error) {
	db, err := Open(config, Options{})
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	err = WithMigrationLock(ctx, db, func() error {
		if err := refuseForeignTable(ctx, db); err != nil {
			return err
		}
		applied, err = sqlstore.Migrate(ctx, db.DB().DB, goose.DialectMySQL, "mysql")
		return db.Explain(err)
	})
	return applied, err
}

// refuseForeignTable fails if id_alloc exists and is not idalloc's. The first migration would pass over it.
func refuseForeignTable(ctx context.Context, db *sqlstore.Store) error {
	if _, err := db.DB().ExecContext(ctx, "DO (SELECT had_fallback FROM id_alloc LIMIT 0)"); errorNumber(err) != errUnknownColumn {
		return nil
	}
	return &store.SetupError{Err: errors.New("this database has a table id_alloc that idalloc did not make: use another database or, " +
		"if it has Leaf's columns, run RENAME TABLE id_alloc TO leaf_alloc and then `idalloc migrate --from-leaf`")}
}

// WithMigrationLock runs work on a server that is new enough, while no other
// process migrates this database.
func WithMigrationLock(ctx context.Context, db *sqlstore.Store, work func() error) error {
	conn, err := db.DB().Conn(ctx)
	if err != nil {
		return db.Explain(err)
	}
	// The lock ends with the connection.
	defer func() { _ = conn.Raw(func(any) error { return driver.ErrBadConn }) }()
	var version string
	var locked sql.NullBool
	// Lock names are server-wide and have at most 64 characters.
	err = conn.QueryRowContext(ctx, "SELECT VERSION(), GET_LOCK(CONCAT('idalloc migrate ', CRC32(DATABASE())), 120)").Scan(&version, &locked)
	if err != nil {
		return db.Explain(err)
	}
	if err := checkVersion(version); err != nil {
		return err
	}
	if !locked.Bool {
		return errors.New("another process has been migrating this database for two minutes: try again when it is done")
	}
	return work()
}

var (
	// Constraint names are unique in a database, so scratch tables go without.
	constraintName = regexp.MustCompile("CONSTRAINT `[^`]*` ")
	// Only these tables get the prefix. Any other would be made under its real name.
	scratchStatement = regexp.MustCompile(`(?m)^(CREATE TABLE IF NOT EXISTS|INSERT IGNORE INTO) (id_alloc|id_worker|id_server) `)
)

// CreateScratch makes the tables of a store opened with a TablePrefix, as the first migration has them.
func CreateScratch(ctx context.Context, db *sqlstore.Store) error {
	script, err := sqlstore.Script("mysql")
	if err != nil {
		return err
	}
	for statement := range strings.SplitSeq(constraintName.ReplaceAllString(script, ""), ";\n") {
		if scratchStatement.MatchString(statement) {
			if _, err := db.DB().ExecContext(ctx, db.SQL(statement)); err != nil {
				return db.Explain(err)
			}
		}
	}
	return nil
}
