// Package tabledef reads the columns and constraints of a table: as a server has
// them, and for id_alloc as the migrations define them.
package tabledef

import (
	"context"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"github.com/idalloc/idalloc/internal/admin/mysqldb"
	"github.com/idalloc/idalloc/migrations"
)

// An Item is a column or a constraint, as CREATE TABLE has it.
type Item struct{ Name, SQL string }

// An Addition is what one statement of a migration gives id_alloc.
type Addition struct{ Columns, Checks []Item }

// AppliedTo reports whether a table with these columns has had the addition. One
// statement adds all its columns or none, so the last stands for them. Any other
// could be a namesake that came with a fork of Leaf, as kind can.
func (a Addition) AppliedTo(columns []Item) bool {
	return len(a.Columns) > 0 && Has(columns, a.Columns[len(a.Columns)-1].Name)
}

// AllocTable is id_alloc as the migrations define it, which is the one place
// that does. There each item starts a line, two spaces in.
type AllocTable struct {
	Additions []Addition
	Options   string
	// The columns and checks of all additions.
	Addition
}

var (
	createAlloc = regexp.MustCompile(`(?s)CREATE TABLE IF NOT EXISTS id_alloc \((.*?)\n\) (.*?);\n`)
	// A later migration has its ALTER TABLE in a string, which it runs only if that is needed.
	alterAlloc = regexp.MustCompile(`'ALTER TABLE id_alloc(\n(?:[^']|'')*)'`)
	// anyChange finds whatever else would make id_alloc differ from a table that has only those items.
	anyChange = regexp.MustCompile("(?i)\\b(ALTER\\s+TABLE|REFERENCES|(INDEX|TRIGGER)\\b[^;]*\\bON)\\s+`?id_alloc\\b.*")
	itemStart = regexp.MustCompile(`,?\n  (\S)`)
)

func readAllocTable() (AllocTable, error) {
	paths, err := fs.Glob(migrations.FS, "mysql/*.sql")
	if err != nil {
		return AllocTable{}, err
	}
	var script []byte
	for _, path := range paths {
		text, err := migrations.FS.ReadFile(path)
		if err != nil {
			return AllocTable{}, err
		}
		script = append(script, text...)
	}
	return parseAllocTable(strings.ReplaceAll(string(script), "\r\n", "\n"))
}

// parseAllocTable fails on a change that it cannot read. So a migration that a
// table converted from Leaf would miss does not get past the tests.
func parseAllocTable(script string) (AllocTable, error) {
	const unreadable = "a migration changes id_alloc in a way that a table converted from Leaf would miss: %s"
	for _, change := range anyChange.FindAllString(alterAlloc.ReplaceAllString(script, ""), -1) {
		// Moving a fork's column out of the way adds nothing.
		if !strings.Contains(change, "RENAME COLUMN") {
			return AllocTable{}, fmt.Errorf(unreadable, change)
		}
	}
	created := createAlloc.FindStringSubmatch(script)
	table := AllocTable{Options: created[2]}
	table.add(splitItems(created[1]))
	for _, altered := range alterAlloc.FindAllStringSubmatch(script, -1) {
		var added []string
		for _, clause := range splitItems(strings.ReplaceAll(altered[1], "''", "'")) {
			if item, adds := strings.CutPrefix(clause, "ADD "); adds {
				added = append(added, item)
			} else if !table.setDefault(clause) {
				return AllocTable{}, fmt.Errorf(unreadable, clause)
			}
		}
		table.add(added)
	}
	return table, nil
}

var (
	setsDefault   = regexp.MustCompile(`^ALTER (\w+) SET (DEFAULT \S+)$`)
	columnDefault = regexp.MustCompile(`DEFAULT [^\s(]+`)
)

// setDefault applies a clause that gives a column another constant default, and reports whether it was one.
func (t *AllocTable) setDefault(clause string) bool {
	if change := setsDefault.FindStringSubmatch(clause); change != nil {
		for i, column := range t.Columns {
			if old := columnDefault.FindString(column.SQL); column.Name == change[1] && old != "" {
				t.Columns[i].SQL = strings.Replace(column.SQL, old, change[2], 1)
				return true
			}
		}
	}
	return false
}

func splitItems(list string) []string {
	items := strings.Split(itemStart.ReplaceAllString(list, "\x00$1"), "\x00")[1:]
	for i, text := range items {
		items[i] = strings.Join(strings.Fields(text), " ")
	}
	return items
}

func (t *AllocTable) add(items []string) {
	var added Addition
	for _, text := range items {
		switch first, _, _ := strings.Cut(text, " "); first {
		case "PRIMARY":
		case "CONSTRAINT":
			added.Checks = append(added.Checks, Item{strings.Split(text, "`")[1], text})
		default:
			added.Columns = append(added.Columns, Item{strings.Trim(first, "`"), text})
		}
	}
	t.Additions = append(t.Additions, added)
	t.Columns, t.Checks = append(t.Columns, added.Columns...), append(t.Checks, added.Checks...)
}

// versionedComment is SQL that only MySQL runs, or only MariaDB.
var versionedComment = regexp.MustCompile(`/\*!\d+ (.*?)\*/ ?|/\*M! (.*?)\*/ ?`)

// Migrated returns id_alloc with its columns in this server's own words,
// since a client that strips comments would drop MariaDB's from printed SQL.
func Migrated(ctx context.Context, d mysqldb.Database) (AllocTable, error) {
	var version string
	if err := d.DB.GetContext(ctx, &version, "SELECT VERSION()"); err != nil {
		return AllocTable{}, d.Store.Explain(err)
	}
	kept := "$1"
	if strings.Contains(version, "MariaDB") {
		kept = "$2"
	}
	table, err := readAllocTable()
	for i, column := range table.Columns {
		table.Columns[i].SQL = versionedComment.ReplaceAllString(column.SQL, kept)
	}
	return table, err
}

// Has reports whether one of the items has the name.
func Has(items []Item, name string) bool {
	return slices.ContainsFunc(items, func(one Item) bool { return one.Name == name })
}

// Names returns the names of the items.
func Names(items []Item) []string {
	names := make([]string, len(items))
	for i, one := range items {
		names[i] = one.Name
	}
	return names
}
