package report

import (
	"slices"

	"github.com/go-analyze/charts"
)

// axis runs along the bottom of a line chart. It is logarithmic, from its first tick to its last.
type axis struct {
	ticks []float64
	label func(float64) string
	// mark is a value that gets a dashed line, or 0.
	mark float64
}

// logLines draws lines between two logarithmic scales, with a whisker over the range of each point's runs.
// The library's line charts have neither such scales nor whiskers, and space their points evenly.
func logLines(across axis, format func(float64) string, all ...series) plot {
	const height, labelColumn, inset = 310, 54, 24
	return plot{all, func(int) int { return height }, func(painter *charts.Painter, padding charts.Box) error {
		left, right, top, bottom := margin+labelColumn, painter.Width()-margin, padding.Top, padding.Top+height-lineHeight-4
		low, high := extent(all)
		x := scale{slices.Min(across.ticks), slices.Max(across.ticks), true, left + inset, right - inset}
		y := scale{decadeBelow(low), decadeAbove(high), true, bottom, top}
		for _, tick := range powers(10, y.low, y.high, (bottom-top)/lineHeight) {
			fill(painter, left, y.at(tick), right, y.at(tick)+1, gridline)
			painter.Text(format(tick), left-6-textWidth(painter, format(tick), smallText), y.at(tick)+5, 0, smallText)
		}
		fill(painter, left, bottom, right, bottom+1, grey)
		for _, tick := range across.ticks {
			fill(painter, x.at(tick), bottom, x.at(tick)+1, bottom+5, grey)
			drawCentred(painter, across.label(tick), x.at(tick), bottom+lineHeight)
		}
		if across.mark > 0 {
			painter.DashedLineStroke([]charts.Point{{X: x.at(across.mark), Y: top}, {X: x.at(across.mark), Y: bottom}}, charts.ColorFromHex(ink), 1.5, []float64{5, 4})
		}
		var drawn [][]charts.Point
		for _, s := range all {
			color := charts.ColorFromHex(s.color)
			var points []charts.Point
			for i, figure := range s.figures {
				if figure.Median <= 0 {
					continue
				}
				point := charts.Point{X: x.at(s.at[i]), Y: y.at(figure.Median)}
				points = append(points, point)
				if least, most := y.at(figure.Min), y.at(figure.Max); least-most > 4 {
					fill(painter, point.X-1, most, point.X+1, least, s.color)
					fill(painter, point.X-4, most, point.X+4, most+1, s.color)
					fill(painter, point.X-4, least-1, point.X+4, least, s.color)
				}
			}
			if slices.ContainsFunc(drawn, func(under []charts.Point) bool { return slices.EqualFunc(under, points, touch) }) {
				// Dashes let the line underneath show.
				painter.DashedLineStroke(points, color, 2, []float64{6, 6})
			} else {
				painter.LineStroke(points, color, 2)
			}
			painter.Dots(points, color, color, 1, 3)
			drawn = append(drawn, points)
		}
		return nil
	}}
}

func touch(a, b charts.Point) bool { return a.X == b.X && max(a.Y-b.Y, b.Y-a.Y) <= 3 }
