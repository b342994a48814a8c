package main

import (
	"errors"
	"fmt"
	"log/slog"
	"net"
	"runtime"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/idalloc/idalloc/allocator"
	"github.com/idalloc/idalloc/allocator/prom"
	"github.com/idalloc/idalloc/internal/admin/admindb"
	"github.com/idalloc/idalloc/internal/admin/connect"
	"github.com/idalloc/idalloc/internal/engine/settings"
	"github.com/idalloc/idalloc/internal/server"
	"github.com/idalloc/idalloc/internal/server/redis"
	"github.com/idalloc/idalloc/internal/server/sqlreader"
	"github.com/idalloc/idalloc/internal/store/mysqlstore"
	"github.com/idalloc/idalloc/snowflake"
)

// readTimeout bounds the reads of the status page and the metrics.
const readTimeout = 2 * time.Second

// heapFloor is held unused while serving. With its own small heap the server would
// collect garbage every thousand requests; a higher GOGC would multiply a large heap too.
const heapFloor = 16 << 20

type serveFlags struct {
	exposureFlags
	stateDir        string
	sequenceMetrics []string
	vestaLayout     string
	vestaType       int64
}

func newServeCommand() *cobra.Command {
	var flags serveFlags
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Publish IDs over HTTP, and to Redis clients",
		Long: "Publish IDs over HTTP: REST routes under /v1, the routes of Leaf, tinyid and vesta, and segments for remote allocators.\n" +
			"The status page is at /, and /v1/openapi.yaml lists the routes. It needs a DSN, and tables that exist.\n" +
			"With --redis it also answers INCR, INCRBY and NEXT. If the database is down it starts all the same, and /healthz fails until it can serve.",
		Example: "  idalloc create orders --dsn sqlite:ids.db\n  idalloc serve --dsn sqlite:ids.db\n  curl localhost:8080/v1/sequences/orders/next\n" +
			"  idalloc serve --dsn 'app:secret@tcp(db:3306)/shop' --listen :8080 --token-file token --state-dir /var/lib/idalloc",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return flags.run(cmd) },
	}
	flags.addTo(cmd)
	cmd.Flags().StringVar(&flags.stateDir, "state-dir", "", "keep the lease in this `directory`, to serve fallback IDs after a start during an outage")
	cmd.Flags().StringArrayVar(&flags.sequenceMetrics, "sequence-metrics", nil,
		"add metrics for each sequence whose name has this `prefix`; '' selects all; may be repeated")
	cmd.Flags().StringVar(&flags.vestaLayout, "vesta-layout", snowflake.Vesta.Name(), "the `layout` of vesta's routes: vesta or vesta-legacy")
	cmd.Flags().Int64Var(&flags.vestaType, "vesta-type", 0, "the `type` of vesta's IDs: 0 max peak, 1 min granularity")
	return cmd
}

func (f *serveFlags) run(cmd *cobra.Command) (err error) {
	if _, given := givenDSN(cmd); !given {
		return usagef("serve needs a DSN, since servers on stores of their own would repeat each other's IDs: give --dsn or $%s", dsnVariable)
	}
	target, err := targetOf(cmd)
	if err != nil {
		return err
	}
	exposure, err := f.exposure(cmd)
	if err != nil {
		return err
	}
	config := server.Config{Tokens: exposure.Tokens, NoAuth: exposure.NoAuth, Logger: newLogger(cmd, slog.LevelInfo)}
	if config.Vesta, err = f.vesta(); err != nil {
		return err
	}
	for _, prefix := range f.sequenceMetrics {
		config.Metrics = append(config.Metrics, prom.WithSequenceMetrics(prefix))
	}

	listener, err := net.ListenTCP("tcp", exposure.Address)
	if err != nil {
		return fmt.Errorf("%w: choose another address with --listen", err)
	}
	defer listener.Close()
	if exposure.Redis != nil {
		if config.Redis, err = redis.Listen(cmd.Context(), exposure.Redis); err != nil {
			return fmt.Errorf("%w: choose another address with --redis", err)
		}
		defer config.Redis.Close()
	}
	config.IDs, err = target.Allocator(cmd.Context(), allocator.WithDeferredConnect(),
		allocator.WithStateDir(f.stateDir), allocator.WithLogger(config.Logger), settings.WithControls(&config.Controls), settings.OpenEmpty)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, config.IDs.Close()) }()
	reader, err := openReader(target)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, reader.Close()) }()
	config.Reader = sqlreader.Reader{Store: reader.Store}
	published, err := server.New(config)
	if err != nil {
		return err
	}
	for _, flag := range f.repeated {
		config.Logger.Warn("this flag is no list, so only the last value counts", "flag", flag)
	}
	defer exposure.WatchFiles(cmd.Context(), config.Logger)()
	defer runtime.KeepAlive(make([]byte, heapFloor))
	return published.Serve(cmd.Context(), listener, exposure.TLS)
}

func (f *serveFlags) vesta() (*snowflake.Layout, error) {
	layout, err := snowflake.ParseLayout(f.vestaLayout)
	if err != nil || !strings.HasPrefix(layout.Name(), snowflake.Vesta.Name()) {
		return nil, usagef("--vesta-layout is %q: give vesta or vesta-legacy", f.vestaLayout)
	}
	if layout, err = layout.With(snowflake.Type, f.vestaType); err != nil {
		return nil, usagef("--vesta-type: %w", err)
	}
	return layout, nil
}

// openReader opens the pool for the status page and the metrics.
func openReader(target connect.Target) (*admindb.DB, error) {
	if target.MySQL == nil {
		return target.Store()
	}
	return admindb.Of(mysqlstore.Open(target.MySQL, mysqlstore.Options{Timeout: readTimeout}))
}
