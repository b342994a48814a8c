package service

import (
	"encoding/binary"
	"iter"
)

// packedIDs hold a batch until its client has read it. Each run of evenly spaced IDs
// is two varints, the spacing and the length, so 100,000 numbers from one segment take
// a few bytes. A spacing may overflow, and then overflows back as it is added.
type packedIDs struct {
	runs []byte
	last int64
}

func (p *packedIDs) add(ids []int64) {
	for len(ids) > 0 {
		spacing, length := ids[0]-p.last, 1
		for length < len(ids) && ids[length]-ids[length-1] == spacing {
			length++
		}
		p.runs = binary.AppendVarint(binary.AppendVarint(p.runs, spacing), int64(length))
		p.last, ids = ids[length-1], ids[length:]
	}
}

// countedBytes is the memory that counts against maxBatchBytes.
func (p *packedIDs) countedBytes() int64 { return max(0, int64(cap(p.runs))-freeBytes) }

// parts yields the IDs in order, size at a time, in one slice that it reuses.
func (p *packedIDs) parts(size int64) iter.Seq[[]int64] {
	return func(yield func([]int64) bool) {
		runs := p.runs
		read := func() int64 {
			value, n := binary.Varint(runs)
			runs = runs[n:]
			return value
		}
		part := make([]int64, 0, size)
		for id := int64(0); len(runs) > 0; {
			spacing := read()
			for range read() {
				id += spacing
				if part = append(part, id); len(part) == cap(part) {
					if !yield(part) {
						return
					}
					part = part[:0]
				}
			}
		}
		if len(part) > 0 {
			yield(part)
		}
	}
}
