package service

import (
	"context"
	"fmt"
	"iter"
)

// MaxBatch is the most IDs that one request may ask for.
const MaxBatch = 100_000

const (
	// A batch is drawn in parts that double from firstPart to largestPart, so a
	// slow sequence's batch holds little more memory than it has IDs.
	firstPart, largestPart = 1024, 16 * 1024
	// freeBytes is how much of a packed batch is not counted. Its connection takes more.
	freeBytes = 8 << 10
	// maxBatchBytes bounds all packed batches together.
	maxBatchBytes = 64 << 20
)

var errBatchMemory = Failure{CodeBusy, "the batches under way have filled the server's memory for them: try again, or ask for fewer IDs"}

// Batch draws count IDs, and unless that fails passes them to deliver, in parts. A part
// is valid until the next. A batch that the sequence cannot fill is refused, and draws none.
//
// No batch waits for another's client, however long that one's deliver takes.
func (s *Service) Batch(ctx context.Context, name string, count int64, deliver func(parts iter.Seq[[]int64])) error {
	if count < 1 || count > MaxBatch {
		return BadRequest(fmt.Errorf("cannot draw %d IDs: ask for 1 to %d", count, MaxBatch))
	}
	seq, err := s.open(ctx, name)
	if err != nil {
		return err
	}
	var ids packedIDs
	defer func() { s.batchBytes.Add(-ids.countedBytes()) }()
	if err := seq.noteDraw(s.fill(ctx, seq, count, &ids)); err != nil {
		return err
	}
	deliver(ids.parts(min(count, firstPart)))
	return nil
}

func (s *Service) fill(ctx context.Context, seq *Sequence, count int64, ids *packedIDs) error {
	if count > 1 {
		release, err := s.claim(ctx, seq, count)
		if err != nil {
			return err
		}
		defer release()
	}
	var part []int64
	for have := int64(0); have < count; have += int64(len(part)) {
		size := min(max(have, firstPart), largestPart, count-have)
		if size > int64(cap(part)) {
			part = make([]int64, size)
		}
		part = part[:size]
		if err := seq.ids.Fill(ctx, part); err != nil {
			return err
		}
		before := ids.countedBytes()
		ids.add(part)
		if grown := ids.countedBytes() - before; grown > 0 && s.batchBytes.Add(grown) > maxBatchBytes {
			return errBatchMemory
		}
	}
	return nil
}
