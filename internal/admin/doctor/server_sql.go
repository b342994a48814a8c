package doctor

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/idalloc/idalloc/internal/admin/admindb"
	"github.com/idalloc/idalloc/internal/admin/mysqldb"
	"github.com/idalloc/idalloc/internal/admin/tabledef"
	"github.com/idalloc/idalloc/internal/store/mysqlerr"
)

// A topology is the server's place among others. Known is false if this user may not see it.
type topology struct {
	Known     bool
	IsReplica bool
	Replicas  int
}

// readReplication needs the rights REPLICATION CLIENT (SLAVE MONITOR on MariaDB) and PROCESS.
func readReplication(ctx context.Context, d mysqldb.Database) (topology, error) {
	channels, err := d.Channels(ctx)
	if err != nil && !isHidden(err) {
		return topology{}, err
	}
	// A promoted replica's channel is still listed, but stopped.
	replication := topology{Known: true, IsReplica: slices.ContainsFunc(channels, func(c mysqldb.Channel) bool { return c.Applying })}
	if err == nil {
		// Without PROCESS the process list is silently short, while this table is refused.
		_, err = d.DB.ExecContext(ctx, "DO (SELECT COUNT(*) FROM information_schema.innodb_trx)")
	}
	if err == nil {
		err = d.DB.GetContext(ctx, &replication.Replicas, "SELECT COUNT(*) FROM information_schema.processlist WHERE command LIKE 'Binlog Dump%'")
	}
	if isHidden(err) {
		return topology{}, nil
	}
	return replication, d.Store.Explain(err)
}

// isHidden reports whether the server, or a proxy in front of it, does not show this user what was asked for.
func isHidden(err error) bool { return mysqlerr.IsDenied(err) || mysqlerr.IsUnknownStatement(err) }

// missingGrants returns the statements that would give this user what drawing IDs needs and it lacks.
func missingGrants(ctx context.Context, d mysqldb.Database) ([]string, error) {
	var account, database string
	if err := d.DB.QueryRowContext(ctx, "SELECT CURRENT_USER(), DATABASE()").Scan(&account, &database); err != nil {
		return nil, d.Store.Explain(err)
	}
	at := strings.LastIndexByte(account, '@')
	grantee := admindb.Quote(account[:at]) + "@" + admindb.Quote(account[at+1:])
	var grants []string
	for _, probe := range [][2]string{{"id_alloc", "max_id"}, {"id_worker", "token"}, {"id_server", "fences"}} {
		// Rights are checked before read_only is, so any other answer means that they are there.
		_, err := d.DB.ExecContext(ctx, fmt.Sprintf("UPDATE %s SET %s = %[2]s WHERE FALSE", probe[0], probe[1]))
		if mysqlerr.IsDenied(err) {
			grants = append(grants, fmt.Sprintf("GRANT SELECT, UPDATE ON %s.%s TO %s", admindb.Quote(database), probe[0], grantee))
		}
	}
	return grants, ctx.Err()
}

// tampering is what has been done to idalloc's tables since they were made.
type tampering struct {
	NotInnoDB []string
	// MissingChecks has each constraint's definition, by its name.
	MissingChecks map[string]string
}

// readTampering compares the tables with the migrations.
func readTampering(ctx context.Context, d mysqldb.Database) (tampering, error) {
	var found tampering
	database, err := d.Name(ctx)
	if err != nil {
		return found, err
	}
	err = d.DB.SelectContext(ctx, &found.NotInnoDB, "SELECT table_name FROM information_schema.tables "+
		"WHERE table_schema = ? AND table_name IN ('id_alloc', 'id_worker', 'id_server') AND engine <> 'InnoDB' ORDER BY 1", database)
	if err != nil {
		return found, d.Store.Explain(err)
	}
	missing, err := tabledef.MissingChecks(ctx, d)
	found.MissingChecks = map[string]string{}
	for _, check := range missing {
		found.MissingChecks[check.Name] = check.SQL
	}
	return found, err
}
