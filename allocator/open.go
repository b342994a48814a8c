package allocator

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/idalloc/idalloc/internal/engine/asynclog"
	"github.com/idalloc/idalloc/internal/engine/fallback"
	"github.com/idalloc/idalloc/internal/engine/guard"
	"github.com/idalloc/idalloc/internal/engine/health"
	"github.com/idalloc/idalloc/internal/engine/lease"
	"github.com/idalloc/idalloc/internal/engine/settings"
	"github.com/idalloc/idalloc/internal/engine/statedir"
	"github.com/idalloc/idalloc/internal/store"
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
//
// A config with neither TLS nor TLSConfig encrypts TCP if the server can, by way of
// AllowFallbackToPlaintext. A hook that sets TLS must therefore clear that field.
func OpenConfig(ctx context.Context, config *mysql.Config, options ...Option) (*Allocator, error) {
	settings, err := applyOptions(options)
	db := settings.Store
	switch {
	case err != nil && db != nil:
		return nil, errors.Join(err, db.Close())
	case err == nil && db == nil:
		db, err = openMySQL(ctx, config, settings)
	}
	if err != nil {
		return nil, err
	}
	a, began := newAllocator(db, settings), time.Now()
	if err := a.start(ctx); err != nil {
		return nil, errors.Join(a.orInGo(err, store.ErrNotMigrated, "allocator.Open(ctx, dsn, allocator.WithMigrate())"), a.Close())
	}
	// This takes the lease. Without one there are still numbers: Stats, Wait and the log tell of it.
	_, _ = a.step(ctx)
	a.stagger = newStagger(time.Since(began), settings.Timeout)
	a.background.Go(a.runUpkeep)
	return a, nil
}

func openMySQL(ctx context.Context, config *mysql.Config, settings settings.Settings) (store.Store, error) {
	if config == nil {
		return nil, errors.New("the config is nil: start from mysql.NewConfig()")
	}
	if settings.Migrate {
		if _, err := mysqlstore.Migrate(ctx, config); err != nil {
			return nil, err
		}
	}
	return mysqlstore.Open(config, mysqlstore.Options{Timeout: settings.Timeout, Wrap: settings.WrapConnector})
}

func newAllocator(db store.Store, settings settings.Settings) *Allocator {
	a := &Allocator{
		settings: settings, logQueue: asynclog.New(settings.Logger), health: health.NewMonitor(time.Now()),
		sequences: newRegistry(), stepping: make(chan struct{}, 1),
	}
	a.log = a.logQueue.Logger()
	a.lifetime, a.end = context.WithCancel(context.Background())
	a.db = guard.New(db, guard.Config{Timeout: settings.Timeout, Health: a.health, Report: a.report, Fenced: a.fenced})
	a.leaseWanted.Store(!settings.NoLease)
	if settings.Controls != nil {
		*settings.Controls = controls{a}
	}
	return a
}

// start takes up the state directory, and finds out whether the database is there.
func (a *Allocator) start(ctx context.Context) error {
	disk := a.settings.LeaseDisk
	if a.settings.StateDir != "" {
		dir, err := statedir.Open(a.settings.StateDir, a.db.Address())
		if err != nil {
			return err
		}
		disk, a.saved = dir, dir.LoadSequences(a.log)
	}
	a.lease = lease.NewKeeper(a.db.Client, disk, a.log)
	a.lease.Fenced = a.rereadAfterFence
	a.fallbacks = fallback.Supply{NextRange: a.lease.NextRange, Report: a.report}
	if !a.settings.ForcedFallback {
		a.fallbacks.Health = a.health
	}
	notResumed := errors.New("no lease is wanted")
	if disk != nil && !a.settings.NoLease {
		notResumed = a.lease.Resume()
		if notResumed != nil && !errors.Is(notResumed, statedir.ErrNothingSaved) {
			a.log.Warn("saved lease ignored", "cause", notResumed)
		}
	}

	canStartWithout := notResumed == nil || a.settings.DeferredConnect
	switch err := a.db.Connect(ctx, !canStartWithout); {
	case err == nil || store.Classify(err) == store.NeedsPerson || ctx.Err() != nil:
		return err
	case canStartWithout:
		controls{a}.MarkDown(err)
		return nil
	case disk != nil:
		return fmt.Errorf("%w: %w; the state directory cannot stand in: %w", ErrUnavailable, err, notResumed)
	default:
		return fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
}
