package allocator

import "github.com/idalloc/idalloc/internal/sequence"

// IsFallback reports whether an ID came from a sequence's fallback, in either
// layout, and so sorts above all of its numbers. It goes by size alone, from 2^52
// up, so it is also true for IDs by time, and for the numbers of a sequence that
// has no fallback and was started that high.
func IsFallback(id int64) bool { return id >= sequence.FallbackFloor }
