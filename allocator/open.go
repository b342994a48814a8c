package allocator

import (
	"context"
	"errors"
	"fmt"

	"github.com/go-sql-driver/mysql"

	"github.com/idalloc/idalloc/internal/lease"
	"github.com/idalloc/idalloc/internal/statedir"
	"github.com/idalloc/idalloc/internal/store"
	"github.com/idalloc/idalloc/internal/store/guard"
	"github.com/idalloc/idalloc/internal/store/mysqlstore"
)

// Open connects to MySQL or MariaDB and takes a snowflake lease. The DSN has
// the driver's form, user:password@tcp(host:3306)/database, or is a mysql://
// URL. ctx bounds only the opening.
//
// The allocator has a small pool of its own, so that a service whose pool is
// full of transactions waiting for IDs cannot starve it. It ignores the DSN's
// timeouts and session variables.
func Open(ctx context.Context, dsn string, options ...Option) (*Allocator, error) {
	config, err := mysqlstore.ParseDSN(dsn)
	if err != nil {
		return nil, err
	}
	return OpenConfig(ctx, config, options...)
}

// OpenConfig is [Open] for what a DSN cannot say: a TLS configuration, a dialer,
// or a password that [mysql.BeforeConnect] supplies. Start from [mysql.NewConfig].
func OpenConfig(ctx context.Context, config *mysql.Config, options ...Option) (*Allocator, error) {
	if config == nil {
		return nil, errors.New("the config is nil: start from mysql.NewConfig()")
	}
	settings, err := applyOptions(options)
	if err != nil {
		return nil, err
	}
	if settings.Migrate {
		if _, err := mysqlstore.Migrate(ctx, config); err != nil {
			return nil, err
		}
	}
	db, err := mysqlstore.Open(config, mysqlstore.Options{Timeout: settings.Timeout})
	if err != nil {
		return nil, err
	}
	return OpenStore(ctx, db, options...)
}

// OpenStore is how the packages below this one open an allocator, which then
// owns the store. Other modules cannot make a store.
func OpenStore(ctx context.Context, db store.Store, options ...Option) (*Allocator, error) {
	settings, err := applyOptions(options)
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	a := &Allocator{settings: settings, log: settings.Logger, sequences: newRegistry(), wake: make(chan struct{}, 1)}
	a.outages.log = a.log
	a.lifetime, a.end = context.WithCancel(context.Background())
	a.link = guard.New(db, settings.Timeout, guard.Events{Down: a.databaseLost, Up: a.databaseBack, Fenced: a.fenced})
	if err := a.start(ctx); err != nil {
		a.end()
		return nil, errors.Join(err, a.link.Close(), a.saved.release())
	}
	// Without a lease there are still numbers. Stats and the log tell of it.
	var leaseErr error
	if a.link.Down() == nil {
		leaseErr = a.keepLease(ctx)
		a.readiness.set(true)
	}
	if settings.Expose != nil {
		settings.Expose(controls{a})
	}
	a.background.Go(func() { a.tend(leaseErr) })
	return a, nil
}

func (a *Allocator) start(ctx context.Context) error {
	disk := a.settings.LeaseDisk
	if a.settings.StateDir != "" {
		dir, err := statedir.Open(a.settings.StateDir, a.link.Address())
		if err != nil {
			return err
		}
		disk, a.saved = dir, loadSaved(dir, a.log)
	}
	a.lease = lease.NewKeeper(a.link, disk, a.log)
	notResumed := errors.New("no state directory")
	if disk != nil {
		notResumed = a.lease.Resume()
		if notResumed != nil && !errors.Is(notResumed, statedir.ErrNothingSaved) {
			a.log.Warn("saved lease ignored", "cause", notResumed)
		}
	}

	err := a.link.Probe(ctx)
	_, hopeless := errors.AsType[*store.SetupError](err)
	switch {
	case err == nil || hopeless || ctx.Err() != nil:
		return err
	case notResumed == nil || a.settings.DeferredConnect:
		a.link.MarkDown(err)
		return nil
	case disk != nil:
		return fmt.Errorf("%w: %w; the state directory cannot stand in: %w", ErrUnavailable, err, notResumed)
	}
	return fmt.Errorf("%w: %w", ErrUnavailable, err)
}
