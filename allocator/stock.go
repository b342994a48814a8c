package allocator

import "github.com/idalloc/idalloc/internal/engine/settings"

func (c controls) Stock(name string) settings.Stock {
	seq := c.sequences.find(name)
	if seq == nil {
		return settings.Stock{}
	}
	status := seq.buffer.Status()
	return settings.Stock{Buffered: status.Buffered, Reserving: status.Reserving, FallsBack: seq.source.inOutage.Load() != nil}
}
