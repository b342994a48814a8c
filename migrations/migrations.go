// Package migrations holds idalloc's schema as goose migrations, for programs
// that run migrations themselves. Record them in the table id_alloc_version.
package migrations

import "embed"

// FS has the directories "mysql", which also serves MariaDB, and "sqlite".
//
//go:embed mysql/*.sql sqlite/*.sql
var FS embed.FS
