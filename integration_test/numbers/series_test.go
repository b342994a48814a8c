package numbers_test

import (
	"fmt"
	"net"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/idalloc/idalloc/allocator"
	"github.com/idalloc/idalloc/integration_test/rig"
)

// Berlin's clocks went back on 26 October 2025, and St John's went back across midnight on 7 November 2010.
func TestSeriesRepeatsNothingAcrossMidnights(t *testing.T) {
	t.Parallel()
	for zone, c := range map[string]struct {
		server func(testing.TB) *rig.Server
		start  time.Time
	}{
		"Europe/Berlin":    {rig.Shared, time.Date(2025, time.October, 25, 21, 0, 0, 0, time.UTC)},
		"America/St_Johns": {rig.MariaDB, time.Date(2010, time.November, 7, 1, 30, 0, 0, time.UTC)},
	} {
		t.Run(zone, func(t *testing.T) {
			t.Parallel()
			db := migrated(t, c.server(t))
			_, calendar := createDaily(t, db, zone)
			skews := []time.Duration{-7 * time.Minute, 0, 5 * time.Minute}
			var fleet []*process
			for range skews {
				fleet = append(fleet, startProcess(t, db.DSN, c.start))
			}
			var all []string
			for now := c.start; now.Before(c.start.Add(27 * time.Hour)); now = now.Add(30 * time.Minute) {
				var group errgroup.Group
				drawn := make([][]string, 2*len(fleet))
				for i := range drawn {
					p, clock := fleet[i/2], now.Add(skews[i/2])
					p.setClock(clock)
					so := p.so(t)
					group.Go(func() error {
						for _, days := range []int{0, 0, -1, 0, -40, 0} {
							dated := clock.AddDate(0, 0, days)
							number, err := so.NextAt(t.Context(), dated)
							if days == 0 {
								drawn[i] = append(drawn[i], number)
								number, err = so.Next(t.Context())
							}
							if err != nil {
								return err
							}
							assert.Contains(t, number, dated.In(calendar.Zone()).Format("SO-20060102-"))
							drawn[i] = append(drawn[i], number)
						}
						return nil
					})
				}
				fleet[1].maintain(t)
				require.NoError(t, group.Wait())
				all = append(all, slices.Concat(drawn...)...)
			}
			all = append(all, strings.Fields(idalloc(t, db.DSN, "series", "next", "so", "-n", "50", "--at", c.start.Format(time.RFC3339)))...)
			requireDistinct(t, all)
		})
	}
}

func TestSeriesServesThroughAnOutageOverMidnight(t *testing.T) {
	t.Parallel()
	db := migrated(t, rig.Shared(t))
	createDaily(t, db, "Asia/Shanghai")
	proxy, midnight := rig.NewProxy(t, db.Config.Addr), time.Date(2025, time.February, 28, 16, 0, 0, 0, time.UTC)
	busy := startProcess(t, proxy.DSN(db), midnight.Add(-61*time.Minute))
	all := busy.draw(t, 2000)
	busy.maintain(t)
	require.Len(t, column[string](t, db, "SELECT biz_tag FROM id_alloc"), 1, "it is too early to reserve for tomorrow")
	busy.setClock(midnight.Add(-59 * time.Minute))
	busy.maintain(t)
	fresh := startProcess(t, proxy.DSN(db), midnight.Add(-time.Second))
	fresh.so(t)

	proxy.Cut()
	busy.setClock(midnight)
	fresh.setClock(midnight)
	tomorrow := busy.draw(t, 500)
	assert.Equal(t, "SO-20250301-000001", tomorrow[0], "its segment suits its load")
	all = slices.Concat(all, tomorrow, fresh.draw(t, 10))
	_, err := fresh.so(t).Next(t.Context())
	require.ErrorIs(t, err, allocator.ErrUnavailable, "a series never falls back")
	_, err = fresh.so(t).NextAt(t.Context(), midnight.AddDate(0, 0, -9))
	require.ErrorIs(t, err, allocator.ErrUnavailable)

	proxy.Heal()
	fresh.maintain(t)
	busy.maintain(t)
	requireDistinct(t, slices.Concat(all, fresh.draw(t, 100), busy.draw(t, 2000)))
}

