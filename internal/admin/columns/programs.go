package columns

import (
	"cmp"
	"context"
	"database/sql"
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

// A storedProgram is a trigger, routine or event, as information_schema has it.
type storedProgram struct {
	Kind    string `db:"kind"`
	Home    string `db:"home"`
	Name    string `db:"name"`
	Body    string `db:"body"`
	SQLMode string `db:"sql_mode"`
}

var mayInsert = regexp.MustCompile(`(?i)insert|replace`)

func (s *Server) readInserts(ctx context.Context) (map[admindb.Column][]storedInsert, error) {
	all := map[admindb.Column][]storedInsert{}
	for _, query := range []string{
		"SELECT 'trigger' AS kind, trigger_schema AS home, trigger_name AS name, COALESCE(action_statement, '') AS body, sql_mode AS sql_mode FROM information_schema.triggers",
		"SELECT LOWER(routine_type) AS kind, routine_schema AS home, routine_name AS name, COALESCE(routine_definition, '') AS body, sql_mode AS sql_mode FROM information_schema.routines",
		"SELECT 'event' AS kind, event_schema AS home, event_name AS name, COALESCE(event_definition, '') AS body, sql_mode AS sql_mode FROM information_schema.events",
	} {
		var programs []storedProgram
		if err := s.DB.DB().SelectContext(ctx, &programs, query+" HAVING home <> 'sys' ORDER BY 2, 3"); err != nil && !mysqlerr.Is(err, mysqlerr.EventsDisabled) {
			return nil, s.DB.Explain(err)
		}
		for _, program := range programs {
			if !mayInsert.MatchString(program.Body) {
				continue
			}
			name := program.Kind + " " + s.short(admindb.Column{Database: program.Home, Table: program.Name}).String()
			source, err := s.readSource(ctx, program)
			if err != nil {
				return nil, fmt.Errorf("cannot read %s: %w", name, s.DB.Explain(err))
			}
			if strings.Contains(program.SQLMode, "NO_BACKSLASH_ESCAPES") {
				source = strings.ReplaceAll(source, `\`, `\\`)
			}
			for _, insert := range parseInserts(source, program.Home) {
				insert.program = name
				all[insert.table] = append(all[insert.table], insert)
			}
		}
	}
	return all, nil
}

// readSource returns a program as it was written. The body in information_schema has lost the escapes
// of its texts, so a quote in one hides the statements after it. That body serves only where SHOW CREATE
// is refused: by Vitess, or for a program that someone has just dropped.
func (s *Server) readSource(ctx context.Context, p storedProgram) (string, error) {
	var source, other sql.NullString
	row := []any{&other, &other, &source, &other, &other, &other}
	switch p.Kind {
	case "trigger":
		row = append(row, &other)
	case "event":
		row = slices.Insert(row, 2, any(&other))
	}
	err := s.DB.DB().QueryRowContext(ctx, "SHOW CREATE "+p.Kind+" "+admindb.Quote(p.Home)+"."+admindb.Quote(p.Name)).Scan(row...)
	if mysqlerr.Of(err) != 0 && !mysqlerr.Is(err, mysqlerr.LockWait, mysqlerr.Deadlock) {
		err = nil
	}
	return cmp.Or(source.String, p.Body), err
}

var grantOnDatabase = regexp.MustCompile("^GRANT (.*?) ON (\\*|`(?:[^`]|``)+`|[^.`]+)\\.\\* TO ")

// RequireSightOfPrograms fails if [Column.CounterUsers] could miss a trigger or an event of the column's
// database. The server shows none to a user without the right of that name, and does not say so.
func (c Column) RequireSightOfPrograms(ctx context.Context) error {
	if c.Server.catalog.grants == nil {
		if err := c.Server.DB.DB().SelectContext(ctx, &c.Server.catalog.grants, "SHOW GRANTS"); err != nil {
			return c.Server.DB.Explain(err)
		}
	}
	missing := []string{"TRIGGER", "EVENT"}
	for _, grant := range c.Server.catalog.grants {
		if parts := grantOnDatabase.FindStringSubmatch(grant); parts != nil && grantCovers(nameOf(parts[2]), strings.ToLower(c.Database)) {
			missing = slices.DeleteFunc(missing, func(right string) bool {
				return parts[1] == "ALL PRIVILEGES" || slices.Contains(SplitList(parts[1]), right)
			})
		}
	}
	if len(missing) == 0 {
		return nil
	}
	return fmt.Errorf("this user cannot see whether a trigger or an event needs the AUTO_INCREMENT of %s: grant it %s ON %s.*, or run this as an administrator",
		c, strings.Join(missing, ", "), admindb.Quote(c.Database))
}

// grantWildcards turns the database of a GRANT, after [regexp.QuoteMeta], into a regular expression.
var grantWildcards = strings.NewReplacer(`\\_`, "_", `\\%`, "%", "_", ".", "%", ".*")

func grantCovers(pattern, database string) bool {
	covers, _ := regexp.MatchString("^"+grantWildcards.Replace(regexp.QuoteMeta(pattern))+"$", database)
	return covers || pattern == "*"
}
