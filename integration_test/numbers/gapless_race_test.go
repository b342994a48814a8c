package numbers_test

import (
	"database/sql"
	"fmt"
	"math/rand/v2"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/idalloc/idalloc/gapless"
	"github.com/idalloc/idalloc/integration_test/rig"
)

var isolationLevels = []sql.IsolationLevel{sql.LevelReadUncommitted, sql.LevelReadCommitted, sql.LevelRepeatableRead, sql.LevelSerializable}

// No transaction here is ever repeated, so a single deadlock fails the test.
func TestGaplessLeavesOneToNUnderRollbacksAndKills(t *testing.T) {
	const writers, scopes, transactions = 32, 10, 12
	onServers(t, func(t *testing.T, db *rig.Database) {
		db.Admin.MustExec("CREATE TABLE invoices (id INT AUTO_INCREMENT PRIMARY KEY, counted VARCHAR(64), n INT)")
		pool := openPool(t, db.Config)
		// Each counter stands for a process.
		counters := []*gapless.Counter{newCounter(t, "{yyyy}{n}"), newCounter(t, "{yyyy}{n}"), newCounter(t, "{yyyy}{n}")}
		write := func(counter *gapless.Counter, level sql.IsolationLevel, random *rand.Rand) error {
			tx, err := pool.BeginTx(t.Context(), &sql.TxOptions{Isolation: level})
			if err != nil {
				return err
			}
			defer func() { _ = tx.Rollback() }()
			scope := fmt.Sprint(level, random.IntN(scopes))
			number, err := counter.Next(t.Context(), tx, scope, march.AddDate(random.IntN(2), 0, 0))
			if err != nil {
				return err
			}
			if _, err := tx.Exec("INSERT INTO invoices (counted, n) VALUES (?, ?)", scope+" "+number[:4], number[4:]); err != nil {
				return err
			}
			switch fate := random.IntN(20); {
			case fate < 4:
				return tx.Rollback()
			case fate == 4:
				_, _ = tx.Exec("KILL CONNECTION_ID()") // answers that it was killed
				if tx.Commit() == nil {
					return fmt.Errorf("%s was committed on a killed connection", number)
				}
				return nil
			}
			return tx.Commit()
		}
		for _, level := range isolationLevels {
			var group errgroup.Group
			for writer := range writers {
				group.Go(func() (err error) {
					random := rand.New(rand.NewPCG(uint64(level), uint64(writer)))
					for i := 0; i < transactions && err == nil; i++ {
						err = write(counters[writer%len(counters)], level, random)
					}
					return err
				})
			}
			require.NoError(t, group.Wait(), level)
		}
		whole := column[bool](t, db, "SELECT MIN(n) = 1 AND MAX(n) = COUNT(*) AND COUNT(DISTINCT n) = COUNT(*) FROM invoices GROUP BY counted")
		assert.Len(t, whole, len(isolationLevels)*scopes*2)
		assert.NotContains(t, whole, false)
		assert.Equal(t, column[int](t, db, "SELECT COUNT(*) FROM invoices"), column[int](t, db, "SELECT SUM(n) FROM id_gapless"))
	})
}

func TestGaplessRaceForAFirstNumberWhoseHolderRollsBack(t *testing.T) {
	const racers = 8
	onServers(t, func(t *testing.T, db *rig.Database) {
		counter, pool := newCounter(t, "{n}"), openPool(t, db.Config)
		for _, level := range isolationLevels {
			holder := beginTx(t, pool)
			// Its second number must not make the row pass for committed.
			require.Equal(t, "12", take(t, counter, holder, level.String(), march)+take(t, counter, holder, level.String(), march))
			var group errgroup.Group
			got, want := make([]string, racers), make([]string, racers)
			for i := range racers {
				want[i] = strconv.Itoa(i + 1)
				group.Go(func() error {
					tx, err := pool.BeginTx(t.Context(), &sql.TxOptions{Isolation: level})
					if err != nil {
						return err
					}
					defer func() { _ = tx.Rollback() }()
					if got[i], err = counter.Next(t.Context(), tx, level.String(), march); err != nil {
						return err
					}
					return tx.Commit()
				})
			}
			for db.Running(t, "INSERT INTO id_gapless %") < racers {
				time.Sleep(2 * time.Millisecond)
			}
			require.NoError(t, holder.Rollback())
			require.NoError(t, group.Wait(), level)
			assert.ElementsMatch(t, want, got)
		}
	})
}

