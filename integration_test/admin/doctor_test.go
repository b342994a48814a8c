package admin_test

import (
	"fmt"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/integration_test/rig"
	"github.com/idalloc/idalloc/internal/admin/doctor"
)

// doctor returns each finding as "level check: detail", and the remedies of those that need one.
func (c cli) doctor(args ...string) (report string, remedies []string) {
	c.t.Helper()
	got, code := c.run("", append([]string{"doctor", "--json"}, args...)...), 0
	require.NotEmpty(c.t, got.stdout, got.stderr)
	for _, finding := range decode[[]doctor.Finding](c.t, got.stdout) {
		report += fmt.Sprintf("%s %s: %s\n", finding.Level, finding.Check, finding.Detail)
		require.Equal(c.t, finding.Level == doctor.OK, finding.Remedy == "", finding)
		if finding.Level != doctor.OK {
			remedies = append(remedies, finding.Remedy)
		}
		if finding.Level == doctor.Danger {
			code = 1
		}
	}
	require.Equal(c.t, code, got.code, report)
	return report, remedies
}

// finds returns the remedy of the first warning or danger.
func (c cli) finds(want string, args ...string) string {
	c.t.Helper()
	report, remedies := c.doctor(args...)
	require.Contains(c.t, report, want)
	return append(remedies, "")[0]
}

func (c cli) healthy(args ...string) {
	c.t.Helper()
	report, remedies := c.doctor(args...)
	require.Empty(c.t, remedies, report)
}

func TestMigrateDoesNotCallTablesUpToDateIfOneIsGone(t *testing.T) {
	onServers(t, func(t *testing.T, server *rig.Server) {
		db, c := newDatabase(t, server, "DO 0")
		c.ok("migrate")
		db.Admin.MustExec("RENAME TABLE id_server TO id_server_moved")
		require.Regexp(t, "id_server' doesn't exist, though its migration is on record: if the tables have moved", c.says(1, "migrate"))
	})
}

func TestDoctorOnTheTables(t *testing.T) {
	onServers(t, func(t *testing.T, server *rig.Server) {
		db, c := newDatabase(t, server, "DO 0")
		c.follow(c.finds("danger schema: idalloc's tables are missing"))
		c.healthy()
		db.Admin.MustExec("DELETE FROM id_alloc_version WHERE version_id > 1; DROP VIEW id_alloc_status")
		c.follow(c.finds("warning schema: it is on record at version 1"))

		c.ok("create", "s", "--max-value", "1,000,000", "--step", "10", "--max-step", "1000")
		c.follow(c.finds(`warning failover gap: "s" skips 10000 numbers`))
		c.healthy()
		c.ok("advance", "s", "--to", "850,001", "--yes")
		c.finds(`warning sequences: "s" has used 85%`)
		c.ok("advance", "s", "--to", "990,001", "--yes")
		c.follow(c.finds(`danger sequences: "s" has used 99%`))
		c.healthy()

		db.Admin.MustExec("CREATE USER reader IDENTIFIED BY 'secret'; GRANT SELECT ON " + db.Name + ".* TO reader")
		t.Cleanup(func() { server.Admin.MustExec("DROP USER reader") })
		reader := as(t, db, "reader", "secret")
		db.Admin.MustExec(strings.TrimPrefix(reader.finds("danger rights"), "run "))
		reader.finds("warning replication: this user may not see")
		reader.next("s", 1)

		db.Admin.MustExec("UPDATE id_worker SET `until` = UNIX_TIMESTAMP() + 3600 WHERE worker > 50")
		c.finds("warning workers: 50 of 1023 are free")
		db.Admin.MustExec("UPDATE id_worker SET `until` = UNIX_TIMESTAMP() + 22 * 3600 + 1800")
		require.Regexp(t, `wait 22 h 3\d min, until \d{4}-`, c.finds("may run up to 22 h"))
		db.Admin.MustExec("UPDATE id_worker SET `until` = IF(worker > 50, 1e11, 0)")
		c.finds("ok workers: 50 of 50 are free (and 973 are set aside")
		db.Admin.MustExec("UPDATE id_worker SET `until` = UNIX_TIMESTAMP() + 40 * 86400")
		c.finds("danger workers: all are reserved")
		db.Admin.MustExec("DELETE FROM id_worker WHERE worker > 1000; ALTER TABLE id_worker ENGINE = MyISAM")
		c.finds("danger workers: id_worker has only 1000")
		c.finds("danger schema: id_worker is not InnoDB")
		db.Admin.MustExec("ALTER TABLE id_alloc DROP CONSTRAINT `set increment_by above or below 0`; UPDATE id_alloc SET increment_by = 0")
		c.finds(`warning schema: id_alloc does not enforce the constraint "set increment_by`)
		c.finds(`danger sequences: "s" hands out nothing`, "s", "--table", "id_worker.worker")
		require.Contains(t, c.run("", "list").stderr, "increment_by is 0")
		c.fails("increment_by is 0", "advance", "s", "--by", "5", "--yes")
		c.fails("increment_by is 0", "import", "testdata/behind.sql")
		c.ok("alter", "s", "--increment-by", "1")
		require.Equal(t, []int64{990_002}, c.next("s", 1))
		db.Admin.MustExec("ALTER TABLE id_worker ENGINE = InnoDB")
		_, addBack, _ := strings.Cut(c.finds("warning schema: id_alloc does not enforce"), "run ")
		db.Admin.MustExec(addBack)
		report, _ := c.doctor()
		require.NotContains(t, report, "does not enforce")
	})
}

