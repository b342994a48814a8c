package report

import (
	"fmt"
	"strings"

	"github.com/idalloc/idalloc/internal/compare"
	"github.com/idalloc/idalloc/internal/compare/contender"
)

// lookup fetches the figures of a sentence, and remembers whether any was missing.
type lookup struct {
	rows       compare.Rows
	incomplete bool
}

func (l *lookup) figure(c contender.Contender, metric compare.Metric) compare.Figure {
	figure, ok := l.rows.Figure(c, metric)
	l.incomplete = l.incomplete || !ok
	return figure
}

func (l *lookup) get(c contender.Contender, metric compare.Metric) float64 {
	return l.figure(c, metric).Median
}

func (l *lookup) text(c contender.Contender, metric compare.Metric) string {
	return number(l.get(c, metric))
}

// timing is text with its spread.
func (l *lookup) timing(c contender.Contender, metric compare.Metric) string {
	return withSpread(l.figure(c, metric), number)
}

// times is one contender's figure as a multiple of AUTO_INCREMENT's.
func (l *lookup) times(c contender.Contender, metric compare.Metric) string {
	return ratio(l.get(c, metric) / l.get(contender.AutoIncrement, metric))
}

// insertSpeed gives a contender's rows a second, and how they compare with AUTO_INCREMENT's.
func (l *lookup) insertSpeed(m compare.Method, c contender.Contender) string {
	speed, base := l.figure(c, compare.RowsPerSecond), l.figure(contender.AutoIncrement, compare.RowsPerSecond)
	text := withSpread(speed, number) + " rows a second, "
	if m.Ties(speed, base) {
		return text + "a tie with AUTO_INCREMENT"
	}
	return text + percent(100*speed.Median/base.Median) + " of AUTO_INCREMENT's speed"
}

// standings sorts the contenders into those that tie with AUTO_INCREMENT in rows a second, and those that do not.
func (l *lookup) standings(m compare.Method) string {
	base := l.figure(contender.AutoIncrement, compare.RowsPerSecond)
	var faster, tied, slower []string
	for _, row := range l.rows {
		switch speed := row.Figures[compare.RowsPerSecond]; {
		case row.Contender == contender.AutoIncrement.Name:
		case m.Ties(speed, base):
			tied = append(tied, label(row))
		case speed.Median > base.Median:
			faster = append(faster, label(row))
		default:
			slower = append(slower, label(row))
		}
	}
	text := fmt.Sprintf("AUTO_INCREMENT took %s rows a second.", withSpread(base, number))
	for i, names := range [][]string{faster, tied, slower} {
		if len(names) > 0 {
			text += fmt.Sprintf(" %s: %s.", []string{"Faster", "A tie", "Slower"}[i], strings.Join(names, "; "))
		}
	}
	return text
}

func withSpread(figure compare.Figure, format func(float64) string) string {
	return column{format: format}.cell(figure).String()
}

// tieRemark is for the end of a sentence that sets two timings side by side.
func tieRemark(m compare.Method, a, b compare.Figure) string {
	if m.Ties(a, b) {
		return " (a tie)"
	}
	return ""
}
