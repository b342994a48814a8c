package mysqladmin

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"
)

// todaysWords gives the names of MariaDB and of older MySQL the words that MySQL uses now.
var todaysWords = strings.NewReplacer("master", "source", "slave", "replica")

// Replication is the server's place among others. Known is false if this user may not see it.
type Replication struct {
	Known     bool
	IsReplica bool
	Replicas  int
}

// Replication needs the rights REPLICATION CLIENT (SLAVE MONITOR on MariaDB) and PROCESS.
func (d Database) Replication(ctx context.Context) (Replication, error) {
	channels, err := d.Channels(ctx)
	if err != nil && !isDenied(err) {
		return Replication{}, err
	}
	// A promoted replica's channel is still listed, but stopped.
	replication := Replication{Known: true, IsReplica: slices.ContainsFunc(channels, func(c Channel) bool { return c.Applying })}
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

// A Channel is a replica's link to one source.
type Channel struct {
	sourceUUID, sourceID string
	Receiving, Applying  bool
}

// From reports whether the channel's source is the server that has these settings.
func (c Channel) From(source Settings) bool {
	if source.UUID != "" {
		return c.sourceUUID == source.UUID
	}
	return c.sourceID == source.ServerID
}

// Channels returns a replica's channels, and none on another server. It needs the right
// REPLICATION CLIENT (SLAVE MONITOR on MariaDB).
func (d Database) Channels(ctx context.Context) (channels []Channel, err error) {
	// Only MariaDB has the first, and hides named channels from the others. The last is for MySQL before 8.0.22.
	for _, query := range []string{"SHOW ALL REPLICAS STATUS", "SHOW REPLICA STATUS", "SHOW SLAVE STATUS"} {
		if channels, err = d.channels(ctx, query); !hasNumber(err, errSyntax) {
			break
		}
	}
	if isDenied(err) {
		return nil, fmt.Errorf("%w: grant this user REPLICATION CLIENT (on MariaDB, SLAVE MONITOR)", err)
	}
	return channels, d.store.Explain(err)
}

func (d Database) channels(ctx context.Context, query string) ([]Channel, error) {
	var rows []struct {
		SourceUUID     sql.NullString `db:"Source_UUID"`
		MasterUUID     sql.NullString `db:"Master_UUID"`
		MasterServerID sql.NullString `db:"Master_Server_Id"`
		ReplicaIO      sql.NullString `db:"Replica_IO_Running"`
		SlaveIO        sql.NullString `db:"Slave_IO_Running"`
		ReplicaSQL     sql.NullString `db:"Replica_SQL_Running"`
		SlaveSQL       sql.NullString `db:"Slave_SQL_Running"`
	}
	if err := d.db.Unsafe().SelectContext(ctx, &rows, query); err != nil {
		return nil, err
	}
	channels := make([]Channel, len(rows))
	for i, row := range rows {
		channels[i] = Channel{
			sourceUUID: cmp.Or(row.SourceUUID.String, row.MasterUUID.String),
			sourceID:   row.MasterServerID.String,
			Receiving:  cmp.Or(row.ReplicaIO.String, row.SlaveIO.String) == "Yes",
			Applying:   cmp.Or(row.ReplicaSQL.String, row.SlaveSQL.String) == "Yes",
		}
	}
	return channels, nil
}
