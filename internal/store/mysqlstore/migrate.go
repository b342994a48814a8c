package mysqlstore

import (
	"context"
	"errors"
	"fmt"

	"github.com/go-sql-driver/mysql"
	"github.com/pressly/goose/v3"

	"github.com/idalloc/idalloc/internal/store"
	"github.com/idalloc/idalloc/internal/store/mysqlerr"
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
		if applied, err = sqlstore.Migrate(ctx, db.DB().DB, goose.DialectMySQL, "mysql"); err != nil {
			return db.Explain(err)
		}
		return requireTables(ctx, db)
	})
	return applied, err
}

// requireTables fails if a table that drawing needs has gone since its migration. Made anew,
// it would have forgotten what was handed out.
func requireTables(ctx context.Context, db *sqlstore.Store) error {
	_, err := db.DB().ExecContext(ctx, "DO (SELECT 1 FROM id_alloc, id_worker, id_server LIMIT 0)")
	if mysqlerr.Of(err) != mysqlerr.UnknownTable {
		return nil
	}
	return &store.SetupError{Err: fmt.Errorf("%w, though its migration is on record: if the tables have moved, give their new DSN; "+
		"otherwise rename that one back, or restore it and run `idalloc fence`", err)}
}

// refuseForeignTable fails if id_alloc exists and is not idalloc's. The first migration would pass over it.
func refuseForeignTable(ctx context.Context, db *sqlstore.Store) error {
	if _, err := db.DB().ExecContext(ctx, "DO (SELECT had_fallback FROM id_alloc LIMIT 0)"); mysqlerr.Of(err) != mysqlerr.UnknownColumn {
		return nil
	}
	return &store.SetupError{Err: errors.New("this database has a table id_alloc that idalloc did not make: use another database or, " +
		"if it has Leaf's columns, run RENAME TABLE id_alloc TO leaf_alloc and then `idalloc migrate --from-leaf`")}
}
