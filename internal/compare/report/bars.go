package report

import (
	"github.com/go-analyze/charts"
)

const (
	barPitch  = 18
	barHeight = 12
	groupGap  = 8
	// leastBarRoom is the width that the bars keep. Where that leaves none for their texts, these go below them.
	leastBarRoom = 170
)

// barScale is logarithmic, with a tick at powers of base. The zero value is linear and has no ticks.
type barScale struct {
	base float64
	// from is where the bars start. If it is 0, that is the power of ten below the lowest value.
	from  float64
	label func(float64) string
	// mark is a value that gets a line across each bar, or 0.
	mark float64
}

// barLayout is where the parts of a bar chart go at one width.
type barLayout struct {
	left, right int
	// belowLabel is 0 if the labels have a column of their own.
	belowLabel, pitch, groupHeight int
}

func layOutBars(width int, labels []string, all []series) barLayout {
	ruler := newPainter(width, width)
	widest := func(texts []string) (most int) {
		for _, text := range texts {
			most = max(most, textWidth(ruler, text, smallText)+margin)
		}
		return most
	}
	l := barLayout{left: margin + widest(labels), right: width - margin, pitch: barPitch}
	if width == narrow {
		l.left, l.belowLabel = margin, barPitch
	}
	textColumn := 0
	for _, s := range all {
		textColumn = max(textColumn, widest(s.texts))
	}
	if l.right-l.left-textColumn >= leastBarRoom {
		l.right -= textColumn
	} else {
		l.pitch *= 2
	}
	l.groupHeight = l.belowLabel + len(all)*l.pitch + groupGap
	return l
}

// bars draws a group of horizontal bars for each label, each with its text and a whisker over the range of
// its runs. The library's bar charts have no whiskers, no logarithmic scale, and no labels above the bars for a phone.
func bars(labels []string, along barScale, all ...series) plot {
	height := func(width int) int {
		height := len(labels) * layOutBars(width, labels, all).groupHeight
		if along.base > 0 {
			height += lineHeight
		}
		return height
	}
	return plot{all, height, func(painter *charts.Painter, padding charts.Box) error {
		l := layOutBars(painter.Width(), labels, all)
		low, high := extent(all, along.mark)
		x := scale{0, high, along.base > 0, l.left, l.right}
		var ticks []float64
		if x.log {
			if x.low = along.from; x.low == 0 {
				x.low = decadeBelow(low)
			}
			x.high = x.low * along.base
			for x.high < high {
				x.high *= along.base
			}
			ticks = powers(along.base, x.low, x.high, (l.right-l.left)/50)
		}
		for _, tick := range ticks {
			drawCentred(painter, along.label(tick), x.at(tick), padding.Top+len(labels)*l.groupHeight+lineHeight-6)
		}
		for i, label := range labels {
			top := padding.Top + groupGap/2 + i*l.groupHeight
			painter.Text(label, margin, top+barHeight-1, 0, smallText)
			for j, s := range all {
				y := top + l.belowLabel + j*l.pitch
				fill(painter, l.left, y, l.right, y+barHeight, track)
				for _, tick := range ticks {
					fill(painter, x.at(tick), y, x.at(tick)+1, y+barHeight, gridline)
				}
				drawBar(painter, x, y, s, i)
				if along.mark > 0 {
					fill(painter, x.at(along.mark)-1, y-3, x.at(along.mark)+2, y+barHeight+3, red)
				}
				if l.pitch == barPitch {
					painter.Text(s.texts[i], l.right+margin, y+barHeight-1, 0, smallText)
				} else {
					painter.Text(s.texts[i], l.left, y+barPitch+barHeight-2, 0, smallText)
				}
			}
		}
		return nil
	}}
}

func drawBar(painter *charts.Painter, x scale, y int, s series, i int) {
	figure := s.figures[i]
	if figure.Missing != "" {
		return
	}
	fill(painter, x.from, y, max(x.from+1, x.at(figure.Median)), y+barHeight, s.color)
	if least, most, middle := x.at(figure.Min), x.at(figure.Max), y+barHeight/2; most-least > 1 {
		fill(painter, least, middle-1, most, middle+1, ink)
		fill(painter, least, middle-4, least+1, middle+4, ink)
		fill(painter, most-1, middle-4, most, middle+4, ink)
	}
}
