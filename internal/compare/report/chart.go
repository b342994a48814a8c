package report

import (
	"fmt"
	"html"
	"regexp"
	"strings"

	"github.com/go-analyze/charts"

	"github.com/idalloc/idalloc/internal/compare"
)

// A chart is drawn at two widths, since text that is scaled down to a phone cannot be read.
const (
	wide   = 860
	narrow = 356
)

const (
	margin     = 12
	lineHeight = 20
)

// chart is a picture and the sentence under it.
type chart struct {
	// Name is that of its SVG file, and its anchor in the page.
	Name, Title, Caption string
	// measure says what the values are, and across what runs along the bottom.
	measure, across string
	plot            plot
}

// plot is the part of a chart between its legend and its last line.
type plot struct {
	series []series
	height func(width int) int
	draw   func(painter *charts.Painter, padding charts.Box) error
}

// series is a line or a set of bars.
type series struct {
	name    string
	color   string
	figures []compare.Figure
	// at places each point of a line along the bottom, and texts are written beside the bars.
	at    []float64
	texts []string
}

// barsOf has a bar for each row, with the figure and its range beside it.
func barsOf(rows compare.Rows, metric compare.Metric, format func(float64) string, name, color string) series {
	s := series{name: name, color: color, figures: figures(rows, metric)}
	for _, figure := range s.figures {
		s.texts = append(s.texts, ranged(figure, format))
	}
	return s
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

	gridline = "#d9dce1"
	track    = "#f3f4f6"
)

var (
	smallText = charts.FontStyle{FontSize: 10.5, FontColor: charts.ColorFromHex(ink)}
	largeText = charts.FontStyle{FontSize: 13.5, FontColor: charts.ColorFromHex(ink)}
)

func newPainter(width, height int) *charts.Painter {
	return charts.NewPainter(charts.PainterOptions{OutputFormat: charts.ChartOutputSVG, Width: width, Height: height})
}

func textWidth(painter *charts.Painter, text string, style charts.FontStyle) int {
	return painter.MeasureText(text, 0, style).Width()
}

func fill(painter *charts.Painter, left, top, right, bottom int, color string) {
	painter.FilledRect(left, top, right, bottom, charts.ColorFromHex(color), charts.ColorTransparent, 0)
}

func (c chart) svg(width int) ([]byte, error) {
	// The lines above and below the plot wrap, so a first pass finds their height.
	ruler := newPainter(width, width)
	top, below := c.drawHeader(ruler), drawWrapped(ruler, c.across, 0, smallText)
	bottom := top + c.plot.height(width)
	painter := newPainter(width, bottom+below+margin)
	fill(painter, 0, 0, width, painter.Height(), "#ffffff")
	if err := c.plot.draw(painter, charts.NewBox(margin, top, margin, below+margin)); err != nil {
		return nil, fmt.Errorf("draw %s: %w", c.Name, err)
	}
	c.drawHeader(painter)
	drawWrapped(painter, c.across, bottom, smallText)
	svg, err := painter.Bytes()
	return fitText(painter, svg), err
}

// drawHeader draws the title and the legend, and returns where the plot begins.
func (c chart) drawHeader(painter *charts.Painter) int {
	y := drawWrapped(painter, c.Title, margin/2, largeText)
	y = drawWrapped(painter, c.measure, y, smallText)
	const swatch, gap = 12, 14
	x := painter.Width()
	for _, s := range c.plot.series {
		if s.name == "" {
			continue
		}
		width := swatch + 4 + textWidth(painter, s.name, smallText)
		if x+width > painter.Width()-margin {
			x, y = margin, y+lineHeight
		}
		fill(painter, x, y-swatch+1, x+swatch, y+1, s.color)
		painter.Text(s.name, x+swatch+4, y, 0, smallText)
		x += width + gap
	}
	return y + margin + margin/2
}

// drawCentred draws a label around x, but within the chart.
func drawCentred(painter *charts.Painter, text string, x, y int) {
	width := textWidth(painter, text, smallText)
	painter.Text(text, min(max(x-width/2, 2), painter.Width()-2-width), y, 0, smallText)
}

// drawWrapped draws text in lines below y, and returns the last line's y.
func drawWrapped(painter *charts.Painter, text string, y int, style charts.FontStyle) int {
	for words := strings.Fields(text); len(words) > 0; {
		n := len(words)
		for n > 1 && textWidth(painter, strings.Join(words[:n], " "), style) > painter.Width()-2*margin {
			n--
		}
		y += lineHeight
		painter.Text(strings.Join(words[:n], " "), margin, y, 0, style)
		words = words[n:]
	}
	return y
}

var textElement = regexp.MustCompile(`(font-size:([\d.]+)px;[^>]*)>([^<]+)</text>`)

// fitText gives each label the width that it was laid out with. That was in Roboto, which few
// readers have, and in a wider font labels would run into the bars.
func fitText(painter *charts.Painter, svg []byte) []byte {
	return textElement.ReplaceAllFunc(svg, func(element []byte) []byte {
		parts, style := textElement.FindSubmatch(element), largeText
		if string(parts[2]) == "14" { // smallText, in pixels
			style = smallText
		}
		width := textWidth(painter, html.UnescapeString(string(parts[3])), style)
		return fmt.Appendf(nil, `%s textLength="%d" lengthAdjust="spacingAndGlyphs">%s</text>`, parts[1], width, parts[3])
	})
}
