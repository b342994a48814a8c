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
