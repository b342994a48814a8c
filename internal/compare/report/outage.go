package report

import (
	"fmt"
	"math"

	"github.com/idalloc/idalloc/internal/compare"
	"github.com/idalloc/idalloc/internal/compare/outage"
	"github.com/idalloc/idalloc/internal/sequence"
)

func outages(r *compare.Result) section {
	plan := r.Rehearsals[0].Plan
	s := section{
		Title: "An outage",
		Method: fmt.Sprintf("%s made %s calls a second each. After %s their connections were closed and refused for %s. "+
			"Recovery runs from the link's return until all were back on numbers.",
			processes(plan.Processes), whole(plan.ProcessRate), duration(plan.Before), duration(plan.Down)),
		table: table{name: "outage", rows: r.Outage, columns: []column{
			{metric: compare.Numbers, title: "Numbers", format: whole[float64]},
			{metric: compare.Snowflakes, title: "Snowflake\nIDs", format: whole[float64]},
			{metric: compare.FailedCalls, title: "Failed\ncalls", format: whole[float64]},
			{metric: compare.LongestStallMS, title: "Longest\nstall", format: millis},
			{metric: compare.RecoverySeconds, title: "Time to\nrecover", format: span},
			{metric: compare.Duplicates, title: "Duplicates", format: whole[float64]},
		}},
		Remarks: []string{"The runs went side by side, each on its own sequence and connections. The charts and their sentences are of the first."},
	}
	for _, rehearsal := range r.Rehearsals {
		s.add(timeline(rehearsal), &lookup{})
	}
	return s
}

func timelineName(r outage.Result) (name, with string) {
	if r.Plan.Fallback == sequence.FallbackNone {
		return "outage-no-fallback", "without the fallback"
	}
	return "outage-fallback", "with the fallback"
}

func timeline(r outage.Result) chart {
	name, with := timelineName(r)
	var seconds []string
	numbers := series{name: "Numbers: " + whole(r.Numbers), color: blue}
	snowflakes := series{name: "Snowflake IDs: " + whole(r.Snowflakes), color: green}
	failed := series{name: "Failed calls: " + whole(r.FailedCalls), color: red}
	// Eight labels fit on a phone, however long recovery took.
	labelEvery := math.Ceil(float64(len(r.Timeline)) * r.Plan.Tick.Seconds() / 8)
	for _, tick := range r.Timeline {
		rate := func(calls int64) compare.Figure {
			return compare.Figure{Median: float64(calls) / r.Plan.Tick.Seconds()}
		}
		label := ""
		if math.Mod(tick.Seconds, labelEvery) == 0 {
			label = whole(tick.Seconds)
		}
		seconds = append(seconds, label)
		numbers.figures = append(numbers.figures, rate(tick.Numbers))
		snowflakes.figures = append(snowflakes.figures, rate(tick.Snowflakes))
		failed.figures = append(failed.figures, rate(tick.FailedCalls))
	}
	return chart{
		Name: name, Title: "An outage " + with, measure: "Calls a second, by what they got. The legend has the totals",
		Caption: fmt.Sprintf("In one cut of %s %s, %s calls got a snowflake ID and %s failed. %s",
			duration(r.Plan.Down), with, whole(r.Snowflakes), whole(r.FailedCalls), course(r)),
		across: fmt.Sprintf("Seconds (the link is cut from %s to %s)", number(r.Plan.Before.Seconds()), number((r.Plan.Before + r.Plan.Down).Seconds())),
		plot:   stackedBars(seconds, numbers, snowflakes, failed),
	}
}

// course says how long the buffers held and when numbers came back.
func course(r outage.Result) string {
	held := "The buffers held throughout"
	if r.BufferedSeconds != nil {
		held = "The buffers held for " + span(*r.BufferedSeconds)
	}
	if r.RecoverySeconds == nil {
		return held + ", and numbers were not back " + duration(outage.RecoveryLimit) + " after the link was."
	}
	return held + ", and numbers were back " + span(*r.RecoverySeconds) + " after the link was."
}
