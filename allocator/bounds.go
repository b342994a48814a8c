package allocator

// Bounds returns the lowest and the highest ID that the sequence can still come
// to, fallback IDs included, as its row was last read. The state directory
// keeps no bounds, so a sequence that was opened during an outage seems to have none.
func (s *Sequence) Bounds() (lowest, highest int64) { return s.source.copyState().Row.Reach() }
