package mysqlstore

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"sync/atomic"

	"github.com/idalloc/idalloc/internal/store"
)

var errForeignConnection = &store.SetupError{Err: errors.New("the connector from WithConnector made a connection of its own, which lacks the allocator's session settings: " +
	"have it call the connector that it was given, and set the config's DialFunc to change how that dials")}

// A lentConnector is what a program's wrapper is given. It is its own driver, since
// tracing libraries wrap drivers, and MySQL's would want a DSN and lose what [harden] has set.
type lentConnector struct {
	inner driver.Connector
	// unclaimed counts the connections that the wrapper has got and not yet passed on.
	unclaimed atomic.Int64
}

// Connect implements [driver.Connector].
func (c *lentConnector) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := c.inner.Connect(ctx)
	if err == nil {
		c.unclaimed.Add(1)
	}
	return conn, err
}

// Driver implements [driver.Connector].
func (c *lentConnector) Driver() driver.Driver { return c }

// Open implements [driver.Driver].
func (c *lentConnector) Open(string) (driver.Conn, error) { return c.Connect(context.Background()) }

// OpenConnector implements [driver.DriverContext].
func (c *lentConnector) OpenConnector(string) (driver.Connector, error) { return c, nil }

// A wrappedConnector refuses a connection that did not come from lent. With autocommit
// off on such a one, a reservation would be rolled back and its numbers handed out again.
type wrappedConnector struct {
	driver.Connector
	lent *lentConnector
}

func wrap(inner driver.Connector, wrapper func(driver.Connector) (driver.Connector, error)) (driver.Connector, error) {
	lent := &lentConnector{inner: inner}
	outer, err := wrapper(lent)
	if err != nil {
		return nil, fmt.Errorf("the function given to WithConnector failed: %w", err)
	}
	if outer == nil {
		return nil, errors.New("the function given to WithConnector returned nil: return a connector that calls the one it was given")
	}
	return wrappedConnector{outer, lent}, nil
}

// Connect implements [driver.Connector].
func (c wrappedConnector) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := c.Connector.Connect(ctx)
	if err == nil && c.lent.unclaimed.Add(-1) < 0 {
		c.lent.unclaimed.Add(1)
		_ = conn.Close() // it was never used
		return nil, errForeignConnection
	}
	return conn, err
}

// Close closes the program's connector, as [sql.DB.Close] would.
func (c wrappedConnector) Close() error { return closeConnector(c.Connector) }

func closeConnector(c driver.Connector) error {
	if closer, ok := c.(io.Closer); ok {
		return closer.Close()
	}
	return nil
}
