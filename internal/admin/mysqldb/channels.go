package mysqldb

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"

	"github.com/idalloc/idalloc/internal/store/mysqlerr"
)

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
		if channels, err = d.channels(ctx, query); !mysqlerr.IsUnknownStatement(err) {
			break
		}
	}
	if mysqlerr.IsDenied(err) {
		return nil, fmt.Errorf("%w: grant this user REPLICATION CLIENT (on MariaDB, SLAVE MONITOR)", err)
	}
	return channels, d.Store.Explain(err)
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
	if err := d.DB.Unsafe().SelectContext(ctx, &rows, query); err != nil {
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