// drawAcrossALoss draws for three days, has lose take all their rows away, and draws again.
func drawAcrossALoss(t *testing.T, dsn string, lose func()) {
	now := time.Now()
	var all []string
	drawDays := func(p *process) {
		for _, days := range []int{-30, 0, 1} {
			for range 300 {
				number, err := p.so(t).NextAt(t.Context(), now.UTC().AddDate(0, 0, days))
				require.NoError(t, err)
				all = append(all, number)
			}
		}
	}
	survivor := startProcess(t, dsn, now)
	drawDays(survivor)
	drawDays(startProcess(t, dsn, now))
	lose()
	// This one has never seen the rows, so only the fence's time tells it of them.
	drawDays(startProcess(t, dsn, now))
	survivor.maintain(t)
	survivor.controls.DropBuffers()
	drawDays(survivor)
	requireDistinct(t, all)
}

func TestSeriesRepeatsNothingAfterAFailoverLostTheRow(t *testing.T) {
	onServers(t, func(t *testing.T, db *rig.Database) {
		createDaily(t, db, "UTC")
		drawAcrossALoss(t, db.DSN, func() {
			db.Admin.MustExec("DELETE FROM id_alloc; UPDATE id_server SET server = 'the old primary', boot = NULL")
		})
	})
}

func TestSeriesRepeatsNothingOnAPromotedReplica(t *testing.T) {
	rig.Slow(t)
	t.Parallel()
	start := func(id int) *rig.Server {
		return rig.Start(t, rig.Options{Local: true, Args: []string{
			fmt.Sprint("--server-id=", id), "--log-bin=binlog", "--gtid-mode=ON", "--enforce-gtid-consistency=ON",
		}})
	}
	primary, replica := start(1), start(2)
	host, port, err := net.SplitHostPort(primary.Addr)
	require.NoError(t, err)
	replica.Admin.MustExec("CHANGE REPLICATION SOURCE TO SOURCE_HOST = ?, SOURCE_PORT = "+port+", SOURCE_USER = 'root', "+
		"SOURCE_PASSWORD = ?, SOURCE_AUTO_POSITION = 1, GET_SOURCE_PUBLIC_KEY = 1; START REPLICA", host, primary.Config().Passwd)
	db := migrated(t, primary)
	createDaily(t, db, "UTC")
	replica.Admin.MustExec("DO WAIT_FOR_EXECUTED_GTID_SET(?); STOP REPLICA; RESET REPLICA ALL", column[string](t, db, "SELECT @@global.gtid_executed")[0])

	proxy := rig.NewProxy(t, primary.Addr)
	drawAcrossALoss(t, proxy.DSN(db), func() { proxy.Redirect(replica.Addr) })
}

func TestAProcessThatSawARowRestoresItPastTheGap(t *testing.T) {
	t.Parallel()
	db := migrated(t, rig.Shared(t))
	createDaily(t, db, "UTC")
	p := startProcess(t, db.DSN, march)
	before := p.draw(t, 1)
	db.Admin.MustExec("DELETE FROM id_alloc")
	after := p.draw(t, 500)
	assert.Greater(t, after[499], "SO-20260301-100000")
	requireDistinct(t, append(before, after...))
}

func TestTheSecondReleasesFenceMovesASeries(t *testing.T) {
	t.Parallel()
	db := migrated(t, rig.Shared(t))
	createDaily(t, db, "UTC")
	assert.Equal(t, "SO-20250301-000001\n", idalloc(t, db.DSN, "series", "next", "so", "--at", "2025-03-01"))
	output, err := exec.CommandContext(t.Context(), rig.SecondRelease(t), "--dsn", db.DSN, "fence", "--yes").CombinedOutput()
	require.NoError(t, err, "%s", output)
	assert.Regexp(t, `^SO-20250301-[12]\d{5}\n$`, idalloc(t, db.DSN, "series", "next", "so", "--at", "2025-03-01"))
}

// The second release knows no year's start, so it would count a fiscal year's numbers in two rows.
func TestTheSecondReleaseRefusesASeriesWithAFiscalYear(t *testing.T) {
	onServers(t, func(t *testing.T, db *rig.Database) {
		idalloc(t, db.DSN, "series", "create", "inv", "--format", "INV/{fy}-{fy+1}/{n:5}", "--year-starts", "04-01")
		assert.Equal(t, "INV/25-26/00001\n", idalloc(t, db.DSN, "series", "next", "inv", "--at", "2025-12-31"))
		output, err := exec.CommandContext(t.Context(), rig.SecondRelease(t), "--dsn", db.DSN, "series", "next", "inv", "--at", "2026-03-31").CombinedOutput()
		require.Error(t, err)
		assert.Contains(t, string(output), "{fy} is no field")
		assert.Equal(t, "INV/25-26/00002\n", idalloc(t, db.DSN, "series", "next", "inv", "--at", "2026-03-31"))
		assert.Equal(t, "INV/26-27/00001\n", idalloc(t, db.DSN, "series", "next", "inv", "--at", "2026-04-01"))

		output, err = exec.CommandContext(t.Context(), rig.SecondRelease(t), "--dsn", db.DSN, "series", "create", "old", "--format", "%Y-{n}").CombinedOutput()
		require.NoError(t, err, "%s", output)
		assert.Equal(t, "%Y-1\n", idalloc(t, db.DSN, "series", "next", "old"), "what it stores keeps serving")
	})
}

