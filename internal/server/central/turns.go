package central

import (
	"context"
	"sync"

	"github.com/idalloc/idalloc/internal/sequence"
)

// turns lets one call at a time at each row. They would queue on its lock anyway,
// and this way a row that stays locked ties up one connection, not the pool.
type turns struct {
	mu    sync.Mutex
	lines map[string]*line // by folded name, while anyone is in line
}

type line struct {
	front  chan struct{}
	length int
}

func (t *turns) take(ctx context.Context, name string) (done func(), err error) {
	name = sequence.FoldName(name)
	l := t.join(name)
	select {
	case l.front <- struct{}{}:
		return func() {
			<-l.front
			t.leave(name, l)
		}, nil
	case <-ctx.Done():
		t.leave(name, l)
		return nil, ctx.Err()
	}
}

func (t *turns) join(name string) *line {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.lines == nil {
		t.lines = map[string]*line{}
	}
	if t.lines[name] == nil {
		t.lines[name] = &line{front: make(chan struct{}, 1)}
	}
	t.lines[name].length++
	return t.lines[name]
}

func (t *turns) leave(name string, l *line) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if l.length--; l.length == 0 {
		delete(t.lines, name)
	}
}
