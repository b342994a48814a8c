package numbers_test

import (
	"context"
	"database/sql"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	gormmysql "gorm.io/driver/mysql"
	"gorm.io/gorm"
	"gorm.io/gorm/logger"

	"github.com/idalloc/idalloc/gapless"
	"github.com/idalloc/idalloc/integration_test/rig"
)

var march = time.Date(2026, time.March, 1, 12, 0, 0, 0, time.UTC)

func newCounter(t testing.TB, format string, with ...gapless.Option) *gapless.Counter {
	t.Helper()
	counter, err := gapless.New("invoices", format, time.UTC, with...)
	require.NoError(t, err)
	return counter
}

// openPool connects as an application does, with the driver's defaults.
func openPool(t testing.TB, config *mysql.Config) *sql.DB {
	t.Helper()
	config = config.Clone()
	config.Logger = &mysql.NopLogger{}
	connector, err := mysql.NewConnector(config)
	require.NoError(t, err)
	pool := sql.OpenDB(connector)
	pool.SetMaxIdleConns(32)
	t.Cleanup(func() { _ = pool.Close() }) // fails for connections that a test has killed
	return pool
}

func beginTx(t testing.TB, pool *sql.DB) *sql.Tx {
	t.Helper()
	tx, err := pool.BeginTx(t.Context(), nil)
	require.NoError(t, err)
	return tx
}

func take(t testing.TB, counter *gapless.Counter, tx gapless.Tx, scope string, at time.Time) string {
	t.Helper()
	number, err := counter.Next(t.Context(), tx, scope, at)
	require.NoError(t, err)
	return number
}

// issue takes a number in a transaction of its own.
func issue(t testing.TB, counter *gapless.Counter, pool *sql.DB, scope string, at time.Time) string {
	t.Helper()
	tx := beginTx(t, pool)
	number := take(t, counter, tx, scope, at)
	require.NoError(t, tx.Commit())
	return number
}

func TestGaplessCountsEachScopeAndPeriodOnItsOwn(t *testing.T) {
	onServers(t, func(t *testing.T, db *rig.Database) {
		db.Config.Params = map[string]string{"sql_mode": "'NO_BACKSLASH_ESCAPES,ANSI'"}
		pool := openPool(t, db.Config)
		shanghai, err := time.LoadLocation("Asia/Shanghai")
		require.NoError(t, err)
		counter, err := gapless.New("Invoices", "{scope}/{yyyy}{mm}/{n:3}", shanghai, gapless.WithReset("year"))
		require.NoError(t, err)

		scopes := []string{"", "a", "A", "a ", "á", "a\x00", "\xff", `'); DROP TABLE id_gapless; -- \?`, strings.Repeat("x", 255)}
		for _, want := range []string{"/202603/001", "/202603/002"} {
			for _, scope := range scopes {
				assert.Equal(t, scope+want, issue(t, counter, pool, scope, march))
			}
		}
		newYear := time.Date(2026, time.December, 31, 16, 0, 0, 0, time.UTC)
		assert.Equal(t, "a/202701/001", issue(t, counter, pool, "a", newYear))
		assert.Equal(t, "a/202612/003", issue(t, counter, pool, "a", newYear.Add(-time.Second)))
		assert.Equal(t, "2026-4", issue(t, newCounter(t, "{yyyy}-{n}"), pool, "a", march), "the name's letter case is ignored")
	})
}

func TestGaplessTakesOneRoundTripAndLeavesLastInsertIDAlone(t *testing.T) {
	onServers(t, func(t *testing.T, db *rig.Database) {
		proxy := rig.NewProxy(t, db.Config.Addr)
		var requests atomic.Int64
		proxy.FilterRequests(func(data []byte) []byte { requests.Add(1); return data })
		counter, pool := newCounter(t, "{n}"), openPool(t, proxy.Config(db))
		for i, trips := range []int64{2, 1, 1} { // a period's first number also checks the reset
			want := fmt.Sprint(i + 1)
			tx := beginTx(t, pool)
			_, err := tx.ExecContext(t.Context(), "DO LAST_INSERT_ID(777)")
			require.NoError(t, err)
			before := requests.Load()
			assert.Equal(t, want, take(t, counter, tx, "", march))
			assert.Equal(t, trips, requests.Load()-before)
			var last int
			require.NoError(t, tx.QueryRowContext(t.Context(), "SELECT LAST_INSERT_ID()").Scan(&last))
			assert.Equal(t, 777, last)
			require.NoError(t, tx.Commit())
		}
	})
}

