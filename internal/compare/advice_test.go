package compare

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"

	"github.com/idalloc/idalloc/internal/compare/contender"
	"github.com/idalloc/idalloc/internal/sequence"
	_ "github.com/idalloc/idalloc/internal/testkit/seeded"
)

func rowOf(c contender.Contender, metric Metric, value float64) Row {
	return Row{Contender: c.Name, Step: c.Step, Figures: map[Metric]Figure{metric: exactly(value)}}
}

func advise(r *Result) Advice {
	r.Advise()
	return r.Advice
}

func TestAdvisedStep(t *testing.T) {
	for name, c := range map[string]struct {
		options Options
		step    int64
	}{
		"the defaults":                 {Defaults(false), 1_000_000},
		"the rate is shared":           {Options{Rate: 10_000, Processes: 100, Outage: 10 * time.Minute}, 100_000},
		"nine tenths are just enough":  {Options{Rate: 10, Processes: 1, Outage: 90 * time.Second}, 1_000},
		"a second more is not":         {Options{Rate: 10, Processes: 1, Outage: 91 * time.Second}, 2_000},
		"no outage still buffers":      {Options{Rate: 400, Processes: 1}, 5_000},
		"never below the default step": {Options{Rate: 1, Processes: MaxProcesses}, 1_000},
		"past the largest step":        {Options{Rate: MaxRate, Processes: 1, Outage: maxOutage}, sequence.StepLimit},
	} {
		assert.Equal(t, c.step, advise(&Result{Options: c.options}).Step, name)
	}
}

func TestAdviceCoversTheOutageWithoutWaste(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		o := Options{
			Rate:      rapid.Int64Range(1_000, 1_000_000).Draw(t, "rate"),
			Processes: rapid.IntRange(1, 1_000).Draw(t, "processes"),
			Outage:    time.Duration(rapid.IntRange(10, 86_400).Draw(t, "seconds")) * time.Second,
		}
		a := advise(&Result{Options: o})
		assert.GreaterOrEqual(t, a.CoverSeconds/o.Outage.Seconds(), 1-1e-9)
		assert.LessOrEqual(t, float64(a.Cover), 1.2*o.Outage.Seconds())
		assert.InDelta(t, 1.75, float64(a.Step)/max(DefaultStep, o.ProcessRate()*float64(a.Cover)), 0.76)
		assert.InEpsilon(t, a.SegmentSeconds*o.ProcessRate(), a.SegmentSize, 0.051)
		assert.LessOrEqual(t, a.SegmentSize, a.Step)
	})
}

func TestAdviceCostsComeFromTheMeasuredStatements(t *testing.T) {
	r := &Result{
		Options: Options{Rate: 11_000, Processes: 110, Outage: 9 * time.Minute},
		// Two statements a reservation, as behind a proxy that adds one.
		Pressure:  Rows{rowOf(contender.Ticket, Statements, 3_000), rowOf(contender.Segments.At(10), Statements, 200)},
		Heartbeat: Rows{rowOf(contender.Adaptive, HeartbeatStatements, 4)},
	}
	r.Heartbeat[0].Figures[CheckStatements] = exactly(3)
	a := advise(r)
	assert.Equal(t, "UPDATE id_alloc SET cover = 600, max_step = 100000 WHERE biz_tag = 'orders';", a.SQL)
	assert.InDelta(t, 540, a.CoverSeconds, 1e-9)
	assert.InDelta(t, 60, a.SegmentSeconds, 1e-9)
	assert.InDelta(t, 600, a.LongestHeldSeconds, 1e-9)
	assert.EqualValues(t, 60_000, a.MostLostPerRestart)
	assert.InDelta(t, 110.0/60*2+2*4+110.0/300*3, a.StatementsPerSecond.Median, 1e-9) // reservations, heartbeats and checks a second
	assert.InDelta(t, 33_000, a.TicketStatementsPerSecond.Median, 1e-9)

	r.Heartbeat = nil
	a = advise(r)
	assert.NotEmpty(t, a.StatementsPerSecond.Missing)
	assert.NotEmpty(t, a.TicketStatementsPerSecond.Missing)
}

func TestASchemeThatCannotReachTheRateIsRuledOut(t *testing.T) {
	speed := func(c contender.Contender, value float64) Rows { return Rows{rowOf(c, IDsPerSecond, value)} }
	inserts := func(c contender.Contender, value float64) Rows { return Rows{rowOf(c, RowsPerSecond, value)} }
	for name, c := range map[string]struct {
		rate   int64
		result Result
		want   Outcome
	}{
		"far short":                        {2_000_000, Result{Pressure: speed(contender.Gapless, 57)}, RuledOut},
		"short within the leeway":          {100, Result{Pressure: speed(contender.Gapless, 57)}, NotShown},
		"fast enough":                      {50, Result{Pressure: speed(contender.Gapless, 57)}, Reached},
		"its better experiment counts":     {200, Result{Pressure: speed(contender.Gapless, 57), Inserts: inserts(contender.Gapless, 222)}, Reached},
		"ORDER by its inserts alone":       {2_000_000, Result{Inserts: inserts(contender.Order, 57)}, RuledOut},
		"more callers might share commits": {500, Result{Inserts: inserts(contender.Order, 57)}, NotShown},
		"more connections might load it":   {100_000, Result{Indexes: inserts(contender.AutoIncrement, 30_000)}, NotShown},
		"not even those":                   {2_000_000, Result{Indexes: inserts(contender.AutoIncrement, 30_000)}, RuledOut},
		"more machines might make them":    {40_000_000, Result{Pressure: speed(contender.UUID7, 5e6)}, NotShown},
		"one process needs too many":       {800_000_000, Result{Pressure: speed(contender.UUID7, 5e6)}, RuledOut},
		"a burst beyond the layout":        {40_000_000, Result{Pressure: speed(contender.Snowflake, 50e6)}, RuledOut},
		"segments at the largest step":     {2_000_000, Result{Pressure: speed(contender.Segments.At(1_000_000), 80e6)}, Reached},
	} {
		c.result.Options = Options{Rate: c.rate, Processes: 8, Outage: time.Hour}
		c.result.Advise()
		if assert.Len(t, c.result.Reach, 1, name) {
			assert.Equal(t, c.want, c.result.Reach[0].Outcome, name)
		}
	}
	// Slow inserts with segments are the table's limit, not the scheme's.
	assert.Empty(t, (&Result{Options: Defaults(false), Inserts: inserts(Defaults(false).AdvisedSegments(), 57)}).reaches())
}