func TestPastPeriodsLeaveMemory(t *testing.T) {
	t.Parallel()
	db := migrated(t, rig.Shared(t))
	createDaily(t, db, "UTC")
	p := startProcess(t, db.DSN, march)
	var all []string
	for day := range 10 {
		p.setClock(march.AddDate(0, 0, day))
		all = append(all, p.draw(t, 3)...)
	}
	assert.Greater(t, len(p.Stats().Sequences), 1)
	p.maintain(t)
	p.maintain(t)
	assert.Len(t, p.Stats().Sequences, 1)

	opened, err := p.Preload(t.Context(), "")
	require.NoError(t, err)
	assert.Zero(t, opened)
	backdated, err := p.so(t).NextAt(t.Context(), march)
	require.NoError(t, err)
	requireDistinct(t, append(all, backdated))
}

func TestARowWithAReservedNameKeepsWorking(t *testing.T) {
	t.Parallel()
	db := migrated(t, rig.Shared(t))
	db.Admin.MustExec("INSERT INTO id_alloc (biz_tag, max_id) VALUES ('_series:tv', 7)")
	assert.Equal(t, "7\n", idalloc(t, db.DSN, "next", "_series:tv", "--create"))
	assert.Contains(t, idalloc(t, db.DSN, "list"), "_series:tv")
}

func TestAMissingRightOrTableIsNoOutage(t *testing.T) {
	onServers(t, func(t *testing.T, db *rig.Database) {
		createDaily(t, db, "UTC")
		user, grant := newUser(t, db)
		grant("GRANT SELECT, UPDATE ON id_alloc TO app; GRANT SELECT, UPDATE ON id_worker TO app; GRANT SELECT, UPDATE ON id_server TO app")
		rights := strings.Split(documentedSQL(t, "series.md", "ON id_series"), ";")
		p := startProcess(t, user.FormatDSN(), march)
		refused := func(err error, remedy string) {
			t.Helper()
			assert.ErrorContains(t, err, remedy)
			assert.NotErrorIs(t, err, allocator.ErrUnavailable)
			assert.Empty(t, p.Stats().Outages)
		}
		_, err := p.Series(t.Context(), "so")
		refused(err, "id_series")
		grant(rights[0])
		_, err = p.so(t).Next(t.Context())
		refused(err, "INSERT command denied")
		grant(rights[1])
		assert.Equal(t, []string{"SO-20260301-000001"}, p.draw(t, 1))

		db.Admin.MustExec("DROP TABLE id_series")
		_, err = p.Series(t.Context(), "other")
		refused(err, "idalloc migrate")
	})
}

func TestCallersWhoRaceForAMissingRowAllGetNumbers(t *testing.T) {
	t.Parallel()
	db := migrated(t, rig.Shared(t))
	createDaily(t, db, "UTC")
	so := startProcess(t, db.DSN, march).so(t)
	var group errgroup.Group
	drawn := make([][]string, 32)
	for i := range drawn {
		group.Go(func() error {
			for day := range 40 {
				// Arrivals spread out, so that some meet each stage of the insert.
				time.Sleep(time.Duration(i) * 100 * time.Microsecond)
				number, err := so.NextAt(t.Context(), march.AddDate(0, 0, -day))
				if err != nil {
					return err
				}
				drawn[i] = append(drawn[i], number)
			}
			return nil
		})
	}
	require.NoError(t, group.Wait())
	requireDistinct(t, slices.Concat(drawn...))
}

func TestTheCommandCarriesTheZoneDatabase(t *testing.T) {
	t.Parallel()
	packages, err := exec.CommandContext(t.Context(), "go", "list", "-deps", "../../cmd/idalloc").Output()
	require.NoError(t, err)
	assert.Contains(t, strings.Fields(string(packages)), "time/tzdata")
}
