// Package connect opens whichever store the command line names.
package connect

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/adrg/xdg"
	"github.com/go-sql-driver/mysql"

	"github.com/idalloc/idalloc/allocator"
	"github.com/idalloc/idalloc/internal/store/mysqlstore"
	"github.com/idalloc/idalloc/internal/store/sqlitestore"
	"github.com/idalloc/idalloc/internal/store/sqlstore"
)

// A Target is a MySQL database or, if MySQL is nil, a SQLite file.
type Target struct {
	MySQL      *mysql.Config
	SQLitePath string
}

// Default returns the SQLite file in the user's data directory.
func Default() Target {
	return Target{SQLitePath: filepath.Join(xdg.DataHome, "idalloc", "idalloc.db")}
}

// Parse reads the driver's form, a mysql:// URL or sqlite:PATH.
func Parse(dsn string) (Target, error) {
	scheme, path, _ := strings.Cut(strings.TrimSpace(dsn), ":")
	// A MySQL user may be called sqlite.
	if !strings.EqualFold(scheme, "sqlite") || strings.Contains(path, "@tcp(") || strings.Contains(path, "@unix(") {
		if !strings.ContainsAny(dsn, ":@") && slices.Contains([]string{".db", ".sqlite", ".sqlite3"}, filepath.Ext(dsn)) {
			return Target{}, fmt.Errorf("the DSN looks like a file's name: write sqlite:%s", dsn)
		}
		config, err := mysqlstore.ParseDSN(dsn)
		if err == nil && config.DBName == "" {
			err = mysqlstore.ErrNoDatabase
		}
		return Target{MySQL: config}, err
	}
	if path = strings.TrimPrefix(path, "//"); path == "" {
		return Target{}, errors.New("the DSN names no file: write sqlite:PATH")
	}
	// The shell does not expand a tilde after "sqlite:".
	if rest, inHome := strings.CutPrefix(path, "~/"); inHome {
		path = filepath.Join(xdg.Home, rest)
	}
	return Target{SQLitePath: path}, nil
}

// ReadSecret returns a file's text without the line end and byte order mark
// that editors add.
func ReadSecret(path string) (string, error) {
	text, err := os.ReadFile(path)
	return strings.TrimRight(strings.TrimPrefix(string(text), "\uFEFF"), "\r\n"), err
}

// UsePasswordFile has each new connection read its password from path, so that
// a rotated one is picked up.
func (t Target) UsePasswordFile(path string) error {
	read := func(_ context.Context, config *mysql.Config) (err error) {
		if config.Passwd, err = ReadSecret(path); err != nil {
			return fmt.Errorf("cannot read the password file: %w: check --password-file", err)
		}
		return nil
	}
	if err := read(context.Background(), t.MySQL); err != nil {
		return err
	}
	return t.MySQL.Apply(mysql.BeforeConnect(read))
}

// UseCA requires TLS, with a certificate signed by one in the PEM file at path.
func (t Target) UseCA(path string) error {
	pem, err := os.ReadFile(path)
	if err != nil {
		return fmt.Errorf("cannot read the CA file: %w: check --tls-ca", err)
	}
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM([]byte(strings.TrimPrefix(string(pem), "\uFEFF"))) {
		return fmt.Errorf("%s holds no certificate: give --tls-ca a PEM file, which has a BEGIN CERTIFICATE line", path)
	}
	t.MySQL.TLS, t.MySQL.AllowFallbackToPlaintext = &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12}, false
	return nil
}

// Dialect names the target's directory of migrations.
func (t Target) Dialect() string {
	if t.MySQL == nil {
		return "sqlite"
	}
	return "mysql"
}

// Migrate creates or upgrades the tables, and returns how many migrations that took.
func (t Target) Migrate(ctx context.Context) (int, error) {
	if t.MySQL == nil {
		return sqlitestore.Migrate(ctx, t.SQLitePath)
	}
	return mysqlstore.Migrate(ctx, t.MySQL)
}

// Store opens the store for administration, where statements may take long.
func (t Target) Store() (*sqlstore.Store, error) {
	if t.MySQL == nil {
		return sqlitestore.Open(t.SQLitePath)
	}
	return mysqlstore.Open(t.MySQL, mysqlstore.Options{})
}

// Allocator opens an allocator. It does not migrate.
func (t Target) Allocator(ctx context.Context, options ...allocator.Option) (*allocator.Allocator, error) {
	if t.MySQL != nil {
		return allocator.OpenConfig(ctx, t.MySQL, options...)
	}
	db, err := t.Store()
	if err != nil {
		return nil, err
	}
	return allocator.OpenStore(ctx, db, append([]allocator.Option{allocator.WithTimeout(sqlitestore.Timeout)}, options...)...)
}
