package redis

import (
	"bytes"
	"errors"
	"net"
	"os"
	"time"

	"golang.org/x/sync/semaphore"
)

const (
	// stall is how long a write waits before it looks for requests to take in.
	stall      = 20 * time.Millisecond
	aheadChunk = 16 << 10
	// maxAhead is one connection's share of [maxHeld].
	maxAhead = 16 << 20
)

// A readAheadConn takes in requests while its write is blocked. Many clients send a whole
// pipeline before they read, so once the sockets' buffers are full each side would wait for
// the other. It lies below TLS, which cannot go on after a write has timed out.
//
// Write sets both deadlines itself.
type readAheadConn struct {
	net.Conn
	held    *semaphore.Weighted
	timeout time.Duration // of a write
	// hasToken keeps strangers from the memory that all connections share.
	hasToken func() bool
	ahead    bytes.Buffer
	// holding is the part of held that ahead has taken.
	holding int64
}

func (c *readAheadConn) Read(p []byte) (int, error) {
	if c.ahead.Len() == 0 {
		return c.Conn.Read(p)
	}
	n, err := c.ahead.Read(p)
	if c.ahead.Len() == 0 {
		c.release()
	}
	return n, err
}

func (c *readAheadConn) release() {
	c.held.Release(c.holding)
	c.ahead, c.holding = bytes.Buffer{}, 0
}

func (c *readAheadConn) Write(p []byte) (written int, _ error) {
	began := time.Now()
	// The wait doubles, so that a client which never reads costs few wake-ups.
	for now, wait := began, stall; ; now, wait = time.Now(), min(2*wait, time.Second) {
		_ = c.SetWriteDeadline(now.Add(wait)) // fails only once closed, as the write then does
		n, err := c.Conn.Write(p[written:])
		if written += n; !errors.Is(err, os.ErrDeadlineExceeded) || time.Since(began) >= c.timeout {
			return written, err
		}
		c.readAhead(began.Add(c.timeout))
	}
}

// readAhead stops at any error. One that lasts will meet the next Read.
func (c *readAheadConn) readAhead(until time.Time) {
	chunk := make([]byte, aheadChunk)
	for c.hasToken() && c.holding+aheadChunk <= maxAhead && time.Now().Before(until) && c.held.TryAcquire(aheadChunk) {
		_ = c.SetReadDeadline(time.Now().Add(stall))
		n, err := c.Conn.Read(chunk)
		c.ahead.Write(chunk[:n])
		c.holding += int64(n)
		if c.held.Release(int64(aheadChunk - n)); err != nil {
			return
		}
	}
}