func TestGaplessScopesThatStartAtOneDoNotDeadlock(t *testing.T) {
	onServers(t, func(t *testing.T, db *rig.Database) {
		counter, pool := newCounter(t, "{n}"), openPool(t, db.Config)
		for _, level := range isolationLevels {
			scopes := map[string]*sql.Tx{}
			for _, scope := range []string{level.String() + " a", level.String() + " b"} {
				tx, err := pool.BeginTx(t.Context(), &sql.TxOptions{Isolation: level})
				require.NoError(t, err)
				require.NoError(t, counter.StartAt(t.Context(), tx, scope, march, 1))
				scopes[scope] = tx
			}
			for scope, tx := range scopes {
				assert.Equal(t, "1", take(t, counter, tx, scope, march))
				require.NoError(t, tx.Commit())
			}
		}
	})
}

func TestGaplessScopesInUseDoNotWaitForASharedLockRow(t *testing.T) {
	onServers(t, func(t *testing.T, db *rig.Database) {
		counter, pool := newCounter(t, "{n}"), openPool(t, db.Config)
		issue(t, counter, pool, "", march)
		issue(t, counter, pool, "", march)
		others := db.Admin.MustBegin()
		others.MustExec("DELETE FROM id_gapless_lock")
		assert.Equal(t, "3", issue(t, counter, pool, "", march))
		require.NoError(t, others.Commit())
		assert.Equal(t, "1", issue(t, counter, pool, "new", march), "a copy of the schema without rows still counts")
	})
}

func TestGaplessTellsADeadlocksLoserToRetry(t *testing.T) {
	onServers(t, func(t *testing.T, db *rig.Database) {
		counter, pool := newCounter(t, "{n}"), openPool(t, db.Config)
		scopes, txs := []string{"a", "b"}, []*sql.Tx{beginTx(t, pool), beginTx(t, pool)}
		take(t, counter, txs[0], "a", march)
		take(t, counter, txs[1], "b", march)
		var group sync.WaitGroup
		errs := make([]error, 2)
		for i, tx := range txs {
			group.Go(func() {
				if _, errs[i] = counter.Next(t.Context(), tx, scopes[1-i], march); errs[i] == nil {
					errs[i] = tx.Commit()
				} else {
					assert.NoError(t, tx.Rollback())
				}
			})
		}
		group.Wait()
		assert.NotEqual(t, gapless.Retryable(errs[0]), gapless.Retryable(errs[1]), "%v", errs)
		assert.Equal(t, []int{1, 1}, column[int](t, db, "SELECT n FROM id_gapless"), "the loser has left no number")
	})
}

func TestGaplessTellsAStaleSnapshotToRetry(t *testing.T) {
	t.Parallel()
	db := migrated(t, rig.MariaDB(t))
	db.Config.Params = map[string]string{"innodb_snapshot_isolation": "ON"}
	counter, pool := newCounter(t, "{n}"), openPool(t, db.Config)
	issue(t, counter, pool, "", march)
	stale := beginTx(t, pool)
	require.NoError(t, stale.QueryRow("SELECT COUNT(*) FROM id_gapless").Scan(new(int)))
	issue(t, counter, pool, "", march)
	_, err := counter.Next(t.Context(), stale, "", march)
	assert.True(t, gapless.Retryable(err), "%v", err)
	require.NoError(t, stale.Rollback())
	assert.Equal(t, "3", issue(t, counter, pool, "", march))
}

func TestGaplessLeavesOneToNOnSeveralClusterNodes(t *testing.T) {
	const each = 40
	rig.Slow(t)
	t.Parallel()
	cluster := rig.Galera(t, rig.GaleraOptions{})
	db := cluster.Nodes[0].NewDatabase(t)
	db.Admin.MustExec(idalloc(t, db.DSN, "migrate", "--print-gapless") + "CREATE TABLE invoices (id INT AUTO_INCREMENT PRIMARY KEY, n INT)")
	cluster.AwaitSynced(t, cluster.Nodes...)
	var group errgroup.Group
	for _, node := range cluster.Nodes {
		counter, pool := newCounter(t, "{n}"), openPool(t, node.Database(t, db.Name).Config)
		write := func() error {
			tx, err := pool.Begin()
			if err != nil {
				return err
			}
			defer func() { _ = tx.Rollback() }()
			number, err := counter.Next(t.Context(), tx, "", march)
			if err != nil {
				return err
			}
			if _, err := tx.Exec("INSERT INTO invoices (n) VALUES (?)", number); err != nil {
				return err
			}
			return tx.Commit()
		}
		group.Go(func() error {
			for done := 0; done < each; {
				if err := write(); err == nil {
					done++
				} else if !gapless.Retryable(err) {
					return err
				}
			}
			return nil
		})
	}
	require.NoError(t, group.Wait())
	cluster.AwaitSynced(t, cluster.Nodes...)
	numbers := column[int](t, db, "SELECT n FROM invoices ORDER BY n")
	require.Len(t, numbers, each*len(cluster.Nodes))
	for i, n := range numbers {
		require.Equal(t, i+1, n)
	}
}
