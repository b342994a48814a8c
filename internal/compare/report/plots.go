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
		AxisSplitLineColor: charts.ColorFromHex("#e5e7eb"),
		SeriesColors:       colors,
	})
}

// The library's own legend does not wrap.
var noLegend = charts.LegendOption{Show: new(false)}

// logLines draws lines on a logarithmic scale. The library has none, so it is given the logarithms.
func logLines(labels []string, format func(float64) string, all ...series) plot {
	unlog := func(exponent float64) string { return format(math.Pow(10, exponent)) }
	return plot{all, func(int) int { return 300 }, func(painter *charts.Painter, padding charts.Box) error {
		low, high := math.Inf(1), math.Inf(-1)
		var list charts.LineSeriesList
		for _, s := range all {
			line := charts.LineSeries{Values: slices.Repeat([]float64{charts.GetNullValue()}, len(labels))}
			for i, figure := range s.figures {
				if figure.Median > 0 {
					line.Values[i] = math.Log10(figure.Median)
					low, high = min(low, line.Values[i]), max(high, line.Values[i])
				}
			}
			list = append(list, line)
		}
		low, high = math.Floor(low-0.2), math.Ceil(high)
		// Where points are close, the library moves them from between the ticks onto them. The labels
		// must go with them, and then only every second one has room.
		labels, centred := slices.Clone(labels), painter.Width() != narrow || len(labels) <= 6
		for i := len(labels) - 2; i >= 0 && !centred; i -= 2 {
			labels[i] = ""
		}
		return painter.LineChart(charts.LineChartOption{
			Theme: theme(all), Padding: padding, Legend: noLegend, SeriesList: list,
			LineStrokeWidth: 2.5, Symbol: charts.Symbol{Shape: charts.SymbolDot, Size: 4},
			XAxis: charts.XAxisOption{Labels: labels, LabelCount: len(labels), LabelFontStyle: smallText, BoundaryGap: &centred},
			YAxis: []charts.YAxisOption{{Min: &low, Max: &high, LabelCount: int(high-low) + 1, ValueFormatter: unlog, LabelFontStyle: smallText}},
		})
	}}
}

// bars draws a group of horizontal bars for each label, with a whisker over the range of the
// repeats. The library's bar charts have no whiskers, and no labels above the bars for a phone.
func bars(labels []string, format func(float64) string, all ...series) plot {
	const barPitch, barHeight, groupGap, labelColumn, valueColumn = 17, 12, 8, 270, 64
	groupHeight := func(width int) int {
		if width == narrow {
			return len(all)*barPitch + groupGap + barPitch
		}
		return len(all)*barPitch + groupGap
	}
	return plot{all, func(width int) int { return len(labels) * groupHeight(width) }, func(painter *charts.Painter, padding charts.Box) error {
		left, belowLabel := labelColumn, 0
		if painter.Width() == narrow {
			left, belowLabel = margin, barPitch
		}
		longest := math.SmallestNonzeroFloat64
		for _, s := range all {
			for _, figure := range s.figures {
				longest = max(longest, figure.Max)
			}
		}
		x := func(value float64) int {
			return left + int(value/longest*float64(painter.Width()-margin-valueColumn-left))
		}
		for i, label := range labels {
			top := padding.Top + groupGap/2 + i*groupHeight(painter.Width())
			painter.Text(label, margin, top+barHeight-1, 0, smallText)
			for j, s := range all {
				figure, y := s.figures[i], top+belowLabel+j*barPitch
				fill(painter, left, y, max(left+1, x(figure.Median)), y+barHeight, s.color)
				least, most, middle := x(figure.Min), x(figure.Max), y+barHeight/2
				if most-least > 1 {
					fill(painter, least, middle-1, most, middle+1, ink)
					fill(painter, least, middle-4, least+1, middle+4, ink)
					fill(painter, most-1, middle-4, most, middle+4, ink)
				}
				painter.Text(format(figure.Median), most+6, y+barHeight-1, 0, smallText)
			}
		}
		return nil
	}}
}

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
		gridline := 500 * (math.Floor(slices.Max(heights)/3000) + 1)
		gridlines := math.Floor(slices.Max(heights)/gridline) + 1
		return painter.BarChart(charts.BarChartOption{
			Theme: theme(all), Padding: padding, Legend: noLegend, SeriesList: list, StackSeries: new(true),
			CategoryAxis: charts.CategoryAxisOption{Labels: labels, LabelFontStyle: smallText, LabelCount: len(labels)},
			ValueAxis: []charts.ValueAxisOption{{
				Min: new(0.0), Max: new(gridlines * gridline), LabelCount: int(gridlines) + 1, ValueFormatter: whole[float64], LabelFontStyle: smallText,
			}},
		})
	}}
}
