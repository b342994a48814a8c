package main

import (
	"context"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/internal/server"
	"github.com/idalloc/idalloc/internal/server/tokens"
	"github.com/idalloc/idalloc/snowflake"
)

// startServing runs serve on a free loopback port until stop, which returns its exit code.
func startServing(t *testing.T, args ...string) (url string, stop func() int) {
	t.Helper()
	urls, stop := startServingAll(t, args...)
	return urls.URL, stop
}

type servedURLs struct{ URL, Redis string }

func startServingAll(t *testing.T, args ...string) (urls servedURLs, stop func() int) {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	log, stderr := io.Pipe()
	var code int
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer stderr.Close()
		code = run(ctx, append([]string{"serve", "--json", "--listen", "0"}, args...), strings.NewReader(""), io.Discard, stderr)
	}()
	stop = func() int {
		cancel()
		<-done
		return code
	}
	t.Cleanup(func() { stop() })
	defer func() { go func() { _, _ = io.Copy(io.Discard, log) }() }()
	for records := json.NewDecoder(log); urls.URL == "" || urls.Redis == "" && slices.Contains(args, "--redis"); {
		require.NoError(t, records.Decode(&urls))
	}
	return urls, stop
}

func fetchFromServer(t *testing.T, client *http.Client, url, token string) (status int, body string) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
	require.NoError(t, err)
	request.Close = true
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := client.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return response.StatusCode, string(text)
}

func serveFile(t *testing.T, text string) (path string) {
	t.Helper()
	path = filepath.Join(t.TempDir(), "file")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func unsetForTest(t *testing.T, variable string) {
	t.Setenv(variable, "")
	require.NoError(t, os.Unsetenv(variable))
}

func TestServeGoesOnFromWhereItStopped(t *testing.T) {
	useSQLite(t)
	unsetForTest(t, server.TokenVariable)
	require.Zero(t, idalloc(t, "", "create", "orders").code)
	for _, want := range []string{"1", "1001"} {
		url, stop := startServing(t, "--vesta-layout", "Vesta-Legacy", "--vesta-type", "1", "--sequence-metrics", "ord")
		require.Contains(t, url, "http://127.0.0.1:")
		_, id := fetchFromServer(t, http.DefaultClient, url+"/api/segment/get/orders", "")
		require.Equal(t, want, id)
		_, metrics := fetchFromServer(t, http.DefaultClient, url+"/metrics", "")
		require.Contains(t, metrics, `biz_tag="orders"`)

		_, id = fetchFromServer(t, http.DefaultClient, url+"/genid", "")
		number, err := strconv.ParseInt(id, 10, 64)
		require.NoError(t, err)
		parts, err := snowflake.VestaLegacy.Decode(number)
		require.NoError(t, err)
		require.EqualValues(t, 1, parts.Type)
		require.Regexp(t, `(?m)^\W*`+strconv.FormatInt(parts.Worker, 10)+` `, idalloc(t, "", "workers").stdout)

		require.Zero(t, stop())
		require.Contains(t, idalloc(t, "", "workers").stdout, "0 held")
	}
}

func TestServeWithTLSAndToken(t *testing.T) {
	useSQLite(t)
	require.Zero(t, idalloc(t, "", "create", "orders").code)
	lender := httptest.NewTLSServer(nil) // of a certificate for 127.0.0.1, and a client that trusts it
	defer lender.Close()
	key, err := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	require.NoError(t, err)
	url, _ := startServing(t,
		"--tls-cert", serveFile(t, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw}))),
		"--tls-key", serveFile(t, string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}))),
		"--token-file", serveFile(t, "\uFEFFsesame \r\n\r\n"))
	url += "/v1/sequences/orders/next"

	status, _ := fetchFromServer(t, lender.Client(), url, "barley")
	require.Equal(t, http.StatusUnauthorized, status)
	status, _ = fetchFromServer(t, lender.Client(), strings.Replace(url, "https://", "http://", 1), "sesame")
	require.Equal(t, http.StatusBadRequest, status)
	_, body := fetchFromServer(t, lender.Client(), url, "sesame")
	require.JSONEq(t, `{"id":"1"}`, body)
}