func TestDoctorOnAColumn(t *testing.T) {
	onServers(t, func(t *testing.T, server *rig.Server) {
		db, c := newDatabase(t, server, `
			CREATE TABLE orders (id BIGINT PRIMARY KEY);
			CREATE TABLE users (id INT AUTO_INCREMENT PRIMARY KEY);
			CREATE TABLE profiles (owner INT PRIMARY KEY, FOREIGN KEY (owner) REFERENCES users (id));
			CREATE TABLE photos (profile INT, FOREIGN KEY (profile) REFERENCES profiles (owner));
			CREATE TABLE audit (user_id DOUBLE)`)
		c.ok("create", "orders", "--fallback", "snowflake")
		c.ok("create", "users", "--fallback", "snowflake")
		for _, want := range []string{
			"danger column type: users.id is int",
			"danger column type: profiles.owner is int",
			"danger column type: photos.profile is int",
			"danger column type: audit.user_id is double, seems by its name to refer to users.id",
			"danger AUTO_INCREMENT: users.id has it",
		} {
			c.finds(want, "--table", "users.id")
		}
		c.ok("alter", "users", "--fallback", "snowflake53")
		c.finds("ok column type: audit.user_id", "--table", "users.id")

		orders := []string{"--table", "orders.id"}
		c.healthy(orders...)
		db.Admin.MustExec("INSERT INTO orders VALUES (1)")
		remedy := c.finds(`danger rows: orders.id has 1, which "orders" has yet to hand out`, orders...)
		c.follow(strings.Replace(remedy, "--discard", "--discard --yes", 1))
		c.healthy(orders...)

		db.Admin.MustExec("INSERT INTO orders VALUES (40), (1 << 55)")
		c.finds("warning rows: orders.id has 1 fallback ID, from 2020-", orders...)
		db.Admin.MustExec("INSERT INTO orders VALUES (9000000000000000000)")
		c.finds("danger rows: orders.id has values in the fallback ranges", orders...)
		c.ok("create", "odd", "--increment-by", "2")
		c.finds(`warning rows: orders.id has 40, which is ahead of "odd" but off its increment`, "odd", "--table", "orders.id")
		c.fails("there is no column", "doctor", "--table", "orders.nope")
	})
}

func TestDoctorOnTheServer(t *testing.T) {
	t.Parallel()
	options := rig.Options{Local: true}
	primary, replica := rig.Start(t, options), rig.Start(t, options)
	host, port, err := net.SplitHostPort(primary.Addr)
	require.NoError(t, err)
	replica.Admin.MustExec("CHANGE REPLICATION SOURCE TO SOURCE_HOST = ?, SOURCE_PORT = "+port+
		", SOURCE_USER = 'root', SOURCE_PASSWORD = ?, GET_SOURCE_PUBLIC_KEY = 1", host, primary.Config().Passwd)

	db, c := newDatabase(t, primary, "DO 0")
	c.ok("create", "s")
	c.healthy()

	db.Admin.MustExec("SET GLOBAL binlog_format = STATEMENT")
	c.finds("danger binlog format")
	db.Admin.MustExec("SET GLOBAL binlog_format = ROW, GLOBAL innodb_flush_log_at_trx_commit = 2")
	c.finds("warning durability")
	db.Admin.MustExec("UPDATE id_server SET fence_enabled = FALSE")
	c.finds("danger durability")
	db.Admin.MustExec("SET GLOBAL innodb_flush_log_at_trx_commit = 1")
	c.finds("warning replication: the fence is off")

	replica.Admin.MustExec("START REPLICA")
	copied := replica.Database(t, db.Name)
	require.Eventually(t, func() bool {
		var fenced bool
		return copied.Admin.Get(&fenced, "SELECT fence_enabled FROM id_server") == nil && !fenced
	}, time.Minute, 20*time.Millisecond)
	db.Admin.MustExec(strings.TrimPrefix(c.finds("danger replication: the fence is off"), "run "))
	c.finds("ok replication: asynchronous replicas: 1")
	c.ok("alter", "s", "--failover-gap", "1000")
	c.finds("danger failover gap")

	onReplica := cli{t, copied.DSN}
	onReplica.finds("danger replication: this server takes writes while it replicates")
	replica.Admin.MustExec("SET GLOBAL super_read_only = ON")
	onReplica.finds("danger replication: this server is read-only")
}
