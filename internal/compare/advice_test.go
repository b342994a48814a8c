package compare

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"

	"github.com/idalloc/idalloc/internal/compare/contender"
	"github.com/idalloc/idalloc/internal/sequence"
)

func rowOf(c contender.Contender, metric Metric, value float64) Row {
	return Row{Contender: c.Name, Step: c.Step, Figures: map[Metric]Figure{metric: exactly(value)}}
}

func TestAdvisedStep(t *testing.T) {
	for name, c := range map[string]struct {
		options Options
		step    int64
	}{
		"the defaults":                {Defaults(false), 1_000_000},
		"the rate is shared":          {Options{Rate: 10_000, Processes: 100, Outage: 10 * time.Minute}, 100_000},
		"nine tenths are just enough": {Options{Rate: 10, Processes: 1, Outage: 90 * time.Second}, 1_000},
		"a second more is not":        {Options{Rate: 10, Processes: 1, Outage: 91 * time.Second}, 2_000},
		"no outage still buffers":     {Options{Rate: 400, Processes: 1}, 5_000},
		"a trickle still buffers":     {Options{Rate: 1, Processes: MaxProcesses}, 10},
		"past the largest step":       {Options{Rate: MaxRate, Processes: 1, Outage: maxOutage}, sequence.StepLimit},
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
		assert.InDelta(t, 1.75, float64(a.Step)/(o.ProcessRate()*float64(a.Cover)), 0.76)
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
