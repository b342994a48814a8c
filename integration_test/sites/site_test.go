package sites_test

import (
	"bufio"
	"fmt"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/allocator"
	"github.com/idalloc/idalloc/integration_test/rig"
	"github.com/idalloc/idalloc/internal/admin/doctor"
	"github.com/idalloc/idalloc/internal/admin/site"
	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/store"
)

// The range of the second site.
const (
	euStart = int64(3_000_000_000_000_000)
	euEnd   = int64(3_100_000_000_000_000)
)

func (d database) add(name string, further database, flags ...string) site.Report {
	d.t.Helper()
	return decode[site.Report](d.t, d.ok(append([]string{"site", "add", name, "--to", further.DSN, "--yes", "--json"}, flags...)...))
}

func twoSites(t *testing.T, server *rig.Server) (first, eu database) {
	first, eu = withOrders(t, server), empty(t, server)
	first.add("eu", eu)
	return first, eu
}

// ownWorkers returns those that a process of any release could ever lease.
func (d database) ownWorkers() []int64 {
	return column[int64](d, "SELECT worker FROM id_worker WHERE `until` < 100000000000 ORDER BY worker")
}

// requireDivided checks that each worker is exactly one site's.
func requireDivided(t *testing.T, sites ...database) {
	t.Helper()
	var all []int64
	for _, db := range sites {
		require.NotEmpty(t, db.ownWorkers())
		all = append(all, db.ownWorkers()...)
	}
	requireDistinct(t, all)
	require.Len(t, all, store.MaxWorker)
}

// findings returns what doctor says in one check.
func (d database) findings(check string) []doctor.Finding {
	d.t.Helper()
	all := decode[[]doctor.Finding](d.t, d.run("", "doctor", "--json").stdout)
	return slices.DeleteFunc(all, func(f doctor.Finding) bool { return f.Check != check })
}

func TestASiteGetsThePlainSequences(t *testing.T) {
	onServers(t, func(t *testing.T, server *rig.Server) {
		first, eu, asia := withOrders(t, server), empty(t, server), empty(t, server)
		first.Admin.MustExec("INSERT INTO id_alloc (biz_tag, max_id, increment_by, max_value, fallback, kind, column_max) VALUES " +
			"('web', 70, 1, NULL, 'snowflake53', 'segments', NULL), ('events', 1, 1, NULL, 'snowflake', 'snowflake', NULL), ('odd', 1, 2, NULL, 'none', 'segments', NULL), " +
			"('invoices', 1, 1, 9999, 'none', 'segments', NULL), ('refunds', -1, -1, NULL, 'none', 'segments', NULL), " +
			"('narrow', 1, 1, NULL, 'none', 'segments', 2147483647), ('high', 1 << 60, 1, NULL, 'none', 'segments', NULL)")
		first.ok("series", "create", "so", "--format", "SO-{yyyy}-{n:6}", "--start", "5")

		first.fails("give --yes", "site", "add", "eu", "--to", eu.DSN)
		require.Empty(t, column[string](eu, "SHOW TABLES"), "nothing was changed")
		report := first.add("eu", eu)
		require.Equal(t, map[string]string{
			"invoices": "it has a max_value", "refunds": "it descends", "narrow": "its columns cannot hold this site's numbers",
			"high": "it is past this site's range", "so": "it is a series",
		}, report.FirstOnly)
		require.Equal(t, []string{"events snowflake snowflake", "odd none segments", "orders snowflake53 segments", "web snowflake53 segments"},
			column[string](eu, "SELECT CONCAT_WS(' ', biz_tag, fallback, kind) FROM id_alloc ORDER BY biz_tag"))
		require.Equal(t, []int64{1, 1 << 60, euStart, euStart + 1}, []int64{first.next("orders"), first.next("high"), eu.next("orders"), eu.next("odd")})

		first.add("asia", asia, "--workers", "10")
		require.Equal(t, euEnd, asia.next("orders"))
		requireDivided(t, first, eu, asia)
		require.Regexp(t, `first +1 +2999999999999998 +1-885 .*\neu +3000000000000000 +3099999999999999 +896-1023 .*\nasia +3100000000000000 +3199999999999999 +886-895 `, first.ok("site", "list"))
		require.Equal(t, []site.Share{report.Share}, decode[[]site.Share](t, eu.ok("site", "list", "--json")))

		// Running it again changes nothing, and brings back no sequence that would start over.
		eu.ok("drop", "odd", "--yes")
		leased := eu.allocator().Stats().Lease
		require.False(t, first.add("EU", eu, "--workers", "5").Added)
		eu.fails("no such sequence", "next", "odd")
		require.Equal(t, euStart+1, eu.next("orders"))
		require.GreaterOrEqual(t, value[int64](eu, "SELECT `until` FROM id_worker WHERE worker = ? AND token IS NOT NULL", leased.Worker), leased.Until.Unix())
		requireDivided(t, first, eu, asia)
	})
}

