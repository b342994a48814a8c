package tabledef

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAllMigrationsOfIDAllocCanBeRead(t *testing.T) {
	table, err := readAllocTable()
	require.NoError(t, err)
	require.Contains(t, table.Columns, Item{"kind", "kind ENUM('segments', 'snowflake', 'snowflake53') NOT NULL DEFAULT 'segments' " +
		"COMMENT 'Serve numbers from segments, or snowflake IDs at all times'"})
	require.Contains(t, table.Columns, Item{"server_epoch", "server_epoch BIGINT NULL DEFAULT NULL " +
		"COMMENT 'Bookkeeping: id_server.epoch at the last write. Any other value but NULL sets off a fence'"}, "a later default replaces the first")
	require.True(t, Has(table.Checks, "set kind to segments, or give the sequence a fallback in force"))
	require.True(t, Has(table.Checks, "set step from 1 to 10^12"))
}

func TestAMigrationThatAConvertedTableWouldMissIsAnError(t *testing.T) {
	const first = "CREATE TABLE IF NOT EXISTS id_alloc (\n  biz_tag TEXT\n) ENGINE = InnoDB;\n"
	for _, later := range []string{
		"ALTER TABLE id_alloc ADD owner INT;",
		"SET @s = 'ALTER TABLE id_alloc\n  MODIFY step INT';",
		"CREATE INDEX by_step ON id_alloc (step);",
		"CREATE TRIGGER audit AFTER INSERT\n  ON id_alloc FOR EACH ROW DO 0;",
		"CREATE TABLE id_notes (name TEXT, FOREIGN KEY (name) REFERENCES id_alloc (biz_tag));",
	} {
		_, err := parseAllocTable(first + later)
		require.ErrorContains(t, err, "would miss", later)
	}
}
