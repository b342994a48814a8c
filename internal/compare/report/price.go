package report

import (
	"fmt"

	"github.com/idalloc/idalloc/internal/compare"
	"github.com/idalloc/idalloc/internal/compare/contender"
)

func price(r *compare.Result) section {
	rate := number(r.Options.ProcessRate())
	lost := column{metric: compare.LostPerRestart, title: "IDs lost\nper restart", format: whole[float64], asRange: true}
	late := column{metric: compare.OutOfOrder, title: "Rows out\nof order", format: share}
	behind := column{metric: compare.FurthestBehind, title: "Furthest\nbehind, IDs", format: whole[float64]}
	riddenOut := column{metric: compare.RiddenOut, title: "Outage\nridden out", format: span, asRange: true}
	s := section{
		Title: "The price of a large step",
		Method: fmt.Sprintf("A process was restarted, or cut off, at three points in a segment. The IDs that it still served after the cut are shown as time at %s IDs a second. "+
			"For order, in one run, the rows were dealt at random to %s; a row is out of order if an earlier one has a higher ID.", rate, processes(r.Method.Processes)),
		table:   table{name: "price", rows: r.Price, columns: []column{lost, late, behind, riddenOut}},
		Remarks: []string{"These steps are fixed, so a process holds one or two segments. A cover can make it hold more: the advice says what a process then loses and rides out."},
	}
	facts, steps := &lookup{rows: r.Price}, stepsOf(r)
	text := func(c column) string {
		return c.cell(facts.figure(contender.Segments.At(steps.quoted), c.metric)).String()
	}
	s.add(chart{
		Name: "price", Title: "What a fixed step costs and buys", measure: "IDs, or seconds (log scale). At step 1 there is no buffer",
		Caption: fmt.Sprintf("At %s, with no cover, a restart lost %s IDs and %s of rows were out of order, by up to %s IDs. The buffers rode out %s of outage.",
			steps.name, text(lost), text(late), text(behind), text(riddenOut)),
		across: steps.title(),
		plot: logLines(steps.axis, short, steps.line(r.Price, behind, "Furthest behind, IDs", pink),
			steps.line(r.Price, lost, "IDs lost per restart", red), steps.line(r.Price, riddenOut, "Outage ridden out", green)),
	}, facts)
	return s
}
