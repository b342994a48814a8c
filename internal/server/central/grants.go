package central

import (
	"crypto/rand"
	"crypto/subtle"
	"sync"

	"github.com/idalloc/idalloc/internal/store"
)

// grants are the leases taken through this server. A release lowers a worker's
// until, so that its time can be leased again. If any client could release any
// lease, two processes could stamp the same time on one worker. The token does
// not prevent that, since other clients can read it. So the taker gets a secret key,
// with which it can give back its own time and no more.
//
// Losing a grant is harmless: the lease runs out by itself.
type grants struct {
	mu       sync.Mutex
	byWorker [store.MaxWorker + 1]grant
	// written is the highest until that this server has raised each worker to, since it last gave that worker back.
	written [store.MaxWorker + 1]int64
}

type grant struct {
	key          string
	token, until int64
	// foundUntil is the until that the take found. The time before it is others'.
	foundUntil int64
}

func (g grant) covers(row store.Worker, key string) bool {
	return key != "" && subtle.ConstantTimeCompare([]byte(key), []byte(g.key)) == 1 && row.Token == g.token && row.Until == g.until
}

// beginRelease reports whether key may give back the lease. A release whose answer
// is lost may still take effect, so the lease counts as given back from here on,
// and its key is spent.
func (g *grants) beginRelease(old, next store.Worker, key string) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	lease := g.byWorker[old.ID]
	allowed := lease.covers(old, key) && next.Token == 0 && next.Until >= lease.foundUntil
	if allowed {
		g.written[old.ID], g.byWorker[old.ID] = 0, grant{}
	}
	return allowed
}

// wrote reports whether a worker's row can be short of until only if the database has lost a write.
func (g *grants) wrote(worker, until int64) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return until <= g.written[worker]
}

// record takes note of a swap that matched, and returns the key for the lease, if any.
func (g *grants) record(old, next store.Worker, key string) string {
	g.mu.Lock()
	defer g.mu.Unlock()
	if next.Until > old.Until {
		g.written[old.ID] = max(g.written[old.ID], next.Until)
	}
	lease := &g.byWorker[old.ID]
	switch {
	case next.Token != 0 && next.Token != old.Token:
		*lease = grant{key: rand.Text(), token: next.Token, until: next.Until, foundUntil: old.Until}
	case next.Token != 0 && lease.covers(old, key):
		lease.until = next.Until
	default:
		*lease = grant{}
	}
	return lease.key
}
