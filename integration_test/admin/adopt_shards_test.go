package admin_test

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/integration_test/rig"
	"github.com/idalloc/idalloc/internal/store/mysqlerr"
)

// A shardedShop has its IDs on MySQL, and shards on that server and on MariaDB.
// The first is reached through a proxy, so that it counts as another server.
type shardedShop struct {
	cli
	ids    *rig.Database
	shards []*rig.Database
	proxy  *rig.Proxy
	// servers are the flags that name the shards' servers.
	servers []string
}

// newShardedShop gives each shard a table of carts, whose IDs start where its
// number says, and one of items that refer to them.
func newShardedShop(t *testing.T, idType string, starts ...int64) shardedShop {
	s := shardedShop{proxy: rig.NewProxy(t, rig.Shared(t).Addr)}
	s.ids, s.cli = newDatabase(t, rig.Shared(t), "DO 0")
	for i, start := range starts {
		server := []*rig.Server{rig.Shared(t), rig.MariaDB(t)}[i%2]
		shard, _ := newDatabase(t, server, fmt.Sprintf(`
			CREATE TABLE orders_%[1]d (id %[2]s AUTO_INCREMENT PRIMARY KEY, token BIGINT NOT NULL) AUTO_INCREMENT = %[3]d;
			CREATE TABLE items (order_id %[2]s, token BIGINT NOT NULL, FOREIGN KEY (order_id) REFERENCES orders_%[1]d (id) ON DELETE CASCADE);
			INSERT INTO orders_%[1]d (token) VALUES (0);
			INSERT INTO items VALUES (%[3]d, 0)`, i, idType, start))
		dsn := shard.DSN
		if i%2 == 0 {
			dsn = s.proxy.DSN(shard)
		}
		s.shards, s.servers = append(s.shards, shard), append(s.servers, "--table-dsn", dsn)
	}
	return s
}

func (s shardedShop) with(args ...string) []string { return slices.Concat(args, s.servers) }

func (s shardedShop) adopt(flags ...string) adoption {
	s.t.Helper()
	return s.adoption(s.with(append(flags, "--table", "orders_*.id")...)...)
}

func (s shardedShop) counters() (counters []string) {
	for i, shard := range s.shards {
		_, counter, _ := strings.Cut(definitionOf(s.t, shard, fmt.Sprint("orders_", i)), "AUTO_INCREMENT=")
		counters = append(counters, strings.Split(counter, " ")[0])
	}
	return counters
}

var tokens atomic.Int64

// writer returns a step that stores a cart and its item in each shard. With no source of IDs it is an old writer.
func (s shardedShop) writer(next func() (int64, error)) func() error {
	return func() error {
		for i, shard := range s.shards {
			var given *int64
			if next != nil {
				id, err := next()
				if err != nil {
					return err
				}
				given = &id
			}
			token := tokens.Add(1)
			result, err := shard.Admin.Exec(fmt.Sprintf("INSERT INTO orders_%d VALUES (?, ?)", i), given, token)
			if err != nil {
				return err
			}
			if given == nil {
				id, err := result.LastInsertId()
				if err != nil {
					return err
				}
				given = &id
			}
			if _, err := shard.Admin.Exec("INSERT INTO items VALUES (?, ?)", given, token); err != nil {
				return err
			}
		}
		return nil
	}
}

func (s shardedShop) newWriter() func() error {
	orders := s.sequence("orders")
	return s.writer(func() (int64, error) { return orders.Next(s.t.Context()) })
}

// requireWhole checks that no two shards share an ID, and that each cart has its own item.
func (s shardedShop) requireWhole() {
	s.t.Helper()
	var ids []int64
	for i, shard := range s.shards {
		ids = append(ids, column[int64](s.t, shard, fmt.Sprintf("SELECT id FROM orders_%d", i))...)
		require.Empty(s.t, column[int64](s.t, shard, fmt.Sprintf(
			"SELECT id FROM orders_%d AS o LEFT JOIN items ON order_id = id WHERE NOT items.token <=> o.token", i)), "carts without their item")
	}
	requireDistinct(s.t, ids)
}

// hold keeps a shard's table from being altered until the returned function is called.
func (s shardedShop) hold(i int) (release func()) {
	open := s.shards[i].Admin.MustBegin()
	open.MustExec(fmt.Sprintf("SELECT * FROM orders_%d LIMIT 0", i))
	return func() { require.NoError(s.t, open.Rollback()) }
}

