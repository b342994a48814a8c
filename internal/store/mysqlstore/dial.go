package mysqlstore

import (
	"context"
	"database/sql/driver"
	"time"

	"github.com/idalloc/idalloc/internal/store"
)

// timeoutsPerDial lets each round trip of a dial take as long as a whole call may.
const timeoutsPerDial = 4

// A patientConnector lets a dial go on when its caller's time has run out, and gives
// the connection to the next caller. A dial takes several round trips. If each were
// cut short, a pool on a slow network could not replace the connections that it loses.
type patientConnector struct {
	driver.Connector
	// timeout is that of a call. A connection waits so long for another caller.
	timeout   time.Duration
	unclaimed chan driver.Conn
	open      context.Context
	close     context.CancelFunc
}

func newPatientConnector(inner driver.Connector, timeout time.Duration) *patientConnector {
	c := &patientConnector{Connector: inner, timeout: timeout, unclaimed: make(chan driver.Conn)}
	c.open, c.close = context.WithCancel(context.Background())
	return c
}

// Connect implements [driver.Connector].
func (c *patientConnector) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := c.connect(ctx)
	if err == nil {
		store.Connected(ctx)
	}
	return conn, err
}

func (c *patientConnector) connect(ctx context.Context) (driver.Conn, error) {
	select {
	case conn := <-c.unclaimed:
		return conn, nil
	default:
	}
	type result struct {
		conn driver.Conn
		err  error
	}
	dialed, returned := make(chan result), make(chan struct{})
	defer close(returned)
	go func() {
		ctx, cancel := context.WithTimeout(c.open, timeoutsPerDial*c.timeout)
		defer cancel()
		conn, err := c.Connector.Connect(ctx)
		select {
		case dialed <- result{conn, err}:
		case <-returned:
			if err == nil {
				c.offer(conn)
			}
		}
	}()
	select {
	case own := <-dialed:
		return own.conn, own.err
	case conn := <-c.unclaimed:
		return conn, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (c *patientConnector) offer(conn driver.Conn) {
	select {
	case c.unclaimed <- conn:
		return
	case <-time.After(c.timeout):
	case <-c.open.Done():
	}
	_ = conn.Close() // it was never used
}

// Close ends the dials under way. [sql.DB.Close] calls it.
func (c *patientConnector) Close() error {
	c.close()
	return closeConnector(c.Connector)
}
