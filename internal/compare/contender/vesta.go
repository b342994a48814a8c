package contender

import (
	"context"

	"github.com/idalloc/idalloc/internal/compare/scratch"
	"github.com/idalloc/idalloc/snowflake"
)

// Vesta's two types: one counts seconds, the other milliseconds.
var (
	VestaPeak     = Contender{Name: "vesta_max_peak", Title: "Vesta, max peak", prepare: vesta(0)}
	VestaGranular = Contender{Name: "vesta_min_granularity", Title: "Vesta, min granularity", prepare: vesta(1)}
)

func vesta(kind int64) func(context.Context, *scratch.DB, int64) (join, error) {
	return func(context.Context, *scratch.DB, int64) (join, error) {
		layout, err := snowflake.Vesta.With(snowflake.Type, kind)
		return leased(layout), err
	}
}
