// Orders is a small service that takes its keys from a sequence, spreads its rows
// over two shards and sends IDs as JSON strings. See ../README.md.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"

	_ "github.com/go-sql-driver/mysql"
	"github.com/jmoiron/sqlx"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/idalloc/idalloc/allocator"
	"github.com/idalloc/idalloc/allocator/prom"
)

func main() {
	address := flag.String("listen", "127.0.0.1:8000", "address to listen on")
	stateDir := flag.String("state-dir", "", "directory that lets the service start while the ID database is down")
	flag.Parse()
	if err := run(*address, *stateDir); err != nil {
		slog.Error("stopped", "cause", err)
		os.Exit(1)
	}
}

func run(address, stateDir string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()

	dsn := os.Getenv("ORDERS_DSN")
	if dsn == "" {
		return errors.New("set ORDERS_DSN, as in app:secret@tcp(db:3306)/shop")
	}
	var dbs [shards]*sqlx.DB
	for shard, shardDSN := range [shards]string{dsn, cmp.Or(os.Getenv("ORDERS_DSN_1"), dsn)} {
		db, err := sqlx.ConnectContext(ctx, "mysql", shardDSN)
		if err != nil {
			return fmt.Errorf("shard %d: %w", shard, err)
		}
		defer db.Close()
		dbs[shard] = db
	}

	// On a server of its own, the ID database can fail while the shards go on taking orders.
	ids, err := allocator.Open(ctx, cmp.Or(os.Getenv("IDALLOC_DSN"), dsn), allocator.WithStateDir(stateDir))
	if err != nil {
		return err
	}
	defer ids.Close() // after the last request has finished

	orders, err := newStore(ctx, dbs, ids)
	if err != nil {
		return err
	}
	prometheus.MustRegister(prom.NewCollector(ids))
	mux := routes(orders)
	mux.Handle("GET /metrics", promhttp.Handler())
	return serve(ctx, address, mux)
}

// serve answers requests until ctx ends, and then lets those in flight finish.
func serve(ctx context.Context, address string, handler http.Handler) error {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return err
	}
	slog.Info("listening", "address", listener.Addr())
	server := &http.Server{Handler: handler, ReadTimeout: 10 * time.Second}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	draining, cancel := context.WithTimeout(context.Background(), 20*time.Second)
	defer cancel()
	return server.Shutdown(draining)
}