func TestSequencesMadeLaterKeepToTheirSite(t *testing.T) {
	onServers(t, func(t *testing.T, server *rig.Server) {
		first, eu := twoSites(t, server)
		for db, start := range map[database]int64{first: 1, eu: euStart} {
			db.Admin.MustExec("INSERT INTO id_alloc (biz_tag) VALUES ('by_sql')")
			db.ok("create", "by_create")
			db.ok("sql", "CREATE SEQUENCE by_ddl")
			db.feed("CREATE SEQUENCE public.by_import START WITH 1 INCREMENT BY 1 NO MINVALUE NO MAXVALUE CACHE 1;", "import", "-")
			db.ok("next", "by_ensure", "--create")
			db.secondRelease().ok("next", "by_old_ensure", "--create")
			require.Equal(t, []int64{start, start, start, start, start + 1, start + 1}, column[int64](db, "SELECT max_id FROM id_alloc WHERE biz_tag LIKE 'by%' ORDER BY max_id"))
			require.Less(t, value[float64](db, "SELECT MAX(used) FROM id_alloc_status"), 0.01, "a new sequence is not nearly full")
		}

		for _, statement := range []string{
			"INSERT INTO id_alloc (biz_tag, max_id, min_value) VALUES ('low', 1, NULL)",
			"INSERT INTO id_alloc (biz_tag, max_id, min_value, max_value) VALUES ('bounded', 1, NULL, 9999)",
			fmt.Sprint("INSERT INTO id_alloc (biz_tag, increment_by, max_id) VALUES ('down', -1, ", euEnd, ")"),
			fmt.Sprint("UPDATE id_alloc SET max_id = ", euEnd+1),
		} {
			require.ErrorContains(t, eu.session().try(statement), store.SiteConstraint, statement)
		}
		require.ErrorContains(t, first.session().try(fmt.Sprint("UPDATE id_alloc SET max_id = ", euStart)), store.SiteConstraint)
		eu.fails("first site only", "create", "invoices", "--max-value", "9999")
		eu.fails("first site only", "series", "create", "so", "--format", "SO-{yyyy}-{n:6}")
		eu.Admin.MustExec("CREATE TABLE carts (id BIGINT AUTO_INCREMENT PRIMARY KEY)")
		eu.fails("first site", "adopt", "carts", "--table", "carts.id")
		eu.Admin.MustExec("INSERT INTO carts VALUES ()")
		require.EqualValues(t, 1, value[int64](eu, "SELECT id FROM carts"), "the refusal left AUTO_INCREMENT alone")
		first.fails("site list", "advance", "orders", "--to", fmt.Sprint(euStart), "--yes")

		eu.ok("alter", "orders", "--restart", "--yes")
		require.Equal(t, euStart, eu.next("orders"))
	})
}

