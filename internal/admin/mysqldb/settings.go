package mysqldb

import (
	"context"
	"errors"
	"fmt"
	"path"
	"strconv"
	"strings"

	"github.com/idalloc/idalloc/internal/admin/admindb"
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
		if err := d.DB.SelectContext(ctx, &rows, query); err != nil {
			return Settings{}, d.Store.Explain(err)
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

// SettingsOf returns the settings of a store's server, and names the server in an error.
func SettingsOf(ctx context.Context, db *admindb.DB) (Settings, error) {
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
func HostOf(db *admindb.DB) string { return path.Dir(db.Address()) }

// todaysWords gives the names of MariaDB and of older MySQL the words that MySQL uses now.
var todaysWords = strings.NewReplacer("master", "source", "slave", "replica")
