// Package mysqldb holds what several commands need of a MySQL or MariaDB server: its
// settings, its replication channels, and a way to alter tables that are in use.
package mysqldb

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"

	"github.com/jmoiron/sqlx"

	"github.com/idalloc/idalloc/internal/admin/admindb"
	"github.com/idalloc/idalloc/internal/store/mysqlerr"
)

// A Database is a store that is known to be on MySQL or MariaDB.
type Database struct {
	Store *admindb.DB
	DB    *sqlx.DB
}

// Of returns the database of a store, if that is MySQL or MariaDB.
func Of(s *admindb.DB) (Database, bool) {
	return Database{Store: s, DB: s.DB()}, s.DB().DriverName() == "mysql"
}

// Name returns the DSN's database, for a query of information_schema. On Vitess, DATABASE() matches nothing there.
func (d Database) Name(ctx context.Context) (name string, err error) {
	err = d.DB.GetContext(ctx, &name, "SELECT DATABASE()")
	return name, d.Store.Explain(err)
}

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
	name, err := d.Name(ctx)
	if err != nil {
		return Absent, err
	}
	var kind TableKind
	err = d.DB.GetContext(ctx, &kind, "SELECT table_type FROM information_schema.tables WHERE table_schema = ? AND table_name = ?", name, table)
	if errors.Is(err, sql.ErrNoRows) {
		return Absent, nil
	}
	return kind, d.Store.Explain(err)
}

// OnLiveTables runs DDL on tables that are in use. While a statement waits for
// its lock every other waits behind it, so it gives up soon. The connection is
// closed afterwards, and any LOCK TABLES ends with it.
func (d Database) OnLiveTables(ctx context.Context, work func(*sqlx.Conn) error) error {
	conn, err := d.DB.Connx(ctx)
	if err != nil {
		return d.Store.Explain(err)
	}
	defer func() { _ = conn.Raw(func(any) error { return driver.ErrBadConn }) }()
	if _, err = conn.ExecContext(ctx, "SET SESSION lock_wait_timeout = 3"); err == nil {
		err = work(conn)
	}
	switch {
	case mysqlerr.Is(err, mysqlerr.LockWait):
		return fmt.Errorf("%w: an open transaction is using the table; run this again when it has ended", err)
	case mysqlerr.IsDenied(err):
		return fmt.Errorf("%w: grant that right, or run this as an administrator", err)
	}
	return err
}

// ExecAll runs statements in order, up to the first that fails.
func ExecAll(ctx context.Context, conn *sqlx.Conn, statements ...string) error {
	for _, statement := range statements {
		if _, err := conn.ExecContext(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}
