package mysqladmin

import (
	"context"
	"errors"
	"fmt"
	"path"
	"strconv"
	"strings"

	"github.com/idalloc/idalloc/internal/store/sqlstore"
)

// Settings are the server's variables that bear on whether a reservation can be lost.
type Settings struct {
	// UUID is empty on MariaDB, where the fence knows a server by its ServerID.
	UUID, ServerID string

	FlushAtCommit string // innodb_flush_log_at_trx_commit
	SyncBinlog    string
	Binlog        bool
	BinlogFormat  string
	ReadOnly      bool
	SuperReadOnly bool
	SemiSync      bool // commits are waiting for a replica at present
	// Reorders says that as a replica it may commit transactions in another order than its source did.
	Reorders bool

	Group        bool // it is set up for Group Replication
	MultiPrimary bool // all members of that group take writes
	Galera       GaleraNode
}

// A GaleraNode is a server's place in a Galera cluster. It is zero on any other server.
type GaleraNode struct {
	Cluster, Node string // UUIDs
	Size          int    // how many nodes it is in touch with, itself included
}

// OnGalera reports whether the server is a node of a Galera cluster.
func (s Settings) OnGalera() bool { return s.Galera.Cluster != "" }

// Settings needs no rights.
func (d Database) Settings(ctx context.Context) (Settings, error) {
	values := map[string]string{}
	for _, query := range []string{
		"SHOW GLOBAL VARIABLES WHERE variable_name IN ('server_uuid', 'server_id', 'innodb_flush_log_at_trx_commit', 'sync_binlog', " +
			"'log_bin', 'binlog_format', 'read_only', 'super_read_only', 'wsrep_on', " +
			"'group_replication_group_name', 'group_replication_single_primary_mode', " +
			"'replica_parallel_workers', 'replica_preserve_commit_order', 'slave_parallel_workers', 'slave_preserve_commit_order')",
		"SHOW GLOBAL STATUS WHERE variable_name IN ('rpl_semi_sync_source_status', 'rpl_semi_sync_master_status', " +
			"'wsrep_cluster_state_uuid', 'wsrep_gcomm_uuid', 'wsrep_cluster_size')",
	} {
		var rows []struct {
			Name  string `db:"Variable_name"`
			Value string `db:"Value"`
		}
		if err := d.db.SelectContext(ctx, &rows, query); err != nil {
			return Settings{}, d.store.Explain(err)
		}
		for _, row := range rows {
			values[todaysWords.Replace(strings.ToLower(row.Name))] = row.Value
		}
	}
	number := func(name string) int {
		n, _ := strconv.Atoi(values[name]) // 0 where the server has no such variable
		return n
	}
	settings := Settings{
		UUID:          values["server_uuid"],
		ServerID:      values["server_id"],
		FlushAtCommit: values["innodb_flush_log_at_trx_commit"],
		SyncBinlog:    values["sync_binlog"],
		Binlog:        values["log_bin"] == "ON",
		BinlogFormat:  values["binlog_format"],
		ReadOnly:      values["read_only"] != "OFF",
		SuperReadOnly: values["super_read_only"] == "ON",
		SemiSync:      values["rpl_semi_sync_source_status"] == "ON",
		Reorders:      number("replica_parallel_workers") > 1 && values["replica_preserve_commit_order"] == "OFF",
		Group:         values["group_replication_group_name"] != "",
	}
	settings.MultiPrimary = settings.Group && values["group_replication_single_primary_mode"] == "OFF"
	if values["wsrep_on"] == "ON" {
		settings.Galera = GaleraNode{values["wsrep_cluster_state_uuid"], values["wsrep_gcomm_uuid"], number("wsrep_cluster_size")}
	}
	return settings, nil
}

// MissingGrants returns the statements that would give this user what drawing IDs needs and it lacks.
func (d Database) MissingGrants(ctx context.Context) ([]string, error) {
	var account, database string
	if err := d.db.QueryRowContext(ctx, "SELECT CURRENT_USER(), DATABASE()").Scan(&account, &database); err != nil {
		return nil, d.store.Explain(err)
	}
	at := strings.LastIndexByte(account, '@')
	grantee := sqlstore.Quote(account[:at]) + "@" + sqlstore.Quote(account[at+1:])
	var grants []string
	for _, probe := range [][2]string{{"id_alloc", "max_id"}, {"id_worker", "token"}, {"id_server", "fences"}} {
		// Rights are checked before read_only is, so any other answer means that they are there.
		_, err := d.db.ExecContext(ctx, fmt.Sprintf("UPDATE %s SET %s = %[2]s WHERE FALSE", probe[0], probe[1]))
		if isDenied(err) {
			grants = append(grants, fmt.Sprintf("GRANT SELECT, UPDATE ON %s.%s TO %s", sqlstore.Quote(database), probe[0], grantee))
		}
	}
	return grants, ctx.Err()
}

// Tampering is what has been done to idalloc's tables since they were made.
type Tampering struct {
	NotInnoDB []string
	// MissingChecks has each constraint's definition, by its name.
	MissingChecks map[string]string
}

// Tampering compares the tables with the migrations.
func (d Database) Tampering(ctx context.Context) (Tampering, error) {
	var found Tampering
	err := d.db.SelectContext(ctx, &found.NotInnoDB, "SELECT table_name FROM information_schema.tables "+
		"WHERE table_schema = DATABASE() AND table_name IN ('id_alloc', 'id_worker', 'id_server') AND engine <> 'InnoDB' ORDER BY 1")
	if err != nil {
		return found, d.store.Explain(err)
	}
	missing, err := d.missingChecks(ctx)
	found.MissingChecks = map[string]string{}
	for _, check := range missing {
		found.MissingChecks[check.name] = check.sql
	}
	return found, err
}

// SettingsOf returns the settings of a store's server, and names the server in an error.
func SettingsOf(ctx context.Context, db *sqlstore.Store) (Settings, error) {
	mysql, onMySQL := Of(db)
	if !onMySQL {
		return Settings{}, errors.New("a SQLite file has no replicas: give the DSNs of MySQL or MariaDB servers")
	}
	settings, err := mysql.Settings(ctx)
	if err != nil {
		return settings, fmt.Errorf("%s: %w", HostOf(db), err)
	}
	return settings, nil
}

// HostOf returns a store's address without the database's name.
func HostOf(db *sqlstore.Store) string { return path.Dir(db.Address()) }
