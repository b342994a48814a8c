package contender

import "github.com/idalloc/idalloc/snowflake"

// Vesta's two types: one counts seconds, the other milliseconds.
var (
	VestaPeak     = vesta("vesta_max_peak", "Vesta, max peak", 0)
	VestaGranular = vesta("vesta_min_granularity", "Vesta, min granularity", 1)
)

func vesta(name, title string, kind int64) Contender {
	layout, err := snowflake.Vesta.With(snowflake.Type, kind)
	if err != nil {
		panic(err) // the preset has both types
	}
	return Contender{Name: name, Title: title, layout: layout, prepare: unshared(leased(layout))}
}
