package remote

import (
	"sync"

	"github.com/idalloc/idalloc/snowflake"
)

const methodCentralServer = 1

type relabelling struct{ embedded, central *snowflake.Layout }

// relabellings has every vesta layout whose method is "embedded". Deriving a
// layout costs far more than an ID, so it is done once.
var relabellings = sync.OnceValue(func() (all []relabelling) {
	for version := range int64(2) {
		for _, preset := range []*snowflake.Layout{snowflake.Vesta, snowflake.VestaLegacy} {
			for idType := range int64(2) {
				embedded := with(with(preset, snowflake.Type, idType), snowflake.Version, version)
				all = append(all, relabelling{embedded, with(embedded, snowflake.Method, methodCentralServer)})
			}
		}
	}
	return all
})

func with(layout *snowflake.Layout, kind snowflake.Kind, value int64) *snowflake.Layout {
	layout, err := layout.With(kind, value)
	if err != nil {
		panic(err) // the presets have these fields
	}
	return layout
}

// viaCentralServer leaves alone other layouts, and a method that the caller chose.
func viaCentralServer(layout *snowflake.Layout) *snowflake.Layout {
	for _, r := range relabellings() {
		if layout.Name() == r.embedded.Name() && layout.Spec() == r.embedded.Spec() {
			return r.central
		}
	}
	return layout
}
