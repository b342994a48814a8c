package allocator

import (
	"slices"
	"sync"
)

// retries is the line of sequences whose last reservation failed.
type retries struct {
	mu     sync.Mutex
	line   []*Sequence
	inLine map[*Sequence]bool
}

func (r *retries) add(sequence *Sequence) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.inLine == nil {
		r.inLine = map[*Sequence]bool{}
	}
	if !r.inLine[sequence] {
		r.inLine[sequence], r.line = true, append(r.line, sequence)
	}
}

// next returns nil if the line is empty.
func (r *retries) next() *Sequence {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.line) == 0 {
		return nil
	}
	sequence := r.line[0]
	r.line = r.line[1:]
	delete(r.inLine, sequence)
	return sequence
}

func (r *retries) list() []*Sequence {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.line)
}
