package sites_test

import (
	"fmt"
	"regexp"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/integration_test/rig"
	"github.com/idalloc/idalloc/internal/store"
)

func (d database) refuses(want, name string, further database) {
	d.t.Helper()
	d.fails(want, "site", "add", name, "--to", further.DSN, "--yes")
}

func TestOnlyAnUnusedDatabaseBecomesASite(t *testing.T) {
	t.Parallel()
	server := rig.Shared(t)
	first, eu := twoSites(t, server)
	before := first.ok("site", "list")

	first.refuses("the first site itself", "asia", first)
	first.refuses(`site "eu" already`, "asia", eu)
	first.refuses("never given twice", "eu", empty(t, server))
	eu.refuses("give --dsn the first one", "asia", empty(t, server))
	first.fails("must keep some", "site", "add", "asia", "--to", empty(t, server).DSN, "--yes", "--workers", "895")

	other := withOrders(t, server)
	other.refuses("belongs to other sites", "eu", eu)
	first.refuses(`used, for the sequence "orders"`, "asia", other)
	other.Admin.MustExec("UPDATE id_alloc SET max_id = ?", euStart+5)
	other.refuses("can reach the numbers of further sites", "asia", empty(t, server))

	other.Admin.MustExec("DELETE FROM id_alloc")
	other.allocator()
	first.refuses("used, by the process", "asia", other)

	// A dump of the first site that was taken before it had any sequence.
	other.Admin.MustExec("UPDATE id_worker SET holder = ''; UPDATE id_server SET installation = ?", value[int64](first, "SELECT installation FROM id_server"))
	first.refuses("a replica or a dump", "asia", other)
	require.Equal(t, before, first.ok("site", "list"))
}

// loseSites undoes every `site add` on a database, as a failover to a replica that lags does.
func (d database) loseSites() {
	d.Admin.MustExec("ALTER TABLE id_alloc DROP CONSTRAINT `" + store.SiteConstraint + "`; DELETE FROM id_site; DELETE FROM id_site_worker; " +
		"UPDATE id_server SET site = NULL; UPDATE id_worker SET `until` = 0, token = NULL, holder = ''")
	d.promote()
}

func TestRunningItAgainMendsAFailoverThatLostTheGrant(t *testing.T) {
	t.Parallel()
	server := rig.Shared(t)
	first, eu, asia := withOrders(t, server), empty(t, server), empty(t, server)
	first.add("eu", eu, "--workers", "7")
	granted := first.add("asia", asia, "--workers", "9")
	drawn := asia.next("orders")

	first.loseSites()
	first.Admin.MustExec("UPDATE id_worker SET `until` = UNIX_TIMESTAMP() + 50000, token = 5 WHERE worker = ?", granted.Workers[0])
	mended := first.add("asia", asia)
	require.True(t, mended.Mended)
	require.Equal(t, granted.Share, mended.Share)
	require.Equal(t, drawn+1, asia.next("orders"))
	require.True(t, value[bool](asia, "SELECT `until` > UNIX_TIMESTAMP() + 50000 FROM id_worker WHERE worker = ?", granted.Workers[0]),
		"the site stays clear of what the first has leased meanwhile")
	first.add("eu", eu)
	requireDivided(t, first, eu, asia)
	require.ErrorContains(t, first.session().try(fmt.Sprint("UPDATE id_alloc SET max_id = ", euStart)), store.SiteConstraint)

	first.loseSites()
	first.add("africa", empty(t, server))
	first.refuses("can repeat each other's IDs", "eu", eu)
}

func TestAGrantIsNeverDeliveredTwice(t *testing.T) {
	t.Parallel()
	first, eu := twoSites(t, rig.Shared(t))
	eu.next("orders")
	eu.loseSites()
	eu.Admin.MustExec("DELETE FROM id_alloc")
	first.refuses("has lost what it was given", "eu", eu)
}

func TestSitesAddedAtOnceGetDifferentShares(t *testing.T) {
	t.Parallel()
	server := rig.Shared(t)
	first, eu := twoSites(t, server)
	asia, africa := empty(t, server), empty(t, server)
	var group sync.WaitGroup
	for _, args := range [][]string{{"asia", asia.DSN}, {"asia", asia.DSN}, {"africa", africa.DSN}} {
		group.Go(func() {
			output, err := first.command("site", "add", args[0], "--to", args[1], "--yes").CombinedOutput()
			assert.NoError(t, err, "%s", output)
		})
	}
	group.Wait()
	requireDivided(t, first, eu, asia, africa)
	require.ElementsMatch(t, []int64{euEnd, euEnd + store.SiteSize}, []int64{asia.next("orders"), africa.next("orders")})
}

func TestSiteAddKilledAtEachStep(t *testing.T) {
	t.Parallel()
	killAtEach(t, rig.Shared(t), `INSERT IGNORE INTO id_server|CHECK \(max_id <=|ALTER max_id|UPDATE id_worker SET .until. = 1|SET delivered`, 7)
}

func TestSiteAddKilledAtEachWrite(t *testing.T) {
	rig.Slow(t)
	onServers(t, func(t *testing.T, server *rig.Server) {
		killAtEach(t, server, `CREATE |ALTER |INSERT |UPDATE id_|REPLACE |COMMIT|EXECUTE `, 30)
	})
}

// killAtEach kills `site add` as it sends the first statement that matches, then on new
// databases at the second, and so on. Each time it checks the databases and runs it again.
func killAtEach(t *testing.T, server *rig.Server, statements string, atLeast int64) {
	pattern := regexp.MustCompile(statements)
	for step := int64(1); ; step++ {
		first, eu := withOrders(t, server), empty(t, server)
		proxy := rig.NewProxy(t, server.Addr)
		var seen atomic.Int64
		reached := make(chan struct{})
		proxy.FilterRequests(func(data []byte) []byte {
			if pattern.Match(data) && seen.Add(1) == step {
				close(reached)
				return nil
			}
			return data
		})
		command := first.at(proxy.DSN(first.Database)).command("site", "add", "eu", "--to", proxy.DSN(eu.Database), "--yes")
		require.NoError(t, command.Start())
		ended := make(chan error, 1)
		go func() { ended <- command.Wait() }()
		select {
		case err := <-ended:
			require.NoError(t, err)
			require.GreaterOrEqual(t, step, atLeast)
			return
		case <-reached:
			require.NoError(t, command.Process.Kill())
			<-ended
		}

		drawn := append([]int64{first.next("orders")}, drawTooEarly(first, eu)...)
		first.add("eu", eu)
		requireDivided(t, first, eu)
		require.Len(t, eu.ownWorkers(), 128)
		requireDistinct(t, append(drawn, first.next("orders"), eu.next("orders")))
	}
}

// drawTooEarly is a process that starts on the new site as soon as that has a range.
// By then the first must have given up all that it can get.
func drawTooEarly(first, eu database) []int64 {
	if !slices.Contains(column[string](eu, "SELECT column_default FROM information_schema.columns "+
		"WHERE table_schema = DATABASE() AND table_name = 'id_alloc' AND column_name = 'max_id'"), fmt.Sprint(euStart)) {
		return nil
	}
	requireDistinct(eu.t, append(first.ownWorkers(), eu.ownWorkers()...))
	require.Equal(eu.t, []string{"eu"}, column[string](first, "SELECT name FROM id_site"))
	require.ErrorContains(eu.t, first.session().try(fmt.Sprint("UPDATE id_alloc SET max_id = ", euStart)), store.SiteConstraint)
	return numbers(eu.t, eu.ok("next", "orders", "--create"))
}
