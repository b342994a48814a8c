package columns

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/idalloc/idalloc/internal/admin/admindb"
)

// A Column is one that exists, on its server. On MySQL it names its database.
type Column struct {
	Info
	Server *Server
}

// A Key tells one column from all others.
type Key struct {
	Server string `db:"server"` // as in [Server.Address]
	admindb.Column
}

// Key returns the column's key, in which the database of id_alloc is left out.
func (c Column) Key() Key { return Key{c.Server.Address, c.Server.short(c.Column)} }

// Path returns the column as statements name it.
func (c Column) Path() admindb.Column { return c.Column }

func (c Column) String() string { return c.Key().String() }

func (k Key) String() string {
	if k.Server == "" {
		return k.Column.String()
	}
	return k.Column.String() + " on " + k.Server
}

// Counter returns the next ID of the column's AUTO_INCREMENT, or 0 if it has none or that is ended.
func (c Column) Counter(ctx context.Context) (int64, error) {
	if !c.AutoIncrement {
		return 0, nil
	}
	definition, err := ReadDefinition(ctx, c.Server.DB.DB(), c.Path())
	return definition.Counter, err
}

// A Selection is what some patterns matched.
type Selection struct {
	Sources []Source
	Columns []Column // each once
	// Referrers are the columns that store the IDs of Columns, less those that are set aside.
	Referrers []Referrer
}

// Add takes in another selection.
func (s *Selection) Add(other Selection) {
	s.Sources = Merge(s.Sources, other.Sources)
	seen := make(map[Key]bool, len(s.Columns))
	for _, column := range s.Columns {
		seen[column.Key()] = true
	}
	for _, column := range other.Columns {
		if !seen[column.Key()] {
			s.Columns = append(s.Columns, column)
		}
	}
	listed := make(map[[2]Key]bool, len(s.Referrers))
	for _, referrer := range s.Referrers {
		listed[[2]Key{referrer.Key(), referrer.To}] = true
	}
	for _, referrer := range other.Referrers {
		if !listed[[2]Key{referrer.Key(), referrer.To}] {
			s.Referrers = append(s.Referrers, referrer)
		}
	}
}

// places returns where the user has said that tables are.
func (s *Servers) places() []place {
	if len(s.given) == 0 {
		return []place{{s.own, s.own.home}}
	}
	return s.given
}

// Includes reports whether a source has tables in a database that a given DSN
// names. If no server is given, all sources count.
func (s *Servers) Includes(source Source) bool {
	return len(s.given) == 0 || slices.ContainsFunc(s.given, func(p place) bool {
		return p.server.Address == source.Server && (p.database == "" || Matches(cmp.Or(source.Database, p.server.home), p.database))
	})
}

const checkSpelling = "check its spelling, the table's letter case and the user's rights"

// Find returns the columns that the patterns match on the given servers. Each
// pattern must match somewhere, and each server must have a match: a shard
// that is passed over in silence would go on to repeat IDs.
func (s *Servers) Find(ctx context.Context, patterns []admindb.Column) (Selection, error) {
	var all Selection
	matched := map[admindb.Column]bool{}
	var barren *Server
	for _, place := range s.places() {
		found := false
		for _, pattern := range patterns {
			qualified := pattern
			qualified.Database = cmp.Or(pattern.Database, place.database)
			if place.server.IsMySQL() && qualified.Database == "" {
				return all, fmt.Errorf("neither %s nor the DSN of its server names a database: write database.table.column, or end the DSN with it", pattern)
			}
			selection, err := s.match(ctx, place.server, qualified)
			if err != nil {
				return all, place.server.Blame(err)
			}
			if i := slices.IndexFunc(selection.Columns, Column.IsServersOwn); i >= 0 {
				return all, fmt.Errorf("%s %w", selection.Columns[i], ErrServersOwn)
			}
			if len(selection.Columns) > 0 {
				all.Add(selection)
				matched[pattern], found = true, true
			}
		}
		if !found {
			barren = place.server
		}
	}
	for _, pattern := range patterns {
		if !matched[pattern] {
			return all, fmt.Errorf("there is no column %s that this user can see: %s", pattern, checkSpelling)
		}
	}
	if barren != nil && len(patterns) > 0 {
		return all, fmt.Errorf("there is no column %s that this user can see by way of %s: check that DSN, or leave it out", patterns[0], barren.dsn)
	}
	return all, nil
}

// ErrServersOwn follows the name of a column for which [Info.IsServersOwn] holds.
var ErrServersOwn = errors.New("is a key that the server has added and fills by itself, so it takes no sequence's IDs")

// ErrGone marks a remembered pattern that no longer matches anything.
var ErrGone = errors.New("there is no such column that this user can see")

