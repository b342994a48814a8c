package report

import (
	"fmt"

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
		table: table{name: "latency", rows: r.Latency, columns: columns},
	}
	one, two := contender.OneBuffer.At(compare.LatencyStep), contender.Segments.At(compare.LatencyStep)
	var percentiles []string
	lines := []series{{name: fmt.Sprint("Two buffers, step ", two.Step), color: blue}, {name: fmt.Sprint("One buffer, step ", one.Step), color: sky}, {name: contender.Ticket.Title, color: grey}}
	for _, c := range columns {
		percentiles = append(percentiles, c.title)
		for i, entrant := range []contender.Contender{two, one, contender.Ticket} {
			figure, _ := r.Latency.Figure(entrant, c.metric) // a log scale leaves zeros out
			lines[i].figures = append(lines[i].figures, figure)
		}
	}
	facts := &lookup{rows: r.Latency}
	withOne, withTwo := facts.figure(one, compare.P99), facts.figure(two, compare.P99)
	s.add(chart{
		Name: "latency", Title: "One buffer against two", measure: "Time that a call took (log scale)",
		Caption: fmt.Sprintf("At %s calls a second and step %d, 99 calls in 100 took at most %s with one buffer and %s with two%s.",
			whole(r.Method.OfferedRate), compare.LatencyStep, withSpread(withOne, micros), withSpread(withTwo, micros), tieRemark(r.Method, withOne, withTwo)),
		across: "Percentile",
		plot:   logLines(percentiles, micros, lines...),
	}, facts)
	return s
}
