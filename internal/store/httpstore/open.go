// Package httpstore is the store behind one or more `idalloc serve` processes:
// the client, and the wire format that it shares with them.
package httpstore

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// idleTimeout outlasts the minute between lease renewals, and ends before the
// server's own.
const idleTimeout = 90 * time.Second

// Config says how to reach the servers.
type Config struct {
	Servers []string
	Token   string
	TLS     *tls.Config
	// Timeout is what the caller allows for a call. Every server is tried
	// within the first half of it.
	Timeout time.Duration
	// Logger is called during a call on the store, so its handler must not block.
	Logger *slog.Logger
}

// A Store implements [store.Store].
type Store struct {
	servers []*server
	client  *http.Client
	token   string
	log     *slog.Logger
	// patience is how long a server may be silent before the next is asked too.
	patience time.Duration
	// current is the index of the server that answered last.
	current atomic.Int64

	mu           sync.Mutex
	installation int64
	releaseKeys  map[int64]string // by worker
}

type server struct {
	url          string
	installation int64 // as it last reported; under the store's mutex
}

// Open returns a store. It does not connect yet.
func Open(config Config) (*Store, error) {
	s := &Store{token: strings.TrimSpace(config.Token), log: cmp.Or(config.Logger, slog.Default()), releaseKeys: map[int64]string{}}
	if err := ValidateToken(s.token); err != nil {
		return nil, err
	}
	for i, text := range config.Servers {
		if text = strings.TrimSpace(text); text == "" {
			continue
		}
		address, err := parseURL(text, config.TLS != nil)
		if err != nil {
			return nil, fmt.Errorf("server %d of %d %w", i+1, len(config.Servers), err)
		}
		s.servers = append(s.servers, &server{url: address})
	}
	if len(s.servers) == 0 {
		return nil, errors.New("there are no servers: list one or more URLs, such as http://ids-1:8080")
	}
	s.patience = config.Timeout / time.Duration(2*max(2, len(s.servers)))
	// Giving up on an HTTP/1 call closes its connection. HTTP/2 would go on using a dead one.
	protocols := new(http.Protocols)
	protocols.SetHTTP1(true)
	s.client = &http.Client{
		Transport: &http.Transport{
			Proxy: http.ProxyFromEnvironment, Protocols: protocols, TLSClientConfig: config.TLS.Clone(),
			// A dial outlives the call that began it.
			DialContext:         (&net.Dialer{Timeout: config.Timeout}).DialContext,
			TLSHandshakeTimeout: config.Timeout, MaxIdleConnsPerHost: 6, IdleConnTimeout: idleTimeout,
		},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	return s, nil
}

// parseURL keeps the text out of its errors, since it may hold a password.
func parseURL(text string, wantTLS bool) (string, error) {
	address, err := url.Parse(text)
	switch {
	case strings.Contains(text, ","):
		return "", errors.New("holds a comma: give each URL as an element of its own")
	case err != nil || address.Hostname() == "" || address.Scheme != "http" && address.Scheme != "https":
		return "", errors.New("is not an HTTP URL: write it as http://ids-1:8080 or https://ids.example.com")
	case address.User != nil || strings.ContainsAny(text, "?#"):
		return "", errors.New("has credentials, a query or a fragment: remove them, and give the token by itself")
	case wantTLS && address.Scheme != "https":
		return "", errors.New("would ignore the TLS configuration: write https://")
	}
	return strings.TrimRight(address.String(), "/"), nil
}

// ValidateToken refuses what cannot stand after "Bearer" in a header.
func ValidateToken(token string) error {
	if strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return errors.New("the token holds a space, a second line or a character outside ASCII: use one word, such as `openssl rand -hex 32` prints")
	}
	return nil
}

// Address implements [store.Store]. The order of the servers does not change it.
func (s *Store) Address() string {
	urls := make([]string, len(s.servers))
	for i, server := range s.servers {
		urls[i] = server.url
	}
	slices.Sort(urls)
	return strings.Join(urls, ", ")
}

// Close implements [store.Store].
func (s *Store) Close() error {
	s.client.CloseIdleConnections()
	return nil
}
