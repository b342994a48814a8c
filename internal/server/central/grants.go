package central

import (
	"crypto/rand"
	"crypto/subtle"
	"sync"

	"github.com/idalloc/idalloc/internal/store"
)

// grants are the leases taken through this server. A release lowers a worker's
// until, and any client can read a worker's token, so the token proves nothing
// here. The taker gets a key instead, with which it can give back its own time.
//
// Losing a grant is harmless: the lease runs out by itself.
type grants struct {
	mu       sync.Mutex
	byWorker [store.MaxWorker + 1]grant
}

type grant struct {
	key          string
	token, until int64
	// floor is the until that the take found. The time before it is others'.
	floor int64
}

func (g grant) covers(row store.Worker, key string) bool {
	return key != "" && subtle.ConstantTimeCompare([]byte(key), []byte(g.key)) == 1 && row.Token == g.token && row.Until == g.until
}

func (g *grants) mayRelease(old, next store.Worker, key string) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	held := g.byWorker[old.ID]
	return held.covers(old, key) && next.Token == 0 && next.Until >= held.floor
}

// note records a swap that matched, and returns the key for the lease, if any.
func (g *grants) note(old, next store.Worker, key string) string {
	g.mu.Lock()
	defer g.mu.Unlock()
	held := &g.byWorker[old.ID]
	switch {
	case next.Token != 0 && next.Token != old.Token:
		*held = grant{key: rand.Text(), token: next.Token, until: next.Until, floor: old.Until}
	case next.Token != 0 && held.covers(old, key):
		held.until = next.Until
	default:
		*held = grant{}
	}
	return held.key
}