func TestGaplessStartsAboveOne(t *testing.T) {
	onServers(t, func(t *testing.T, db *rig.Database) {
		counter, pool := newCounter(t, "{yyyy}-{n}"), openPool(t, db.Config)
		startAt := func(scope string, first int64) error {
			tx := beginTx(t, pool)
			defer func() { require.NoError(t, tx.Commit()) }()
			return counter.StartAt(t.Context(), tx, scope, march, first)
		}
		for scope, first := range map[string]int64{"one": 1, "two": 2, "moved": 4711} {
			for i := range int64(2) {
				require.NoError(t, startAt(scope, first), "a second call changes nothing")
				assert.Equal(t, fmt.Sprint("2026-", first+i), issue(t, counter, pool, scope, march))
			}
			assert.ErrorContains(t, startAt(scope, 9000), fmt.Sprint("began at ", first))
			assert.Equal(t, fmt.Sprint("2026-", first+2), issue(t, counter, pool, scope, march))
		}
		assert.ErrorContains(t, startAt("moved", 1), "began at 4711")
		assert.Equal(t, "2027-1", issue(t, counter, pool, "moved", march.AddDate(1, 0, 0)))
	})
}

func TestGaplessCountsFiscalYears(t *testing.T) {
	onServers(t, func(t *testing.T, db *rig.Database) {
		counter, pool := newCounter(t, "INV/{fy}-{fy+1}/{n:5}", gapless.WithYearStart(time.April, 1)), openPool(t, db.Config)
		assert.Equal(t, "INV/25-26/00001", issue(t, counter, pool, "", march.AddDate(0, -11, 0)))
		assert.Equal(t, "INV/25-26/00002", issue(t, counter, pool, "", march.AddDate(0, 0, 30)))
		assert.Equal(t, "INV/26-27/00001", issue(t, counter, pool, "", march.AddDate(0, 0, 31)))
	})
}

func TestGaplessPeekTakesNothingAndWaitsForNobody(t *testing.T) {
	onServers(t, func(t *testing.T, db *rig.Database) {
		counter, pool := newCounter(t, "{yyyy}-{n}"), openPool(t, db.Config)
		peek := func(from gapless.Querier) string {
			number, err := counter.Peek(t.Context(), from, "a", march)
			require.NoError(t, err)
			return number
		}
		assert.Equal(t, "2026-1", peek(pool))
		assert.Empty(t, column[int](t, db, "SELECT n FROM id_gapless"))
		holder := beginTx(t, pool)
		assert.Equal(t, "2026-1", take(t, counter, holder, "a", march))
		assert.Equal(t, []string{"2026-1", "2026-2"}, []string{peek(pool), peek(holder)})
		require.NoError(t, holder.Commit())
		assert.Equal(t, "2026-2", peek(pool))
		assert.Equal(t, "2026-2", issue(t, counter, pool, "a", march))
	})
}

func TestGaplessListShowsAnAuditorEveryPeriod(t *testing.T) {
	t.Parallel()
	db := rig.Shared(t).NewDatabase(t)
	db.Admin.MustExec(idalloc(t, db.DSN, "migrate", "--print-gapless"))
	counter, pool := newCounter(t, "{yyyy}-{n}"), openPool(t, db.Config)
	tx := beginTx(t, pool)
	require.NoError(t, counter.StartAt(t.Context(), tx, "north", march, 4711))
	require.NoError(t, counter.StartAt(t.Context(), tx, "unused", march, 1))
	require.NoError(t, tx.Commit())
	issue(t, counter, pool, "north", march)
	issue(t, counter, pool, "north", march)
	db.Admin.MustExec("INSERT INTO id_gapless SELECT 'receipts', slot + high.n, 'all', 1, 1 FROM id_gapless_lock, (SELECT slot * 2000 n FROM id_gapless_lock WHERE slot < 5) high")

	user, grant := newUser(t, db)
	grant("GRANT SELECT ON id_gapless TO app")
	assert.Regexp(t, `LAST +COUNT\ninvoices +north +2026 +4711 +4712 +2\ninvoices +unused +2026 +0\n$`, idalloc(t, user.FormatDSN(), "gapless", "list", "Invoices"))
	assert.Equal(t, 2+5*1024, strings.Count(idalloc(t, user.FormatDSN(), "gapless", "list", "--json"), `"period"`))
}

