package server

import (
	"crypto/tls"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/internal/server/tokens"
)

// Nothing listens in this test.
func TestBeyondLoopbackAServerWantsATokenOrLeave(t *testing.T) {
	sesame := func() *tokens.List { return tokens.Single("sesame") }
	for text, local := range map[string]bool{
		"8080": true, " 127.0.0.1:8080 ": true, "[::1]:8080": true, "localhost:8080": true,
		":8080": false, "0.0.0.0:8080": false, "[::]:8080": false, "192.0.2.1:8080": false,
	} {
		address, err := ResolveAddress(text)
		require.NoError(t, err)
		assert.Equal(t, local, Exposure{Address: address}.Check() == nil, text)
		assert.Equal(t, local, Exposure{Redis: address}.Check() == nil, text)
		assert.NoError(t, Exposure{Address: address, NoAuth: true}.Check(), text)
		assert.ErrorContains(t, Exposure{Address: address, Tokens: sesame, NoAuth: true}.Check(), "contradict")

		guarded := Exposure{Address: address, Tokens: sesame}
		assert.NoError(t, guarded.Check(), text)
		assert.Equal(t, !local, guarded.sendsTokenInClear(), text)
		guarded.TLS = &tls.Config{}
		assert.False(t, guarded.sendsTokenInClear(), text)
	}
}

func TestRedisAddress(t *testing.T) {
	for text, want := range map[string]string{
		"6379": "tcp 127.0.0.1:6379", ":6379": "tcp :6379", "/run/ids": "unix /run/ids", "ids.sock": "unix ids.sock", "unix:///run/ids": "unix /run/ids",
	} {
		address, err := ResolveRedisAddress(text)
		require.NoError(t, err)
		assert.Equal(t, want, address.Network()+" "+address.String())
	}
	for _, text := range []string{"", "localhost", "redis://localhost:6379"} {
		_, err := ResolveRedisAddress(text)
		assert.ErrorContains(t, err, "HOST:PORT", text)
	}
}
