package redis_test

import (
	"net"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/internal/server/redis"
)

func TestListenReplacesOnlyAnAbandonedSocket(t *testing.T) {
	t.Chdir(t.TempDir()) // a socket's path is short
	address := &net.UnixAddr{Net: "unix", Name: "ids.sock"}
	first, err := net.ListenUnix("unix", address)
	require.NoError(t, err)
	_, err = redis.Listen(t.Context(), address)
	require.ErrorContains(t, err, "in use")

	first.SetUnlinkOnClose(false)
	require.NoError(t, first.Close())
	second, err := redis.Listen(t.Context(), address)
	require.NoError(t, err)
	require.NoError(t, second.Close())

	require.NoError(t, os.WriteFile(address.Name, []byte("data"), 0o600))
	_, err = redis.Listen(t.Context(), address)
	require.Error(t, err)
	require.FileExists(t, address.Name)
}
