package sites_test

import (
	"context"
	"database/sql"
	"fmt"
	"math"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/integration_test/rig"
	"github.com/idalloc/idalloc/internal/engine/reserve"
	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/store"
	"github.com/idalloc/idalloc/internal/store/mysqlstore"
	"github.com/idalloc/idalloc/segment"
)

// A session is one connection of a writer that has only SQL.
type session struct {
	t *testing.T
	*sql.Conn
}

func (d database) session() session {
	pool, err := sql.Open("mysql", d.DSN)
	require.NoError(d.t, err)
	conn, err := pool.Conn(d.t.Context())
	require.NoError(d.t, err)
	d.t.Cleanup(func() { _, _ = conn.Close(), pool.Close() })
	return session{d.t, conn}
}

func (s session) try(statement string, args ...any) error {
	_, err := s.ExecContext(s.t.Context(), statement, args...)
	return err
}

func (s session) exec(statements ...string) {
	s.t.Helper()
	for _, statement := range statements {
		require.NoError(s.t, s.try(statement), statement)
	}
}

func (s session) reserve(name string, n int64) (ends [2]int64, err error) {
	if err = s.try("CALL id_reserve(?, ?, @first, @last)", name, n); err == nil {
		err = s.QueryRowContext(s.t.Context(), "SELECT @first, @last").Scan(&ends[0], &ends[1])
	}
	return ends, err
}

func (s session) requireRange(first, last int64, name string, n int64) {
	s.t.Helper()
	ends, err := s.reserve(name, n)
	require.NoError(s.t, err)
	require.Equal(s.t, [2]int64{first, last}, ends)
}

func (s session) requireRefusal(want, name string, n int64) {
	s.t.Helper()
	_, err := s.reserve(name, n)
	require.ErrorContains(s.t, err, want)
}

func withProcedure(t *testing.T, server *rig.Server) database {
	db := withOrders(t, server)
	db.ok("procedure")
	return db
}

func TestTheProcedureGivesWhatTheCommandGives(t *testing.T) {
	onServers(t, func(t *testing.T, server *rig.Server) {
		db := withProcedure(t, server)
		inGo, err := mysqlstore.Open(db.Config, mysqlstore.Options{})
		require.NoError(t, err)
		defer inGo.Close()
		s := db.session()
		for i, row := range []string{
			"1, 1, NULL, NULL, FALSE, 'snowflake'",
			"-7, 1, NULL, NULL, FALSE, 'snowflake'",
			"3, 5, NULL, 61, FALSE, 'none'",
			"4, -3, -40, 4, FALSE, 'none'",
			"1, 1, NULL, 9, TRUE, 'none'",
			"-3, 2, NULL, 17, TRUE, 'none'",
			"-1, -1, -9, NULL, TRUE, 'none'",
			fmt.Sprint(sequence.FallbackFloor-9, ", 1, NULL, NULL, FALSE, 'snowflake'"),
			fmt.Sprint(math.MaxInt64-7, ", 1, NULL, NULL, FALSE, 'none'"),
			fmt.Sprint(math.MinInt64, ", ", math.MaxInt64/2, ", NULL, NULL, FALSE, 'none'"),
		} {
			name := fmt.Sprint("é", i)
			db.Admin.MustExec("INSERT INTO id_alloc (biz_tag, max_id, increment_by, min_value, max_value, `cycle`, fallback) VALUES (?, "+row+"), (?, "+row+")", name, "go "+name)
			for _, n := range []int64{4, 20, 3, 2, 2, 10, 4} {
				taken, refused := reserveRange(t.Context(), inGo, "go "+name, n)
				if refused != nil {
					s.requireRefusal("fewer numbers left", name, n)
				} else {
					s.requireRange(taken.First, taken.Last(), strings.ToUpper(name), n)
				}
			}
			require.EqualValues(t, 1, value[int](db, "SELECT COUNT(DISTINCT max_id, high_water, had_fallback) FROM id_alloc WHERE biz_tag IN (?, ?)", name, "go "+name), row)
		}

		for i, c := range []struct {
			flags string
			limit int64
		}{
			{"--start 100000 --max-value 999999", 9000},
			{"--increment-by -3 --min-value -30000", 100},
			{"--fallback none --step 10 --max-step 5000", 5_000_000},
			{"--failover-gap 70 --step 1", 70},
			{"--failover-gap 70 --step 80", 80},
		} {
			name := fmt.Sprint("long", i)
			db.ok(append([]string{"create", name}, strings.Fields(c.flags)...)...)
			_, err := reserveRange(t.Context(), inGo, name, c.limit+1)
			require.ErrorIs(t, err, reserve.ErrLongRange, c.flags)
			s.requireRefusal("longer than the failover gap", name, c.limit+1)
			_, err = s.reserve(name, c.limit)
			require.NoError(t, err, c.flags)
		}

		s.requireRefusal("no such sequence", "nothing", 1)
		s.requireRefusal("ask for 1 to", "orders", 0)
		s.requireRefusal("ask for 1 to", "orders", reserve.MaxRange+1)
		db.ok("create", "events", "--kind", "snowflake")
		s.requireRefusal("by time", "events", 1)
		db.fails("by time", "next", "events", "--range")

		// Once a reservation has seen the fallback in force, numbers stay below its IDs for good.
		db.Admin.MustExec("INSERT INTO id_alloc (biz_tag, fallback) VALUES ('later', 'none'); UPDATE id_alloc SET fallback = 'snowflake' WHERE biz_tag = 'later'")
		s.requireRange(1, reserve.MaxRange, "later", reserve.MaxRange)
		require.True(t, value[bool](db, "SELECT had_fallback FROM id_alloc WHERE biz_tag = 'later'"))
	})
}

