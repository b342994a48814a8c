package report

import (
	"fmt"

	"github.com/idalloc/idalloc/internal/compare"
	"github.com/idalloc/idalloc/internal/sequence"
)

// advice opens the report.
type advice struct {
	Picks []pick
	// Rate sets the schemes against the workload's rate. It has no name if no speed was measured.
	Rate      chart
	Lead, SQL string
	Costs     []cost
	// Chart sets the advised cover beside its neighbours.
	Chart  chart
	Remark string
}

// cost is one consequence of the advised cover. Its chart has no name if none shows it.
type cost struct {
	fact
	Chart chart
}

func advise(r *compare.Result, sections []section) advice {
	steps, rate := coverChart(r), reachChart(r)
	drawn := map[string]chart{steps.Name: steps, rate.Name: rate}
	for _, s := range sections {
		for _, c := range s.Charts {
			drawn[c.Name] = c
		}
	}
	a, o := r.Advice, r.Options
	load := fmt.Sprintf("each process reserves once in %s. The count of statements is missing: %s.", span(a.SegmentSeconds), a.StatementsPerSecond.Missing)
	if a.StatementsPerSecond.Missing == "" {
		load = loadOf(a)
	}
	cover := "a running process has numbers for at least " + span(a.CoverSeconds)
	if a.CoverSeconds < o.Outage.Seconds() {
		cover += ", which is less than you asked for, but no max_step is larger"
	}
	order := "IDs of different processes are not in order of time. A number may be used " + span(a.LongestHeldSeconds) + " after it was reserved."
	if o.Processes == 1 {
		order = "one process hands out its numbers in order."
	}
	text := advice{
		Picks: evidence{r, drawn}.picks(),
		Rate:  rate,
		Lead: fmt.Sprintf("With segments, for %s IDs a second from %s and an outage of %s to ride out, set cover to %s and max_step to %s. "+
			"Each process then reserves about %s numbers at a time, which the charts call the advised step. For a sequence named orders:",
			whole(o.Rate), processes(o.Processes), duration(o.Outage), span(float64(a.Cover)), whole(a.Step), whole(a.SegmentSize)),
		SQL: a.SQL,
		Costs: []cost{
			{fact{"Outage", cover + ". After that it serves snowflake IDs, if the sequence falls back."}, steps},
			{fact{"Load", load}, steps},
			{fact{"Gaps", "each restart of a process skips up to " + whole(a.MostLostPerRestart) + " numbers."}, steps},
			{fact{"Order", order}, steps},
		},
		Chart:  steps,
		Remark: "These follow from --rate, --processes and --outage, with the load spread evenly.",
	}
	row := sequence.NewRow("")
	if a.Cover <= row.Cover && a.Step <= row.MaxStep {
		text.Remark += " A new sequence needs no change: its default cover is an hour. Lower that only for narrower gaps."
	}
	row.MaxStep = a.Step
	if row.GapIsSmall() || float64(a.MostLostPerRestart)*float64(o.Processes) > float64(row.Gap()) {
		text.Costs = append(text.Costs, cost{fact: fact{"Failover", "at this max_step, a promoted replica could lack more than the default failover_gap of " +
			whole(row.Gap()) + " numbers, and repeat IDs. Raise failover_gap, or ask for a shorter --outage."}})
	}
	return text
}

func loadOf(a compare.Advice) string {
	return fmt.Sprintf("%s statements a second in all, heartbeats included. A ticket table would need %s.",
		number(a.StatementsPerSecond.Median), number(a.TicketStatementsPerSecond.Median))
}

// coverChart is worked out from the workload, so it holds the advised cover even where that is too large to measure.
func coverChart(r *compare.Result) chart {
	a := r.Advice
	across := axis{label: span, mark: float64(a.Cover)}
	var costs []compare.Advice
	for _, seconds := range []int64{a.Cover / 100, a.Cover / 10, a.Cover, a.Cover * 10} {
		if seconds > 0 {
			across.ticks, costs = append(across.ticks, float64(seconds)), append(costs, r.CostOf(seconds))
		}
	}
	line := func(name, color string, format func(float64) string, value func(compare.Advice) float64) series {
		s := series{name: name + ": " + format(value(a)), color: color, at: across.ticks}
		for _, cost := range costs {
			s.figures = append(s.figures, compare.Figure{Median: value(cost), Min: value(cost), Max: value(cost)})
		}
		return s
	}
	lines := []series{
		line("Most IDs lost per restart", red, whole[float64], func(a compare.Advice) float64 { return float64(a.MostLostPerRestart) }),
		line("Longest that a number is held", pink, span, func(a compare.Advice) float64 { return a.LongestHeldSeconds }),
		line("Outage covered", green, span, func(a compare.Advice) float64 { return a.CoverSeconds }),
		line("Time between reservations", sky, span, func(a compare.Advice) float64 { return a.SegmentSeconds }),
	}
	if a.StatementsPerSecond.Missing == "" {
		lines = append(lines,
			line("Statements a second", blue, number, func(a compare.Advice) float64 { return a.StatementsPerSecond.Median }),
			line("Statements with a ticket table", grey, number, func(a compare.Advice) float64 { return a.TicketStatementsPerSecond.Median }))
	}
	longer := costs[len(costs)-1]
	return chart{
		Name: "advised-step", Title: "The cover for this workload",
		measure: "IDs, seconds or statements (log scale), worked out from the workload. The legend has the values at the advised cover",
		Caption: fmt.Sprintf("A cover of %s rides out an outage of %s, and a restart loses up to %s IDs. With ten times the cover, those are %s and %s.",
			span(float64(a.Cover)), span(a.CoverSeconds), whole(a.MostLostPerRestart), span(longer.CoverSeconds), whole(longer.MostLostPerRestart)),
		across: "Cover (log scale). The upright line is the advised one",
		plot:   logLines(across, short, lines...),
	}
}
