// Package netfault is the network between simulated processes and their database. It delays,
// counts and cuts only the connections that were dialled through it.
package netfault

import (
	"context"
	"errors"
	"net"
	"sync"
	"sync/atomic"
	"time"
)

// ErrCut is what a dial or a call gets while the link is cut.
var ErrCut = errors.New("the link to the database is cut on purpose")

// DialFunc opens a connection, as the MySQL driver's setting of that name does.
type DialFunc = func(ctx context.Context, network, address string) (net.Conn, error)

// Link is safe for concurrent use. The zero value is up and adds no delay.
type Link struct {
	// RTT is added to every round trip. Set it before the first dial.
	RTT time.Duration

	requests atomic.Int64

	mu    sync.Mutex
	cut   bool
	conns map[*conn]struct{}
}

// Wrap returns a dialer whose connections go through the link. A nil dial is the standard one.
func (l *Link) Wrap(dial DialFunc) DialFunc {
	if dial == nil {
		dial = new(net.Dialer).DialContext
	}
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		if err := l.Err(); err != nil {
			return nil, err
		}
		raw, err := dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		l.mu.Lock()
		defer l.mu.Unlock()
		if l.cut {
			return nil, errors.Join(ErrCut, raw.Close())
		}
		if l.conns == nil {
			l.conns = map[*conn]struct{}{}
		}
		c := &conn{Conn: raw, link: l}
		l.conns[c] = struct{}{}
		return c, nil
	}
}

// Cut closes the link's connections and refuses new ones until Restore.
func (l *Link) Cut() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.cut = true
	for c := range l.conns {
		_ = c.Conn.Close() // its owner learns of it at the next read or write
	}
	clear(l.conns)
}

// Restore lets new connections through again.
func (l *Link) Restore() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.cut = false
}

// Err is ErrCut while the link is cut, and nil otherwise.
func (l *Link) Err() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.cut {
		return ErrCut
	}
	return nil
}

// Requests counts the round trips begun so far. Handshakes are among them, so it is never
// less than the statements that were sent.
func (l *Link) Requests() int64 { return l.requests.Load() }

type conn struct {
	net.Conn
	link *Link
	// asking is set from the first write of a request until its answer starts.
	asking atomic.Bool
}

func (c *conn) Write(p []byte) (int, error) {
	if !c.asking.Swap(true) {
		c.link.requests.Add(1)
		time.Sleep(c.link.RTT)
	}
	return c.Conn.Write(p)
}

func (c *conn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if n > 0 {
		c.asking.Store(false)
	}
	return n, err
}

func (c *conn) Close() error {
	c.link.mu.Lock()
	_, open := c.link.conns[c]
	delete(c.link.conns, c)
	c.link.mu.Unlock()
	if !open {
		return nil
	}
	return c.Conn.Close()
}