func TestTheProcedureRefusesWhereARollbackWouldRepeatTheRange(t *testing.T) {
	onServers(t, func(t *testing.T, server *rig.Server) {
		const refusal = "a rollback would repeat"
		db := withProcedure(t, server)
		s := db.session()
		for _, c := range [][2]string{{"BEGIN", "COMMIT"}, {"SET autocommit = 0", "SET autocommit = 1"}, {"XA START 'x'", "XA END 'x'; XA COMMIT 'x' ONE PHASE"}} {
			s.exec(strings.ReplaceAll(c[0], "'x'", "'"+db.Name+"'"))
			s.requireRefusal(refusal, "orders", 5)
			s.exec(strings.Split(strings.ReplaceAll(c[1], "'x'", "'"+db.Name+"'"), "; ")...)
		}
		s.exec("CREATE TABLE t (id BIGINT)",
			"CREATE TRIGGER keys_of_t BEFORE INSERT ON t FOR EACH ROW BEGIN CALL id_reserve('orders', 1, @first, @last); SET NEW.id = @first; END",
			"CREATE FUNCTION next_order() RETURNS BIGINT DETERMINISTIC BEGIN CALL id_reserve('orders', 1, @first, @last); RETURN @first; END",
			"CREATE PROCEDURE load_orders() BEGIN DECLARE a, b BIGINT; CALL id_reserve('orders', 5, a, b); SET @first = a; END")
		require.ErrorContains(t, s.try("INSERT INTO t VALUES (0)"), refusal)
		require.ErrorContains(t, s.try("SELECT next_order()"), refusal)
		require.ErrorContains(t, s.try("SET @id = next_order()"), refusal)
		require.EqualValues(t, 1, value[int64](db, "SELECT max_id FROM id_alloc"), "no refusal took a number")

		s.exec("CALL load_orders()", "ROLLBACK")
		s.requireRange(6, 6, "orders", 1)
	})
}