func TestTheEndOfARangeIsNoOutage(t *testing.T) {
	onServers(t, func(t *testing.T, server *rig.Server) {
		_, eu := twoSites(t, server)
		eu.Admin.MustExec("UPDATE id_alloc SET max_id = ?", euEnd-20)
		orders, err := eu.allocator().Sequence(t.Context(), "orders")
		require.NoError(t, err)
		for want := euEnd - 20; want < euEnd; want++ {
			id, err := orders.Next(t.Context())
			require.NoError(t, err)
			require.Equal(t, want, id)
		}
		_, err = orders.Next(t.Context())
		require.ErrorIs(t, err, allocator.ErrExhausted)
		require.Equal(t, doctor.Danger, eu.findings("site")[0].Level)
	})
}

func TestPastIgnoresOtherSitesRows(t *testing.T) {
	t.Parallel()
	first, eu := twoSites(t, rig.Shared(t))
	for db, want := range map[database]int64{first: 501, eu: euStart + 701} {
		db.Admin.MustExec("CREATE TABLE orders (id BIGINT PRIMARY KEY); INSERT INTO orders VALUES (500), (?), (?), (1 << 60)", euStart+700, euEnd)
		db.ok("advance", "orders", "--past", "orders.id", "--yes")
		require.Equal(t, want, db.next("orders"))
		require.NotContains(t, db.run("", "doctor", "orders", "--table", "orders.id").stdout, fmt.Sprint(euEnd))
	}
}

// A process draws IDs until the test ends.
type process struct {
	t     *testing.T
	lines *bufio.Scanner
	ids   []int64
}

func (d database) start(name string) *process {
	command := d.command("next", name, "--every", "100us")
	stdout, err := command.StdoutPipe()
	require.NoError(d.t, err)
	require.NoError(d.t, command.Start())
	d.t.Cleanup(func() { _ = command.Wait() }) // the test's context has killed it by then
	return &process{t: d.t, lines: bufio.NewScanner(stdout)}
}

// await reads until the process has given n more fallback IDs, or n more numbers.
func (p *process) await(n int, fallback bool) {
	for n > 0 {
		require.True(p.t, p.lines.Scan(), "the process has ended")
		id, err := strconv.ParseInt(p.lines.Text(), 10, 64)
		require.NoError(p.t, err)
		if p.ids = append(p.ids, id); id >= sequence.FallbackFloor == fallback {
			n--
		}
	}
}

func TestBothSitesInFallbackAtOnce(t *testing.T) {
	t.Parallel()
	server := rig.Shared(t)
	first, eu := withOrders(t, server), empty(t, server)
	// With few workers left, two databases that both had them would soon lease the same one.
	first.Admin.MustExec("UPDATE id_worker SET `until` = UNIX_TIMESTAMP() + 365 * 86400, token = 1, holder = 'leaf' WHERE worker <= 1019")
	first.add("eu", eu, "--workers", "2")
	// Hours later, the new site's workers stamp the present as the first's do.
	eu.Admin.MustExec("UPDATE id_worker SET `until` = 0 WHERE worker > 1021")

	proxy := rig.NewProxy(t, server.Addr)
	var fleet []*process
	for _, db := range []database{first, eu} {
		db = db.at(proxy.DSN(db.Database))
		fleet = append(fleet, db.start("orders"), db.secondRelease().start("orders"))
	}
	for _, p := range fleet {
		p.await(50, false)
	}
	proxy.Cut()
	var all []int64
	for i, p := range fleet {
		p.await(2000, true)
		all = append(all, p.ids...)
		onEU, worker := i >= 2, p.ids[len(p.ids)-1]>>12&1023
		require.Contains(t, map[bool][]int64{false: {1020, 1021}, true: {1022, 1023}}[onEU], worker)
		require.Equal(t, onEU, slices.Min(p.ids) >= euStart)
	}
	requireDistinct(t, all)
}

