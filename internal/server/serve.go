package server

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"golang.org/x/net/netutil"
)

const (
	readTimeout = 10 * time.Second
	// workTimeout lets a full batch of snowflake53 IDs through, at their pace.
	workTimeout  = 20 * time.Second
	writeTimeout = 30 * time.Second
	idleTimeout  = 2 * time.Minute
	// drainTimeout ends before Kubernetes' default grace of 30 s.
	drainTimeout = 25 * time.Second

	maxConnections = 10_000
	maxHeader      = 16 << 10
	// maxBody holds the most names of one call, however they are escaped.
	maxBody = 1 << 20
)

// Serve opens all sequences, then answers on listener, with TLS unless tlsConfig
// is nil. Once ctx ends it finishes the requests that have begun, and returns.
func (s *Server) Serve(ctx context.Context, listener net.Listener, tlsConfig *tls.Config) error {
	exposure := Exposure{Tokens: s.tokens, NoAuth: s.noAuth, TLS: tlsConfig}
	exposure.Address, _ = listener.Addr().(*net.TCPAddr)
	if s.redis != nil {
		exposure.Redis = s.redis.Addr()
	}
	if err := exposure.Check(); err != nil {
		return err
	}
	if exposure.sendsTokenInClear() {
		s.log.Warn("the token crosses the network in clear: give --tls-cert and --tls-key, unless a proxy adds TLS")
	}
	stopScanning := s.service.Start(ctx)
	defer stopScanning()

	listener, scheme := netutil.LimitListener(listener, maxConnections), "http"
	if tlsConfig != nil {
		listener, scheme = tls.NewListener(listener, tlsConfig), "https"
	}
	server := &http.Server{
		Handler: s, ReadTimeout: readTimeout, WriteTimeout: writeTimeout, IdleTimeout: idleTimeout, MaxHeaderBytes: maxHeader,
		ErrorLog: slog.NewLogLogger(s.log.Handler(), slog.LevelWarn),
	}
	stopped := make(chan error, 1)
	go func() { stopped <- server.Serve(listener) }()
	s.log.Info("serving", "url", scheme+"://"+listener.Addr().String())
	hardStop, cutOff := context.WithCancel(context.WithoutCancel(ctx))
	redisStopped := s.startRedis(ctx, hardStop, tlsConfig)
	defer func() {
		cutOff()
		<-redisStopped
	}()
	select {
	case err := <-stopped:
		return errors.Join(err, server.Close())
	case <-ctx.Done():
	}

	s.log.Info("draining")
	drain, cancelDrain := context.WithTimeout(context.WithoutCancel(ctx), drainTimeout)
	defer cancelDrain()
	err := server.Shutdown(drain)
	select {
	case <-redisStopped:
	case <-drain.Done():
		err = drain.Err()
	}
	if err != nil {
		return errors.Join(fmt.Errorf("requests were cut off after %s of draining: %w", drainTimeout, err), server.Close())
	}
	return nil
}
