package compare_test

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/integration_test/rig"
	"github.com/idalloc/idalloc/internal/compare"
	"github.com/idalloc/idalloc/internal/compare/contender"
)

func TestQuickRunBesideLiveSequences(t *testing.T) {
	t.Parallel()
	db := rig.Start(t, rig.Options{}).NewDatabase(t) // a server of its own keeps the counters exact
	run(t, "next", "orders", "--create", "--dsn", db.DSN)
	db.Admin.MustExec("INSERT INTO id_gapless VALUES ('invoices', '', '2026', 1, 7)")
	checksums := func() (sums []struct {
		Table    string `db:"Table"`
		Checksum int64  `db:"Checksum"`
	}) {
		require.NoError(t, db.Admin.Select(&sums, "CHECKSUM TABLE id_alloc, id_worker, id_server, id_series, id_gapless, id_gapless_lock"))
		return sums
	}
	tablesBefore, sumsBefore, metricsBefore := tables(t, db), checksums(), enabledMetrics(t, db)

	out := filepath.Join(t.TempDir(), "new dir")
	text := run(t, "compare", "--quick", "--allow-set-global", "--rtt", "2ms", "--out", out, "--dsn", db.DSN)
	saved, err := os.ReadFile(filepath.Join(out, "report.json"))
	require.NoError(t, err)
	r := decode(t, string(saved))

	t.Run("leaves the server as it was", func(t *testing.T) {
		assert.Equal(t, tablesBefore, tables(t, db))
		assert.Equal(t, sumsBefore, checksums())
		assert.Equal(t, metricsBefore, enabledMetrics(t, db))
		assert.NotContains(t, text+string(saved), db.Config.Passwd)
	})
	t.Run("counts what each contender sends", func(t *testing.T) {
		for _, want := range []struct {
			contender           contender.Contender
			statements, commits float64
		}{
			{contender.Ticket, 1000, 1000}, {contender.NoCache, 1000, 1000}, {contender.Cache10, 100, 100},
			{contender.Leaf.At(100), 40, 10}, {contender.OneBuffer.At(100), 10, 10}, {contender.Segments.At(100), 10, 10},
			{contender.Segments.At(1), 1000, 1000}, {contender.Segments.At(100_000), 0.01, 0.01},
			{contender.Order, 1000, 1000}, {contender.Gapless, 3000, 1000},
			{contender.Snowflake, 0, 0}, {contender.VestaPeak, 0, 0}, {contender.VestaGranular, 0, 0}, {contender.UUID7, 0, 0},
		} {
			c := want.contender
			assert.InDelta(t, want.statements, value(t, r.Pressure, c, compare.Statements), want.statements/5, label(c)...)
			assert.InDelta(t, want.commits, value(t, r.Pressure, c, compare.Commits), want.commits/5, label(c)...)
		}
		assert.InDelta(t, 1000, value(t, r.Inserts, contender.AutoIncrement, compare.Statements), 0.001)
		assert.InDelta(t, 2000, value(t, r.Inserts, contender.Ticket, compare.Statements), 0.001)
		assert.Positive(t, value(t, r.Heartbeat, contender.Adaptive, compare.HeartbeatStatements))
		assert.InDelta(t, 2000, value(t, r.Inserts, contender.Order, compare.Statements), 0.001)
		assert.InDelta(t, 4000, value(t, r.Inserts, contender.Gapless, compare.Statements), 0.001)
		assert.InDelta(t, 1000, value(t, r.Inserts, contender.Gapless, compare.Commits), 0.001)
		assert.Less(t, value(t, r.Pressure, contender.OrderShared, compare.Statements), 900.0)
		assert.Less(t, value(t, r.Pressure, contender.Series, compare.Statements), 200.0)
		assert.Positive(t, value(t, r.Heartbeat, contender.Adaptive, compare.CheckStatements))
		assert.NotContains(t, text, "Other clients")
	})
	t.Run("shows a spread", func(t *testing.T) {
		for _, row := range slices.Concat(r.Pressure, r.Inserts) {
			speed := cmp.Or(row.Figures[compare.IDsPerSecond], row.Figures[compare.RowsPerSecond])
			assert.Less(t, speed.Min, speed.Max, row.Title)
		}
	})
	t.Run("measures the advised step", func(t *testing.T) {
		advised := contender.Segments.At(r.Advice.SegmentSize)
		assert.InEpsilon(t, 1000/float64(advised.Step), value(t, r.Pressure, advised, compare.Statements), 0.2)
		assert.Positive(t, value(t, r.Indexes, advised, compare.PrimaryBytes))
		assert.GreaterOrEqual(t, value(t, r.Price, contender.Segments.At(r.Advice.Step), compare.RiddenOut), r.Options.Outage.Seconds())
	})
	t.Run("gives verdicts by a control", func(t *testing.T) {
		assert.Equal(t, r.Method.Rounds, r.Inserts.Row(contender.AutoIncrement.AsControl()).Figures[compare.Noise].Runs)
		assert.Contains(t, []compare.Verdict{compare.Slower, compare.TooNoisy}, r.Inserts.Row(contender.Gapless).Verdict)
	})
	t.Run("deals keys to shards", func(t *testing.T) { checkShards(t, r.Shards) })
	t.Run("adds the delay", func(t *testing.T) {
		assert.GreaterOrEqual(t, value(t, r.Latency, contender.OneBuffer.At(100), compare.MaxLatency), 2000.0)
	})
	t.Run("finds random keys larger", func(t *testing.T) {
		for _, metric := range []compare.Metric{compare.PrimaryLeafPages, compare.SecondaryLeafPages, compare.PageSplits} {
			assert.Greater(t, value(t, r.Indexes, contender.UUID4Text, metric), 1.4*value(t, r.Indexes, contender.AutoIncrement, metric), metric)
		}
		// Five tables of fresh random keys can come out alike, but not both kinds in both indexes.
		varied := false
		for _, c := range []contender.Contender{contender.UUID4Text, contender.UUID4Binary} {
			for _, metric := range []compare.Metric{compare.PrimaryLeafPages, compare.SecondaryLeafPages} {
				pages := r.Indexes.Row(c).Figures[metric]
				varied = varied || pages.Min < pages.Max
			}
		}
		assert.True(t, varied)
	})
	t.Run("prices a fixed step at 0.9 to 1.9 of it", func(t *testing.T) {
		for _, row := range r.Price[2:] {
			for _, metric := range []compare.Metric{compare.LostPerRestart, compare.Buffered} {
				assert.InEpsilon(t, 0.95*float64(row.Step), row.Figures[metric].Min, 0.001, metric)
				assert.InEpsilon(t, 1.85*float64(row.Step), row.Figures[metric].Max, 0.001, metric)
			}
			assert.Greater(t, row.Figures[compare.OutOfOrder].Median, 50.0)
		}
		assert.Zero(t, value(t, r.Price, contender.Segments.At(1), compare.OutOfOrder))
		assert.Zero(t, value(t, r.Price, contender.Segments.At(1), compare.LostPerRestart))
	})
	t.Run("fails calls only without the fallback", func(t *testing.T) {
		with, without := r.Rehearsals[0], r.Rehearsals[1]
		assert.NoError(t, with.Err())
		assert.Positive(t, with.Snowflakes)
		assert.Positive(t, without.FailedCalls)
		assert.Zero(t, without.Snowflakes)
		assert.Zero(t, r.Checked.Duplicates)
		assert.Positive(t, r.Checked.IDs)
	})
	t.Run("advises SQL that runs", func(t *testing.T) {
		assert.Contains(t, text, r.Advice.SQL)
		db.Admin.MustExec(r.Advice.SQL)
		var cover, maxStep int64
		require.NoError(t, db.Admin.QueryRow("SELECT cover, max_step FROM id_alloc").Scan(&cover, &maxStep))
		assert.Equal(t, [2]int64{r.Advice.Cover, r.Advice.Step}, [2]int64{cover, maxStep})
	})
	t.Run("writes a page that renders", func(t *testing.T) { checkPage(t, filepath.Join(out, "report.html")) })
}

