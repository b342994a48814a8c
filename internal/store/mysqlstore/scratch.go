package mysqlstore

import (
	"context"
	"io/fs"
	"regexp"
	"strings"

	"github.com/idalloc/idalloc/internal/store/sqlstore"
	"github.com/idalloc/idalloc/migrations"
)

const scratchTable = `(id_alloc|id_worker|id_server)`

// What the migrations do to the three tables that a store needs. An ALTER TABLE stands in a
// string, to be run only if it is needed, and each of its clauses starts a line.
var (
	createTable = regexp.MustCompile(`(?s)CREATE TABLE IF NOT EXISTS ` + scratchTable + ` (\(.*?)\n(\) .*?);\n`)
	insertRows  = regexp.MustCompile(`(?s)INSERT IGNORE INTO ` + scratchTable + ` .*?;\n`)
	alterTable  = regexp.MustCompile(`'ALTER TABLE ` + scratchTable + `(\n(?:[^']|'')*)'`)
	setDefault  = regexp.MustCompile(`,?\n  ALTER (\w+) SET DEFAULT ([^\s,]+)`)
	// Constraint names are unique in a database, so scratch tables go without.
	constraintName = regexp.MustCompile("CONSTRAINT `[^`]*` ")
)

// CreateScratch makes the tables of a store opened with a TablePrefix. It runs only a part of
// the migrations: their other tables get no prefix, and would be made under their real names.
func CreateScratch(ctx context.Context, db *sqlstore.Store) error {
	paths, err := fs.Glob(migrations.FS, "mysql/*.sql")
	if err != nil {
		return err
	}
	var script strings.Builder
	for _, path := range paths {
		text, err := migrations.FS.ReadFile(path)
		if err != nil {
			return err
		}
		script.Write(constraintName.ReplaceAll(text, nil))
	}
	for _, statement := range append(finalTables(script.String()), insertRows.FindAllString(script.String(), -1)...) {
		if _, err := db.DB().ExecContext(ctx, db.SQL(statement)); err != nil {
			return db.Explain(err)
		}
	}
	return db.RequireSchema(ctx)
}

// finalTables returns each CREATE TABLE with its later changes folded in, so that the user needs no right to ALTER.
func finalTables(script string) (statements []string) {
	for _, created := range createTable.FindAllStringSubmatch(script, -1) {
		items := created[2]
		for _, altered := range alterTable.FindAllStringSubmatch(script, -1) {
			if altered[1] != created[1] {
				continue
			}
			clauses := strings.ReplaceAll(altered[2], "''", "'")
			if added := setDefault.ReplaceAllString(clauses, ""); added != "" {
				items += "," + strings.ReplaceAll(strings.TrimPrefix(added, ","), "\n  ADD ", "\n  ")
			}
			for _, change := range setDefault.FindAllStringSubmatch(clauses, -1) {
				items = regexp.MustCompile(`(\n  `+change[1]+` .*?DEFAULT )\S+`).ReplaceAllString(items, "${1}"+change[2])
			}
		}
		statements = append(statements, "CREATE TABLE "+created[1]+" "+items+"\n"+created[3])
	}
	return statements
}
