package server

import (
	"errors"
	"net"
	"sync"
	"time"
)

const (
	deadlineTick = 2 * time.Second
	deadlineLead = 2 * deadlineTick
)

// A lazyListener's connections pass a deadline on only once it is near. net/http
// sets and clears several for each request, and the runtime's timers for them
// cost about 4% of the requests a second.
type lazyListener struct{ net.Listener }

func (l lazyListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return newLazyConn(conn), nil
}

type lazyConn struct {
	net.Conn

	mu          sync.Mutex
	read, write deadline
	tick        *time.Timer // nil once closed
}

type deadline struct {
	at     time.Time
	armed  bool
	passOn func(time.Time) error
}

func (d *deadline) set(at time.Time) error {
	wasArmed := d.armed
	switch d.at, d.armed = at, !at.IsZero() && time.Until(at) <= deadlineLead; {
	case d.armed:
		return d.passOn(at)
	case wasArmed:
		return d.passOn(time.Time{})
	}
	return nil
}

func newLazyConn(conn net.Conn) *lazyConn {
	c := &lazyConn{Conn: conn, read: deadline{passOn: conn.SetReadDeadline}, write: deadline{passOn: conn.SetWriteDeadline}}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.tick = time.AfterFunc(deadlineTick, c.armWhatIsNear)
	return c
}

func (c *lazyConn) armWhatIsNear() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.tick != nil {
		// These fail only on a connection that is closed already.
		_, _ = c.read.set(c.read.at), c.write.set(c.write.at)
		c.tick.Reset(deadlineTick)
	}
}

func (c *lazyConn) SetReadDeadline(at time.Time) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.read.set(at)
}

func (c *lazyConn) SetWriteDeadline(at time.Time) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.write.set(at)
}

func (c *lazyConn) SetDeadline(at time.Time) error {
	return errors.Join(c.SetReadDeadline(at), c.SetWriteDeadline(at))
}

func (c *lazyConn) Close() error {
	c.mu.Lock()
	if c.tick != nil {
		c.tick.Stop()
		c.tick = nil
	}
	c.mu.Unlock()
	return c.Conn.Close()
}