// New writers run throughout. Old ones start as soon as --undo has returned, and run beside them.
func TestRollingRollbackFromEveryStage(t *testing.T) {
	t.Parallel()
	finish := []string{"adopt", "orders", "--finish", "--yes", "--watch", "0"}
	moveByHand := func(s shardedShop) {
		s.ok("alter", "orders", "--max-value", "none", "--yes")
		s.ok(s.with("advance", "orders", "--past", "orders_*.id", "--yes")...)
	}
	for name, c := range map[string]struct {
		stage string
		enter func(shardedShop)
	}{
		"side by side": {"side by side", func(shardedShop) {}},
		"a finish was cut short": {"partly finished", func(s shardedShop) {
			s.shards[0].Admin.MustExec("SET foreign_key_checks = 0; ALTER TABLE orders_0 MODIFY id BIGINT NOT NULL; SET foreign_key_checks = 1")
		}},
		"finished":            {"finished", func(s shardedShop) { s.ok(s.with(finish...)...) }},
		"moved above by hand": {"overlapping", moveByHand},
		"moved by hand, then finished": {"finished", func(s shardedShop) {
			moveByHand(s)
			require.NoError(s.t, s.newWriter()())
			s.ok(s.with(finish...)...)
		}},
		"a row has a fallback ID": {"finished", func(s shardedShop) {
			s.fails("no safe rolling way back", s.with("adopt", "orders", "--finish", "--fallback", "snowflake", "--watch", "0")...)
			require.Contains(s.t, s.run("", s.with(append(finish, "--fallback", "snowflake")...)...).stderr, "no safe rolling way back")
			fallbackID := int64(1 << 55)
			require.NoError(s.t, s.writer(func() (int64, error) { fallbackID++; return fallbackID, nil })())
			s.fails("has fallback IDs, so old writers will go on from", s.with("adopt", "orders", "--undo")...)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newShardedShop(t, "BIGINT", 1, 1_000_000)
			old := startWriters(t, 2, s.writer(nil))
			s.adopt()
			early := startWriters(t, 1, s.newWriter())
			old.await()
			old.stop()

			c.enter(s)
			require.Equal(t, c.stage, s.adoption(s.with("--status", "--watch", "0")...).Stage)
			late := startWriters(t, 1, s.newWriter()) // its buffer is from this stage
			require.Equal(t, "side by side", s.adoption(s.with("--undo", "--yes")...).Stage)
			old = startWriters(t, 2, s.writer(nil))
			for _, w := range []*writers{early, late, old} {
				w.await()
				w.stop()
			}
			s.requireWhole()
			report, remedies := s.doctor(s.servers...)
			for _, remedy := range remedies {
				require.Contains(t, remedy, "sort by a time column", "only rows with fallback IDs may be left to mention: %s", report)
			}
		})
	}
}

func TestAnInterruptedAdoptionGoesOnInTheSameRoom(t *testing.T) {
	t.Parallel()
	s := newShardedShop(t, "INT", 1, 1)
	planned := s.adopt("--dry-run")
	release := s.hold(1)
	s.fails("an open transaction is using the table", s.with("adopt", "orders", "--table", "orders_*.id")...)
	release()
	require.Equal(t, []string{"10000002", "2"}, s.counters())
	s.fails("no such sequence", "next", "orders")
	s.fails("was interrupted", "adopt", "orders", "--status")

	s.shards[1].Admin.MustExec("INSERT INTO orders_1 (token) VALUES (1), (2), (3); DELETE FROM orders_1 WHERE token > 0")
	adopted := s.adopt()
	require.Equal(t, []int64{5, planned.MaxValue}, []int64{adopted.MaxID, adopted.MaxValue})
	require.Equal(t, []string{"10000002", "10000002"}, s.counters())

	s.shards[0].Admin.MustExec("INSERT INTO orders_0 (token) VALUES (1); DELETE FROM orders_0 WHERE token > 0")
	release = s.hold(1)
	require.Contains(t, s.run("", s.with("adopt", "orders", "--finish", "--yes", "--watch", "0")...).stderr, "an open transaction is using the table")
	release()
	require.Equal(t, []string{"18446744073709551615", "10000002"}, s.counters())
	require.EqualValues(t, 10_000_003, s.finish(s.servers...).MaxID, "beyond a deleted row of the table that lost its counter")
}

