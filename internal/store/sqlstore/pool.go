package sqlstore

import (
	"time"

	"github.com/idalloc/idalloc/internal/store"
)

// regrowAfter is the least time for which a pool stays small.
const regrowAfter = 5 * time.Second

var _ store.Pool = (*Store)(nil)

// DropIdle implements [store.Pool].
func (s *Store) DropIdle() {
	s.bootReadAt.Store(nil)
	if s.dialect.PoolSize > 0 {
		s.db.SetMaxIdleConns(0)
		s.db.SetMaxIdleConns(s.dialect.PoolSize)
	}
}

// StopGrowing implements [store.Pool]. Calls then queue for a connection that
// works, where each would otherwise dial and be denied.
func (s *Store) StopGrowing() {
	if open := s.db.Stats().OpenConnections; s.dialect.PoolSize > 0 && open > 0 {
		s.db.SetMaxOpenConns(open)
		s.shrunkAt.Store(new(time.Now()))
	}
}

func (s *Store) shrunk() bool { return s.shrunkAt.Load() != nil }

// regrow undoes StopGrowing. If the limit still holds, one denied dial says so.
func (s *Store) regrow() {
	if at := s.shrunkAt.Load(); at != nil && time.Since(*at) > regrowAfter && s.shrunkAt.CompareAndSwap(at, nil) {
		s.db.SetMaxOpenConns(s.dialect.PoolSize)
		s.db.SetMaxIdleConns(s.dialect.PoolSize)
	}
}
