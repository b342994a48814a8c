package allocator_test

import (
	"context"
	"database/sql/driver"
	"sync/atomic"
	"testing"

	"github.com/go-sql-driver/mysql"
	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/allocator"
	"github.com/idalloc/idalloc/integration_test/rig"
)

type countingConnector struct {
	driver.Connector
	connects, closes atomic.Int64
}

func (c *countingConnector) Connect(ctx context.Context) (driver.Conn, error) {
	c.connects.Add(1)
	return c.Connector.Connect(ctx)
}

func (c *countingConnector) Close() error {
	c.closes.Add(1)
	return nil
}

func TestAServiceCanWrapTheConnector(t *testing.T) {
	t.Parallel()
	db := migrated(t, rig.Shared(t), "INSERT INTO id_alloc (biz_tag) VALUES ('orders')")
	var counting countingConnector
	ids, err := allocator.Open(t.Context(), db.DSN, quiet, allocator.WithConnector(func(c driver.Connector) (_ driver.Connector, err error) {
		// This is the way in of libraries that wrap a driver.
		counting.Connector, err = c.Driver().(driver.DriverContext).OpenConnector("")
		return &counting, err
	}))
	require.NoError(t, err)
	id, err := openSequence(t, ids, "orders").Next(t.Context())
	require.NoError(t, err)
	require.EqualValues(t, 1, id)
	require.NoError(t, ids.Close())
	require.Positive(t, counting.connects.Load())
	require.EqualValues(t, 1, counting.closes.Load())
}

func TestAConnectorThatBypassesTheSessionSettingsIsRefused(t *testing.T) {
	t.Parallel()
	db := migrated(t, rig.Shared(t), "DO 0")
	_, err := allocator.Open(t.Context(), db.DSN, quiet, allocator.WithDeferredConnect(),
		allocator.WithConnector(func(driver.Connector) (driver.Connector, error) { return mysql.NewConnector(db.Config) }))
	require.ErrorContains(t, err, "a connection of its own")
}
