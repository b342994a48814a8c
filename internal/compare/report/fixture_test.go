package report

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/internal/compare"
	"github.com/idalloc/idalloc/internal/compare/contender"
	"github.com/idalloc/idalloc/internal/compare/outage"
	"github.com/idalloc/idalloc/internal/compare/scratch"
	"github.com/idalloc/idalloc/internal/sequence"
)

func figure(median float64) compare.Figure {
	return compare.Figure{Median: median, Min: 0.8 * median, Max: 1.2 * median}
}

// rows gives the nth contender the figure 10n for the first metric, 10n+1 for the second and so on,
// so that a figure in the report tells where it came from.
func rows(contenders []contender.Contender, metrics ...compare.Metric) (all compare.Rows) {
	for n, c := range contenders {
		row := compare.Row{Contender: c.Name, Title: c.Title, Step: c.Step, Stepped: c.Stepped, Rate: c.Rate, Processes: n + 1, Figures: map[compare.Metric]compare.Figure{}}
		for m, metric := range metrics {
			row.Figures[metric] = figure(float64(10*(n+1) + m))
		}
		all = append(all, row)
	}
	return all
}

// madeUpResult has every experiment in it.
func madeUpResult() *compare.Result { return madeUpFor(compare.Defaults(false)) }

func madeUpFor(o compare.Options) *compare.Result {
	advised := o.AdvisedSegments()
	var steps []contender.Contender
	for _, step := range o.SegmentSteps() {
		steps = append(steps, contender.Segments.At(step))
	}
	type list = []contender.Contender
	segments, leaf, one := contender.Segments, contender.Leaf, contender.OneBuffer
	few, many := compare.FewShards, compare.ManyShards
	costs := []compare.Metric{compare.IDsPerSecond, compare.Statements, compare.Commits, compare.RedoBytes, compare.RedoFsyncs, compare.RowLockMS}
	rehearsal := func(fallback sequence.Fallback, counts outage.Counts) outage.Result {
		return outage.Result{
			Plan: outage.Drill(fallback), Counts: counts, BufferedSeconds: new(2.5), RecoverySeconds: new(0.25),
			Timeline: []outage.Tick{{Seconds: 1, Counts: outage.Counts{Numbers: 100}}, {Seconds: 2, Cut: true, Counts: counts}},
		}
	}
	r := &compare.Result{
		Options: o,
		Method:  compare.Method{Processes: min(o.Processes, compare.MaxSimulated), Repeats: 3, Rounds: 7, Window: time.Second, OfferedRate: 1250, LatencyCalls: 1000, ArrivalRate: min(o.Rate, compare.HighRate), TieMargin: 0.05},
		Server:  scratch.Server{Engine: scratch.MySQL, Version: "8.4.0", Durable: true, BufferPoolBytes: 128 << 20},
		Pressure: rows(append(list{contender.Ticket, leaf.At(1000), leaf.At(100_000), one.At(1000), one.At(100_000),
			contender.Snowflake, contender.Series, contender.UUID4Binary, contender.UUID7}, steps...), costs...),
		Scaling:   rows(list{segments.At(100), segments.At(100), leaf.At(100), leaf.At(100), contender.Ticket, contender.Ticket}, costs...),
		Heartbeat: rows(list{contender.Adaptive}, compare.HeartbeatStatements, compare.HeartbeatCommits, compare.CheckStatements),
		Latency:   rows(list{contender.Ticket, one.At(100), segments.At(100)}, compare.P50, compare.P99, compare.P999, compare.MaxLatency),
		Inserts: rows(list{contender.AutoIncrement, contender.Ticket, contender.NoCache, advised, contender.Snowflake,
			contender.Order, contender.Series, contender.Gapless, contender.AutoIncrement.AsControl()}, compare.RowsPerSecond, compare.Statements, compare.Commits),
		Indexes: rows(list{contender.AutoIncrement, segments.At(10), advised, contender.Snowflake, contender.UUID4Text, contender.UUID4Binary, contender.UUID7},
			compare.PrimaryBytes, compare.SecondaryBytes, compare.AllocatedBytes, compare.DiskReads, compare.RowsPerSecond),
		SmallPoolServer: &scratch.Server{Engine: scratch.MySQL, Version: "8.4.0", BufferPoolBytes: 8 << 20},
		SmallPool: rows(list{contender.AutoIncrement, advised, contender.Snowflake, contender.UUID4Text, contender.UUID4Binary, contender.UUID7},
			compare.RowsPerSecond, compare.PagesRead, compare.TableBytes),
		Shards: rows(list{contender.AutoIncrement, advised, contender.Snowflake.Per(compare.LowRate), contender.SnowflakeFromZero.Per(compare.LowRate),
			contender.VestaPeak.Per(compare.LowRate), contender.UUID4Binary}, few.Collisions, few.ByModulo, few.ByHash, many.Collisions, many.ByModulo, many.ByHash),
		Price:  rows(steps, compare.LostPerRestart, compare.OutOfOrder, compare.FurthestBehind, compare.RiddenOut),
		Order:  rows(list{contender.Snowflake, contender.UUID7, advised}, compare.OutOfOrder, compare.SecondsBehind),
		Outage: rows(list{contender.WithFallback(sequence.FallbackSnowflake), contender.WithFallback(sequence.FallbackNone)}, compare.Numbers),
		Rehearsals: []outage.Result{
			rehearsal(sequence.FallbackSnowflake, outage.Counts{Snowflakes: 70}), rehearsal(sequence.FallbackNone, outage.Counts{FailedCalls: 80}),
		},
	}
	for _, ranked := range []compare.Rows{r.Inserts[1:8], r.SmallPool[1:], r.Latency[:2], r.Scaling[1:2]} {
		for i := range ranked {
			ranked[i].Verdict = []compare.Verdict{compare.Faster, compare.Slower, compare.TooNoisy, compare.Level}[i%4]
		}
	}
	r.Inserts[8].Figures[compare.Noise] = compare.Figure{Median: 12, Min: 3, Max: 41, Runs: 7}
	r.Advise()
	return r
}

func lose(all compare.Rows, metric compare.Metric, reason string) {
	for _, row := range all {
		row.Figures[metric] = compare.Figure{Missing: reason}
	}
}

func terminal(t *testing.T, r *compare.Result) string {
	t.Helper()
	var out strings.Builder
	require.NoError(t, Terminal(&out, r))
	return out.String()
}

// prose is the terminal's report with its line breaks and padding taken out.
func prose(t *testing.T, r *compare.Result) string {
	t.Helper()
	return strings.Join(strings.Fields(terminal(t, r)), " ")
}
