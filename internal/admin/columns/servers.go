// Package columns finds the user's columns that take a sequence's IDs, on any
// number of shards and servers, and keeps the list that each sequence remembers.
//
// It is also the one check that comes before a change: what else must hold a key's
// new IDs, or still needs its counter? Every [Selection] has the columns that refer
// to its own, and a range that fits those and the partitions of both.
// [Column.CounterUsers] finds the triggers and routines that give no ID.
package columns

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/go-sql-driver/mysql"
	"golang.org/x/sync/errgroup"

	"github.com/idalloc/idalloc/internal/admin/admindb"
	"github.com/idalloc/idalloc/internal/store/mysqlstore"
)

// A Server holds some of the user's tables.
type Server struct {
	// Address is empty for the server of id_alloc. What is remembered of that
	// server then holds under any of its names, and after a failover.
	Address string
	DB      *admindb.DB
	// dsn reaches the server again, given the password.
	dsn string
	// passwordless says that the server is remembered, and was not given.
	passwordless bool
	// home is the database of id_alloc, if that is on this server.
	home string

	catalog catalog
	// keyspaces has the name that statements must use, by the name that information_schema shows, where they differ.
	keyspaces sync.Map

	probe       sync.Once
	unreachable error
}

// probeTimeout is how long a further server has for its first answer. Later
// statements may take as long as they need.
const probeTimeout = 10 * time.Second

// answers asks only once, so that a server which is down costs one wait however many sequences name it.
func (s *Server) answers(ctx context.Context) error {
	if s.dsn == "" {
		return nil
	}
	s.probe.Do(func() {
		ctx, cancel := context.WithTimeout(ctx, probeTimeout)
		defer cancel()
		err := s.DB.DB().PingContext(ctx)
		switch s.unreachable = s.DB.Explain(err); {
		case errors.Is(err, context.DeadlineExceeded):
			s.unreachable = fmt.Errorf("no answer in %s: check the address, and that the server runs", probeTimeout)
		case err != nil && s.passwordless:
			s.unreachable = fmt.Errorf("%w: no password is remembered, so give the server with --table-dsn '%s' and --table-password-file", err, s.dsn)
		}
	})
	return s.unreachable
}

// IsMySQL reports whether the server is MySQL or MariaDB. It is one of those unless it is the SQLite file of id_alloc.
func (s *Server) IsMySQL() bool { return s.DB.DB().DriverName() == "mysql" }

// short leaves out the database of id_alloc, so that a copy of it under another name still finds its tables.
func (s *Server) short(c admindb.Column) admindb.Column {
	if c.Database == s.home {
		c.Database = ""
	}
	return c
}

// A place is a server, with the database that a column without one is looked for in.
type place struct {
	server   *Server
	database string
}

// Servers are those that one command works on: the server of id_alloc, those
// that it was given, and those that sequences remember.
type Servers struct {
	// Progress hears how many of a task's tables are done. Calls do not overlap.
	Progress func(task string, done, total int)

	own       *Server
	ownAt     string // the own server's real address
	given     []place
	byAddress map[string]*Server
	opened    []*admindb.DB
	aside     setAside
}

// NewServers returns the server of db alone. config is that of db, or nil for SQLite.
func NewServers(db *admindb.DB, config *mysql.Config) *Servers {
	s := &Servers{own: &Server{DB: db}, byAddress: map[string]*Server{}, Progress: func(string, int, int) {}}
	s.SetAside(nil)
	if config != nil {
		s.own.home, s.ownAt = config.DBName, addressOf(config)
	}
	s.byAddress[""] = s.own
	return s
}

func addressOf(config *mysql.Config) string { return fmt.Sprintf("%s(%s)", config.Net, config.Addr) }

