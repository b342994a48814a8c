package report

import (
	"fmt"
	"slices"

	"github.com/idalloc/idalloc/internal/compare"
	"github.com/idalloc/idalloc/internal/compare/contender"
)

func order(r *compare.Result) section {
	ours := r.Options.AdvisedSegments()
	s := section{
		Title: "Order across processes",
		Method: fmt.Sprintf("Rows arrived at random moments, and were dealt at random to %s. A row is out of order if an earlier one has a higher ID, "+
			"and it is behind by the time since the first such row. Keys that hold a time were made at %s rows a second, on simulated clocks up to %s apart.",
			processes(r.Method.Processes), whole(r.Method.ArrivalRate), duration(contender.ClockSpread)),
		table: table{name: "order", rows: r.Order, columns: []column{
			{metric: compare.OutOfOrder, title: "Rows out\nof order", format: share},
			{metric: compare.SecondsBehind, title: "Furthest\nbehind", format: span},
		}},
		Remarks: []string{
			fmt.Sprintf("Segments were drawn at step %s, on a clock set so that each lasted as long as one of the advised step does at your rate. "+
				"The load was even. A process with less than its share falls further behind.", whole(compare.DefaultStep)),
			"Real clocks that are further apart put snowflake and UUIDv7 that much further behind.",
		},
	}
	facts := &lookup{rows: r.Order}
	each := func(format func(float64) string, metric compare.Metric) string {
		return fmt.Sprintf("%s with segments at step %s, %s with snowflake and %s with UUIDv7.",
			facts.as(format, ours, metric), whole(ours.Step), facts.as(format, contender.Snowflake, metric), facts.as(format, contender.UUID7, metric))
	}
	with := ", with " + processes(r.Method.Processes) + whiskers
	s.add(chart{
		Name: "order-share", Title: "Rows out of order", measure: "Share of all rows" + with,
		Caption: "The share of rows out of order was " + each(share, compare.OutOfOrder),
		plot:    bars(labels(r.Order, label), barScale{}, barsOf(r.Order, compare.OutOfOrder, share, "", blue)),
	}, facts)
	s.add(chart{
		Name: "order-delay", Title: "How far out of order", measure: "The furthest that a row was behind (log scale)" + with,
		Caption: "Rows were behind by up to " + each(span, compare.SecondsBehind),
		plot:    bars(labels(r.Order, label), barScale{base: 10, label: span}, barsOf(r.Order, compare.SecondsBehind, span, "", pink)),
	}, facts)
	return s
}

// inOrder is the case for snowflake, which holds only if segments were further behind in every run.
func (e evidence) inOrder() []reason {
	ours, flake := e.Options.AdvisedSegments(), contender.Snowflake
	return slices.Concat(
		e.from("order-share", e.Order, func(f *lookup) string {
			return fmt.Sprintf("%s of rows were out of order, against %s with segments at step %s.",
				f.as(share, flake, compare.OutOfOrder), f.as(share, ours, compare.OutOfOrder), whole(ours.Step))
		}),
		e.from("order-delay", e.Order, func(f *lookup) string {
			segments := f.figure(ours, compare.SecondsBehind)
			if segments.Max == 0 {
				return "With " + processes(e.Method.Processes) + ", no row of segments was behind, so they keep order as well."
			}
			conclusion := "this run shows no gain over segments"
			if segments.Min > f.figure(flake, compare.SecondsBehind).Max {
				conclusion = "segments fall further behind"
			}
			return fmt.Sprintf("They were behind by up to %s, against %s: %s.", f.as(span, flake, compare.SecondsBehind), ranged(segments, span), conclusion)
		}))
}
