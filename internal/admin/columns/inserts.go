package columns

import (
	"regexp"
	"slices"
	"strings"

	"github.com/idalloc/idalloc/internal/admin/admindb"
)

// A storedInsert is an INSERT or REPLACE in the body of a trigger, routine or event. Its names are in lower case.
type storedInsert struct {
	program string
	table   admindb.Column
	// columns is nil if the statement gives all of them, in the table's order.
	columns []string
	// rows has the expressions for the columns. It is empty where they cannot be told.
	rows [][]string
}

// The patterns read SQL in lower case, with one space between its tokens.
const spacedName = "(`(?:[^`]|``)+`|\"[^\"]+\"|[\\pL\\pN_$]+)"

var (
	insertHead = regexp.MustCompile(`(?:^| )(?:insert|replace) (?:(?:low_priority|high_priority|delayed|ignore) )*(?:into )?` +
		`(?:` + spacedName + ` \. )?` + spacedName + ` (?:partition \( [^)]*\) )?`)
	// After the value, noID takes any word or quoted text: an alias, with AS or without, or the statement's next clause.
	noID          = regexp.MustCompile(`^(?:(?:cast )?\( )*(?:null|default|0|'0'|"0")(?: \))*(?: [\pL\pN_$'"` + "`" + `].*)?$`)
	selectOptions = regexp.MustCompile(`^(?:(?:all|distinct|distinctrow|high_priority|straight_join|sql_(?:\w+_result|no_cache|cache)) )*`)
)

// parseInserts returns the INSERTs of a program. A table that names no database is in home.
func parseInserts(body, home string) (inserts []storedInsert) {
	all := tokens(strings.ToLower(body))
	for i, token := range all {
		if token[0] == '\'' && token != "'0'" || token[0] == '"' && strings.Contains(token, " ") {
			all[i] = "''" // what a text says is no statement
		}
	}
	for statement := range strings.SplitSeq(strings.Join(all, " "), " ;") {
		for _, at := range insertHead.FindAllStringSubmatchIndex(statement, -1) {
			insert := storedInsert{table: admindb.Column{Database: strings.ToLower(home), Table: nameOf(statement[at[4]:at[5]])}}
			if at[2] >= 0 {
				insert.table.Database = nameOf(statement[at[2]:at[3]])
			}
			insert.readValues(statement[at[1]:])
			inserts = append(inserts, insert)
		}
	}
	return inserts
}

// readValues reads what follows the table's name.
func (i *storedInsert) readValues(rest string) {
	columnName := func(text string) string {
		path := tokens(text)
		if len(path) == 0 {
			return ""
		}
		return nameOf(path[len(path)-1])
	}
	if list, found := strings.CutPrefix(rest, "("); found && !strings.HasPrefix(list, " select ") {
		for _, item := range SplitList(list) {
			i.columns = append(i.columns, columnName(item))
		}
		_, rest, _ = strings.Cut(list, ") ")
	}
	switch keyword, list, _ := strings.Cut(strings.TrimLeft(rest, "( "), " "); keyword {
	case "values", "value":
		list, _, _ = strings.Cut(list, " on duplicate key ")
		for _, row := range SplitList(list) {
			_, values, _ := strings.Cut(row, "(")
			i.rows = append(i.rows, SplitList(values))
		}
	case "select":
		i.rows = [][]string{SplitList(selectOptions.ReplaceAllString(list, ""))}
	case "set":
		list, _, _ = strings.Cut(list, " on duplicate key ")
		i.rows = make([][]string, 1)
		for _, assignment := range SplitList(list) {
			name, value, _ := strings.Cut(assignment, " = ")
			i.columns, i.rows[0] = append(i.columns, columnName(name)), append(i.rows[0], value)
		}
	}
}

// givesNoID reports whether the statement leaves the key out, or gives NULL, DEFAULT or 0 for it.
func (i storedInsert) givesNoID(key Info) bool {
	position := key.Position - 1
	if i.columns != nil || key.Invisible {
		position = slices.Index(i.columns, strings.ToLower(key.Name))
	}
	return position < 0 || slices.ContainsFunc(i.rows, func(row []string) bool {
		return row[0] == "" || position < len(row) && noID.MatchString(row[position])
	})
}