func TestAHeldWorkerIsGivenAwaySafely(t *testing.T) {
	t.Parallel()
	server := rig.Shared(t)
	first, eu := withOrders(t, server), empty(t, server)
	first.Admin.MustExec("UPDATE id_worker SET `until` = UNIX_TIMESTAMP() + 3600 WHERE worker < 1023")
	holder := first.allocator()
	lease := holder.Stats().Lease
	require.EqualValues(t, 1023, lease.Worker)

	first.add("eu", eu, "--workers", "1")
	require.NoError(t, holder.Close())
	requireDivided(t, first, eu)
	require.GreaterOrEqual(t, eu.allocator().Stats().Lease.From.Unix(), lease.Until.Unix()+3600)
}

func TestWorkersThatAreSetAsideStaySo(t *testing.T) {
	t.Parallel()
	server := rig.Shared(t)
	first, eu := withOrders(t, server), empty(t, server)
	const setAside = "UPDATE id_worker SET `until` = UNIX_TIMESTAMP() + 365 * 86400, token = 1, holder = 'leaf' WHERE worker = ?"
	const leasable = "SELECT worker FROM id_worker WHERE worker > 1018 AND `until` < UNIX_TIMESTAMP() + 364 * 86400 ORDER BY worker"
	eu.ok("migrate")
	first.Admin.MustExec(setAside, 1023)
	eu.Admin.MustExec(setAside, 1022)
	require.Equal(t, []int64{1020, 1021, 1022}, first.add("eu", eu, "--workers", "3").Workers)
	eu.Admin.MustExec(setAside, 1021)
	first.add("eu", eu)
	require.Equal(t, []int64{1019}, column[int64](first, leasable))
	require.Equal(t, []int64{1020}, column[int64](eu, leasable))
}

func TestAFenceOnEitherSite(t *testing.T) {
	onServers(t, func(t *testing.T, server *rig.Server) {
		first, eu := twoSites(t, server)
		for db, end := range map[database]int64{first: euStart - 1, eu: euEnd} {
			last := db.next("orders")
			for _, fencer := range []database{db.asService(), db.secondRelease()} {
				db.promote()
				next := fencer.next("orders")
				require.True(t, last+100_000_000_000 <= next && next < last+300_000_000_000, "from %d to %d", last, next)
				last = next
			}

			// The fence cannot move this row by its gap, and ends it.
			db.Admin.MustExec("INSERT INTO id_alloc (biz_tag, max_id) VALUES ('full', ?)", end-1000)
			db.promote()
			require.Greater(t, db.asService().next("orders"), last+100_000_000_000)
			db.fails("exhausted", "next", "full")
		}
		requireDivided(t, first, eu)
	})
}

func TestWhatDoctorAndWorkersSayOnASite(t *testing.T) {
	onServers(t, func(t *testing.T, server *rig.Server) {
		first, eu := twoSites(t, server)
		require.Equal(t, "0 held, 0 waiting, 895 free, 128 on other sites\n", first.ok("workers"))
		require.Equal(t, "0 held, 128 waiting, 0 free, 895 on other sites\n", eu.ok("workers"))
		eu.Admin.MustExec("UPDATE id_worker SET `until` = 0 WHERE worker > 1000")
		for db, theOthers := range map[database]int{first: 1000, eu: 5} {
			for _, check := range []string{"site", "workers", "sequences"} {
				require.Equal(t, doctor.OK, db.asService().findings(check)[0].Level, check)
			}
			db.Admin.MustExec("UPDATE id_worker SET `until` = 0 WHERE worker = ?", theOthers)
			db.Admin.MustExec("ALTER TABLE id_alloc DROP CONSTRAINT `" + store.SiteConstraint + "`")
			found := db.findings("site")
			require.Len(t, found, 2)
			require.Contains(t, found[0].Detail, "does not enforce")
			require.Contains(t, found[1].Detail, fmt.Sprint("worker ", theOthers))
		}
		first.add("eu", eu)
		require.Equal(t, doctor.OK, first.findings("site")[0].Level)
		require.Equal(t, doctor.OK, eu.findings("site")[0].Level)
	})
}
