package numbers_test

import (
	"os"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/integration_test/rig"
	"github.com/idalloc/idalloc/snowflake"
)

// event returns the next ID of the sequence "events".
func (p *process) event(t testing.TB) int64 {
	t.Helper()
	events, err := p.Sequence(t.Context(), "events")
	require.NoError(t, err)
	id, err := events.Next(t.Context())
	require.NoError(t, err)
	return id
}

// pollerQuery returns the manual's query, for IDs of the given layout.
func pollerQuery(t *testing.T, layout *snowflake.Layout) string {
	query := documentedSQL(t, "snowflake.md", "SELECT id FROM events")
	if layout == snowflake.Snowflake {
		return query
	}
	page, err := os.ReadFile("../../docs/snowflake.md")
	require.NoError(t, err)
	limit := regexp.MustCompile("`snowflake53` it is `(.*)`").FindSubmatch(page)
	require.NotNil(t, limit)
	return regexp.MustCompile(`id < .*`).ReplaceAllLiteralString(query, "id < "+string(limit[1]))
}

// The poller's clock is set by the test, so that a slow machine cannot outlast the margin.
func TestTheDocumentedPollerMissesNoRow(t *testing.T) {
	const margin = 10 * time.Second
	t.Parallel()
	for _, layout := range []*snowflake.Layout{snowflake.Snowflake, snowflake.Snowflake53} {
		t.Run(layout.Name(), func(t *testing.T) {
			t.Parallel()
			db, query := migrated(t, rig.Shared(t)), pollerQuery(t, layout)
			idalloc(t, db.DSN, "create", "events", "--kind", layout.Name())
			db.Admin.MustExec("CREATE TABLE events (id BIGINT PRIMARY KEY)")
			insert := func(id int64) int64 { db.Admin.MustExec("INSERT INTO events VALUES (?)", id); return id }
			poller, err := db.Admin.Connx(t.Context())
			require.NoError(t, err)
			defer poller.Close()
			seen := []int64{0}
			// poll reads the new rows at a time after the one in an ID.
			poll := func(id int64, after time.Duration) (rows []int64) {
				parts, err := layout.Decode(id)
				require.NoError(t, err)
				_, err = poller.ExecContext(t.Context(), "SET timestamp = ?", parts.Time.Add(after).Unix())
				require.NoError(t, err)
				require.NoError(t, poller.SelectContext(t.Context(), &rows, query, seen[len(seen)-1]))
				seen = append(seen, rows...)
				return rows
			}
			proxy := rig.NewProxy(t, db.Config.Addr)
			a, b := startProcess(t, proxy.DSN(db), march), startProcess(t, db.DSN, march)

			pair := slices.Sorted(slices.Values([]int64{a.event(t), b.event(t)}))
			insert(pair[1])
			assert.Empty(t, poll(pair[0], margin), "the lower ID is yet to be committed")
			insert(pair[0])

			proxy.Cut()
			require.Error(t, a.controls.Maintain(t.Context()))
			during := insert(a.event(t))
			proxy.Heal()
			a.maintain(t)
			poll(insert(a.event(t)), margin)

			failOver(t, db)
			ahead := insert(startProcess(t, db.DSN, march).event(t))
			onTime := insert(b.event(t))
			assert.NotContains(t, poll(onTime, margin), ahead)
			onTime = insert(b.event(t))
			poll(onTime, margin+time.Second)
			assert.Subset(t, seen, []int64{during, onTime})
			assert.Contains(t, poll(onTime, 2*time.Hour+30*time.Minute), ahead, "after a fence, a new process's rows come two hours late")
			assert.Equal(t, column[int64](t, db, "SELECT id FROM events ORDER BY id"), seen[1:])
		})
	}
}

func TestIDsByTimeRiseAndSwitchingRepeatsNothing(t *testing.T) {
	t.Parallel()
	db := migrated(t, rig.Shared(t))
	db.Admin.MustExec("INSERT INTO id_alloc (biz_tag) VALUES ('events')")
	proxy := rig.NewProxy(t, db.Config.Addr)
	p := startProcess(t, proxy.DSN(db), march)
	draw := func() (ids []int64) {
		for range 200 {
			ids = append(ids, p.event(t))
		}
		return ids
	}
	others := draw()
	// The process takes in a change of kind in the background.
	switchKind := func(statement string, toTime bool) {
		db.Admin.MustExec(statement)
		p.maintain(t)
		require.Eventually(t, func() bool {
			others = append(others, p.event(t))
			return others[len(others)-1] > 1<<53 == toTime
		}, time.Minute, time.Millisecond)
	}
	switchKind(documentedSQL(t, "snowflake.md", "SET kind"), true)
	byTime := draw()

	proxy.Cut()
	require.Error(t, p.controls.Maintain(t.Context()))
	byTime = append(byTime, draw()...)
	proxy.Heal()
	p.maintain(t)
	byTime = append(byTime, draw()...)
	for range 3 {
		// Another process takes over the worker, so this one moves to a free one.
		db.Admin.MustExec("UPDATE id_worker SET token = 1, `until` = `until` + 3600 WHERE token > 1")
		p.maintain(t)
		byTime = append(byTime, draw()...)
	}
	assert.IsIncreasing(t, byTime)
	workers := map[int64]bool{}
	for _, id := range byTime {
		workers[id>>12&1023] = true
	}
	assert.Len(t, workers, 4)

	switchKind("UPDATE id_alloc SET kind = 'segments'", false)
	requireDistinct(t, slices.Concat(others, byTime, draw()))
}
