package mysqlstore

import (
	"context"
	"database/sql/driver"
	"fmt"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/idalloc/idalloc/internal/store/mysqlerr"
)

const (
	// adminDialTimeout and adminLockWait apply where no Timeout is given.
	adminDialTimeout = 10 * time.Second
	adminLockWait    = 10
)

// harden keeps from config how to connect, and sets how the session behaves.
// With autocommit off, for one, a reservation would be acknowledged and then
// rolled back.
func harden(config *mysql.Config, timeout time.Duration) (*mysql.Config, error) {
	if err := refuseDroppedTLS(config); err != nil {
		return nil, err
	}
	config = config.Clone()
	preferTLS(config)
	lockWait := strconv.Itoa(adminLockWait)
	config.Timeout, config.ReadTimeout, config.WriteTimeout = adminDialTimeout, 0, 0
	if timeout > 0 {
		lockWait = strconv.Itoa(max(1, int(timeout/2/time.Second)))
		// Contexts end a call first. These are for COMMIT, which has none, and for a dial that has outlasted its call.
		limit := timeoutsPerDial*timeout + time.Second
		config.Timeout, config.ReadTimeout, config.WriteTimeout = limit, limit, limit
	}
	config.Params = map[string]string{
		// These do what SET NAMES would, with no statement of their own.
		"character_set_client": "utf8mb4", "character_set_connection": "utf8mb4", "character_set_results": "utf8mb4",

		"autocommit":               "1",
		"sql_mode":                 "'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION'",
		"time_zone":                "'+00:00'",
		"innodb_lock_wait_timeout": lockWait,
		"lock_wait_timeout":        lockWait,
		// A server-wide limit would hide rows from the fence. Vitess reads it as a signed number.
		"sql_select_limit": "9223372036854775807",
		// Server-wide, sql_safe_updates and max_join_size would refuse a statement over all rows.
		"sql_safe_updates": "0",
		"sql_big_selects":  "1",
	}
	config.InterpolateParams, config.ClientFoundRows, config.CheckConnLiveness = true, true, true
	config.MultiStatements, config.ColumnsWithAlias, config.AllowAllFiles = false, false, false
	// The driver's way to leave a read-only server loses the cause and dials
	// thrice a call. store.DropIdle does the same job.
	config.RejectReadOnly = false
	config.Collation = ""
	config.Logger = &mysql.NopLogger{}
	if config.MaxAllowedPacket == 0 {
		config.MaxAllowedPacket = mysql.NewConfig().MaxAllowedPacket
	}
	return config, config.Apply(mysql.TinyInt1IsBool(false))
}

// A connector also switches off MariaDB's innodb_snapshot_isolation. With that on,
// locking a row that has changed since the transaction's first read is error 1020,
// and a sequence in use has always changed.
type connector struct {
	driver.Connector
	// plain is for the early 11.x releases, which lack the variable.
	plain    driver.Connector
	usePlain atomic.Bool
}

func newConnector(config *mysql.Config) (*connector, error) {
	plain, err := mysql.NewConnector(config)
	if err != nil {
		return nil, fmt.Errorf("the MySQL settings are invalid: %w", err)
	}
	config = config.Clone()
	// The driver writes all variables into one SET. MySQL takes this part for a comment.
	config.Params["sql_big_selects"] += " /*M!101108 , innodb_snapshot_isolation = 0 */"
	full, err := mysql.NewConnector(config)
	return &connector{Connector: full, plain: plain}, err
}

// Connect implements [driver.Connector].
func (c *connector) Connect(ctx context.Context) (driver.Conn, error) {
	if !c.usePlain.Load() {
		conn, err := c.Connector.Connect(ctx)
		if mysqlerr.Of(err) != mysqlerr.UnknownVariable {
			return conn, err
		}
		c.usePlain.Store(true)
	}
	return c.plain.Connect(ctx)
}
