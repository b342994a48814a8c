package mysqladmin

import (
	"context"
	"database/sql"
	"fmt"
	"strings"

	"github.com/idalloc/idalloc/internal/store/sqlstore"
)

// Settings are the server's variables that bear on whether a reservation can be lost.
type Settings struct {
	FlushAtCommit string // innodb_flush_log_at_trx_commit
	SyncBinlog    string
	Binlog        bool
	BinlogFormat  string
	ReadOnly      bool
	SemiSync      bool // commits are waiting for a replica at present
	Cluster       bool // Galera or Group Replication
	MultiPrimary  bool
}

// Settings needs no rights.
func (d Database) Settings(ctx context.Context) (Settings, error) {
	values := map[string]string{}
	for _, query := range []string{
		"SHOW GLOBAL VARIABLES WHERE variable_name IN ('innodb_flush_log_at_trx_commit', 'sync_binlog', 'log_bin', 'binlog_format', " +
			"'read_only', 'wsrep_on', 'group_replication_group_name', 'group_replication_single_primary_mode')",
		"SHOW GLOBAL STATUS LIKE 'rpl_semi_sync_%_status'",
	} {
		var rows []struct {
			Name  string `db:"Variable_name"`
			Value string `db:"Value"`
		}
		if err := d.db.SelectContext(ctx, &rows, query); err != nil {
			return Settings{}, d.store.Explain(err)
		}
		for _, row := range rows {
			values[strings.ToLower(row.Name)] = row.Value
		}
	}
	galera, group := values["wsrep_on"] == "ON", values["group_replication_group_name"] != ""
	return Settings{
		FlushAtCommit: values["innodb_flush_log_at_trx_commit"],
		SyncBinlog:    values["sync_binlog"],
		Binlog:        values["log_bin"] == "ON",
		BinlogFormat:  values["binlog_format"],
		ReadOnly:      values["read_only"] != "OFF",
		SemiSync:      values["rpl_semi_sync_source_status"] == "ON" || values["rpl_semi_sync_master_status"] == "ON",
		Cluster:       galera || group,
		MultiPrimary:  galera || group && values["group_replication_single_primary_mode"] == "OFF",
	}, nil
}

// Replication is the server's place among others. Known is false if this user may not see it.
type Replication struct {
	Known     bool
	IsReplica bool
	Replicas  int
}

// Replication needs the rights REPLICATION CLIENT (SLAVE MONITOR on MariaDB) and PROCESS.
func (d Database) Replication(ctx context.Context) (Replication, error) {
	replication := Replication{Known: true}
	var err error
	if replication.IsReplica, err = d.isReplicating(ctx, "SHOW REPLICA STATUS"); hasNumber(err, errSyntax) {
		replication.IsReplica, err = d.isReplicating(ctx, "SHOW SLAVE STATUS") // before MySQL 8.0.22
	}
	if err == nil {
		// Without PROCESS the process list is silently short, while this table is refused.
		_, err = d.db.ExecContext(ctx, "DO (SELECT COUNT(*) FROM information_schema.innodb_trx)")
	}
	if err == nil {
		err = d.db.GetContext(ctx, &replication.Replicas, "SELECT COUNT(*) FROM information_schema.processlist WHERE command LIKE 'Binlog Dump%'")
	}
	if isDenied(err) {
		return Replication{}, nil
	}
	return replication, d.store.Explain(err)
}

// isReplicating leaves out a promoted replica, whose channel is still listed but stopped.
func (d Database) isReplicating(ctx context.Context, query string) (bool, error) {
	var channels []struct {
		Running    sql.NullString `db:"Replica_SQL_Running"`
		RunningOld sql.NullString `db:"Slave_SQL_Running"`
	}
	if err := d.db.Unsafe().SelectContext(ctx, &channels, query); err != nil {
		return false, err
	}
	for _, channel := range channels {
		if channel.Running.String == "Yes" || channel.RunningOld.String == "Yes" {
			return true, nil
		}
	}
	return false, nil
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
	NotInnoDB     []string
	MissingChecks []string
}

// Tampering compares the tables with the first migration.
func (d Database) Tampering(ctx context.Context) (Tampering, error) {
	var found Tampering
	err := d.db.SelectContext(ctx, &found.NotInnoDB, "SELECT table_name FROM information_schema.tables "+
		"WHERE table_schema = DATABASE() AND table_name IN ('id_alloc', 'id_worker', 'id_server') AND engine <> 'InnoDB' ORDER BY 1")
	if err != nil {
		return found, d.store.Explain(err)
	}
	missing, err := d.missingChecks(ctx)
	for _, check := range missing {
		found.MissingChecks = append(found.MissingChecks, check.name)
	}
	return found, err
}
