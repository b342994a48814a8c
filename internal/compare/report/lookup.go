package report

import (
	"github.com/idalloc/idalloc/internal/compare"
	"github.com/idalloc/idalloc/internal/compare/contender"
)

// lookup fetches the figures of a sentence, and remembers whether any was missing or counted other clients' work.
type lookup struct {
	rows                  compare.Rows
	incomplete, disturbed bool
}

func (l *lookup) figure(c contender.Contender, metric compare.Metric) compare.Figure {
	figure, ok := l.rows.Figure(c, metric)
	l.incomplete = l.incomplete || !ok
	if metric == compare.Statements || metric == compare.Commits || metric == compare.PagesRead {
		l.disturbed = l.disturbed || l.rows.Row(c).OtherStatements > 0
	}
	return figure
}

// as gives a figure with its range.
func (l *lookup) as(format func(float64) string, c contender.Contender, metric compare.Metric) string {
	return ranged(l.figure(c, metric), format)
}

func (l *lookup) text(c contender.Contender, metric compare.Metric) string {
	return l.as(number, c, metric)
}

// times is one contender's figure as a multiple of AUTO_INCREMENT's.
func (l *lookup) times(c contender.Contender, metric compare.Metric) string {
	return ranged(multiple(l.figure(c, metric), l.figure(contender.AutoIncrement, metric)), ratio)
}

// caveat is for the end of a sentence whose counters are not the contenders' alone.
func (l *lookup) caveat() string {
	if l.disturbed {
		return " Other clients ran statements meanwhile, so these counts read too high."
	}
	return ""
}

// multiple divides one figure by another. Its range is the widest that theirs allow.
func multiple(figure, base compare.Figure) compare.Figure {
	return compare.Figure{Median: figure.Median / base.Median, Min: figure.Min / base.Max, Max: figure.Max / base.Min}
}