// Reread returns what a remembered pattern matches now.
func (s *Servers) Reread(ctx context.Context, source Source) (Selection, error) {
	server, err := s.serverOf(source)
	var selection Selection
	if err == nil {
		pattern := source.Column
		pattern.Database = cmp.Or(pattern.Database, server.home)
		selection, err = s.match(ctx, server, pattern)
	}
	if err == nil && len(selection.Columns) == 0 {
		err = ErrGone
	}
	if err != nil {
		return Selection{}, fmt.Errorf("cannot read %s: %w", source, err)
	}
	selection.Sources[0].Adopted = source.Adopted
	return selection, nil
}

// AutoIncrements returns the AUTO_INCREMENT columns in the databases that the DSNs name.
func (s *Servers) AutoIncrements(ctx context.Context) ([]Column, error) {
	var all Selection
	for _, place := range s.places() {
		if place.database == "" {
			return nil, fmt.Errorf("%s names no database whose tables to take: write it after the slash", place.server.dsn)
		}
		found, err := place.server.find(ctx, admindb.Column{Database: place.database, Table: "*"})
		if err != nil {
			return nil, place.server.Blame(err)
		}
		all.Add(Selection{Columns: slices.DeleteFunc(found, func(c Column) bool { return !c.AutoIncrement })})
	}
	return all.Columns, nil
}

// Select returns the selection of one column.
func (s *Servers) Select(ctx context.Context, column Column) (Selection, error) {
	return s.selection(ctx, column.Path(), []Column{column})
}

// ownTables are those of idalloc that a * could match. Some have an AUTO_INCREMENT or a column id.
var ownTables = []string{"id_alloc", "id_alloc_version", "id_worker", "id_server", "id_column", "id_adoption", "id_series", "id_site", "id_site_worker", "id_gapless", "id_gapless_lock"}

// find returns the columns that fit a pattern.
func (s *Server) find(ctx context.Context, pattern admindb.Column) (found []Column, err error) {
	if err := s.answers(ctx); err != nil {
		return nil, err
	}
	described, err := s.describe(ctx, pattern)
	for _, column := range described {
		if !pattern.IsPattern() || !slices.Contains(ownTables, column.Table) {
			found = append(found, Column{column, s})
		}
	}
	return found, err
}

func (s *Servers) match(ctx context.Context, server *Server, pattern admindb.Column) (Selection, error) {
	found, err := server.find(ctx, pattern)
	if err != nil || len(found) == 0 {
		return Selection{}, err
	}
	if pattern.Name = found[0].Name; !pattern.IsPattern() {
		pattern = found[0].Path() // in the server's letter case
	}
	return s.selection(ctx, pattern, found)
}

// selection returns what a pattern has found on one server, with all that depends on it.
func (s *Servers) selection(ctx context.Context, pattern admindb.Column, found []Column) (Selection, error) {
	server := found[0].Server
	source := Source{Key: Key{server.Address, server.short(pattern)}, Tables: len(found), Min: math.MinInt64, Max: math.MaxInt64}
	if server.Address != "" {
		source.DSN = server.dsn
	}
	referrers, err := server.referrers(ctx, found)
	if err == nil {
		referrers, source.SetAside, err = s.withoutSetAside(ctx, referrers)
	}
	if err != nil {
		return Selection{}, err
	}
	// narrows takes a column into the source's range, and reports whether it now sets the range's end.
	narrows := func(column *Column) bool {
		err = cmp.Or(err, column.readPartitions(ctx))
		before := source.Max
		source.Min, source.Max = max(source.Min, column.Lowest()), min(source.Max, column.Capacity())
		return source.Max < before
	}
	for i := range found {
		if narrows(&found[i]) || i == 0 {
			source.Type = found[i].Limit()
		}
	}
	own := source.Type
	for i := range referrers {
		if narrows(&referrers[i].Column) {
			source.Type = fmt.Sprintf("%s, but %s (%s) is %s", own, referrers[i].Key().Column, referrers[i].relation(), referrers[i].Limit())
		}
	}
	return Selection{Sources: []Source{source}, Columns: found, Referrers: referrers}, err
}

func (s *Server) describe(ctx context.Context, pattern admindb.Column) (found []Info, err error) {
	if s.IsMySQL() {
		return s.matchMySQL(ctx, pattern)
	}
	// In SQLite every column holds all of int64, whatever its declared type.
	err = s.DB.DB().SelectContext(ctx, &found, `
		SELECT t.name AS table_name, c.name AS column_name, 'integer' AS column_type, 'bigint' AS data_type
		FROM sqlite_schema AS t, pragma_table_info(t.name) AS c
		WHERE ? IN ('', 'main') AND (t.type = 'table' OR t.type = 'view' AND NOT ?) AND t.name LIKE ? ESCAPE '!' AND c.name = ? COLLATE NOCASE
		ORDER BY 1`, pattern.Database, pattern.IsPattern(), admindb.Like(pattern.Table), pattern.Name)
	return found, s.DB.Explain(err)
}
