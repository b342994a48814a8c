package service

import (
	"context"
	"fmt"

	"golang.org/x/sync/semaphore"
)

// MaxBatch is the most IDs that one request may ask for.
const MaxBatch = 100_000

const (
	// firstPart is how many IDs a batch draws before it counts against the
	// limits. They take no more memory than its connection does.
	firstPart = 1024
	// idsPerLimit is the size of each of the two limits, at 8 bytes an ID.
	idsPerLimit = 32 * MaxBatch
)

// batchLimits bound the memory of all batches together.
//
// A batch is drawn in parts that double, and takes room in drawn for one part at
// a time. So a slow sequence, whose batch of 100,000 has 3,000 IDs after many
// seconds, holds room for 4,096 and leaves the rest to others.
//
// Batches that wait for more room while they hold some could wait for each other
// forever. So none waits for drawn. If that is full, a batch waits in overflow,
// for all that it still needs.
type batchLimits struct{ drawn, overflow *semaphore.Weighted }

func newBatchLimits() batchLimits {
	return batchLimits{semaphore.NewWeighted(idsPerLimit), semaphore.NewWeighted(idsPerLimit)}
}

// Batch draws count IDs, and unless that fails passes them to deliver, in parts.
// They count against the limits until deliver returns.
func (s *Service) Batch(ctx context.Context, name string, count int64, deliver func(parts [][]int64)) error {
	if count < 1 || count > MaxBatch {
		return BadRequest(fmt.Errorf("cannot draw %d IDs: ask for 1 to %d", count, MaxBatch))
	}
	seq, err := s.open(ctx, name)
	if err != nil {
		return err
	}
	var parts [][]int64
	for have := int64(0); have < count; {
		size := min(max(have, firstPart), count-have)
		switch {
		case have == 0:
		case s.batches.drawn.TryAcquire(size):
			defer s.batches.drawn.Release(size)
		default:
			size = count - have
			if err := s.batches.overflow.Acquire(ctx, size); err != nil {
				return err
			}
			defer s.batches.overflow.Release(size)
		}
		part := make([]int64, size)
		if err := seq.Fill(ctx, part); err != nil {
			return err
		}
		parts, have = append(parts, part), have+size
	}
	deliver(parts)
	return nil
}
