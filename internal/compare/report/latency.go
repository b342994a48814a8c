package report

import (
	"fmt"
	"math"

	"github.com/idalloc/idalloc/internal/compare"
	"github.com/idalloc/idalloc/internal/compare/contender"
	"github.com/idalloc/idalloc/internal/compare/scratch"
)

func latency(r *compare.Result) section {
	delay := "no network delay added (see --rtt)"
	if r.Options.RTT > 0 {
		delay = duration(r.Options.RTT) + " added to each round trip"
	}
	columns := []column{
		{metric: compare.P50, title: "p50", format: micros},
		{metric: compare.P99, title: "p99", format: micros},
		{metric: compare.P999, title: "p99.9", format: micros},
		{metric: compare.MaxLatency, title: "Max", format: micros},
	}
	s := section{
		Title: "Latency of one call",
		Method: fmt.Sprintf("One process was offered %s calls a run at %s a second, whether or not earlier calls had returned, with %s. "+
			"Times include waiting in line, which the ticket table's calls do for %d connections.",
			whole(r.Method.LatencyCalls), whole(r.Method.OfferedRate), delay, scratch.PoolSize),
		table:   table{name: "latency", rows: r.Latency, columns: []column{columns[1], verdictColumn("two buffers,\nstep " + whole(compare.LatencyStep)), columns[0], columns[2], columns[3]}},
		Remarks: []string{"The verdicts are on p99 alone. At a step above 100, fewer than 1 call in 100 meets a refill, so its cost shows only in p99.9 and the maximum."},
	}
	one, two := contender.OneBuffer.At(compare.LatencyStep), contender.Segments.At(compare.LatencyStep)
	across := axis{label: func(tick float64) string { return columns[int(math.Round(math.Log10(tick)))].title }}
	lines := []series{{name: fmt.Sprint("Two buffers, step ", two.Step), color: blue}, {name: fmt.Sprint("One buffer, step ", one.Step), color: sky}, {name: contender.Ticket.Title, color: grey}}
	for n, c := range columns {
		across.ticks = append(across.ticks, math.Pow10(n)) // which spaces the percentiles evenly
		for i, entrant := range []contender.Contender{two, one, contender.Ticket} {
			figure, _ := r.Latency.Figure(entrant, c.metric) // a log scale leaves zeros out
			lines[i].figures, lines[i].at = append(lines[i].figures, figure), across.ticks
		}
	}
	facts := &lookup{rows: r.Latency}
	s.add(chart{
		Name: "latency", Title: "One buffer against two", measure: "Time that a call took (log scale)" + whiskers,
		Caption: fmt.Sprintf("At %s calls a second and step %d, 99 calls in 100 took at most %s with one buffer, against %s with two: %s. %s",
			whole(r.Method.OfferedRate), compare.LatencyStep, facts.as(micros, one, compare.P99), facts.as(micros, two, compare.P99),
			r.Latency.Row(one).Verdict, noiseRemark(r.Method, r.Latency)),
		across: "Percentile",
		plot:   logLines(across, micros, lines...),
	}, facts)
	return s
}
