package mysqlstore

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"

	"github.com/idalloc/idalloc/internal/store/mysqlerr"
	"github.com/idalloc/idalloc/internal/store/sqlstore"
)

const migrationWaitSeconds = 120

// WithMigrationLock runs work on a server that is new enough, while no other
// process migrates this database through that server.
func WithMigrationLock(ctx context.Context, db *sqlstore.Store, work func() error) error {
	conn, err := db.DB().Conn(ctx)
	if err != nil {
		return db.Explain(err)
	}
	// The lock ends with the connection.
	defer func() { _ = conn.Raw(func(any) error { return driver.ErrBadConn }) }()
	var version, checksum string
	// Lock names are server-wide and have at most 64 characters, hence the checksum.
	if err := conn.QueryRowContext(ctx, "SELECT VERSION(), CRC32(DATABASE())").Scan(&version, &checksum); err != nil {
		return db.Explain(err)
	}
	if err := checkVersion(version); err != nil {
		return err
	}
	locked, err := lockName(ctx, conn, "idalloc migrate "+checksum)
	if mysqlerr.Of(err) != 0 {
		// Servers that deny GET_LOCK agree on no error number for it.
		locked, err = lockRow(ctx, conn)
	}
	if err != nil {
		return db.Explain(err)
	}
	if !locked {
		return errors.New("another process has been migrating this database for two minutes: try again when it is done")
	}
	return work()
}

func lockName(ctx context.Context, conn *sql.Conn, name string) (bool, error) {
	var locked sql.NullBool
	// Vitess takes GET_LOCK only in a SELECT of nothing else.
	err := conn.QueryRowContext(ctx, "SELECT GET_LOCK(?, ?)", name, migrationWaitSeconds).Scan(&locked)
	return locked.Bool, err
}

// lockRow stands in for lockName where that is denied, as in Percona XtraDB Cluster's strict mode.
// The row has a table of its own, since an open transaction holds up DDL on any table that it has used.
func lockRow(ctx context.Context, conn *sql.Conn) (bool, error) {
	// On Galera any CREATE TABLE, even one that does nothing, would abort the transaction of the lock's holder.
	if _, err := conn.ExecContext(ctx, "SELECT id FROM id_alloc_lock LIMIT 0"); mysqlerr.Of(err) == mysqlerr.UnknownTable {
		if _, err := conn.ExecContext(ctx, "CREATE TABLE IF NOT EXISTS id_alloc_lock (id TINYINT NOT NULL PRIMARY KEY) "+
			"ENGINE = InnoDB COMMENT 'idalloc: locked during a migration, where GET_LOCK is denied'"); err != nil {
			return false, err
		}
	}
	for _, statement := range []string{
		fmt.Sprintf("SET SESSION innodb_lock_wait_timeout = %d", migrationWaitSeconds),
		"INSERT INTO id_alloc_lock VALUES (1) ON DUPLICATE KEY UPDATE id = id",
		"BEGIN",
		"SELECT id FROM id_alloc_lock WHERE id = 1 FOR UPDATE",
	} {
		if _, err := conn.ExecContext(ctx, statement); mysqlerr.Of(err) == mysqlerr.LockWait {
			return false, nil
		} else if err != nil {
			return false, err
		}
	}
	return true, nil
}
