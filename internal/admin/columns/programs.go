package columns

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/idalloc/idalloc/internal/admin/admindb"
	"github.com/idalloc/idalloc/internal/store/mysqlerr"
)

// CounterUsers returns the triggers, routines and events that insert into the column's
// table and leave the ID to AUTO_INCREMENT, as in "trigger keep_closed". No deployment replaces them.
func (c Column) CounterUsers(ctx context.Context) (programs []string, err error) {
	if !c.Server.IsMySQL() {
		return nil, nil
	}
	if c.Server.catalog.inserts == nil {
		if c.Server.catalog.inserts, err = c.Server.readInserts(ctx); err != nil {
			return nil, err
		}
	}
	for _, insert := range c.Server.catalog.inserts[admindb.Column{Database: strings.ToLower(c.Database), Table: strings.ToLower(c.Table)}] {
		if insert.givesNoID(c.Info) && !slices.Contains(programs, insert.program) {
			programs = append(programs, insert.program)
		}
	}
	return programs, nil
}

// NameCounterUsers says what needs the counter of the first column whose counter is needed, or returns "".
func NameCounterUsers(ctx context.Context, all []Column) (string, error) {
	for _, column := range all {
		if !column.AutoIncrement {
			continue
		}
		programs, err := column.CounterUsers(ctx)
		if err != nil {
			return "", column.Server.Blame(err)
		}
		if len(programs) > 0 {
			return fmt.Sprintf("%s is left to AUTO_INCREMENT by %s", column, strings.Join(programs, " and ")), nil
		}
	}
	return "", nil
}

func (s *Server) readInserts(ctx context.Context) (map[admindb.Column][]storedInsert, error) {
	all := map[admindb.Column][]storedInsert{}
	for _, query := range []string{
		"SELECT 'trigger' AS kind, trigger_schema AS home, trigger_name AS name, COALESCE(action_statement, '') AS body FROM information_schema.triggers",
		"SELECT LOWER(routine_type) AS kind, routine_schema AS home, routine_name AS name, COALESCE(routine_definition, '') AS body FROM information_schema.routines",
		"SELECT 'event' AS kind, event_schema AS home, event_name AS name, COALESCE(event_definition, '') AS body FROM information_schema.events",
	} {
		var programs []struct {
			Kind string `db:"kind"`
			Home string `db:"home"`
			Name string `db:"name"`
			Body string `db:"body"`
		}
		if err := s.DB.DB().SelectContext(ctx, &programs, query+" HAVING home <> 'sys' ORDER BY 2, 3"); err != nil && !mysqlerr.Is(err, mysqlerr.EventsDisabled) {
			return nil, s.DB.Explain(err)
		}
		for _, program := range programs {
			for _, insert := range parseInserts(program.Body, program.Home) {
				insert.program = program.Kind + " " + s.short(admindb.Column{Database: program.Home, Table: program.Name}).String()
				all[insert.table] = append(all[insert.table], insert)
			}
		}
	}
	return all, nil
}

var grantOfTriggers = regexp.MustCompile("^GRANT (?:ALL PRIVILEGES|(?:.*, )?TRIGGER(?:, .*)?) ON (\\*|`(?:[^`]|``)+`|[^.`]+)\\.\\* TO ")

// RequireSightOfTriggers fails if [Column.CounterUsers] could miss a trigger of the column's database.
// The server shows none to a user without the TRIGGER right, and does not say so.
func (c Column) RequireSightOfTriggers(ctx context.Context) error {
	if c.Server.catalog.grants == nil {
		if err := c.Server.DB.DB().SelectContext(ctx, &c.Server.catalog.grants, "SHOW GRANTS"); err != nil {
			return c.Server.DB.Explain(err)
		}
	}
	for _, grant := range c.Server.catalog.grants {
		if parts := grantOfTriggers.FindStringSubmatch(grant); parts != nil && grantCovers(nameOf(parts[1]), strings.ToLower(c.Database)) {
			return nil
		}
	}
	return fmt.Errorf("this user cannot see whether a trigger needs the AUTO_INCREMENT of %s: grant it TRIGGER ON %s.*, or run this as an administrator", c, admindb.Quote(c.Database))
}

// grantWildcards turns the database of a GRANT, after [regexp.QuoteMeta], into a regular expression.
var grantWildcards = strings.NewReplacer(`\\_`, "_", `\\%`, "%", "_", ".", "%", ".*")

func grantCovers(pattern, database string) bool {
	covers, _ := regexp.MatchString("^"+grantWildcards.Replace(regexp.QuoteMeta(pattern))+"$", database)
	return covers || pattern == "*"
}
