package rig

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"
	"github.com/jmoiron/sqlx"
)

// Database is one test's own database.
type Database struct {
	Name string
	// DSN and Config connect to it as root, with the driver's defaults.
	DSN    string
	Config *mysql.Config
	// Admin is a pool of root connections to it, with parseTime, multiStatements and interpolateParams.
	Admin *sqlx.DB
}

// NewDatabase creates an empty database, which is dropped after the test.
func (s *Server) NewDatabase(t testing.TB) *Database {
	t.Helper()
	name := fmt.Sprintf("test_%d", s.databases.Add(1))
	_, err := s.Admin.ExecContext(t.Context(), "CREATE DATABASE "+name)
	must(t, err)
	t.Cleanup(func() {
		ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
		defer cancel()
		_, _ = s.Admin.ExecContext(ctx, "DROP DATABASE "+name) // the test may have left the server down
	})
	return s.Database(t, name)
}

// Database connects to a database that exists already, such as a replica's copy.
func (s *Server) Database(t testing.TB, name string) *Database {
	t.Helper()
	config := s.Config()
	config.DBName = name
	admin, err := openAdmin(config)
	must(t, err)
	t.Cleanup(func() { _ = admin.Close() })
	return &Database{Name: name, DSN: config.FormatDSN(), Config: config, Admin: admin}
}

// Running returns how many of the database's connections are inside a statement that is like the pattern.
func (db *Database) Running(t testing.TB, pattern string) (count int) {
	t.Helper()
	must(t, db.Admin.Get(&count, "SELECT COUNT(*) FROM information_schema.processlist WHERE db = ? AND info LIKE ?", db.Name, pattern))
	return count
}

// AwaitStatement returns once a statement like the pattern is running, as one does that waits for a lock.
func (db *Database) AwaitStatement(t testing.TB, pattern string) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); db.Running(t, pattern) == 0; time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("no statement like %q was running within a minute", pattern)
		}
	}
}

// Version returns the version of the server behind a pool or a connection, such as 8.4.2 or 10.11.6-MariaDB.
func Version(t testing.TB, db sqlx.QueryerContext) (version string) {
	t.Helper()
	must(t, sqlx.GetContext(t.Context(), db, &version, "SELECT VERSION()"))
	return version
}