// The first run raises a table after old writers have taken more of its IDs, and then fails.
func TestAnInterruptedAdoptionKnowsWhatRaisedTablesHadUsed(t *testing.T) {
	t.Parallel()
	s := newShardedShop(t, "BIGINT", 1, 1)
	s.proxy.FilterRequests(func(data []byte) []byte {
		if strings.Contains(string(data), "LOCK TABLES `") {
			s.shards[0].Admin.MustExec("INSERT INTO orders_0 VALUES (700, 1); DELETE FROM orders_0 WHERE token > 0")
		}
		return data
	})
	release := s.hold(1)
	s.fails("an open transaction is using the table", s.with("adopt", "orders", "--table", "orders_*.id")...)
	release()
	require.Equal(t, []string{"1000000002", "2"}, s.counters())
	require.EqualValues(t, 701, s.adopt().MaxID)
}

func TestAPlanIsDroppedOnceOldWritersHaveGoneThroughItsRoom(t *testing.T) {
	t.Parallel()
	server := rig.Shared(t)
	db, c := newDatabase(t, server, shop+"; CREATE USER locker IDENTIFIED BY 'secret'")
	t.Cleanup(func() { server.Admin.MustExec("DROP USER locker") })
	db.Admin.MustExec("GRANT SELECT, INSERT, UPDATE, DELETE, LOCK TABLES ON " + db.Name + ".* TO locker")
	c.ok("migrate")
	as(t, db, "locker", "secret").fails("grant that right", "adopt", "orders", "--table", "orders.id", "--room", "3")
	db.Admin.MustExec("INSERT INTO orders VALUES (5000, 'old'), (5001, 'old'), (5002, 'old'), (5003, 'old')")
	require.EqualValues(t, 5004, c.adopt("--room", "3").MaxID)
}

func TestALaterShardJoinsAnAdoption(t *testing.T) {
	t.Parallel()
	s := newShardedShop(t, "BIGINT", 5000, 1_005_000)
	first := s.adoption("--table", "orders_0.id", s.servers[0], s.servers[1])
	require.Equal(t, []int64{5001}, s.next("orders", 1))
	requireDiscard(t, s.cli, "orders", func() {
		joined := s.adopt()
		require.Equal(t, []int64{1_005_001, first.MaxValue}, []int64{joined.MaxID, joined.MaxValue})
	})
	require.Equal(t, []string{"1000005001", "1001005001"}, s.counters(), "as far apart as they were")

	s.shards[1].Admin.MustExec("CREATE TABLE orders_2 LIKE orders_1")
	require.Equal(t, "overlapping", s.adoption(s.with("--status", "--watch", "0")...).Stage)
	s.finds("danger AUTO_INCREMENT: "+s.shards[1].Name+".orders_2.id on", s.servers...)
	require.Equal(t, first.MaxValue, s.adoption(s.servers...).MaxValue)
	s.healthy(s.servers...)

	s.shards[1].Admin.MustExec("DROP TABLE orders_2")
	s.fails("matched 2 tables, and now only 1", s.with("adopt", "orders", "--finish", "--yes")...)
	s.finds(`warning remembered columns: "orders" remembers 2 tables`, s.servers...)
	s.ok(s.with("alter", "orders")...)
	require.Equal(t, "finished", s.finish(s.servers...).Stage)
}

func TestAdoptOnShardsChangesNothingWhenItCannotSeeThemAll(t *testing.T) {
	t.Parallel()
	s := newShardedShop(t, "BIGINT", 1, 1)
	s.fails("there is no column carts_*.id", s.with("adopt", "orders", "--table", "orders_*.id", "--table", "carts_*.id")...)
	s.fails("check that DSN, or leave it out", s.with("adopt", "orders", "--table", "orders_1.id")...)
	s.proxy.Cut()
	s.fails("on tcp("+s.proxy.Addr+")", s.with("adopt", "orders", "--table", "orders_*.id")...)
	require.Equal(t, []string{"2", "2"}, s.counters())
	require.Empty(t, column[string](t, s.ids, "SHOW TABLES"))
}

