// Package servertest runs ID servers on loopback, in the test's process.
package servertest

import (
	"context"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/allocator"
	"github.com/idalloc/idalloc/internal/engine/settings"
	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/server"
	"github.com/idalloc/idalloc/internal/server/service"
	"github.com/idalloc/idalloc/internal/store"
	"github.com/idalloc/idalloc/internal/store/memstore"
)

// Patience is a timeout that no loaded machine reaches.
const Patience = time.Minute

// Quiet discards what is logged.
var Quiet = slog.New(slog.DiscardHandler)

// Memory returns a store with these sequences, all with the default definition.
func Memory(names ...string) *memstore.Store {
	db := memstore.New(1)
	for _, name := range names {
		row := sequence.NewRow(name)
		row.HadFallback = true
		db.Put(row)
	}
	return db
}

// A Handler is a server that listens nowhere.
type Handler struct {
	*server.Server
	IDs      *allocator.Allocator
	Controls settings.Controls
}

// Open returns a server whose IDs the caller closes. They come from db.
func Open(db store.Store, config server.Config, options ...allocator.Option) (h Handler, err error) {
	defaults := func(s *settings.Settings) {
		s.OpenEmpty, s.InCommand = true, true
		s.Store, s.Controls, s.Logger = db, &h.Controls, Quiet
	}
	h.IDs, err = allocator.OpenConfig(context.Background(), nil, append([]allocator.Option{defaults}, options...)...)
	if err != nil {
		return h, err
	}
	config.IDs, config.Controls, config.Logger = h.IDs, h.Controls, Quiet
	config.NoAuth = config.Token == "" && config.Tokens == nil // httptest addresses its requests to example.com
	if config.Reader, _ = db.(service.RowReader); config.Reader == nil {
		config.Reader = Memory() // a store that a test has wrapped shows no rows
	}
	h.Server, err = server.New(config)
	return h, err
}

// New is Open for the length of a test.
func New(t testing.TB, db store.Store, config server.Config, options ...allocator.Option) Handler {
	t.Helper()
	h, err := Open(db, config, options...)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, h.IDs.Close()) })
	return h
}

// A Fault takes a request in place of the server, which it may pass it on to.
type Fault func(w http.ResponseWriter, r *http.Request, server http.Handler)

// Dead closes the connection.
func Dead(http.ResponseWriter, *http.Request, http.Handler) { panic(http.ErrAbortHandler) }

// Silent waits for the client to give up.
func Silent(_ http.ResponseWriter, r *http.Request, _ http.Handler) {
	_, _ = io.Copy(io.Discard, r.Body) // net/http notices a closed connection only after the body
	<-r.Context().Done()
}

// A Server listens until the test ends.
type Server struct {
	Handler
	URL   string
	fault atomic.Pointer[Fault]
}

// Start returns a healthy server before db.
func Start(t testing.TB, db store.Store, config server.Config, options ...allocator.Option) *Server {
	t.Helper()
	s := &Server{Handler: New(t, db, config, options...)}
	s.Suffer(nil)
	listening := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if fault := *s.fault.Load(); fault != nil {
			fault(w, r, s.Handler)
			return
		}
		s.ServeHTTP(w, r)
	}))
	t.Cleanup(listening.Close)
	s.URL = listening.URL
	return s
}

// Suffer applies fault to later requests. Nil heals the server.
func (s *Server) Suffer(fault Fault) { s.fault.Store(&fault) }
