package admin

import "github.com/idalloc/idalloc/internal/sequence"

// ApplyTo is a move that has read no columns.
func (m Move) ApplyTo(old sequence.Row) (sequence.Row, error) { return m.applyTo(old, survey{}) }
