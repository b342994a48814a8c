package report

import (
	"fmt"

	"github.com/idalloc/idalloc/internal/compare"
	"github.com/idalloc/idalloc/internal/sequence"
)

type advice struct {
	Summary, Lead, SQL string
	Costs              []fact
	Remark             string
}

func advise(r *compare.Result) advice {
	a, o := r.Advice, r.Options
	load := fmt.Sprintf("each process reserves once in %s. The count of statements is missing: %s.", span(a.SegmentSeconds), a.StatementsPerSecond.Missing)
	if a.StatementsPerSecond.Missing == "" {
		load = fmt.Sprintf("%s statements a second in all, heartbeats included. A ticket table would need %s.",
			number(a.StatementsPerSecond.Median), number(a.TicketStatementsPerSecond.Median))
	}
	cover := "a running process has numbers for at least " + span(a.CoverSeconds)
	if a.CoverSeconds < o.Outage.Seconds() {
		cover += ", which is less than you asked for, but no step is larger"
	}
	order := "IDs of different processes are not in order of time. A number may be used " + span(a.LongestHeldSeconds) + " after it was reserved."
	if o.Processes == 1 {
		order = "one process hands out its numbers in order."
	}
	summary := fmt.Sprintf("For %s IDs a second from %s, and an outage of %s to ride out, set the step to %s.",
		whole(o.Rate), processes(o.Processes), duration(o.Outage), whole(a.Step))
	text := advice{
		Summary: summary,
		Lead:    summary + " For a sequence named orders:",
		SQL:     a.SQL,
		Costs: []fact{
			{"Load", load},
			{"Outage", cover + ". After that it serves snowflake IDs, if the sequence falls back."},
			{"Gaps", "each restart of a process skips up to " + whole(a.MostLostPerRestart) + " numbers."},
			{"Order", order},
		},
		Remark: "These follow from --rate, --processes and --outage, with the load spread evenly. If one database holds all rows " +
			"and nothing needs an ID before its INSERT, AUTO_INCREMENT is simpler and costs no statement at all.",
	}
	row := sequence.NewRow("")
	row.Step, row.MaxStep = a.Step, a.Step
	if row.GapIsSmall() || float64(a.MostLostPerRestart)*float64(o.Processes) > float64(row.Gap()) {
		text.Costs = append(text.Costs, fact{"Failover", "at this step, a promoted replica could lack more than the default failover_gap of " +
			whole(row.Gap()) + " numbers, and repeat IDs. Raise failover_gap, or ask for a shorter --outage."})
	}
	return text
}