func TestServeRefusesToStart(t *testing.T) {
	unsetForTest(t, dsnVariable)
	unsetForTest(t, server.TokenVariable)
	got := idalloc(t, "", "serve", "--listen", "0")
	require.Equal(t, exitUsage, got.code)
	require.Contains(t, got.stderr, "needs a DSN")

	path := useSQLite(t)
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer taken.Close()
	for _, c := range []struct {
		args   []string
		code   int
		advice string
	}{
		{nil, exitFailure, "idalloc migrate"},
		{[]string{"--listen", taken.Addr().String()}, exitFailure, "choose another address"},
		{[]string{"--redis", taken.Addr().String()}, exitFailure, "another address with --redis"},
		{[]string{"--redis", "127.0.0.1"}, exitUsage, "a socket's path"},
		{[]string{"--listen", "127.0.0.1"}, exitUsage, "HOST:PORT"},
		{[]string{"--token-file", serveFile(t, "\n")}, exitUsage, "is empty"},
		{[]string{"--token-file", serveFile(t, "hunter2\nhunter3")}, exitUsage, "one word"},
		{[]string{"--token-file", serveFile(t, "hunter2"), "--no-auth"}, exitUsage, "contradict"},
		{[]string{"--token-file", path}, exitFailure, "check --token-file"},
		{[]string{"--tokens", serveFile(t, "hunter2")}, exitUsage, "no list"},
		{[]string{"--tokens", path}, exitFailure, "check --tokens"},
		{[]string{"--tokens", path, "--token-file", path}, exitUsage, "--tokens or --token-file"},
		{[]string{"--tokens", serveFile(t, "[]"), "--no-auth"}, exitUsage, "contradict"},
		{[]string{"--tls-cert", path}, exitUsage, "give both"},
		{[]string{"--tls-cert", serveFile(t, "x"), "--tls-key", serveFile(t, "y")}, exitFailure, "PEM files"},
		{[]string{"--tls-cert", serveFile(t, strings.Repeat("x", 4<<20+1)), "--tls-key", path}, exitFailure, "limit of 4 MiB"},
		{[]string{"--vesta-layout", "twitter"}, exitUsage, "vesta or vesta-legacy"},
		{[]string{"--vesta-type", "2"}, exitUsage, "0 to 1"},
	} {
		got := idalloc(t, "", append([]string{"serve", "--listen", "0"}, c.args...)...)
		require.Equal(t, c.code, got.code, got.stderr)
		require.Contains(t, got.stderr, c.advice)
		require.NotContains(t, got.stderr, "hunter")
	}
	require.NoFileExists(t, path)
}

// This reads the flags alone, so nothing listens beyond loopback.
func TestServeBeyondLoopbackWantsATokenOrLeave(t *testing.T) {
	unsetForTest(t, server.TokenVariable)
	read := func(args ...string) (server.Exposure, error) {
		var flags exposureFlags
		cmd := &cobra.Command{}
		flags.addTo(cmd)
		require.NoError(t, cmd.ParseFlags(args))
		return flags.exposure(cmd)
	}
	byDefault, err := read()
	require.NoError(t, err)
	require.Equal(t, "127.0.0.1:8080", byDefault.Address.String())
	require.False(t, byDefault.NoAuth)

	_, err = read("--listen", ":8080")
	require.ErrorAs(t, err, &usageError{})
	require.ErrorContains(t, err, "--no-auth")
	open, err := read("--listen", ":8080", "--no-auth")
	require.NoError(t, err)
	require.True(t, open.NoAuth)

	t.Setenv(server.TokenVariable, "")
	_, err = read()
	require.ErrorContains(t, err, "is empty")
	t.Setenv(server.TokenVariable, "sesame")
	guarded, err := read("--listen", ":8080")
	require.NoError(t, err)
	require.NotNil(t, guarded.Tokens().Find(tokens.DigestOf("sesame")))
	guarded, err = read("--token-file", serveFile(t, "barley"))
	require.NoError(t, err)
	require.NotNil(t, guarded.Tokens().Find(tokens.DigestOf("barley")))
	require.Nil(t, guarded.Tokens().Find(tokens.DigestOf("sesame")))
}
