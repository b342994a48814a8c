// Package connect opens whichever store the command line names.
package connect

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/adrg/xdg"
	"github.com/go-sql-driver/mysql"

	"github.com/idalloc/idalloc/allocator"
	"github.com/idalloc/idalloc/internal/admin/admindb"
	"github.com/idalloc/idalloc/internal/engine/settings"
	"github.com/idalloc/idalloc/internal/store"
	"github.com/idalloc/idalloc/internal/store/mysqlstore"
	"github.com/idalloc/idalloc/internal/store/sqlitestore"
)

// A Target is a MySQL database or, if MySQL is nil, a SQLite file.
type Target struct {
	MySQL      *mysql.Config
	SQLitePath string
}

// Default returns the SQLite file in the user's data directory.
func Default() Target {
	return Target{SQLitePath: filepath.Join(xdg.DataHome, "idalloc", "idalloc.db")}
}

// Parse reads the driver's form, a mysql:// URL or sqlite:PATH.
func Parse(dsn string) (Target, error) {
	target, err := ParseServer(dsn)
	if err == nil && target.MySQL != nil && target.MySQL.DBName == "" {
		err = mysqlstore.ErrNoDatabase
	}
	return target, err
}

// ParseServer is [Parse] for a DSN that need not name a database.
func ParseServer(dsn string) (Target, error) {
	if store.IsSQLiteDSN(dsn) {
		path, err := sqlitestore.ParseDSN(dsn)
		return Target{SQLitePath: path}, err
	}
	if !strings.ContainsAny(dsn, ":@") && slices.Contains([]string{".db", ".sqlite", ".sqlite3"}, filepath.Ext(dsn)) {
		return Target{}, fmt.Errorf("the DSN looks like a file's name: write sqlite:%s", dsn)
	}
	config, err := mysqlstore.ParseDSN(dsn)
	return Target{MySQL: config}, err
}

// Dialect names the target's directory of migrations.
func (t Target) Dialect() string {
	if t.MySQL == nil {
		return "sqlite"
	}
	return "mysql"
}

// Migrate creates or upgrades the tables, and returns how many migrations that took.
func (t Target) Migrate(ctx context.Context) (int, error) {
	if t.MySQL == nil {
		return sqlitestore.Migrate(ctx, t.SQLitePath)
	}
	return mysqlstore.Migrate(ctx, t.MySQL)
}

// Store opens the store for administration, where statements may take long.
func (t Target) Store() (*admindb.DB, error) {
	if t.MySQL == nil {
		return admindb.Of(sqlitestore.Open(t.SQLitePath))
	}
	config := t.MySQL.Clone()
	// A store needs a database. Every user may enter this one, and name others' tables from there.
	config.DBName = cmp.Or(config.DBName, "information_schema")
	return admindb.Of(mysqlstore.Open(config, mysqlstore.Options{}))
}

// Allocator opens an allocator. It does not migrate.
func (t Target) Allocator(ctx context.Context, options ...allocator.Option) (*allocator.Allocator, error) {
	options = append([]allocator.Option{settings.InCommand}, options...)
	if t.MySQL != nil {
		return allocator.OpenConfig(ctx, t.MySQL, options...)
	}
	db, err := t.Store()
	if err != nil {
		return nil, err
	}
	return allocator.OpenConfig(ctx, nil, append([]allocator.Option{settings.WithStore(db.Store), allocator.WithTimeout(sqlitestore.Timeout)}, options...)...)
}