// Add names a server on which [Servers.Find] looks, in place of the server of
// id_alloc. It also supplies the password for a server that is remembered.
func (s *Servers) Add(config *mysql.Config) error {
	address := addressOf(config)
	if address == s.ownAt {
		address = ""
	}
	// One server may be given once for each of its databases, perhaps as users who see only that one.
	server, err := s.open(address, config)
	if err != nil {
		return err
	}
	for _, earlier := range s.given {
		if earlier.server.Address == address && earlier.server.dsn == server.dsn {
			server = earlier.server
		}
	}
	s.given = append(s.given, place{server, config.DBName})
	s.byAddress[address], s.byAddress[server.dsn] = server, server
	return nil
}

func (s *Servers) open(address string, config *mysql.Config) (*Server, error) {
	config = config.Clone()
	config.DBName = "information_schema" // which every user may enter; statements name each table's database
	db, err := admindb.Of(mysqlstore.Open(config, mysqlstore.Options{}))
	if err != nil {
		return nil, err
	}
	s.opened = append(s.opened, db)
	server := &Server{Address: address, DB: db, dsn: withoutPassword(config)}
	if address == "" {
		server.home = s.own.home
	}
	return server, nil
}

// withoutPassword keeps of a DSN only who connects where, and whether over TLS.
func withoutPassword(config *mysql.Config) string {
	kept := mysql.NewConfig()
	kept.User, kept.Net, kept.Addr, kept.TLSConfig = config.User, config.Net, config.Addr, config.TLSConfig
	if config.TLS != nil && !config.TLS.InsecureSkipVerify {
		kept.TLSConfig = "true"
	}
	return kept.FormatDSN()
}

// serverOf returns the server that a source was read on. One that was not given
// is tried without a password: none goes to an address that a table has named.
func (s *Servers) serverOf(source Source) (*Server, error) {
	if server, ok := s.byAddress[source.DSN]; ok && source.DSN != "" {
		return server, nil
	}
	if source.Server == s.ownAt {
		source.Server = ""
	}
	if server, ok := s.byAddress[source.Server]; ok {
		return server, nil
	}
	config, err := mysqlstore.ParseDSN(source.DSN)
	if err != nil {
		return nil, err
	}
	server, err := s.open(source.Server, config)
	if err == nil {
		s.byAddress[source.Server], server.passwordless = server, true
	}
	return server, err
}

// Close closes the connections to all servers but that of id_alloc.
func (s *Servers) Close() (err error) {
	for _, db := range s.opened {
		err = errors.Join(err, db.Close())
	}
	return err
}

// serversAtOnce bounds the servers that are worked on at the same time.
const serversAtOnce = 16

// OnEachServer calls work once for each server, side by side, with the positions
// of its columns. work calls done after each column, for the report of progress.
// An error on one server lets the others go on: a cancelled ALTER would run to its end unobserved.
func (s *Servers) OnEachServer(ctx context.Context, task string, all []Column, work func(ctx context.Context, server *Server, positions []int, done func()) error) error {
	positions := map[*Server][]int{}
	for i, column := range all {
		positions[column.Server] = append(positions[column.Server], i)
	}
	var mutex sync.Mutex
	finished := 0
	done := func() {
		mutex.Lock()
		defer mutex.Unlock()
		finished++
		s.Progress(task, finished, len(all))
	}
	var group errgroup.Group
	group.SetLimit(serversAtOnce)
	for server, own := range positions {
		group.Go(func() error { return work(ctx, server, own, done) })
	}
	return group.Wait()
}

// Each calls work with the position of each column. A server's columns take
// turns, so that it needs only one connection.
func (s *Servers) Each(ctx context.Context, task string, all []Column, work func(ctx context.Context, i int) error) error {
	return s.OnEachServer(ctx, task, all, func(ctx context.Context, _ *Server, positions []int, done func()) error {
		for _, i := range positions {
			if err := work(ctx, i); err != nil {
				return all[i].Server.Blame(err)
			}
			done()
		}
		return nil
	})
}

// Blame says which server an error comes from, unless it is that of id_alloc.
func (s *Server) Blame(err error) error {
	if err == nil || s.Address == "" {
		return err
	}
	return fmt.Errorf("on %s: %w", s.Address, err)
}
