package report

import (
	"fmt"

	"github.com/idalloc/idalloc/internal/compare"
)

func price(r *compare.Result) section {
	rate := number(r.Options.ProcessRate())
	s := section{
		Title: "The price of a large step",
		Method: fmt.Sprintf("A process was restarted, or cut off, at three points in a segment. The IDs that it still served after the cut are shown as time at %s IDs a second. "+
			"For order, each row went to one of %s at random; a row is out of order if an earlier one has a higher ID.", rate, processes(r.Method.Processes)),
		table: table{name: "price", rows: r.Price, columns: []column{
			{metric: compare.LostPerRestart, title: "IDs lost\nper restart", format: whole[float64], asRange: true},
			{metric: compare.OutOfOrder, title: "Rows out\nof order", format: percent},
			{metric: compare.FurthestBehind, title: "Furthest\nbehind, IDs", format: whole[float64]},
			{metric: compare.RiddenOut, title: "Outage\nridden out", format: span, asRange: true},
		}},
	}
	facts := &lookup{rows: r.Price}
	c := defaultSegments
	s.add(chart{
		Name: "price", Title: "What a step costs and buys", measure: "IDs, or seconds (log scale). At step 1 there is no buffer",
		Caption: fmt.Sprintf("At step %s, a restart typically lost %s IDs and %s of rows were out of order, by up to %s IDs. "+
			"In return the buffers typically rode out %s of outage.",
			whole(c.Step), facts.text(c, compare.LostPerRestart), percent(facts.get(c, compare.OutOfOrder)),
			facts.text(c, compare.FurthestBehind), span(facts.get(c, compare.RiddenOut))),
		across: stepAxis,
		plot: logLines(labels(r.Price, stepOf), short,
			series{name: "Furthest behind, IDs", color: pink, figures: figures(r.Price, compare.FurthestBehind)},
			series{name: "IDs lost per restart", color: red, figures: figures(r.Price, compare.LostPerRestart)},
			series{name: "Seconds of outage ridden out", color: green, figures: figures(r.Price, compare.RiddenOut)}),
	}, facts)
	return s
}
