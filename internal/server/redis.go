package server

import (
	"context"
	"crypto/tls"
	"net"

	"golang.org/x/net/netutil"

	"github.com/idalloc/idalloc/internal/server/redis"
	"github.com/idalloc/idalloc/internal/server/service"
	"github.com/idalloc/idalloc/internal/server/tokens"
)

const protocolRedis = "redis"

// startRedis runs [redis.Server.Serve] with this server's service, tokens, limits and metrics, if there is a listener for it.
func (s *Server) startRedis(ctx, hardStop context.Context, tlsConfig *tls.Config) (stopped <-chan struct{}) {
	done := make(chan struct{})
	if s.redis == nil {
		close(done)
		return done
	}
	address, scheme := s.redis.Addr(), "redis"
	if _, isSocket := address.(*net.UnixAddr); isSocket {
		tlsConfig, scheme = nil, "unix" // few clients can speak TLS there, and nothing leaves the machine
	} else if tlsConfig != nil {
		scheme = "rediss"
	}
	s.log.Info("serving the Redis protocol", "redis", scheme+"://"+address.String())
	server := redis.New(redis.Config{
		Service: s.service, Tokens: s.tokens, TLS: tlsConfig, Read: readTimeout, Work: workTimeout, Write: writeTimeout, Logger: s.log,
		Answered: func(token *tokens.Token, commands int) { s.usage.count(token, protocolRedis, commands) },
		Failed: func(token *tokens.Token, failure service.Failure) {
			s.usage.failed(token, failure)
			s.redisFailures.WithLabelValues(string(failure.Code)).Inc()
		},
	})
	go func() {
		defer close(done)
		server.Serve(ctx, hardStop, netutil.LimitListener(s.redis, maxConnections))
	}()
	return done
}
