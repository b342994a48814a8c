package report

import (
	"fmt"
	"strings"

	"github.com/idalloc/idalloc/internal/compare"
	"github.com/idalloc/idalloc/internal/compare/contender"
)

// reachChart sets each scheme's speed against the workload's rate. It has no name if no speed was measured.
func reachChart(r *compare.Result) chart {
	if len(r.Reach) == 0 {
		return chart{}
	}
	speeds := series{color: blue}
	var names, ruledOut []string
	for _, reach := range r.Reach {
		name := strings.TrimSuffix(reach.Title, ", two buffers")
		if reach.Outcome == compare.RuledOut {
			ruledOut = append(ruledOut, name)
		}
		if condition := conditionOf(reach); condition != "" {
			name += ", " + condition
		}
		names = append(names, name)
		speeds.figures = append(speeds.figures, reach.IDsPerSecond)
		speeds.texts = append(speeds.texts, ranged(reach.IDsPerSecond, number)+": "+string(reach.Outcome))
	}
	caption := fmt.Sprintf("At %s IDs a second, nothing that was measured is ruled out.", whole(r.Options.Rate))
	if len(ruledOut) > 0 {
		caption = fmt.Sprintf("Ruled out on this server at %s IDs a second: %s.", whole(r.Options.Rate), strings.Join(ruledOut, "; "))
	}
	return chart{
		Name: "rate", Title: "Speed against your rate",
		measure: fmt.Sprintf("IDs a second (log scale). The red mark is your %s, of which each process needs %s%s", whole(r.Options.Rate), number(r.Options.ProcessRate()), whiskers),
		Caption: caption + fmt.Sprintf(" That takes a rate of over %d times a scheme's fastest run. For a scheme that makes its IDs in the process, one process's share counts. "+
			"AUTO_INCREMENT loaded over one connection, and is allowed for as if each of %d did as much.", compare.Leeway, compare.MaxSimulated),
		plot: bars(names, barScale{base: 10, label: short, mark: float64(r.Options.Rate)}, speeds),
	}
}

func conditionOf(reach compare.Reach) string {
	switch {
	case reach.Step > 0:
		return "step " + whole(reach.Step)
	case reach.ProcessLimit > 0:
		return "at most " + number(reach.ProcessLimit) + " a process"
	}
	return reach.Condition
}

// reach returns whether a scheme is ruled out, and the reason that says how it stands against the rate.
func (e evidence) reach(c contender.Contender) (ruledOut bool, _ []reason) {
	for _, reach := range e.Reach {
		if reach.Contender != c.Name {
			continue
		}
		made := "It made " + ranged(reach.IDsPerSecond, number) + " IDs a second"
		switch {
		case reach.Step > 0 && reach.Step < e.Advice.SegmentSize:
			made += " at step " + whole(reach.Step) + ", the largest that is timed"
		case reach.Step > 0:
			made += " at step " + whole(reach.Step)
		case reach.Condition != "":
			made += " with " + reach.Condition
		}
		rate := whole(e.Options.Rate)
		text := made + ", so it is not shown to reach your " + rate + "."
		switch {
		case reach.Outcome == compare.Reached:
			text = made + ", which reaches your " + rate + "."
		case reach.Outcome != compare.RuledOut:
		case !reach.InProcess:
			text = made + ", and you need " + rate + ": ruled out on this server."
		case reach.ProcessLimit > 0 && reach.ProcessLimit < e.Options.ProcessRate():
			text = fmt.Sprintf("Its layout holds %s IDs a second in a process, and each needs %s: ruled out.", number(reach.ProcessLimit), number(e.Options.ProcessRate()))
		default:
			text = made + ", and each process needs " + number(e.Options.ProcessRate()) + ": ruled out on this machine."
		}
		return reach.Outcome == compare.RuledOut, []reason{{text, e.charts["rate"]}}
	}
	return false, nil
}