func TestAdoptOnGalera(t *testing.T) {
	rig.Slow(t)
	t.Parallel()
	cluster := rig.Galera(t, rig.GaleraOptions{})
	db, c := newDatabase(t, cluster.Nodes[0], shop)
	cluster.AwaitSynced(t, cluster.Nodes...)
	// An ALTER aborts the transactions that it meets on other nodes, and their writers repeat them.
	onEachNode := func(next func() (*int64, error)) func() error {
		var nodes []*rig.Database
		for _, node := range cluster.Nodes {
			nodes = append(nodes, node.Database(t, db.Name))
		}
		return func() error {
			id, err := next()
			if err == nil {
				_, err = nodes[tokens.Add(1)%3].Admin.Exec("INSERT INTO orders VALUES (?, IF(? IS NULL, 'old', 'new'))", id, id)
			}
			if mysqlerr.Is(err, mysqlerr.Deadlock) {
				return nil
			}
			return err
		}
	}
	insertOld := onEachNode(func() (*int64, error) { return nil, nil })
	old := startWriters(t, 6, insertOld)
	adopted := c.adopt()
	orders := c.sequence("orders")
	modern := startWriters(t, 3, onEachNode(func() (*int64, error) { id, err := orders.Next(t.Context()); return &id, err }))
	old.await()
	old.stop()
	cluster.AwaitSynced(t, cluster.Nodes...)
	require.Empty(t, column[int64](t, db, fmt.Sprintf("SELECT id FROM orders WHERE writer = 'old' AND id BETWEEN %d AND %d", adopted.MaxID, adopted.MaxValue)))

	id := tableID(t, db, "orders")
	require.Equal(t, "finished", c.finish().Stage)
	require.Equal(t, id, tableID(t, db, "orders"), "the table was copied")
	modern.await()
	cluster.AwaitSynced(t, cluster.Nodes...)
	for _, node := range cluster.Nodes {
		requireForgottenWritersFail(t, node.Database(t, db.Name))
	}
	c.fails("all writers of the Galera cluster wait", "adopt", "orders", "--undo")
	require.Equal(t, "side by side", c.adoption("--undo", "--yes").Stage)
	old = startWriters(t, 6, insertOld)
	modern.await()
	modern.stop()
	old.stop()
	cluster.AwaitSynced(t, cluster.Nodes...)

	db, c = newDatabase(t, cluster.Nodes[0], shop)
	cluster.AwaitSynced(t, cluster.Nodes...)
	cluster.Nodes[1].Database(t, db.Name).Admin.MustExec("INSERT INTO orders VALUES (7000, 'old'); DELETE FROM orders")
	cluster.AwaitSynced(t, cluster.Nodes...)
	require.InDelta(t, 7002, c.adopt(atOnce...).MaxID, 1, "each node counts in steps of 3")
	cluster.AwaitSynced(t, cluster.Nodes...)
	requireForgottenWritersFail(t, cluster.Nodes[2].Database(t, db.Name))
}

func TestAdoptAThousandShards(t *testing.T) {
	rig.Slow(t)
	t.Parallel()
	_, c := newDatabase(t, rig.Shared(t), "DO 0")
	servers := []*rig.Server{rig.Start(t, rig.Options{}), rig.Start(t, rig.Options{}), rig.Start(t, rig.Options{MariaDB: true}), rig.MariaDB(t)}
	flags := []string{"--table", "many_*.orders_*.id"}
	for i, server := range servers {
		for schema := 4 * i; schema < 4*i+4; schema++ {
			server.Admin.MustExec(fmt.Sprintf("CREATE DATABASE many_%d", schema))
			for table := range 64 {
				server.Admin.MustExec(fmt.Sprintf("CREATE TABLE many_%d.orders_%d (id BIGINT AUTO_INCREMENT PRIMARY KEY)", schema, table))
			}
		}
		flags = append(flags, "--table-dsn", server.Config().FormatDSN())
	}
	connections := func() (n int) {
		require.NoError(t, servers[0].Admin.QueryRow("SHOW GLOBAL STATUS LIKE 'Connections'").Scan(new(string), &n))
		return n
	}
	for _, command := range [][]string{{"adopt", "orders"}, {"doctor"}, {"adopt", "orders", "--finish", "--yes", "--watch", "0"}} {
		before, began := connections(), time.Now()
		got := c.run("", append(command, flags...)...)
		t.Logf("%s took %s", command, time.Since(began))
		require.Zero(t, got.code, got.stderr)
		require.Contains(t, got.stderr, "1024 of 1024 tables")
		require.Less(t, strings.Count(got.stdout, "\n"), 30, got.stdout)
		require.LessOrEqual(t, connections()-before, 4)
	}
}