func TestGaplessRepeatsNothingWhenItsResetOrZoneChanges(t *testing.T) {
	onServers(t, func(t *testing.T, db *rig.Database) {
		pool, may := openPool(t, db.Config), march.AddDate(0, 2, 0)
		refuses := func(counter *gapless.Counter, scope string, at time.Time) {
			t.Helper()
			_, err := counter.Peek(t.Context(), pool, scope, at)
			assert.ErrorContains(t, err, "another reset", scope)
			tx := beginTx(t, pool)
			_, err = counter.Next(t.Context(), tx, scope, at)
			assert.ErrorContains(t, err, "another reset", scope)
			require.NoError(t, tx.Rollback())
		}
		resets := []string{"day", "month", "year", "never"}
		for _, before := range resets {
			for _, after := range resets {
				if before == after {
					continue
				}
				// In January the fiscal year has another number than the calendar's.
				for _, at := range []time.Time{may, march.AddDate(0, -2, 5)} {
					scope := fmt.Sprint(before, after, at.Month())
					issue(t, newCounter(t, "{fy}{mm}{dd}-{n}", gapless.WithReset(before), gapless.WithYearStart(time.April, 1)), pool, scope, at)
					refuses(newCounter(t, "{fy}{mm}{dd}-{n}", gapless.WithReset(after), gapless.WithYearStart(time.April, 1)), scope, at)
				}
			}
		}

		const format = "AB-{yyyy}{mm}-{n:3}"
		monthly, yearly := newCounter(t, format), newCounter(t, format, gapless.WithReset("year"))
		issue(t, yearly, pool, "", may)
		issue(t, yearly, pool, "", may)
		refuses(monthly, "", may)
		tx := beginTx(t, pool)
		require.NoError(t, monthly.StartAt(t.Context(), tx, "", may, 3))
		assert.Equal(t, "AB-202605-003", take(t, monthly, tx, "", may))
		require.NoError(t, tx.Commit())
		assert.Equal(t, "AB-202606-001", issue(t, monthly, pool, "", may.AddDate(0, 1, 0)))
		assert.Equal(t, "AB-202701-001", issue(t, yearly, pool, "", may.AddDate(0, 8, 0)), "between periods, a reset may change")
		assert.Equal(t, "AB-202801-001", issue(t, monthly, pool, "", may.AddDate(1, 8, 0)))

		// It is June in UTC, and still May further west.
		west, err := gapless.New("invoices", format, time.FixedZone("", -13*60*60))
		require.NoError(t, err)
		assert.Equal(t, "AB-202605-004", issue(t, west, pool, "", may.AddDate(0, 1, 0)))
	})
}

func TestGaplessTakesTheTransactionsOfSqlxAndGORM(t *testing.T) {
	t.Parallel()
	db := migrated(t, rig.Shared(t))
	counter := newCounter(t, "{n}")
	tx := db.Admin.MustBegin()
	assert.Equal(t, "1", take(t, counter, tx, "sqlx", march))
	require.NoError(t, tx.Commit())

	for _, prepare := range []bool{false, true} {
		orm, err := gorm.Open(gormmysql.New(gormmysql.Config{Conn: openPool(t, db.Config)}), &gorm.Config{PrepareStmt: prepare, Logger: logger.Discard})
		require.NoError(t, err)
		scope := fmt.Sprint("gorm ", prepare)
		for _, step := range []struct {
			want    string
			outcome error
		}{{"1", context.Canceled}, {"1", nil}, {"2", context.Canceled}, {"2", nil}, {"3", nil}} {
			assert.Equal(t, step.outcome, orm.Transaction(func(tx *gorm.DB) error {
				assert.Equal(t, step.want, take(t, counter, tx.Statement.ConnPool, scope, march))
				return step.outcome
			}))
		}
		_, err = counter.Next(t.Context(), orm.Statement.ConnPool, scope, march)
		assert.ErrorContains(t, err, "is no transaction")
	}
}

func TestAFenceLeavesGaplessCountersAlone(t *testing.T) {
	t.Parallel()
	db := migrated(t, rig.Shared(t))
	counter, pool := newCounter(t, "{n}"), openPool(t, db.Config)
	assert.Equal(t, "1", issue(t, counter, pool, "", march))
	failOver(t, db)
	assert.Equal(t, "2", issue(t, counter, pool, "", march))
}
