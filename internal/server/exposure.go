package server

import (
	"crypto/tls"
	"fmt"
	"net"
	"strconv"
	"strings"

	"github.com/idalloc/idalloc/internal/store/bounded"
	"github.com/idalloc/idalloc/internal/store/httpstore"
)

// TokenVariable is the environment variable from which `idalloc serve` takes its token.
const TokenVariable = "IDALLOC_TOKEN"

const maxPEM = 4 << 20

// An Exposure says where a server listens, and who may ask it there.
type Exposure struct {
	Address *net.TCPAddr
	Token   string
	NoAuth  bool
	TLS     *tls.Config
}

// Check refuses to let other machines in unless a token or NoAuth says so.
// [Server.Serve] calls it too, but by then the port and the database are open.
func (e Exposure) Check() error {
	switch {
	case e.Token != "" && e.NoAuth:
		return fmt.Errorf("--no-auth and a token contradict each other: drop the flag, or --token-file and $%s", TokenVariable)
	case e.Token == "" && !e.NoAuth && !e.Address.IP.IsLoopback():
		return fmt.Errorf("other machines can reach %s: give a token with --token-file or $%s, or say --no-auth", e.Address, TokenVariable)
	}
	return nil
}

func (e Exposure) sendsTokenInClear() bool {
	return e.Token != "" && e.TLS == nil && !e.Address.IP.IsLoopback()
}

// SetToken takes the token from the text that source, a file or a variable, holds.
// It refuses an empty one, which is what a secret that failed to mount looks like.
func (e *Exposure) SetToken(source, text string) error {
	if e.Token = strings.TrimSpace(text); e.Token == "" && !e.NoAuth {
		return fmt.Errorf("%s is empty: put a token there, such as `openssl rand -hex 32` prints", source)
	}
	if err := httpstore.ValidateToken(e.Token); err != nil {
		return fmt.Errorf("%s: %w", source, err)
	}
	return nil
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

// LoadTLS reads a certificate chain and its key from PEM files.
func LoadTLS(certFile, keyFile string) (*tls.Config, error) {
	chain, err := bounded.ReadFile(certFile, maxPEM)
	if err != nil {
		return nil, err
	}
	key, err := bounded.ReadFile(keyFile, maxPEM)
	if err != nil {
		return nil, err
	}
	certificate, err := tls.X509KeyPair(chain, key)
	if err != nil {
		return nil, err
	}
	return &tls.Config{Certificates: []tls.Certificate{certificate}, MinVersion: tls.VersionTLS12}, nil
}
