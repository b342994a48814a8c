// Package mysqlstore is the store on MySQL and MariaDB.
package mysqlstore

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"time"

	"github.com/go-sql-driver/mysql"
	"github.com/jmoiron/sqlx"

	"github.com/idalloc/idalloc/internal/store"
	"github.com/idalloc/idalloc/internal/store/mysqlerr"
	"github.com/idalloc/idalloc/internal/store/sqlstore"
)

const serverName = "/*!80000 @@global.server_uuid, */ /*M! @@global.server_id, */"

// identity is what [store.Server] describes. UUID_SHORT holds the second of
// start-up above a 24-bit counter. The first migration and every release have
// the same expression, and it must stay so: programs that named one server
// differently would fence each other without end.
const identity = "CONCAT(" + serverName + " " +
	"IF(@@global.innodb_flush_log_at_trx_commit IN (1, 3) AND (@@global.log_bin = 0 OR @@global.sync_binlog = 1), " +
	"'', CONCAT('/', UUID_SHORT() >> 24)))"

// readOnly allows for MariaDB 12, where the variable is a word and not a number.
const readOnly = "CONCAT(@@global.read_only) NOT IN ('0', 'OFF')"

const (
	poolSize    = store.MaxConnections
	maxIdleTime = 3 * time.Minute
)

// Options adjust a store. The zero value suits administration.
type Options struct {
	// Timeout bounds each read and write on the network, and makes lock waits short.
	// Without it a statement may take as long as it needs.
	Timeout time.Duration
	// TablePrefix selects scratch tables, which [CreateScratch] makes.
	TablePrefix string
	// Wrap, if set, stands between the pool and the driver.
	Wrap func(driver.Connector) (driver.Connector, error)
}

// Open returns a store with a pool of its own. It does not connect yet.
func Open(config *mysql.Config, options Options) (*sqlstore.Store, error) {
	if config.DBName == "" {
		return nil, ErrNoDatabase
	}
	config, err := harden(config, options.Timeout)
	if err != nil {
		return nil, err
	}
	var connector driver.Connector
	if connector, err = newConnector(config); err != nil {
		return nil, err
	}
	if options.Wrap != nil {
		if connector, err = wrap(connector, options.Wrap); err != nil {
			return nil, err
		}
	}
	if options.Timeout > 0 {
		connector = newPatientConnector(connector, options.Timeout)
	}
	db := sqlx.NewDb(sql.OpenDB(connector), "mysql")
	db.SetMaxOpenConns(poolSize)
	db.SetMaxIdleConns(poolSize)
	db.SetConnMaxIdleTime(maxIdleTime)

	dialect := sqlstore.Dialect{
		Identity:      identity,
		ReadOnly:      readOnly,
		NowMillis:     "CAST(UNIX_TIMESTAMP(NOW(3)) * 1000 AS SIGNED)",
		UpdateTime:    "CAST(UNIX_TIMESTAMP(update_time) AS SIGNED)",
		Random:        "RAND()",
		Facts:         facts,
		NullSafeEqual: "<=>",
		ForUpdate:     " FOR UPDATE",
		SkipLocked:    " SKIP LOCKED",
		Advance:       advance,
		Commit:        new(commitProbe).run,
		Check:         checkServer,
		// The server then frees the locks of a client that goes silent.
		BeforeFence: "SET SESSION wait_timeout = 5",
		Explain:     func(err error) error { return explain(err, config) },
		Boot:        readBoot,
		PoolSize:    poolSize,
	}
	return sqlstore.New(db, dialect, config.Addr+"/"+config.DBName, options.TablePrefix), nil
}

// readBoot works out when the server started. Uptime is counted up to the start
// of the statement, as UNIX_TIMESTAMP() is, so their difference never varies.
func readBoot(ctx context.Context, from sqlx.QueryerContext) (string, error) {
	var boot string
	err := sqlx.GetContext(ctx, from, &boot, "SELECT CONCAT("+serverName+" '/', UNIX_TIMESTAMP() - CAST(variable_value AS SIGNED)) "+
		"FROM /*!80000 performance_schema.global_status */ /*M! information_schema.global_status */ WHERE variable_name = 'Uptime'")
	if mysqlerr.Of(err) != 0 || errors.Is(err, sql.ErrNoRows) {
		return "", nil // a server or proxy that keeps it to itself is fenced at each change of identity
	}
	return boot, err
}

// advance has the new max_id come back in the statement's own OK packet, so that no lock
// outlives the round trip. That value is unsigned. MySQL assigns from left to right.
func advance(ctx context.Context, db *sqlx.DB, a sqlstore.Advance) (int64, bool, error) {
	sign, newMaxID := int64(1), "LAST_INSERT_ID("+a.Value+")"
	if a.IsNegative {
		sign, newMaxID = -1, "-CAST(LAST_INSERT_ID(-("+a.Value+")) AS SIGNED)"
	}
	result, err := db.ExecContext(ctx, "UPDATE "+a.Table+" SET high_water = "+a.Value+", max_id = "+newMaxID+", "+a.Stamp+" WHERE "+a.Condition, a.Args...)
	if err != nil {
		return 0, false, err
	}
	matched, err := result.RowsAffected()
	if err != nil || matched == 0 {
		return 0, false, err
	}
	maxID, err := result.LastInsertId()
	return sign * maxID, true, err
}
