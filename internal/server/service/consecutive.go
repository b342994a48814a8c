package service

import (
	"context"
	"fmt"

	"github.com/idalloc/idalloc/internal/engine/reserve"
	"github.com/idalloc/idalloc/internal/sequence"
)

// Consecutive is [Service.Range] for a client that learns only the last number, and counts back
// from it by 1. With any other increment it would take numbers that are not its own.
func (s *Service) Consecutive(ctx context.Context, name string, count int64) (last int64, _ error) {
	if err := reserve.CheckRange(count); err != nil {
		return 0, BadRequest(err)
	}
	taken, err := s.reserve(ctx, name, func(row sequence.Row) (int64, error) {
		if row.IncrementBy != 1 {
			return 0, BadRequest(fmt.Errorf("%q counts by %d, so its numbers are not consecutive: draw them one by one, or as a range over HTTP", row.Name, row.IncrementBy))
		}
		return count, nil
	})
	return taken.Last(), err
}
