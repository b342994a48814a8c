package report

import (
	"math"
	"slices"

	"github.com/go-analyze/charts"
)

func theme(all []series) charts.ColorPalette {
	colors := make([]charts.Color, len(all))
	for i, s := range all {
		colors[i] = charts.ColorFromHex(s.color)
	}
	return charts.MakeTheme(charts.ThemeOption{
		BackgroundColor:    charts.ColorWhite,
		TextColor:          charts.ColorFromHex(ink),
		AxisStrokeColor:    charts.ColorFromHex(grey),
		AxisSplitLineColor: charts.ColorFromHex(gridline),
		SeriesColors:       colors,
	})
}

// The library's own legend does not wrap.
var noLegend = charts.LegendOption{Show: new(false)}

// stackedBars draws one upright bar for each label.
func stackedBars(labels []string, all ...series) plot {
	return plot{all, func(int) int { return 220 }, func(painter *charts.Painter, padding charts.Box) error {
		var list charts.BarSeriesList
		heights := make([]float64, len(labels))
		for _, s := range all {
			var values []float64
			for i, figure := range s.figures {
				values = append(values, figure.Median)
				heights[i] += figure.Median
			}
			list = append(list, charts.BarSeries{Values: values})
		}
		// A stalled client catches up in one tall bar, and more than six gridlines would crowd their labels.
		pitch := 500 * (math.Floor(slices.Max(heights)/3000) + 1)
		gridlines := math.Floor(slices.Max(heights)/pitch) + 1
		return painter.BarChart(charts.BarChartOption{
			Theme: theme(all), Padding: padding, Legend: noLegend, SeriesList: list, StackSeries: new(true),
			CategoryAxis: charts.CategoryAxisOption{Labels: labels, LabelFontStyle: smallText, LabelCount: len(labels)},
			ValueAxis: []charts.ValueAxisOption{{
				Min: new(0.0), Max: new(gridlines * pitch), LabelCount: int(gridlines) + 1, ValueFormatter: whole[float64], LabelFontStyle: smallText,
			}},
		})
	}}
}