func TestTheProcedureWaitsForTheFence(t *testing.T) {
	onServers(t, func(t *testing.T, server *rig.Server) {
		db := withProcedure(t, server)
		s := db.asUser("EXECUTE ON PROCEDURE id_reserve", "SELECT, UPDATE ON id_alloc", "SELECT ON id_server").session()
		require.Contains(t, db.feed("", "procedure").stderr, "exists already")
		s.requireRange(1, 500, "orders", 500)

		db.promote()
		s.requireRefusal("may have lost reservations", "orders", 500)
		ends := numbers(t, db.asService().ok("next", "orders", "--range", "-n", "500"))
		require.Greater(t, ends[0], int64(100_000_000_000), "the command fences first")
		s.requireRange(ends[1]+1, ends[1]+1, "orders", 1)

		if value[bool](db, "SELECT @@log_bin") {
			for _, setting := range []string{"sql_log_bin = 0", "binlog_format = 'STATEMENT'"} {
				s := db.session()
				s.exec("SET " + setting)
				s.requireRefusal("replicas would miss", "orders", 1)
			}
		}
	})
}

func TestRangesAndSegmentsNeverOverlap(t *testing.T) {
	onServers(t, func(t *testing.T, server *rig.Server) {
		db := withProcedure(t, server)
		// A trigger hides an advance's answer, and this one sets LAST_INSERT_ID as well.
		db.Admin.MustExec("CREATE TABLE audit (id INT AUTO_INCREMENT PRIMARY KEY); INSERT INTO audit VALUES (7000)")
		inGo, err := mysqlstore.Open(db.Config, mysqlstore.Options{})
		require.NoError(t, err)
		defer inGo.Close()
		orders, err := db.allocator().Sequence(t.Context(), "orders")
		require.NoError(t, err)
		inSQL := func(s session) func(context.Context) ([2]int64, error) {
			s.exec("DO LAST_INSERT_ID(42)")
			return func(ctx context.Context) ([2]int64, error) {
				ends, err := s.reserve("orders", 7)
				var insertID int
				assert.NoError(t, s.QueryRowContext(ctx, "SELECT LAST_INSERT_ID()").Scan(&insertID))
				assert.Equal(t, 42, insertID, "the caller's own value is kept")
				return ends, err
			}
		}
		writers := []func(context.Context) ([2]int64, error){
			inSQL(db.session()), inSQL(db.session()), inSQL(db.session()),
			func(ctx context.Context) ([2]int64, error) {
				taken, err := reserveRange(ctx, inGo, "orders", 7)
				return [2]int64{taken.First, taken.Last()}, err
			},
			func(ctx context.Context) ([2]int64, error) {
				id, err := orders.Next(ctx)
				return [2]int64{id, id}, err
			},
		}
		var mu sync.Mutex
		var all []int64
		for _, change := range []string{"DO 0", "CREATE TRIGGER audited AFTER UPDATE ON id_alloc FOR EACH ROW INSERT INTO audit VALUES ()"} {
			db.Admin.MustExec(change)
			var group sync.WaitGroup
			for _, write := range writers {
				group.Go(func() {
					for range 25 {
						ends, err := write(t.Context())
						assert.NoError(t, err)
						mu.Lock()
						for id := ends[0]; id <= ends[1]; id++ {
							all = append(all, id)
						}
						mu.Unlock()
					}
				})
			}
			group.Wait()
		}
		require.Len(t, all, 2*25*(4*7+1))
		requireDistinct(t, all)
	})
}

func TestARangeInAnOutageIsAnError(t *testing.T) {
	t.Parallel()
	db := withOrders(t, rig.Shared(t))
	proxy := rig.NewProxy(t, db.server.Addr)
	proxy.Cut()
	got := db.at(proxy.DSN(db.Database)).run("", "next", "orders", "--range", "-n", "5")
	require.Equal(t, 1, got.code)
	require.Empty(t, got.stdout)
}

func reserveRange(ctx context.Context, db store.Store, name string, n int64) (segment.Segment, error) {
	state := reserve.State{Row: sequence.Row{Name: name}}
	result, err := state.ReserveRange(ctx, db, reserve.Exactly(n))
	return result.Segment, err
}
