package server

import (
	"context"
	"crypto/tls"
	"fmt"
	"log/slog"
	"net"
	"strconv"
	"strings"
	"sync"

	"github.com/idalloc/idalloc/internal/server/reread"
	"github.com/idalloc/idalloc/internal/server/tokens"
)

// TokenVariable is the environment variable from which `idalloc serve` takes its token.
const TokenVariable = "IDALLOC_TOKEN"

const maxPEM = 4 << 20

// An Exposure says where a server listens, and who may ask it there.
type Exposure struct {
	Address *net.TCPAddr
	// Redis is a TCP address, a socket or nil.
	Redis  net.Addr
	Tokens func() *tokens.List // may be nil
	NoAuth bool
	TLS    *tls.Config
	// watchers each keep the tokens or the certificate in step with their files.
	watchers []func(context.Context, *slog.Logger)
}

func (e Exposure) wantsToken() bool { return e.Tokens != nil && !e.Tokens().IsOpen() }

// Check refuses to let other machines in unless a token or NoAuth says so.
// [Server.Serve] calls it too, but by then the port and the database are open.
func (e Exposure) Check() error {
	switch {
	case e.wantsToken() && e.NoAuth:
		return fmt.Errorf("--no-auth and a token contradict each other: drop the flag, or --tokens, --token-file and $%s", TokenVariable)
	case !e.wantsToken() && !e.NoAuth && e.reachable() != nil:
		return fmt.Errorf("other machines can reach %s: give a token with --tokens, --token-file or $%s, or say --no-auth", e.reachable(), TokenVariable)
	}
	return nil
}

func (e Exposure) sendsTokenInClear() bool {
	return e.wantsToken() && e.TLS == nil && e.reachable() != nil
}

// reachable returns an address that other machines can reach, or nil.
func (e Exposure) reachable() net.Addr {
	for _, address := range []net.Addr{e.Address, e.Redis} {
		if tcp, _ := address.(*net.TCPAddr); tcp != nil && !tcp.IP.IsLoopback() {
			return tcp
		}
	}
	return nil
}

// SetToken takes the one token from the text of [TokenVariable]. With NoAuth, that may be empty.
func (e *Exposure) SetToken(text string) error {
	if e.NoAuth && strings.TrimSpace(text) == "" {
		return nil
	}
	list, err := tokens.ParseSingle(text)
	if err != nil {
		return fmt.Errorf("$%s: %w", TokenVariable, err)
	}
	e.Tokens = func() *tokens.List { return list }
	return nil
}

// UseTokens takes the tokens from a file, which [Exposure.WatchFiles] rereads.
func (e *Exposure) UseTokens(file *reread.Value[tokens.List]) {
	e.Tokens, e.watchers = file.Get, append(e.watchers, file.Watch)
}

// ResolveAddress resolves a host name at once, so that the address which
// [Exposure.Check] judges is the one bound. A port alone is on loopback.
func ResolveAddress(text string) (*net.TCPAddr, error) {
	text = strings.TrimSpace(text)
	if _, err := strconv.Atoi(text); err == nil {
		text = net.JoinHostPort("127.0.0.1", text)
	}
	address, err := net.ResolveTCPAddr("tcp", text)
	if err != nil || text == "" {
		return nil, fmt.Errorf("cannot listen on %q: give HOST:PORT, such as 127.0.0.1:8080, or :8080 for all interfaces", text)
	}
	return address, nil
}

// ResolveRedisAddress is [ResolveAddress], but also takes a socket's path.
func ResolveRedisAddress(text string) (net.Addr, error) {
	path := strings.TrimPrefix(strings.TrimPrefix(strings.TrimSpace(text), "unix:"), "//")
	if strings.ContainsRune(path, '/') && !strings.Contains(path, "://") || strings.HasSuffix(path, ".sock") {
		return &net.UnixAddr{Net: "unix", Name: path}, nil
	}
	address, err := ResolveAddress(text)
	if err != nil {
		return nil, fmt.Errorf("cannot listen on %q: give --redis as HOST:PORT, such as 127.0.0.1:6379, or a socket's path, such as ./ids.sock", text)
	}
	return address, nil
}

// LoadTLS reads a certificate chain and its key from PEM files, which [Exposure.WatchFiles] rereads.
func (e *Exposure) LoadTLS(certFile, keyFile string) error {
	certificate, err := reread.Load(func(files [][]byte) (*tls.Certificate, error) {
		pair, err := tls.X509KeyPair(files[0], files[1])
		return &pair, err
	}, maxPEM, certFile, keyFile)
	if err != nil {
		return err
	}
	e.watchers = append(e.watchers, certificate.Watch)
	e.TLS = &tls.Config{
		MinVersion:     tls.VersionTLS12,
		GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return certificate.Get(), nil },
	}
	return nil
}

// WatchFiles takes up changed tokens and certificates until stop is called.
func (e Exposure) WatchFiles(ctx context.Context, log *slog.Logger) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	for _, watch := range e.watchers {
		running.Go(func() { watch(ctx, log) })
	}
	return func() {
		cancel()
		running.Wait()
	}
}
