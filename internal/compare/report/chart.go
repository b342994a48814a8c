package report

import (
	"fmt"
	"html"
	"math"
	"regexp"
	"slices"

	"github.com/go-analyze/charts"
)

const (
	chartWidth  = 860
	chartHeight = 440
	margin      = 16
)

// chart is a picture and the sentence under it.
type chart struct {
	// Name is that of its SVG file.
	Name, Title, Caption string
	// measure says what the values are, and across what runs along the bottom.
	measure, across string
	height          int
	draw            func(*charts.Painter, frame) error
}

// frame is what all charts have in common.
type frame struct {
	legend  charts.LegendOption
	padding charts.Box
}

// series is a line or a set of bars. NaN is a missing value.
type series struct {
	name   string
	color  string
	values []float64
}

// Colours that stay apart for colour-blind readers.
const (
	blue   = "#0072b2"
	sky    = "#56b4e9"
	orange = "#e69f00"
	red    = "#d55e00"
	green  = "#009e73"
	pink   = "#cc79a7"
	grey   = "#6b7280"
	ink    = "#1f2937"
)

var (
	smallText = charts.FontStyle{FontSize: 10.5, FontColor: charts.ColorFromHex(ink)}
	largeText = charts.FontStyle{FontSize: 15, FontColor: charts.ColorFromHex(ink)}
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

func (c chart) svg() ([]byte, error) {
	painter := charts.NewPainter(charts.PainterOptions{OutputFormat: charts.ChartOutputSVG, Width: chartWidth, Height: c.height})
	f := frame{
		legend:  charts.LegendOption{FontStyle: smallText, Offset: charts.OffsetStr{Left: charts.PositionCenter}},
		padding: charts.NewBox(margin, 72, 24, margin),
	}
	if c.across != "" {
		f.padding.Bottom += 22
	}
	if err := c.draw(painter, f); err != nil {
		return nil, fmt.Errorf("draw %s: %w", c.Name, err)
	}
	// The library's own titles are centred on each other and touch their neighbours.
	painter.Text(c.Title, margin, 32, 0, largeText)
	painter.Text(c.measure, margin, 54, 0, smallText)
	painter.Text(c.across, (chartWidth-painter.MeasureText(c.across, 0, smallText).Width())/2, c.height-margin, 0, smallText)
	svg, err := painter.Bytes()
	return fitText(painter, svg), err
}

var smallLabel = regexp.MustCompile(`(font-size:14px;[^>]*)>([^<]+)</text>`)

// fitText gives each label the width that the library laid it out with. That was in Roboto,
// which few readers have, and in a wider font labels would run into the bars.
func fitText(painter *charts.Painter, svg []byte) []byte {
	return smallLabel.ReplaceAllFunc(svg, func(label []byte) []byte {
		parts := smallLabel.FindSubmatch(label)
		width := painter.MeasureText(html.UnescapeString(string(parts[2])), 0, smallText).Width()
		return fmt.Appendf(nil, `%s textLength="%d" lengthAdjust="spacingAndGlyphs">%s</text>`, parts[1], width, parts[2])
	})
}

// logLines draws lines on a logarithmic scale. The library has none, so it is given the logarithms.
func logLines(labels []string, format func(float64) string, all ...series) func(*charts.Painter, frame) error {
	unlog := func(exponent float64) string { return format(math.Pow(10, exponent)) }
	return func(painter *charts.Painter, f frame) error {
		low, high := math.Inf(1), math.Inf(-1)
		var list charts.LineSeriesList
		for _, s := range all {
			line := charts.LineSeries{Name: s.name}
			for _, value := range s.values {
				exponent := charts.GetNullValue()
				if value > 0 {
					exponent = math.Log10(value)
					low, high = min(low, exponent), max(high, exponent)
				}
				line.Values = append(line.Values, exponent)
			}
			list = append(list, line)
		}
		low, high = math.Floor(low-0.2), math.Ceil(high)
		return painter.LineChart(charts.LineChartOption{
			Theme: theme(all), Padding: f.padding, Legend: f.legend, SeriesList: list,
			LineStrokeWidth: 2.5, Symbol: charts.Symbol{Shape: charts.SymbolDot, Size: 4},
			XAxis: charts.XAxisOption{Labels: labels, LabelFontStyle: smallText, BoundaryGap: new(true)},
			YAxis: []charts.YAxisOption{{Min: &low, Max: &high, LabelCount: int(high-low) + 1, ValueFormatter: unlog, LabelFontStyle: smallText}},
		})
	}
}

// rankedBars draws a group of horizontal bars for each label, from the top down.
func rankedBars(labels []string, all ...series) func(*charts.Painter, frame) error {
	return func(painter *charts.Painter, f frame) error {
		var list charts.BarSeriesList
		var longest float64
		for _, s := range all {
			longest = max(longest, slices.Max(s.values))
			list = append(list, charts.BarSeries{Name: s.name, Values: reversed(s.values),
				Label: charts.SeriesLabel{Show: new(true), ValueFormatter: whole[float64], FontStyle: smallText}})
		}
		f.legend.Show = new(len(all) > 1)
		return painter.BarChart(charts.BarChartOption{
			Theme: theme(all), Padding: f.padding, Legend: f.legend, SeriesList: list, Horizontal: true,
			CategoryAxis: charts.CategoryAxisOption{Labels: reversed(labels), LabelFontStyle: smallText, LabelCount: len(labels)},
			ValueAxis:    []charts.ValueAxisOption{{Show: new(false), SplitLineShow: new(false), Min: new(0.0), Max: new(1.1 * longest)}},
		})
	}
}

// stackedBars draws one upright bar for each label.
func stackedBars(labels []string, all ...series) func(*charts.Painter, frame) error {
	return func(painter *charts.Painter, f frame) error {
		var list charts.BarSeriesList
		heights := make([]float64, len(labels))
		for _, s := range all {
			list = append(list, charts.BarSeries{Name: s.name, Values: s.values})
			for i, value := range s.values {
				heights[i] += value
			}
		}
		const gridline = 500
		gridlines := math.Floor(slices.Max(heights)/gridline) + 1
		return painter.BarChart(charts.BarChartOption{
			Theme: theme(all), Padding: f.padding, Legend: f.legend, SeriesList: list, StackSeries: new(true),
			CategoryAxis: charts.CategoryAxisOption{Labels: labels, LabelFontStyle: smallText, LabelCount: len(labels)},
			ValueAxis: []charts.ValueAxisOption{{
				Min: new(0.0), Max: new(gridlines * gridline), LabelCount: int(gridlines) + 1, ValueFormatter: whole[float64], LabelFontStyle: smallText,
			}},
		})
	}
}

func reversed[T string | float64](values []T) []T {
	values = slices.Clone(values)
	slices.Reverse(values)
	return values
}
