package report

import (
	"fmt"
	"slices"

	"github.com/idalloc/idalloc/internal/compare"
	"github.com/idalloc/idalloc/internal/sequence"
)

// advice opens the report.
type advice struct {
	Picks     []pick
	Lead, SQL string
	Costs     []cost
	// Chart sets the advised cover beside its neighbours.
	Chart  chart
	Remark string
}

// cost is one consequence of the advised cover. Its chart has no name if that experiment did not run.
type cost struct {
	fact
	Chart chart
}

func advise(r *compare.Result, sections []section) advice {
	drawn := map[string]chart{}
	for _, s := range sections {
		for _, c := range s.Charts {
			drawn[c.Name] = c
		}
	}
	a, o := r.Advice, r.Options
	load := fmt.Sprintf("each process reserves once in %s. The count of statements is missing: %s.", span(a.SegmentSeconds), a.StatementsPerSecond.Missing)
	if a.StatementsPerSecond.Missing == "" {
		load = fmt.Sprintf("%s statements a second in all, heartbeats included. A ticket table would need %s.",
			number(a.StatementsPerSecond.Median), number(a.TicketStatementsPerSecond.Median))
	}
	cover := "a running process has numbers for at least " + span(a.CoverSeconds)
	if a.CoverSeconds < o.Outage.Seconds() {
		cover += ", which is less than you asked for, but no max_step is larger"
	}
	order := "IDs of different processes are not in order of time. A number may be used " + span(a.LongestHeldSeconds) + " after it was reserved."
	if o.Processes == 1 {
		order = "one process hands out its numbers in order."
	}
	steps := coverChart(r)
	text := advice{
		Picks: evidence{r, drawn}.picks(),
		Lead: fmt.Sprintf("With segments, for %s IDs a second from %s and an outage of %s to ride out, set cover to %s and max_step to %s. For a sequence named orders:",
			whole(o.Rate), processes(o.Processes), duration(o.Outage), span(float64(a.Cover)), whole(a.Step)),
		SQL: a.SQL,
		Costs: []cost{
			{fact{"Outage", cover + ". After that it serves snowflake IDs, if the sequence falls back."}, steps},
			{fact{"Load", load}, drawn["load-by-step"]},
			{fact{"Gaps", "each restart of a process skips up to " + whole(a.MostLostPerRestart) + " numbers."}, steps},
			{fact{"Order", order}, drawn["price"]},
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

// coverChart is worked out from the workload, so it holds the advised cover even where that is too large to measure.
func coverChart(r *compare.Result) chart {
	lost, cover := series{name: "Most IDs lost per restart", color: red}, series{name: "Seconds of outage covered", color: green}
	asked, load := series{name: "Seconds asked for", color: grey}, series{name: "Statements a second", color: blue}
	var covers []string
	for _, seconds := range []int64{r.Advice.Cover / 100, r.Advice.Cover / 10, r.Advice.Cover, r.Advice.Cover * 10} {
		if seconds == 0 {
			continue
		}
		name := span(float64(seconds))
		if seconds == r.Advice.Cover {
			name = "[" + name + "]"
		}
		covers = append(covers, name)
		at := r.CostOf(seconds)
		lost.figures = append(lost.figures, compare.Figure{Median: float64(at.MostLostPerRestart)})
		cover.figures = append(cover.figures, compare.Figure{Median: at.CoverSeconds})
		asked.figures = append(asked.figures, compare.Figure{Median: r.Options.Outage.Seconds()})
		load.figures = append(load.figures, at.StatementsPerSecond)
	}
	lines := slices.DeleteFunc([]series{lost, cover, asked, load}, func(s series) bool { return s.figures[0].Median == 0 })
	return chart{
		Name: "advised-step", Title: "The cover for this workload", measure: "Worked out from the workload (log scale)",
		Caption: fmt.Sprintf("A cover of %s rides out an outage of %s. With a longer one, a restart loses that many more IDs.",
			span(float64(r.Advice.Cover)), span(r.Advice.CoverSeconds)),
		across: "Cover. The advised one is in brackets",
		plot:   logLines(covers, short, lines...),
	}
}
