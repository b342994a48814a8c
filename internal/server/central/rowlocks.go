package central

import (
	"context"
	"sync"

	"github.com/idalloc/idalloc/internal/sequence"
)

// rowLocks lets one call at a time go to each row. Calls would queue on the row's
// lock in the database anyway, and this way they hold no connection meanwhile.
type rowLocks struct {
	mu     sync.Mutex
	byName map[string]*rowLock // by folded name, while it has users
}

type rowLock struct {
	semaphore chan struct{}
	users     int // the holder, and those who wait
}

func (r *rowLocks) lock(ctx context.Context, name string) (unlock func(), err error) {
	name = sequence.FoldName(name)
	l := r.addUser(name)
	select {
	case l.semaphore <- struct{}{}:
		return func() {
			<-l.semaphore
			r.removeUser(name, l)
		}, nil
	case <-ctx.Done():
		r.removeUser(name, l)
		return nil, ctx.Err()
	}
}

func (r *rowLocks) addUser(name string) *rowLock {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.byName == nil {
		r.byName = map[string]*rowLock{}
	}
	if r.byName[name] == nil {
		r.byName[name] = &rowLock{semaphore: make(chan struct{}, 1)}
	}
	r.byName[name].users++
	return r.byName[name]
}

func (r *rowLocks) removeUser(name string, l *rowLock) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if l.users--; l.users == 0 {
		delete(r.byName, name)
	}
}
