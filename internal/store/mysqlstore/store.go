// Package mysqlstore is the store on MySQL and MariaDB.
package mysqlstore

import (
	"context"
	"database/sql"
	"fmt"
	"strconv"
	"time"

	"github.com/go-sql-driver/mysql"
	"github.com/jmoiron/sqlx"

	"github.com/idalloc/idalloc/internal/store/sqlstore"
)

// identity names the server, and its boot too where a crash can lose commits.
// UUID_SHORT holds the second of start-up above a 24-bit counter. The first
// migration has the same expression.
const identity = "CONCAT(/*!80000 @@global.server_uuid, */ /*M! @@global.server_id, */ " +
	"IF(@@global.innodb_flush_log_at_trx_commit IN (1, 3) AND (@@global.log_bin = 0 OR @@global.sync_binlog = 1), " +
	"'', CONCAT('/', UUID_SHORT() >> 24)))"

const (
	// poolSize leaves room for a probe beside the allocator's calls in flight.
	poolSize    = 6
	maxIdleTime = 3 * time.Minute
	// adminDialTimeout and adminLockWait apply where no Timeout is given.
	adminDialTimeout = 10 * time.Second
	adminLockWait    = 10
)

// Options adjust a store. The zero value suits administration.
type Options struct {
	// Timeout bounds each read and write on the network, and makes lock waits
	// short. Without it a statement may take as long as it needs.
	Timeout time.Duration
	// TablePrefix selects scratch tables, which [CreateScratch] makes.
	TablePrefix string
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
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return nil, fmt.Errorf("the MySQL settings are invalid: %w", err)
	}
	db := sqlx.NewDb(sql.OpenDB(connector), "mysql")
	db.SetMaxOpenConns(poolSize)
	db.SetMaxIdleConns(poolSize)
	db.SetConnMaxIdleTime(maxIdleTime)

	dialect := sqlstore.Dialect{
		Identity:      identity,
		NowMillis:     "CAST(UNIX_TIMESTAMP(NOW(3)) * 1000 AS SIGNED)",
		UpdateTime:    "CAST(UNIX_TIMESTAMP(update_time) AS SIGNED)",
		Random:        "RAND()",
		NullSafeEqual: "<=>",
		ForUpdate:     " FOR UPDATE",
		SkipLocked:    " SKIP LOCKED",
		AdvanceSQL:    advanceSQL,
		RunAdvance:    runAdvance,
		Check:         checkServer,
		// The server then frees the locks of a client that goes silent.
		BeforeFence: "SET SESSION wait_timeout = 5",
		Explain: func(err error) error {
			if spoilsPool(err) {
				db.SetMaxIdleConns(0)
				db.SetMaxIdleConns(poolSize)
			}
			return explain(err, config)
		},
	}
	return sqlstore.New(db, dialect, config.Addr+"/"+config.DBName, options.TablePrefix), nil
}

// harden keeps from config how to connect, and sets how the session behaves.
// With autocommit off, for one, a reservation would be acknowledged and then
// rolled back.
func harden(config *mysql.Config, timeout time.Duration) (*mysql.Config, error) {
	config = config.Clone()
	lockWait := strconv.Itoa(adminLockWait)
	config.Timeout, config.ReadTimeout, config.WriteTimeout = adminDialTimeout, 0, 0
	if timeout > 0 {
		lockWait = strconv.Itoa(max(1, int(timeout/2/time.Second)))
		// Contexts end a call first. These are for COMMIT, which has none.
		config.Timeout, config.ReadTimeout, config.WriteTimeout = timeout+time.Second, timeout+time.Second, timeout+time.Second
	}
	config.Params = map[string]string{
		"autocommit":               "1",
		"sql_mode":                 "'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION'",
		"sql_select_limit":         "18446744073709551615", // a server-wide limit would hide rows from the fence
		"time_zone":                "'+00:00'",
		"innodb_lock_wait_timeout": lockWait,
		"lock_wait_timeout":        lockWait,
	}
	config.InterpolateParams, config.ClientFoundRows, config.CheckConnLiveness = true, true, true
	config.MultiStatements, config.ColumnsWithAlias, config.AllowAllFiles = false, false, false
	// The driver's way to leave a read-only server loses the cause and dials
	// thrice a call. spoilsPool does the same job.
	config.RejectReadOnly = false
	config.Logger = &mysql.NopLogger{}
	if config.MaxAllowedPacket == 0 {
		config.MaxAllowedPacket = mysql.NewConfig().MaxAllowedPacket
	}
	return config, config.Apply(mysql.Charset("utf8mb4", ""), mysql.TinyInt1IsBool(false))
}

// advanceSQL has the new max_id come back in the statement's own OK packet, so
// that no lock outlives the round trip. MySQL assigns from left to right.
func advanceSQL(newMaxID, condition string) string {
	return "UPDATE id_alloc SET high_water = " + newMaxID + ", max_id = LAST_INSERT_ID(" + newMaxID + ") WHERE " + condition
}

func runAdvance(ctx context.Context, db *sqlx.DB, query string, args sqlstore.Args) (int64, bool, error) {
	result, err := db.ExecContext(ctx, query, args...)
	if err != nil {
		return 0, false, err
	}
	matched, err := result.RowsAffected()
	if err != nil || matched == 0 {
		return 0, false, err
	}
	maxID, err := result.LastInsertId()
	return maxID, true, err
}
