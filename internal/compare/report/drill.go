package report

import (
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/idalloc/idalloc/internal/compare/outage"
	"github.com/idalloc/idalloc/internal/compare/scratch"
)

const (
	barWidth    = 20
	drillLayout = "%5s  %-4s  %-20s  %7s  %9s  %6s  %s\n"
)

// Drill shows a rehearsal as it happens. Write errors surface at Verdict.
type Drill struct {
	out  io.Writer
	plan outage.Plan
	err  error
}

// NewDrill introduces the rehearsal.
func NewDrill(out io.Writer, server scratch.Server, plan outage.Plan) *Drill {
	d := &Drill{out: out, plan: plan}
	where := "scratch tables in " + server.String()
	if server.Engine == scratch.SQLite {
		where = "a temporary SQLite file (--dsn runs it on your MySQL)"
	}
	d.printf("An outage, rehearsed on %s.\n%s draw %s IDs a second in all, at step %s. The fallback is %s.\n\n",
		where, processes(plan.Processes), whole(plan.Processes*plan.ProcessRate), whole(plan.Step), plan.Fallback)
	d.printf(drillLayout, "Time", "Link", "", "Numbers", "Snowflake", "Failed", "Process 1 got")
	return d
}

func (d *Drill) printf(format string, args ...any) {
	if d.err == nil {
		_, d.err = fmt.Fprintf(d.out, format, args...)
	}
}

// Tick prints one line, and announces the cut and the return.
func (d *Drill) Tick(tick outage.Tick) {
	state, latest := "up", "none"
	if tick.Cut {
		state = "CUT"
	}
	if tick.LastID != 0 {
		latest = integer(tick.LastID)
	}
	d.printf(drillLayout, span(tick.Seconds), state, bar(tick.Counts), whole(tick.Numbers), whole(tick.Snowflakes), whole(tick.FailedCalls), latest)
	switch tick.Seconds {
	case d.plan.Before.Seconds():
		d.printf("%7s── the drill cuts its own link to the database ──\n", "")
	case (d.plan.Before + d.plan.Down).Seconds():
		d.printf("%7s── the link is back ──\n", "")
	}
}

// bar shows the shares of numbers (█), snowflake IDs (░) and failures (x).
func bar(c outage.Counts) string {
	total := float64(c.Numbers + c.Snowflakes + c.FailedCalls)
	if total == 0 {
		return ""
	}
	cells := func(calls int64) int { return int(math.Round(barWidth * float64(calls) / total)) }
	numbers, served := cells(c.Numbers), cells(c.Numbers+c.Snowflakes)
	return strings.Repeat("█", numbers) + strings.Repeat("░", served-numbers) + strings.Repeat("x", barWidth-served)
}

// Verdict sums the rehearsal up.
func (d *Drill) Verdict(r outage.Result) error {
	verdict := "PASS"
	if r.Err() != nil {
		verdict = "FAIL"
	}
	d.printf("\n%s\nThe slowest call took %s.\n", course(r), millis(r.LongestStallMS))
	d.printf("%s: %s numbers, %s snowflake IDs, %s failed calls, %s duplicates.\n",
		verdict, whole(r.Numbers), whole(r.Snowflakes), whole(r.FailedCalls), whole(r.Duplicates))
	return d.err
}
