package columns

import (
	"database/sql"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/idalloc/idalloc/internal/sequence"
)

// A Source is one pattern on one server, and what its columns held when they
// were last read. It is a row of id_column. The pattern is kept, not its
// matches, so that a shard which is added later is checked too.
type Source struct {
	Key
	// DSN has no password. It is empty for the server of id_alloc.
	DSN string `db:"dsn"`
	// Adopted says that the sequence took over from the AUTO_INCREMENT of these columns.
	Adopted bool `db:"adopted"`
	Tables  int  `db:"table_count"`
	// The columns, and those that refer to them, all hold the numbers from Min to Max.
	// Type says why no more, in words that can follow "orders.id is".
	Type string `db:"column_type"`
	Min  int64  `db:"column_min"`
	Max  int64  `db:"column_max"`
	// SetAside has a pattern on each line, for columns that only seem to refer to these.
	SetAside string `db:"set_aside"`
}

// Covers reports whether the source's pattern matches a column, or all that another pattern does.
func (s Source) Covers(other Key) bool {
	return s.Server == other.Server && strings.EqualFold(s.Name, other.Name) && Matches(s.Database, other.Database) && Matches(s.Table, other.Table)
}

// Matches reports whether a name fits a pattern, in which a * stands for any text.
func Matches(pattern, name string) bool {
	if !strings.Contains(pattern, "*") || name == "" {
		return pattern == name
	}
	return regexp.MustCompile(`^(?s)` + strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*") + "$").MatchString(name)
}

// Merge returns the old sources and those that have just been read. A new one
// replaces the old ones that it covers.
func Merge(old, read []Source) []Source {
	all := slices.Clone(old)
	for _, source := range read {
		all = slices.DeleteFunc(all, func(earlier Source) bool {
			if earlier.Key == source.Key {
				source.Adopted = source.Adopted || earlier.Adopted
				return true
			}
			// The wider pattern may match tables that were never adopted, so it cannot stand in for an adopted one.
			return source.Covers(earlier.Key) && (source.Adopted || !earlier.Adopted)
		})
		all = append(all, source)
	}
	// An adopted pattern that stays must not keep a range that is out of date.
	for i, earlier := range all {
		for _, source := range read {
			if source.Covers(earlier.Key) && !slices.Contains(read, earlier) {
				all[i].Type, all[i].Min, all[i].Max, all[i].SetAside = source.Type, source.Min, source.Max, source.SetAside
			}
		}
	}
	return all
}

// Bound returns the row with the range that all the sources hold, or with none if there are none.
func Bound(r sequence.Row, sources []Source) sequence.Row {
	r.ColumnMin, r.ColumnMax = sql.NullInt64{}, sql.NullInt64{}
	low, high := int64(math.MinInt64), int64(math.MaxInt64)
	for _, source := range sources {
		low, high = max(low, source.Min), min(high, source.Max)
		r.ColumnMin, r.ColumnMax = sequence.Int(low), sequence.Int(high)
	}
	return r
}

// Narrowest says which of the sources cannot hold a number, as in "orders.id is int".
func Narrowest(sources []Source, number int64) string {
	for _, source := range sources {
		switch {
		case source.Min <= number && number <= source.Max:
		case source.Tables > 1:
			return fmt.Sprintf("the narrowest of %s is %s", source, source.Type)
		default:
			return fmt.Sprintf("%s is %s", source, source.Type)
		}
	}
	return "a remembered column is too narrow"
}

// LargestID returns the most that a column must hold for a fallback or a kind.
func LargestID[T sequence.Fallback | sequence.Kind](layout T) int64 {
	switch string(layout) {
	case string(sequence.FallbackSnowflake):
		return math.MaxInt64
	case string(sequence.FallbackSnowflake53):
		return 1<<53 - 1
	}
	return 0
}

// Name returns a name for all the sources together.
func Name(sources []Source) string {
	var patterns []string
	servers := map[string]bool{}
	for _, source := range sources {
		if servers[source.Server] = true; !slices.Contains(patterns, source.Column.String()) {
			patterns = append(patterns, source.Column.String())
		}
	}
	const shown = 3
	if len(patterns) > shown {
		patterns = append(patterns[:shown], fmt.Sprintf("%d more", len(patterns)-shown))
	}
	switch text := strings.Join(patterns, ", "); {
	case len(servers) > 1:
		return fmt.Sprintf("%s on %d servers", text, len(servers))
	case len(servers) == 1 && !servers[""]:
		return text + " on " + sources[0].Server
	default:
		return text
	}
}
