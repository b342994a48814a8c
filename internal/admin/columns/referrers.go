package columns

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/idalloc/idalloc/internal/admin/admindb"
)

// A Referrer is a column that stores the IDs of another, and so must hold them all.
type Referrer struct {
	Column
	// To is the key that it refers to. For shards that is the first of them.
	To Key
	// Guessed says that only its name ties it to the key, and no foreign key.
	Guessed bool
}

func (r Referrer) relation() string {
	if r.Guessed {
		return "which seems to refer to it; if not, give --ignore-column"
	}
	return "which refers to it"
}

// NotesOnReferrers says which columns were found to refer to a sequence's own.
func NotesOnReferrers(referrers []Referrer) (notes []string) {
	if len(referrers) == 0 {
		return nil
	}
	// The narrowest come first, since they bound the sequence and a long list is cut short.
	sorted := slices.SortedStableFunc(slices.Values(referrers), func(a, b Referrer) int { return cmp.Compare(a.Capacity(), b.Capacity()) })
	const shown = 12
	var texts []string
	for _, r := range sorted[:min(shown, len(sorted))] {
		how := "foreign key"
		if r.Guessed {
			how = "name"
		}
		texts = append(texts, fmt.Sprintf("%s (%s, by %s)", r, r.Limit(), how))
	}
	if len(sorted) > shown {
		texts = append(texts, fmt.Sprintf("and %d more", len(sorted)-shown))
	}
	notes = append(notes, fmt.Sprintf("Its IDs must also fit the columns that refer to them: %s.", strings.Join(texts, ", ")))
	if slices.ContainsFunc(referrers, func(r Referrer) bool { return r.Guessed }) {
		notes = append(notes, "A column that was found by name may hold something else. --ignore-column TABLE.COLUMN sets it aside.")
	}
	return notes
}

// A catalog is what one command has read of a server. It reads the foreign keys
// and each database once: such a query looks at every table, so one for each
// shard would take time with the square of their number.
type catalog struct {
	// children has the columns whose foreign keys lead to a column, and constrained has all of those.
	children    map[admindb.Column][]admindb.Column
	constrained map[admindb.Column]bool
	databases   map[string]*database
	// inserts has the INSERTs of all triggers, routines and events, by their table in lower case.
	inserts map[admindb.Column][]storedInsert
	grants  []string
}

// A database has the columns of all its tables.
type database struct {
	byPath map[admindb.Column]Info
	names  *nameIndex
}

func (s *Server) database(ctx context.Context, name string) (*database, error) {
	if s.catalog.databases == nil {
		children, err := s.readForeignKeys(ctx)
		if err != nil {
			return nil, err
		}
		s.catalog.children, s.catalog.constrained, s.catalog.databases = children, map[admindb.Column]bool{}, map[string]*database{}
		for _, columns := range children {
			for _, column := range columns {
				s.catalog.constrained[column] = true
			}
		}
	}
	if known := s.catalog.databases[name]; known != nil {
		return known, nil
	}
	all, err := s.find(ctx, admindb.Column{Database: name, Table: "*"})
	if err != nil {
		return nil, err
	}
	d := &database{byPath: make(map[admindb.Column]Info, len(all))}
	infos := make([]Info, len(all))
	for i, column := range all {
		infos[i], d.byPath[column.Path()] = column.Info, column.Info
	}
	d.names, s.catalog.databases[name] = newNameIndex(infos), d
	return d, nil
}

// referrers follows foreign keys from column to column, and then looks in each
// key's database for columns that only their names tie to it.
func (s *Server) referrers(ctx context.Context, keys []Column) (found []Referrer, err error) {
	if !s.IsMySQL() {
		return nil, nil // in SQLite every column holds all of int64
	}
	seen := map[admindb.Column]bool{}
	for _, key := range keys {
		seen[key.Path()] = true
	}
	// Shards share their guesses, which are therefore made once for each name without its number.
	guessed := map[admindb.Column]bool{}
	for _, key := range keys {
		home, err := s.database(ctx, key.Database)
		if err != nil {
			return nil, err
		}
		for queue := []admindb.Column{key.Path()}; len(queue) > 0; queue = queue[1:] {
			for _, child := range s.catalog.children[queue[0]] {
				d, err := s.database(ctx, child.Database)
				if err != nil {
					return nil, err
				}
				if info, visible := d.byPath[child]; visible && !seen[child] {
					seen[child], queue, found = true, append(queue, child), append(found, Referrer{Column{info, s}, key.Key(), false})
				}
			}
		}
		shard := admindb.Column{Database: key.Database, Table: home.names.stem(key.Table), Name: key.Name}
		if guessed[shard] {
			continue
		}
		guessed[shard] = true
		for _, info := range home.names.referringTo(key.Path()) {
			// A column with a foreign key has said what it refers to.
			if !seen[info.Column] && !s.catalog.constrained[info.Column] {
				seen[info.Column], found = true, append(found, Referrer{Column{info, s}, key.Key(), true})
			}
		}
	}
	return found, nil
}
