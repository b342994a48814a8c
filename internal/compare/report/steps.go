package report

import (
	"slices"

	"github.com/idalloc/idalloc/internal/compare"
	"github.com/idalloc/idalloc/internal/compare/contender"
)

// stepAxis runs along the bottom of the charts against step.
type stepAxis struct {
	axis
	// quoted is the step whose figures the legend and the caption give, and name says which it is.
	quoted int64
	name   string
}

func stepsOf(r *compare.Result) stepAxis {
	largest, advised := slices.Max(r.Options.SegmentSteps()), r.Options.AdvisedSegments().Step
	a := stepAxis{quoted: min(advised, largest), name: "the advised step, " + whole(advised)}
	if advised > largest {
		a.name = "step " + whole(largest) + " (the advised " + whole(advised) + " is too large to measure)"
	}
	a.axis = axis{ticks: powers(10, 1, decadeAbove(float64(largest)), len(compare.Steps)+1), label: short, mark: float64(a.quoted)}
	return a
}

func (a stepAxis) title() string {
	return "Step: IDs reserved at a time (log scale). The upright line and the legend's figures are at " + a.name
}

// line draws one contender's rows. For segments, its name gives the figure at the quoted step.
func (a stepAxis) line(rows compare.Rows, c column, name, color string) series {
	s := series{name: name, color: color, figures: figures(rows, c.metric)}
	for i, row := range rows {
		s.at = append(s.at, float64(row.Step))
		if row.Step == a.quoted && row.Contender == contender.Segments.Name {
			s.name += ": " + c.cell(s.figures[i]).String()
		}
	}
	return s
}
