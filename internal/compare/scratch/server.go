package scratch

import (
	"context"
	"fmt"
	"strconv"
	"strings"
)

// The values of Server.Engine.
const (
	MySQL   = "MySQL"
	MariaDB = "MariaDB"
	SQLite  = "SQLite"
)

// Server is what a reader needs to know of the database to judge the figures.
type Server struct {
	Engine  string `json:"engine"`
	Version string `json:"version"`
	// Durability lists the settings that decide what a commit costs.
	Durability string `json:"durability"`
	// Durable is whether each commit is flushed to disk.
	Durable         bool  `json:"durable"`
	BufferPoolBytes int64 `json:"buffer_pool_bytes,omitzero"`
	PageBytes       int64 `json:"page_bytes"`
	// Leftovers are scratch tables that belong to another run, live or killed.
	Leftovers []string `json:"leftovers,omitempty"`

	binaryLog bool
}

// String names the engine and its version.
func (s Server) String() string { return s.Engine + " " + s.Version }

// show runs SHOW GLOBAL VARIABLES or STATUS, which need no right, and returns the values by lower-case name.
func (db *DB) show(ctx context.Context, what string, names ...string) (map[string]string, error) {
	var rows []struct {
		Name  string `db:"Variable_name"`
		Value string `db:"Value"`
	}
	query := "SHOW GLOBAL " + what + " WHERE Variable_name IN ('" + strings.Join(names, "', '") + "')"
	if err := db.admin.SelectContext(ctx, &rows, query); err != nil {
		return nil, err
	}
	values := map[string]string{}
	for _, row := range rows {
		values[strings.ToLower(row.Name)] = row.Value
	}
	return values, nil
}

func (db *DB) describeMySQL(ctx context.Context) error {
	v, err := db.show(ctx, "VARIABLES", "version", "innodb_flush_log_at_trx_commit", "log_bin", "sync_binlog",
		"innodb_buffer_pool_size", "innodb_page_size")
	if err != nil {
		return err
	}
	s := Server{
		Engine:  MySQL,
		Version: v["version"],
		Durability: fmt.Sprintf("innodb_flush_log_at_trx_commit=%s, log_bin=%s, sync_binlog=%s",
			v["innodb_flush_log_at_trx_commit"], v["log_bin"], v["sync_binlog"]),
		Durable:   v["innodb_flush_log_at_trx_commit"] != "0" && v["innodb_flush_log_at_trx_commit"] != "2",
		binaryLog: v["log_bin"] == "ON",
	}
	if version, _, ok := strings.Cut(s.Version, "-MariaDB"); ok {
		s.Engine, s.Version = MariaDB, version
	}
	if s.BufferPoolBytes, err = strconv.ParseInt(v["innodb_buffer_pool_size"], 10, 64); err != nil {
		return fmt.Errorf("innodb_buffer_pool_size: %w", err)
	}
	if s.PageBytes, err = strconv.ParseInt(v["innodb_page_size"], 10, 64); err != nil {
		return fmt.Errorf("innodb_page_size: %w", err)
	}
	s.Leftovers, err = db.tablesStarting(ctx, tableMark)
	db.Server = s
	return err
}

func (db *DB) describeSQLite(ctx context.Context) error {
	db.Server = Server{Engine: SQLite, Durability: "journal_mode=WAL, synchronous=FULL", Durable: true}
	return db.admin.QueryRowContext(ctx, "SELECT sqlite_version(), page_size FROM pragma_page_size").
		Scan(&db.Server.Version, &db.Server.PageBytes)
}
