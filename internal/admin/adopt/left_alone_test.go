package adopt

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTablesOfMigrationTools(t *testing.T) {
	for table := range strings.FieldsSeq(`goose_db_version django_migrations django_content_type auth_permission migrations app_migrations
		knex_migrations knex_migrations_lock mikro_orm_migrations bun_migration_locks SchemaVersions adonis_schema south_migrationhistory`) {
		assert.True(t, migrationTable.MatchString(table), table)
	}
	for table := range strings.FieldsSeq("orders immigrations migration_routes versions oauth_permission") {
		assert.False(t, migrationTable.MatchString(table), table)
	}
}
