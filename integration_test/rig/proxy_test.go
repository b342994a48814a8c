package rig_test

import (
	"bytes"
	"context"
	"testing"
	"time"

	"github.com/jmoiron/sqlx"
	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/integration_test/rig"
)

func TestProxyFaults(t *testing.T) {
	server := rig.Shared(t)
	proxy := rig.NewProxy(t, server.Addr)
	db := sqlx.MustOpen("mysql", proxy.DSN(server.NewDatabase(t)))
	defer db.Close()
	require.NoError(t, db.Ping())

	const latency = 100 * time.Millisecond
	proxy.Latency(latency)
	began := time.Now()
	require.NoError(t, db.Ping())
	require.GreaterOrEqual(t, time.Since(began), latency)
	proxy.Heal()

	proxy.Silence()
	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	require.ErrorIs(t, db.PingContext(ctx), context.DeadlineExceeded)
	proxy.Heal()
	require.NoError(t, db.Ping())

	proxy.Cut()
	_ = db.Ping() // may find the old connection broken
	require.ErrorContains(t, db.Ping(), "refused")
	proxy.Heal()

	proxy.FilterRequests(func(data []byte) []byte { return bytes.ReplaceAll(data, []byte("ask"), []byte("get")) })
	proxy.FilterReplies(func(data []byte) []byte { return bytes.ReplaceAll(data, []byte("get"), []byte("got")) })
	var answer string
	require.NoError(t, db.Get(&answer, "SELECT 'ask'"))
	require.Equal(t, "got", answer)
}
