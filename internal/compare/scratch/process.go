package scratch

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/idalloc/idalloc/allocator"
	"github.com/idalloc/idalloc/internal/compare/netfault"
	"github.com/idalloc/idalloc/internal/engine/settings"
	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/store/mysqlstore"
	"github.com/idalloc/idalloc/internal/store/sqlitestore"
)

// PoolSize is the most connections that a process opens for its own SQL.
const PoolSize = 6

// A Process stands for one instance of a service. On MySQL its connections are its own.
type Process struct {
	db   *DB
	link *netfault.Link

	pool      *sql.DB
	allocator *allocator.Allocator
	controls  settings.Controls
	store     *watchedStore
	// calls goes up as each call of the store begins, and returns as it ends.
	calls, returns atomic.Int64
}

// NewProcess returns a process that reaches the database through l.
func (db *DB) NewProcess(l *netfault.Link) *Process { return &Process{db: db, link: l} }

// SQL returns the process's pool.
func (p *Process) SQL() (_ *sql.DB, err error) {
	if !p.db.IsMySQL() {
		return p.db.admin.DB, nil
	}
	if p.pool == nil {
		if p.pool, err = p.db.connect(p.link); err != nil {
			return nil, err
		}
		p.pool.SetMaxOpenConns(PoolSize)
		p.pool.SetMaxIdleConns(PoolSize)
	}
	return p.pool, nil
}

// Allocator opens the library's allocator on the scratch tables. A process has one at most.
func (p *Process) Allocator(ctx context.Context, options ...allocator.Option) (_ *allocator.Allocator, err error) {
	p.store = &watchedStore{Store: p.db.embedded, process: p}
	if p.db.IsMySQL() {
		// The allocator's own timeout, being shorter, is the one that counts.
		p.store.Store, err = mysqlstore.Open(p.db.through(p.link), mysqlstore.Options{Timeout: time.Minute, TablePrefix: p.db.prefix})
		if err != nil {
			return nil, err
		}
	}
	p.allocator, err = allocator.OpenConfig(ctx, nil, append(options,
		settings.WithStore(p.store), settings.WithControls(&p.controls), allocator.WithLogger(slog.New(slog.DiscardHandler)))...)
	return p.allocator, err
}

// Heartbeat has the allocator do now what it does about once a minute.
func (p *Process) Heartbeat(ctx context.Context) error {
	return p.controls.Heartbeat(ctx)
}

// Check has the allocator check the database now, as it does every five minutes.
func (p *Process) Check(ctx context.Context) error {
	return p.controls.Refresh(ctx)
}

// Close stops the process.
func (p *Process) Close() error {
	var errs []error
	if p.allocator != nil {
		errs = append(errs, p.allocator.Close())
	}
	if p.pool != nil {
		errs = append(errs, p.pool.Close())
	}
	return errors.Join(errs...)
}

// Settle waits until the processes' allocators have left the database alone for a moment.
func Settle(ctx context.Context, processes ...*Process) error {
	const pause, quietLooks = 2 * time.Millisecond, 4
	var earlier int64
	for quiet := 0; quiet < quietLooks && ctx.Err() == nil; quiet++ {
		time.Sleep(pause)
		var calls, returns int64
		for _, p := range processes {
			returns += p.returns.Load()
			calls += p.calls.Load()
		}
		if calls != returns || calls != earlier {
			quiet = -1
		}
		earlier = calls
	}
	return ctx.Err()
}

// NewSequence adds a row to the scratch id_alloc and returns its name.
func (db *DB) NewSequence(ctx context.Context, step, maxStep int64, fallback sequence.Fallback) (string, error) {
	table, name := "id_alloc", db.NewName()
	if db.IsMySQL() {
		table = db.prefix + table
	}
	return name, db.Exec(ctx, fmt.Sprintf("INSERT INTO %s (biz_tag, step, max_step, fallback) VALUES ('%s', %d, %d, '%s')",
		table, name, step, maxStep, fallback))
}

// migrate makes idalloc's own tables. Like Exec, it does not stop halfway.
func (db *DB) migrate(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), ddlTimeout)
	defer cancel()
	if db.IsMySQL() {
		tables, err := mysqlstore.Open(db.config, mysqlstore.Options{TablePrefix: db.prefix})
		if err != nil {
			return err
		}
		return errors.Join(mysqlstore.CreateScratch(ctx, tables), tables.Close())
	}
	if _, err := sqlitestore.Migrate(ctx, db.path()); err != nil {
		return err
	}
	embedded, err := sqlitestore.Open(db.path())
	if err == nil {
		db.embedded = embedded
	}
	return err
}
