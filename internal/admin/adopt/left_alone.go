package adopt

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/idalloc/idalloc/internal/admin"
	"github.com/idalloc/idalloc/internal/admin/columns"
)

// migrationTable matches the tables that migration tools fill, with any prefix. Those tools
// leave the ID to AUTO_INCREMENT, so the next deployment would fail without it.
var migrationTable = regexp.MustCompile(`(?i)(?:^|_)(?:migrations?(?:_?(?:locks?|history|versions?|log|internal))?|schema_?(?:versions?|history)|` +
	`goose_db_version|adonis_schema|aerich|migratehistory|django_content_type|auth_permission)$`)

// whyNoCandidate returns why --all adopts no such column, or nil if it does.
func (j *Job) whyNoCandidate(column columns.Column) error {
	switch {
	case j.ignores(column.Table):
		return errIgnored(column)
	case column.Invisible:
		// No statement that leaves out its list of columns can give such a key.
		return leftAlone{fmt.Errorf("%s is invisible, so the application does not fill it", column)}
	case migrationTable.MatchString(column.Table):
		return errOfMigrations(column, fmt.Sprintf("%s --table %s", admin.Shell(column.Table), admin.Shell(column.Key().Column.String())))
	}
	return nil
}

// SpareMigrationTables gives a Problem to each adoption whose finish would end a migration tool's counter.
// Such a table may have been adopted by name, or by the --all of an earlier release.
func SpareMigrationTables(all []*Adoption) {
	for _, a := range all {
		if found := a.where(func(t *Table) bool { return t.counts() && migrationTable.MatchString(t.Table) }); len(found) > 0 && a.Problem == nil {
			a.Problem = errOfMigrations(found[0].Column, admin.Shell(a.Record.Name)+" --finish")
		}
	}
}

func errOfMigrations(column columns.Column, arguments string) error {
	return leftAlone{fmt.Errorf("%s seems to be filled by a migration tool, which needs its AUTO_INCREMENT: if it is not, run `idalloc adopt %s`", column, arguments)}
}

func errIgnored(column columns.Column) error {
	return leftAlone{fmt.Errorf("--ignore-table leaves %s as it is", column)}
}

func (j *Job) ignores(table string) bool {
	return slices.ContainsFunc(j.IgnoredTables, func(pattern string) bool { return namesTable(pattern, table) })
}

// namesTable ignores letter case, as the names of sequences do. So all shards of one are left out, or none.
func namesTable(pattern, table string) bool {
	return columns.Matches(strings.ToLower(strings.TrimSpace(pattern)), strings.ToLower(table))
}

// checkIgnored fails if a pattern matches no table, since a misspelt one would let that table be adopted.
func (j *Job) checkIgnored(ctx context.Context, all []*Adoption) error {
	unmatched := slices.Clone(j.IgnoredTables)
	strike := func(found []columns.Column) {
		for _, column := range found {
			unmatched = slices.DeleteFunc(unmatched, func(pattern string) bool { return namesTable(pattern, column.Table) })
		}
	}
	for _, a := range all {
		strike(columnsOf(a.Tables))
	}
	if len(unmatched) == 0 {
		return nil
	}
	found, err := j.Servers.AutoIncrements(ctx)
	if strike(found); err != nil || len(unmatched) == 0 {
		return err
	}
	return fmt.Errorf("--ignore-table %q matches no table that is adopted or has AUTO_INCREMENT: check its spelling, and give it with no database or column", unmatched[0])
}
