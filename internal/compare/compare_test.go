package compare

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/internal/compare/contender"
	"github.com/idalloc/idalloc/internal/compare/ledger"
	"github.com/idalloc/idalloc/internal/compare/scratch"
)

func TestARowHidesNoBadRepeat(t *testing.T) {
	repeat := func(speed float64, commits scratch.Reading, duplicates, others int64) sample {
		return sample{map[Metric]scratch.Reading{IDsPerSecond: measured(speed), Commits: commits}, ledger.Tally{IDs: 10, Duplicates: duplicates}, others}
	}
	b := &bench{result: new(Result)}
	row := b.row(trial{contender: contender.Ticket}, []sample{
		repeat(90, measured(1), 0, 0), repeat(10, scratch.Reading{Missing: "no right"}, 2, 0), repeat(20, measured(1), 0, 7),
	})
	figures, err := json.Marshal(row.Figures)
	require.NoError(t, err)
	assert.JSONEq(t, `{
		"ids_per_second": {"median": 20, "min": 10, "max": 90, "runs": 3},
		"commits_per_1000": {"missing": "no right"},
		"duplicates": {"median": 2, "min": 2, "max": 2}
	}`, string(figures))
	assert.EqualValues(t, 7, row.OtherStatements)
	assert.Equal(t, ledger.Tally{IDs: 30, Duplicates: 2}, b.result.Checked)
}

func TestTheMedianOfTwoLiesBetweenThem(t *testing.T) {
	assert.Equal(t, Figure{Median: 3, Min: 2, Max: 4, Runs: 2}, summarize([]scratch.Reading{measured(4), measured(2)}))
}

func TestEveryTableThatTheAdviceQuotesHasTheAdvisedStep(t *testing.T) {
	for _, rate := range []int64{1, 2, 10_000, 2_000_000, MaxRate} {
		for _, processes := range []int{1, 8, 1_000} {
			o := Defaults(true)
			o.Rate, o.Processes = rate, processes
			b := &bench{Method: o.method(), options: o, db: new(scratch.DB), small: new(scratch.DB), result: new(Result)}
			step := (&Result{Options: o}).CostOf(advisedCover(o)).SegmentSize
			stages := []stage{b.inserts(), b.indexes(), b.smallPool(), b.shards(), b.order()}
			if step <= largestMeasuredStep {
				stages = append(stages, b.pressure(), b.price())
			}
			for _, s := range stages {
				rows := 0
				for _, trial := range s.trials {
					if trial.contender.Name == contender.Segments.Name && trial.contender.Step == step {
						rows++
					}
				}
				assert.Equal(t, 1, rows, "%s at %d a second from %d", s.title, rate, processes)
			}
		}
	}
}

func TestLatenessRunsFromTheFirstHigherKey(t *testing.T) {
	var keys []ledger.ID
	for _, n := range []int64{1, 10, 20, 11, 2, 21} {
		keys = append(keys, ledger.Int(n))
	}
	late, longest := lateness(keys, []time.Duration{0, 1, 5, 6, 9, 100})
	assert.Equal(t, 2, late)
	assert.EqualValues(t, 9-1, longest)
}

func TestOrderIsMeasuredInTheWorkloadsTime(t *testing.T) {
	measure := func(processes int) (*Result, Figure, Figure) {
		o := Defaults(true)
		o.Processes = processes
		b := onSQLite(t, o)
		require.NoError(t, b.run(t.Context(), []stage{b.order()}, func(float64, string) {}))
		b.result.Advise()
		return b.result, b.result.Order.Row(o.AdvisedSegments()).Figures[SecondsBehind], b.result.Order.Row(contender.Snowflake).Figures[SecondsBehind]
	}
	r, segments, snowflake := measure(4)
	assert.InDelta(t, 1.25, segments.Median/r.Advice.SegmentSeconds, 1)
	assert.Positive(t, snowflake.Min)
	assert.Less(t, snowflake.Max, (contender.ClockSpread + time.Millisecond).Seconds())

	r, _, _ = measure(1)
	for _, row := range r.Order {
		assert.Zero(t, row.Figures[OutOfOrder].Max, row.Title)
	}
}

func onSQLite(t *testing.T, o Options) *bench {
	db, err := scratch.Open(t.Context(), nil)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, db.Close()) })
	return &bench{Method: o.method(), options: o, db: db, result: &Result{Options: o}}
}
