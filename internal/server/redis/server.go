// Package redis publishes the ID service in the Redis protocol.
//
// redcon parses the requests and writes the replies. Its own server is not used:
// that reads a request of any size, allocates for each, and cannot drain.
package redis

import (
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/idalloc/idalloc/internal/server/service"
	"github.com/idalloc/idalloc/internal/server/tokens"
)

const (
	// maxHeld bounds the requests that all connections together keep unanswered, in
	// transactions and long pipelines. It is room for about 2 million INCRs.
	maxHeld = 64 << 20
	// acceptRetry is the pause after a failure such as having no file descriptor left.
	acceptRetry = time.Second
)

// Config is what a server works with. Only TLS may be left out.
type Config struct {
	Service *service.Service
	// Tokens is called for each command, so a change applies to open connections.
	Tokens func() *tokens.List
	TLS    *tls.Config
	// Read bounds sending a request, and the time until AUTH. Work bounds a command, and Write a reply.
	Read, Work, Write time.Duration

	// Answered counts a token's commands, and Failed an error, whose token may be nil.
	Answered func(token *tokens.Token, commands int)
	Failed   func(token *tokens.Token, failure service.Failure)
	Logger   *slog.Logger
}

// A Server answers Redis clients.
type Server struct {
	config Config
	held   *semaphore.Weighted // in bytes
	// series has the names that NEXT has found to be a series, which spares it the search for a sequence.
	series sync.Map
}

// New returns a server, which [Server.Serve] runs.
func New(config Config) *Server {
	return &Server{config: config, held: semaphore.NewWeighted(maxHeld)}
}

// Serve answers on listener until ctx ends. It then finishes the commands that it
// has read, and returns. The end of hardStop cuts those off.
func (s *Server) Serve(ctx, hardStop context.Context, listener net.Listener) {
	for _, end := range []context.Context{ctx, hardStop} {
		defer context.AfterFunc(end, func() { _ = listener.Close() })()
	}
	var running sync.WaitGroup
	defer running.Wait()
	for id := int64(1); ; id++ {
		raw, err := listener.Accept()
		switch {
		case err == nil:
			running.Go(func() { s.serveConn(ctx, hardStop, raw, id) })
		case errors.Is(err, net.ErrClosed):
			return
		default:
			s.config.Logger.Warn("cannot accept a Redis connection", "cause", err)
			time.Sleep(acceptRetry)
		}
	}
}

func (s *Server) serveConn(ctx, hardStop context.Context, raw net.Conn, id int64) {
	socket := &readAheadConn{Conn: raw, held: s.held, timeout: s.config.Write}
	defer socket.release()
	c := &conn{server: s, socket: socket, id: id, lifetime: hardStop, protocol: 2, names: map[string]string{}}
	socket.hasToken = func() bool { return c.identify() != nil }
	if s.config.TLS != nil {
		c.socket = tls.Server(socket, s.config.TLS)
	}
	defer c.close()
	defer context.AfterFunc(ctx, func() {
		c.draining.Store(true)
		_ = raw.SetReadDeadline(time.Now())
	})()
	defer context.AfterFunc(hardStop, func() { _ = raw.Close() })()
	c.serve()
}
