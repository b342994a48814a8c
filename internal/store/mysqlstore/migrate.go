package mysqlstore

import (
	"context"
	"errors"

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
		applied, err = sqlstore.Migrate(ctx, db.DB().DB, goose.DialectMySQL, "mysql")
		return db.Explain(err)
	})
	return applied, err
}

// refuseForeignTable fails if id_alloc exists and is not idalloc's. The first migration would pass over it.
func refuseForeignTable(ctx context.Context, db *sqlstore.Store) error {
	if _, err := db.DB().ExecContext(ctx, "DO (SELECT had_fallback FROM id_alloc LIMIT 0)"); mysqlerr.Of(err) != mysqlerr.UnknownColumn {
		return nil
	}
	return &store.SetupError{Err: errors.New("this database has a table id_alloc that idalloc did not make: use another database or, " +
		"if it has Leaf's columns, run RENAME TABLE id_alloc TO leaf_alloc and then `idalloc migrate --from-leaf`")}
}
