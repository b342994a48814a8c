package gapless

import (
	"reflect"
	"sync"
)

// maxRemembered bounds a counter's memory, to a few megabytes with long scopes.
const maxRemembered = 16_384

// committedRows remembers which rows are known to be committed. Their
// transactions skip id_gapless_lock, where two scopes that share a slot would
// wait for each other.
//
// No number depends on it. A row that is wrongly missing costs a lock, and one
// that is wrongly there risks a deadlock, which the caller is told of.
type committedRows struct {
	mu sync.Mutex
	// inserters holds nil for a committed row, and otherwise the transaction
	// that inserted it, which may yet roll back.
	inserters map[rowKey]Tx
}

func (c *committedRows) has(key rowKey) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	inserter, known := c.inserters[key]
	return known && inserter == nil
}

// observe records that tx holds the row's lock. If another transaction inserted
// the row, that one has committed.
func (c *committedRows) observe(key rowKey, tx Tx, inserted bool) {
	if !reflect.ValueOf(tx).Comparable() {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	inserter, known := c.inserters[key]
	if c.inserters == nil || !known && len(c.inserters) >= maxRemembered {
		c.inserters = map[rowKey]Tx{}
	}
	if inserted {
		c.inserters[key] = tx
	} else if inserter != tx {
		c.inserters[key] = nil
	}
}
