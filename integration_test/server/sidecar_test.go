package server_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/integration_test/rig"
)

func TestServerThatStartsInAnOutageIsUnreadyUntilItCanServe(t *testing.T) {
	t.Parallel()
	mysql := rig.Shared(t)
	db, proxy := migrated(t, mysql, smallSegments), rig.NewProxy(t, mysql.Addr)
	proxy.Cut()
	p := serve(t, proxy.DSN(db), "--state-dir", t.TempDir())
	for _, path := range []string{"/healthz", "/v1/sequences/orders/next"} {
		_, err := p.get(t.Context(), path)
		require.ErrorContains(t, err, "answered 503")
	}

	proxy.Reopen()
	waitUntil(t, "the server is ready", func() bool {
		_, err := p.get(t.Context(), "/healthz")
		return err == nil
	})
	id, err := p.draw(t.Context(), "/api/segment/get/orders")
	require.NoError(t, err)
	require.EqualValues(t, 1, id)
}
