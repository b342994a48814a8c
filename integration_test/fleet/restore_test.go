package fleet_test

import (
	"encoding/json"
	"log/slog"
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/allocator"
	"github.com/idalloc/idalloc/allocator/remote"
	"github.com/idalloc/idalloc/integration_test/rig"
)

func TestARestoredDumpIsFencedOnceByWhoeverComesFirst(t *testing.T) {
	onBoth(t, func(t *testing.T, mariaDB bool) {
		second, today := releases(t)
		server := shared(t, mariaDB)
		db := newOrders(t, server, today)
		for _, w := range writersOf(today) {
			restore := backUp(t, server, db.Name)
			lost := second.next(t, db.DSN, "orders")
			restore(server)
			require.Contains(t, today.ok(t, db.DSN, "doctor"), "restored from a dump")
			require.Greater(t, w.mustAfterOneFence(t, db, today), lost+gap/2, w.name)
			require.Greater(t, second.next(t, db.DSN, "orders"), lost+gap/2)
		}

		t.Log("migrate calls no fence off, and neither does a fence of one sequence")
		today.ok(t, db.DSN, "create", "users")
		restore := backUp(t, server, db.Name)
		lost := today.next(t, db.DSN, "orders")
		restore(server)
		db.Admin.MustExec(today.ok(t, db.DSN, "migrate", "--print"))
		today.ok(t, db.DSN, "fence", "users", "--yes")
		fences := fencesOf(t, db)
		require.Greater(t, today.next(t, db.DSN, "orders"), lost+gap/2)
		require.Equal(t, fences, fencesOf(t, db))

		t.Log("with the fence off, nothing is skipped")
		db.Admin.MustExec("UPDATE id_server SET fence_enabled = FALSE; UPDATE id_alloc SET server_epoch = 99")
		last := today.next(t, db.DSN, "orders")
		backUp(t, server, db.Name)(server)
		for _, w := range writersOf(today) {
			require.Less(t, w.must(t, db), last+10_000, w.name)
		}
	})
}

func TestADumpRestoredUnderAMixedFleet(t *testing.T) {
	onBoth(t, func(t *testing.T, mariaDB bool) {
		second, today := releases(t)
		server := shared(t, mariaDB)
		f := newFleet(t, server, today)
		fleets := []*fleet{f}
		f.start(server, second, today)
		restore := backUp(t, server, f.name)
		each(fleets, (*process).awaitNumbers, func(p *process) { p.route.Cut() })
		restore(server)
		// Only a new process depends on the mark: a running one skips past its own last number in any case.
		f.start(server, today)
		each(fleets, func(p *process) { p.route.Heal() }, (*process).awaitNumbers)
		require.EqualValues(t, 1, f.fences(server))
	})
}

// serve starts a server that the test alone draws from, and returns its URL.
func serve(t *testing.T, server *rig.Server, r release) (f *fleet, db *rig.Database, url string) {
	f = newFleet(t, server, r)
	p := &process{fleet: f, route: rig.NewProxy(t, server.Addr)}
	await(t, "a server", func() bool { return p.launch(r) != "" && p.url != "" })
	return f, server.Database(t, f.name), p.url
}

// post returns the last number in the answer.
func post(t *testing.T, url string) (last int64) {
	t.Helper()
	await(t, url, func() bool {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, url, nil)
		require.NoError(t, err)
		response, err := http.DefaultClient.Do(request)
		require.NoError(t, err)
		defer response.Body.Close()
		var answer struct {
			IDs  []json.Number
			Last json.Number
		}
		require.NoError(t, json.NewDecoder(response.Body).Decode(&answer))
		if n := len(answer.IDs); n > 0 {
			answer.Last = answer.IDs[n-1]
		}
		last, err = answer.Last.Int64()
		return err == nil
	})
	return last
}

// A snapshot keeps the mark, so only a process that was running can tell that the database has gone back.
func TestARunningProcessRepeatsNothingAfterASnapshotIsRestored(t *testing.T) {
	onBoth(t, func(t *testing.T, mariaDB bool) {
		second, today := releases(t)
		f, db, url := serve(t, shared(t, mariaDB), today)
		ranges, batches := url+"/v1/sequences/invoices/range?count=100", url+"/v1/sequences/invoices/batch?count=100"
		post(t, batches)
		for name, draws := range map[string][2]string{"ranges": {ranges, ranges}, "a range, then the buffer": {ranges, batches}, "the buffer": {batches, batches}} {
			db.Admin.MustExec("CREATE TABLE snapshot SELECT * FROM id_alloc")
			second.ok(t, db.DSN, "advance", "invoices", "--by", "5000", "--discard", "--yes")
			last := post(t, draws[0])
			db.Admin.MustExec("REPLACE INTO id_alloc SELECT * FROM snapshot; DROP TABLE snapshot")
			require.Greater(t, post(t, draws[1]), last+gap/2, name)
		}
		require.Zero(t, f.fences(shared(t, mariaDB)), "no other sequence has skipped")
	})
}

func TestARemoteAllocatorMeetsTheNewCauses(t *testing.T) {
	onBoth(t, func(t *testing.T, mariaDB bool) {
		second, today := releases(t)
		server := shared(t, mariaDB)
		f, db, url := serve(t, server, today)
		for i, prepare := range []func() (goBack func()){
			func() func() {
				restore := backUp(t, server, db.Name)
				return func() { restore(server) }
			},
			func() func() {
				row := valueOf(t, db, "SELECT max_id FROM id_alloc WHERE biz_tag = 'invoices'")
				return func() { // as replication leaves a row after a stray fence
					db.Admin.MustExec("UPDATE id_alloc SET max_id = ?, high_water = NULL, server_epoch = server_epoch - 1 WHERE biz_tag = 'invoices'", row)
				}
			},
		} {
			goBack := prepare()
			lost := second.next(t, db.DSN, "invoices")
			goBack()
			ids, err := remote.Open(t.Context(), remote.Config{Servers: []string{url}}, allocator.WithoutFallback(), allocator.WithLogger(slog.New(slog.DiscardHandler)))
			require.NoError(t, err)
			var id int64
			await(t, "a number", func() bool { // on a loaded machine a fence can outlast the timeout
				invoices, err := ids.Sequence(t.Context(), "invoices")
				if err == nil {
					id, err = invoices.Next(t.Context())
				}
				return err == nil
			})
			require.NoError(t, ids.Close())
			require.Greater(t, id, lost+gap/2)
			require.EqualValues(t, i+1, f.fences(server))
		}
	})
}