func label(c contender.Contender) []any { return []any{"%s at step %d", c.Name, c.Step} }

// The figures come from an independent load of the same rows into MySQL 8.4. Arrivals are random,
// and that load fetched no segment ahead, so they agree only roughly.
func TestLeafPagesOf200000Rows(t *testing.T) {
	rig.Slow(t)
	db := rig.Shared(t).NewDatabase(t)
	r := decode(t, run(t, "compare", "--quick", "--only", "inserts", "--rows", "200000", "--json", "--dsn", db.DSN))
	for _, want := range []struct {
		contender contender.Contender
		pages     float64
	}{
		{contender.AutoIncrement, 1191}, {contender.Segments.At(100_000), 1202}, {contender.Segments.At(1000), 1281},
		{contender.Segments.At(10), 2460}, {contender.UUID7.OnOneClock(), 1300}, {contender.UUID4Binary, 1878}, {contender.UUID4Text, 2237},
	} {
		assert.InEpsilon(t, want.pages, value(t, r.Indexes, want.contender, compare.PrimaryLeafPages), 0.08, label(want.contender)...)
	}
	// Snowflake has no one figure. That load's 1,824 pages lie between those of exact clocks and of clocks that disagree.
	assert.Less(t, value(t, r.Indexes, contender.Snowflake.OnOneClock(), compare.PrimaryLeafPages), 1824.0)
	assert.Greater(t, value(t, r.Indexes, contender.Snowflake, compare.PrimaryLeafPages), 1824.0)
}

func TestCommitsAreCountedWithoutABinaryLog(t *testing.T) {
	rig.Slow(t)
	for name, options := range map[string]rig.Options{"MySQL": {Args: []string{"--skip-log-bin"}}, "MariaDB": {MariaDB: true, Args: []string{"--skip-log-bin"}}} {
		t.Run(name, func(t *testing.T) {
			db := rig.Start(t, options).NewDatabase(t)
			r := decode(t, run(t, "compare", "--quick", "--only", "inserts", "--allow-set-global", "--json", "--dsn", db.DSN))
			assert.InEpsilon(t, 2000, value(t, r.Inserts, contender.Ticket, compare.Commits), 0.05)
			assert.Positive(t, value(t, r.Indexes, contender.AutoIncrement, compare.PageSplits))
		})
	}
}
