// Package mysqladmin holds the SQL that only administration on MySQL and
// MariaDB needs: looking at the server and at users' tables, and moving in.
package mysqladmin

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"slices"

	"github.com/go-sql-driver/mysql"
	"github.com/jmoiron/sqlx"

	"github.com/idalloc/idalloc/internal/store/sqlstore"
)

// The server's error numbers.
const (
	errDatabaseDenied        = 1044
	errUnknownDatabase       = 1049
	errDuplicateColumn       = 1060
	errSyntax                = 1064
	errTableDenied           = 1142
	errColumnDenied          = 1143
	errUnknownTable          = 1146
	errLockWait              = 1205
	errDeadlock              = 1213
	errRightDenied           = 1227
	errOptionPrevents        = 1290
	errDuplicateCheckMariaDB = 1826
	errDuplicateCheck        = 3822
)

// A Database is a store that is known to be on MySQL or MariaDB.
type Database struct {
	store *sqlstore.Store
	db    *sqlx.DB
}

// Of returns the database of a store, if that is MySQL or MariaDB.
func Of(s *sqlstore.Store) (Database, bool) {
	return Database{store: s, db: s.DB()}, s.DB().DriverName() == "mysql"
}

func hasNumber(err error, numbers ...uint16) bool {
	answer, ok := errors.AsType[*mysql.MySQLError](err)
	return ok && slices.Contains(numbers, answer.Number)
}

func isDenied(err error) bool {
	return hasNumber(err, errDatabaseDenied, errTableDenied, errColumnDenied, errRightDenied)
}

// IsDeadlock reports whether the server rolled a transaction back to let another go on.
func IsDeadlock(err error) bool { return hasNumber(err, errDeadlock) }

// IsReadOnly reports whether a write was refused because of read_only or super_read_only.
func IsReadOnly(err error) bool { return hasNumber(err, errOptionPrevents) }

// A TableKind is a TABLE_TYPE of information_schema.
type TableKind string

// What a name in the database can be.
const (
	Absent    TableKind = ""
	BaseTable TableKind = "BASE TABLE"
	View      TableKind = "VIEW"
)

// Kind tells what a name is in the DSN's database, as far as this user can see.
func (d Database) Kind(ctx context.Context, table string) (TableKind, error) {
	var kind TableKind
	err := d.db.GetContext(ctx, &kind, "SELECT table_type FROM information_schema.tables WHERE table_schema = DATABASE() AND table_name = ?", table)
	if errors.Is(err, sql.ErrNoRows) {
		return Absent, nil
	}
	return kind, d.store.Explain(err)
}

// onLiveTables runs DDL on tables that are in use. While a statement waits for
// its lock every other waits behind it, so it gives up soon. The connection is
// closed afterwards, and any LOCK TABLES ends with it.
func (d Database) onLiveTables(ctx context.Context, work func(*sqlx.Conn) error) error {
	conn, err := d.db.Connx(ctx)
	if err != nil {
		return d.store.Explain(err)
	}
	defer func() { _ = conn.Raw(func(any) error { return driver.ErrBadConn }) }()
	if _, err = conn.ExecContext(ctx, "SET SESSION lock_wait_timeout = 3"); err == nil {
		err = work(conn)
	}
	switch {
	case hasNumber(err, errLockWait):
		return fmt.Errorf("%w: an open transaction is using the table; run this again when it has ended", err)
	case isDenied(err):
		return fmt.Errorf("%w: grant that right, or run this as an administrator", err)
	}
	return err
}

func execAll(ctx context.Context, conn *sqlx.Conn, statements ...string) error {
	for _, statement := range statements {
		if _, err := conn.ExecContext(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}

// IsUnknownTable reports whether a statement failed because a table does not exist.
func IsUnknownTable(err error) bool { return hasNumber(err, errUnknownTable) }

// MissingTables returns the server's own error if it says that a database or table does not exist, or else nil.
func MissingTables(err error) error {
	if answer, ok := errors.AsType[*mysql.MySQLError](err); ok && hasNumber(err, errUnknownDatabase, errUnknownTable) {
		return answer
	}
	return nil
}
