package scratch

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strconv"

	"github.com/idalloc/idalloc/internal/store/mysqlerr"
)

// Reading is a number that was measured, or the reason why there is none.
type Reading struct {
	Value   float64
	Missing string
}

// Since is how far a counter has moved from an earlier reading.
func (r Reading) Since(earlier Reading) Reading {
	if earlier.Missing != "" {
		return earlier
	}
	r.Value -= earlier.Value
	return r
}

// Times scales the value, if there is one.
func (r Reading) Times(factor float64) Reading {
	r.Value *= factor
	return r
}

// Counters are the server's own, and count the work of all its clients.
type Counters struct {
	// Statements leaves out those that read the counters.
	Statements Reading
	// Commits counts transactions that wrote, autocommitted ones included.
	Commits    Reading
	RedoBytes  Reading
	RedoFsyncs Reading
	RowLockMS  Reading
	// DiskReads counts pages that were not in the buffer pool.
	DiskReads Reading
}

// Since is how far each counter has moved from an earlier reading.
func (c Counters) Since(earlier Counters) Counters {
	return Counters{
		Statements: c.Statements.Since(earlier.Statements),
		Commits:    c.Commits.Since(earlier.Commits),
		RedoBytes:  c.RedoBytes.Since(earlier.RedoBytes),
		RedoFsyncs: c.RedoFsyncs.Since(earlier.RedoFsyncs),
		RowLockMS:  c.RowLockMS.Since(earlier.RowLockMS),
		DiskReads:  c.DiskReads.Since(earlier.DiskReads),
	}
}

// The InnoDB metrics in use. Both are off by default.
const (
	splitsMetric  = "index_page_splits"
	commitsMetric = "trx_commits_insert_update"
)

var noCounters = Reading{Missing: "SQLite keeps no such counter; give a MySQL DSN"}

// Counters reads the server's counters. It is not safe for concurrent use.
func (db *DB) Counters(ctx context.Context) (Counters, error) {
	if !db.IsMySQL() {
		return Counters{noCounters, noCounters, noCounters, noCounters, noCounters, noCounters}, nil
	}
	db.counterReads++
	status, err := db.show(ctx, "STATUS", "Questions", "Binlog_cache_use", "Innodb_os_log_written",
		"Innodb_os_log_fsyncs", "Innodb_row_lock_time", "Innodb_buffer_pool_reads")
	if err != nil {
		return Counters{}, err
	}
	read := func(name string) Reading {
		value, err := strconv.ParseFloat(status[name], 64)
		if err != nil {
			return Reading{Missing: "this server has no status variable " + name}
		}
		return Reading{Value: value}
	}
	counters := Counters{
		Statements: read("questions").Since(Reading{Value: float64(db.counterReads)}),
		// Com_commit misses autocommits, and Handler_commit counts reads too, and writes twice.
		Commits:    read("binlog_cache_use"),
		RedoBytes:  read("innodb_os_log_written"),
		RedoFsyncs: read("innodb_os_log_fsyncs"),
		RowLockMS:  read("innodb_row_lock_time"),
		DiskReads:  read("innodb_buffer_pool_reads"),
	}
	if !db.Server.binaryLog {
		counters.Commits, _, err = db.metric(ctx, commitsMetric)
	}
	return counters, err
}

// PageSplits reads the count of B-tree page splits in the whole server.
func (db *DB) PageSplits(ctx context.Context) (Reading, error) {
	if !db.IsMySQL() {
		return noCounters, nil
	}
	splits, _, err := db.metric(ctx, splitsMetric)
	return splits, err
}

// metric reads an InnoDB metric; off is whether it exists but is not counting.
func (db *DB) metric(ctx context.Context, name string) (reading Reading, off bool, err error) {
	isOn := "status = 'enabled'"
	if db.Server.Engine == MariaDB {
		isOn = "enabled"
	}
	var on bool
	db.counterReads++
	err = db.admin.QueryRowContext(ctx, "SELECT `count`, "+isOn+" FROM information_schema.innodb_metrics WHERE name = ?", name).
		Scan(&reading.Value, &on)
	switch {
	case mysqlerr.IsDenied(err):
		return Reading{Missing: "reading information_schema.innodb_metrics needs the PROCESS right"}, false, nil
	case errors.Is(err, sql.ErrNoRows):
		return Reading{Missing: "this server has no InnoDB metric " + name}, false, nil
	case err == nil && !on:
		return Reading{Missing: "the InnoDB metric " + name + " is off; --allow-set-global switches it on for the run"}, true, nil
	}
	return reading, false, err
}

// EnableMetrics switches on the InnoDB metrics that are needed and off. That is a global
// setting, and the only one that this package changes. Close switches them off again.
func (db *DB) EnableMetrics(ctx context.Context) error {
	if !db.IsMySQL() {
		return nil
	}
	needed := []string{splitsMetric}
	if !db.Server.binaryLog {
		needed = append(needed, commitsMetric)
	}
	for _, name := range needed {
		_, off, err := db.metric(ctx, name)
		if err != nil {
			return err
		}
		if !off {
			continue
		}
		if err := db.Exec(ctx, "SET GLOBAL innodb_monitor_enable = '"+name+"'"); err != nil {
			return fmt.Errorf("switch on %s (grant the right, or leave out --allow-set-global): %w", name, err)
		}
		db.enabled = append(db.enabled, name)
	}
	return nil
}

func (db *DB) restoreMetrics(ctx context.Context) error {
	var errs []error
	for _, name := range db.enabled {
		statement := "SET GLOBAL innodb_monitor_disable = '" + name + "'"
		if err := db.Exec(ctx, statement); err != nil {
			errs = append(errs, fmt.Errorf("%s is still on, so run %s: %w", name, statement, err))
		}
	}
	return errors.Join(errs...)
}
