package httpstore_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/idalloc/idalloc/allocator"
	"github.com/idalloc/idalloc/internal/server"
	"github.com/idalloc/idalloc/internal/server/servertest"
	"github.com/idalloc/idalloc/internal/store"
	"github.com/idalloc/idalloc/internal/store/httpstore"
	"github.com/idalloc/idalloc/internal/store/memstore"
	"github.com/idalloc/idalloc/internal/store/storetest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func connect(t *testing.T, timeout time.Duration, urls ...string) *httpstore.Store {
	t.Helper()
	client, err := httpstore.Open(httpstore.Config{Servers: urls, Timeout: timeout, Logger: servertest.Quiet})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, client.Close()) })
	return client
}

func start(t *testing.T, db store.Store) *servertest.Server {
	return servertest.Start(t, db, server.Config{})
}

func failOver(db *memstore.Store) {
	db.Edit(func(state *memstore.State) { state.Server.LastWritten = "elsewhere" })
}

func TestConformance(t *testing.T) {
	storetest.RunRuntime(t, func(t *testing.T) storetest.Fixture {
		db := memstore.New(1)
		running := servertest.Start(t, db, server.Config{}, allocator.WithoutFallback()) // the suite wants all workers free
		return storetest.Fixture{Store: connect(t, servertest.Patience, running.URL), Put: db.Put, FailOver: func() { failOver(db) }}
	})
}

func TestAdministrationIsRefused(t *testing.T) {
	client := connect(t, servertest.Patience, start(t, memstore.New(1)).URL)
	_, err := client.Create(t.Context(), "orders")
	require.ErrorContains(t, err, "idalloc create")
	_, err = client.Fence(t.Context(), store.Fence{Manual: true})
	require.ErrorContains(t, err, "idalloc fence")
}

func TestConfigMistakes(t *testing.T) {
	for advice, config := range map[string]httpstore.Config{
		"there are no servers":  {Servers: []string{" "}},
		"not an HTTP URL":       {Servers: []string{"localhost:8080"}},
		"element of its own":    {Servers: []string{"http://localhost:1,http://localhost:2"}},
		"2 of 2 has credential": {Servers: []string{"http://localhost:1", "http://me:hunter2@localhost:2"}},
		"use one word":          {Servers: []string{"http://localhost:1"}, Token: "Bearer hunter2"},
	} {
		_, err := httpstore.Open(config)
		require.ErrorContains(t, err, advice)
		require.NotContains(t, err.Error(), "hunter2")
	}
	require.Equal(t, "http://localhost:1/ids, http://localhost:2",
		connect(t, time.Second, " HTTP://localhost:2/ ", "", "http://localhost:1/ids").Address())
}
