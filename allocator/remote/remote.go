// Package remote opens an allocator on one or more `idalloc serve` processes, so
// that a service needs no database credentials.
//
// The allocator is an ordinary one. It fetches segments and a snowflake lease
// over HTTP and serves IDs from memory. It moves to another server when one
// fails or goes silent, and falls back when all do.
package remote

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"time"

	"github.com/idalloc/idalloc/allocator"
	"github.com/idalloc/idalloc/internal/engine/asynclog"
	"github.com/idalloc/idalloc/internal/engine/settings"
	"github.com/idalloc/idalloc/internal/store/httpstore"
)

const (
	defaultTimeout = 2 * time.Second
	// flushTimeout is how long Close waits for a log handler that is stuck.
	flushTimeout = 500 * time.Millisecond
)

// Config says how to reach the servers.
type Config struct {
	// Servers are base URLs, such as https://ids-1:8080, in the order in which to
	// try them. All must stand before one database.
	Servers []string
	// Token is the servers' bearer token, if they have one.
	Token string
	// TLS is for a private CA. Nil trusts the system's.
	TLS *tls.Config
}

// Open connects to the servers and takes a snowflake lease. ctx bounds only the
// opening. Every server is tried within the first half of the timeout. A wrong
// token is an error, even [allocator.WithDeferredConnect].
//
// Vesta IDs from [allocator.Allocator.Snowflake] carry method 1, "central server",
// in place of 0, "embedded".
//
// Servers change no definition, so [allocator.Allocator.Ensure] fails for a missing
// sequence, and [allocator.WithMigrate] is refused.
func Open(ctx context.Context, config Config, options ...allocator.Option) (*allocator.Allocator, error) {
	chosen := settings.Settings{Timeout: defaultTimeout}
	for _, option := range options {
		option(&chosen)
	}
	if chosen.Migrate {
		return nil, errors.New("an ID server does not migrate: leave out WithMigrate, and run `idalloc migrate` with the database's DSN")
	}
	log := asynclog.New(cmp.Or(chosen.Logger, slog.Default()))
	servers, err := httpstore.Open(httpstore.Config{
		Servers: config.Servers, Token: config.Token, TLS: config.TLS, Timeout: chosen.Timeout, Logger: log.Logger(),
	})
	if err != nil {
		return nil, err
	}
	db := loggingStore{servers, log}
	if err := db.Agree(ctx); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	defaults := func(s *settings.Settings) { s.Store, s.Timeout, s.Relabel = db, chosen.Timeout, viaCentralServer }
	return allocator.OpenConfig(ctx, nil, append([]allocator.Option{defaults}, options...)...)
}

// A loggingStore logs through a queue, so that the program's handler cannot hold up a reservation.
type loggingStore struct {
	*httpstore.Store
	log *asynclog.Queue
}

func (s loggingStore) Close() error {
	defer s.log.Flush(flushTimeout)
	return s.Store.Close()
}
