package main

import (
	"bufio"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"net"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/internal/server"
)

// writeCertificate makes a new one for 127.0.0.1, and returns a configuration that trusts it alone.
func writeCertificate(t *testing.T, chainPath, keyPath string) *tls.Config {
	public, private, err := ed25519.GenerateKey(nil)
	require.NoError(t, err)
	template := &x509.Certificate{IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, NotAfter: time.Now().Add(time.Hour)}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	require.NoError(t, err)
	key, err := x509.MarshalPKCS8PrivateKey(private)
	require.NoError(t, err)
	chain := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})
	require.NoError(t, os.WriteFile(chainPath, chain, 0o600))
	require.NoError(t, os.WriteFile(keyPath, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), 0o600))
	trust := &tls.Config{RootCAs: x509.NewCertPool()}
	require.True(t, trust.RootCAs.AppendCertsFromPEM(chain))
	return trust
}

func TestServeTakesUpNewTokensAndCertificates(t *testing.T) {
	useSQLite(t)
	t.Setenv(server.TokenVariable, "ignored")
	require.Zero(t, idalloc(t, "", "create", "orders").code)
	const entry = "- {name: shop, token: sesame, sequences: [orders]}"
	list, chain, key := serveFile(t, entry), serveFile(t, ""), serveFile(t, "")
	trust := writeCertificate(t, chain, key)
	client := &http.Client{Transport: &http.Transport{TLSClientConfig: trust}}
	urls, _ := startServingAll(t, "--tokens", list, "--tls-cert", chain, "--tls-key", key, "--redis", "0")
	url := urls.URL
	open, err := (&tls.Dialer{Config: trust}).DialContext(t.Context(), "tcp", strings.TrimPrefix(urls.Redis, "rediss://"))
	require.NoError(t, err)
	defer open.Close()
	replies := bufio.NewReader(open)
	ask := func(command string) string {
		_, err := open.Write([]byte(command + "\r\n"))
		require.NoError(t, err)
		reply, err := replies.ReadString('\n')
		require.NoError(t, err)
		return reply
	}
	require.Equal(t, "+OK\r\n:1\r\n", ask("AUTH sesame")+ask("INCR orders"))
	statusFor := func(token string) int {
		status, _ := fetchFromServer(t, client, url+"/v1/sequences/orders/next", token)
		return status
	}
	require.Equal(t, http.StatusOK, statusFor("sesame"))
	require.Equal(t, http.StatusUnauthorized, statusFor("ignored"))

	require.NoError(t, os.WriteFile(list, []byte(strings.Replace(entry, "sesame", "barley", 1)), 0o600))
	trust = writeCertificate(t, chain, key)
	client = &http.Client{Transport: &http.Transport{TLSClientConfig: trust}}
	require.Eventually(t, func() bool {
		conn, err := (&tls.Dialer{Config: trust}).DialContext(t.Context(), "tcp", strings.TrimPrefix(url, "https://"))
		return err == nil && conn.Close() == nil && statusFor("barley") == http.StatusOK
	}, time.Minute, 200*time.Millisecond)
	require.Equal(t, http.StatusUnauthorized, statusFor("sesame"))
	require.Contains(t, ask("INCR orders"), "-NOAUTH")
}
