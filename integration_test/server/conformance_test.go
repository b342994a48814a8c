package server_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/allocator"
	"github.com/idalloc/idalloc/integration_test/rig"
	"github.com/idalloc/idalloc/internal/server"
	"github.com/idalloc/idalloc/internal/server/servertest"
	"github.com/idalloc/idalloc/internal/store/httpstore"
	"github.com/idalloc/idalloc/internal/store/mysqlstore"
	"github.com/idalloc/idalloc/internal/store/storetest"
)

func TestConformanceThroughHTTP(t *testing.T) {
	t.Parallel()
	storetest.RunRuntime(t, func(t *testing.T) storetest.Fixture {
		db, err := mysqlstore.Open(migrated(t, rig.Shared(t)).Config, mysqlstore.Options{})
		require.NoError(t, err)
		fixture := storetest.OfSQL(t, db)
		// The suite wants the workers to itself.
		running := servertest.Start(t, db, server.Config{}, allocator.WithoutFallback())
		client, err := httpstore.Open(httpstore.Config{Servers: []string{running.URL}, Timeout: servertest.Patience})
		require.NoError(t, err)
		t.Cleanup(func() { require.NoError(t, client.Close()) })
		fixture.Store = client
		return fixture
	})
}
