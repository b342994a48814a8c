package rig

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"
	"github.com/jmoiron/sqlx"
)

const (
	rootPassword = "rig-secret"
	startTimeout = 3 * time.Minute
)

// smallArgs save memory, disk time and processor time. Without fsync a commit still survives kill -9, in the page cache.
var smallArgs = []string{
	"--innodb-buffer-pool-size=32M",
	"--innodb-log-buffer-size=4M",
	"--innodb-doublewrite=0",
	"--innodb-flush-method=nosync",
	"--innodb-use-native-aio=0",
	"--innodb-sync-spin-loops=0",
	"--loose-innodb-redo-log-capacity=16M",
	"--loose-innodb-log-file-size=16M",
	"--loose-innodb-log-writer-threads=OFF",
	"--performance-schema=OFF",
}

// Options describe a server. The zero value is a small MySQL.
type Options struct {
	// Args go to mysqld after the rig's own, which they override.
	Args []string
	// Local asks for MySQL from local programs, never a container or MariaDB in its stead,
	// for a server that must reach other servers or the test's files.
	Local bool
	// MariaDB asks for MariaDB, which is always local.
	MariaDB bool
	// Stock keeps the server's own durability, buffer pool and performance schema, for measurements.
	Stock bool

	// scripts is a directory of programs for a local server to find on its PATH.
	scripts string
}

// Server is a MySQL or MariaDB server on loopback. It keeps its address and data across restarts.
type Server struct {
	// Addr is the server's host:port.
	Addr string
	// Admin is a pool of root connections with no default database.
	Admin *sqlx.DB

	host      host
	port      *Port
	databases atomic.Int64
}

// host runs one mysqld, as a child process or in a container.
type host interface {
	start(ctx context.Context) error
	stop(ctx context.Context) error
	kill(ctx context.Context) error
	running(ctx context.Context) bool
	log(ctx context.Context) string
	remove(ctx context.Context) error
}

// Launch starts a server outside a test. The caller closes it.
func Launch(ctx context.Context, options Options) (*Server, error) {
	port, err := ReservePort()
	if err != nil {
		return nil, err
	}
	host, err := newHost(ctx, options, port.Number)
	if err != nil {
		return nil, errors.Join(err, port.Release())
	}
	server := &Server{Addr: port.Addr(), host: host, port: port}
	if server.Admin, err = openAdmin(server.Config()); err == nil {
		err = server.start(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, server.Close())
	}
	return server, nil
}

func newHost(ctx context.Context, options Options, port int) (host, error) {
	args := []string{"--server-id=" + strconv.Itoa(port), "--max-connections=1000", "--skip-name-resolve", "--loose-mysqlx=OFF"}
	if !options.Stock {
		args = append(args, smallArgs...)
	}
	args = slices.Concat(args, options.Args)
	if !options.Local && !options.MariaDB && os.Getenv(envMysqld) == "" {
		if dockerAnswers() {
			return newContainerHost(ctx, port, args)
		}
		if os.Getenv(envRequire) == "containers" {
			return nil, fmt.Errorf("%w: no Docker engine answers", ErrNoServer)
		}
	}
	installation, err := findInstallation(ctx, options.MariaDB)
	if err != nil {
		return nil, err
	}
	if options.Local && !options.MariaDB && installation.isMariaDB() {
		return nil, fmt.Errorf("%w: MySQL itself is not installed; make test installs it with micromamba", ErrNoServer)
	}
	installation.scripts = options.scripts
	return newProcessHost(ctx, installation, port, args)
}

// Config returns a new configuration for root, with no default database.
func (s *Server) Config() *mysql.Config {
	config := mysql.NewConfig()
	config.User, config.Passwd = "root", rootPassword
	config.Net, config.Addr = "tcp", s.Addr
	return config
}

func openAdmin(config *mysql.Config) (*sqlx.DB, error) {
	config = config.Clone()
	config.ParseTime, config.MultiStatements, config.InterpolateParams = true, true, true
	config.Logger = &mysql.NopLogger{}
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return nil, err
	}
	return sqlx.NewDb(sql.OpenDB(connector), "mysql"), nil
}

// Start starts a stopped or killed server and waits until it answers.
func (s *Server) Start(t testing.TB) {
	t.Helper()
	must(t, s.start(context.Background()))
}

// Stop shuts the server down cleanly and waits until it has gone.
func (s *Server) Stop(t testing.TB) {
	t.Helper()
	must(t, s.host.stop(context.Background()))
}

// Kill ends the server with SIGKILL and waits until it has gone.
func (s *Server) Kill(t testing.TB) {
	t.Helper()
	must(t, s.host.kill(context.Background()))
}

// Close kills the server and deletes its data.
func (s *Server) Close() error {
	if s.Admin != nil {
		_ = s.Admin.Close() // fails for connections that a fault has broken
	}
	return errors.Join(s.host.remove(context.Background()), s.port.Release())
}

func (s *Server) start(ctx context.Context) error {
	if err := s.host.start(ctx); err != nil {
		return err
	}
	deadline := time.Now().Add(startTimeout)
	for {
		attempt, cancel := context.WithTimeout(ctx, 5*time.Second)
		_, err := s.Admin.ExecContext(attempt, "DO 1")
		cancel()
		if err == nil {
			return nil
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if time.Now().After(deadline) || !s.host.running(ctx) {
			return fmt.Errorf("the server on %s did not start: %w\n%s", s.Addr, err, s.host.log(ctx))
		}
		time.Sleep(50 * time.Millisecond)
	}
}
