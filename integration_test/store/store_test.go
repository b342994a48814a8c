// Package store_test runs the store conformance suite on MySQL and MariaDB.
package store_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/integration_test/rig"
	"github.com/idalloc/idalloc/internal/store/mysqlstore"
	"github.com/idalloc/idalloc/internal/store/sqlstore"
	"github.com/idalloc/idalloc/internal/store/storetest"
)

func TestMain(m *testing.M) { rig.Main(m) }

var servers = map[string]func(testing.TB) *rig.Server{"MySQL": rig.Shared, "MariaDB": rig.MariaDB}

func migrated(t *testing.T, server *rig.Server) *sqlstore.Store {
	config := server.NewDatabase(t).Config
	_, err := mysqlstore.Migrate(t.Context(), config)
	require.NoError(t, err)
	db, err := mysqlstore.Open(config, mysqlstore.Options{Timeout: 30 * time.Second})
	require.NoError(t, err)
	return db
}

func TestConformance(t *testing.T) {
	for name, start := range servers {
		t.Run(name, func(t *testing.T) {
			server := start(t)
			storetest.Run(t, func(t *testing.T) storetest.Fixture { return storetest.OfSQL(t, migrated(t, server)) })
			t.Run("Constraints", func(t *testing.T) { storetest.RunConstraints(t, migrated(t, server)) })
		})
	}
}
