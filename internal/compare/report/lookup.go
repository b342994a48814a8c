package report

import (
	"github.com/idalloc/idalloc/internal/compare"
	"github.com/idalloc/idalloc/internal/compare/contender"
)

// lookup fetches the figures of a caption, and remembers whether any was missing.
type lookup struct {
	rows       compare.Rows
	incomplete bool
}

func (l *lookup) get(c contender.Contender, metric compare.Metric) float64 {
	value, ok := l.rows.Value(c, metric)
	l.incomplete = l.incomplete || !ok
	return value
}

func (l *lookup) text(c contender.Contender, metric compare.Metric) string {
	return number(l.get(c, metric))
}
