package gormids

import (
	"database/sql"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"
	"gorm.io/gorm/schema"
)

// An upsert may meet a row that exists, by any unique index, and the new key is
// then stored nowhere. MySQL has no RETURNING, and LAST_INSERT_ID tells of only
// one row. A lookup by the unique columns would have to repeat the server's
// rules for collations, prefixes, generated columns and rounding. So the upsert
// itself reports: one more assignment, which changes nothing, appends the new
// key and the key that it met to a user variable.

// rowsPerVariable keeps the time of a large upsert linear, as each append copies its variable.
const rowsPerVariable = 2000

func (in *insert) isUpsert() bool {
	_, found := in.tx.Statement.Clauses[conflictClause]
	return found
}

// ignoresErrors reports whether this is an INSERT IGNORE, which passes over the rows that it cannot store.
func (in *insert) ignoresErrors() bool {
	verb, _ := in.tx.Statement.Clauses["INSERT"].Expression.(clause.Insert)
	return strings.Contains(strings.ToUpper(verb.Modifier), "IGNORE")
}

// runAndFindKeys runs a statement that may not insert every row, and replaces
// each new key by the one under which its row is stored.
func (in *insert) runAndFindKeys(original callback) error {
	reports := in.startReport()
	if original(in.tx); in.tx.Error != nil || !in.written {
		return nil
	}
	for _, column := range in.columns {
		var err error
		if reports {
			err = in.readReport(column)
		}
		if err == nil && (!reports || in.ignoresErrors()) {
			err = in.dropUnstored(column)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", nameOf(column.field), err)
		}
	}
	return nil
}

// startReport empties the user variables, and returns whether the upsert can
// report. That takes a single connection, and a server that assigns variables
// inside an expression, as Vitess does not.
func (in *insert) startReport() bool {
	statement := in.tx.Statement
	_, standard := statement.Clauses[conflictClause].Expression.(clause.OnConflict)
	_, inTransaction := statement.ConnPool.(gorm.TxCommitter)
	_, held := statement.ConnPool.(*sql.Conn)
	if !standard || !inTransaction && !held || in.tx.Name() != "mysql" {
		return false
	}
	count := 1 + len(in.rows)/rowsPerVariable
	variables := make([]string, count*len(in.columns))
	for i := range variables {
		variables[i] = fmt.Sprintf("@idalloc_met_%d", i)
	}
	// If the connection is at fault, the INSERT fails next and says so.
	if _, err := statement.ConnPool.ExecContext(statement.Context, "SELECT "+strings.Join(variables, " := '', ")+" := ''"); err != nil {
		return false
	}
	for i, column := range in.columns {
		column.variables = variables[i*count:][:count]
	}
	return true
}

// withReport adds the assignments by which an upsert reports the rows that it meets.
func (in *insert) withReport(conflict clause.OnConflict) clause.OnConflict {
	updates := slices.Clone(conflict.DoUpdates)
	for _, column := range in.columns {
		setsColumn := func(a clause.Assignment) bool { return strings.EqualFold(a.Column.Name, column.field.DBName) }
		if conflict.UpdateAll {
			// UpdateAll spares any AUTO_INCREMENT column, but an ordinary one only if it is a primary key.
			updates = slices.DeleteFunc(updates, setsColumn)
		}
		if column.variables == nil {
			continue
		}
		if slices.ContainsFunc(updates, setsColumn) {
			updates = slices.Insert(updates, 0, column.report())
		}
		updates = append(updates, column.report())
	}
	conflict.DoUpdates, conflict.DoNothing = updates, conflict.DoNothing || len(updates) == 0
	return conflict
}

// report returns an assignment that keeps the column's value, and appends " new:stored" to one of the variables.
func (c *keyColumn) report() clause.Assignment {
	appends := make([]string, len(c.variables))
	for i, variable := range c.variables {
		appends[i] = fmt.Sprintf("%s := CONCAT(%[1]s, ' ', VALUES(?), ':', IFNULL(?, 0))", variable)
	}
	text := fmt.Sprintf("IF(LENGTH(ELT(1 + CRC32(VALUES(?)) %% %d, %s)), ?, ?)", len(appends), strings.Join(appends, ", "))
	column := clause.Column{Name: c.field.DBName}
	return clause.Assignment{Column: column, Value: gorm.Expr(text, slices.Repeat([]any{column}, strings.Count(text, "?"))...)}
}

// readReport gives each row that met another the key of that other.
func (in *insert) readReport(column *keyColumn) error {
	statement := in.tx.Statement
	var report string
	query := "SELECT CONCAT(" + strings.Join(column.variables, ", ") + ")"
	if err := statement.ConnPool.QueryRowContext(statement.Context, query).Scan(&report); err != nil {
		return fmt.Errorf("cannot read which rows the upsert met: %w", err)
	}
	// An upsert that assigns the column reports twice: before its updates, and after them.
	met := map[string][]string{}
	for entry := range strings.FieldsSeq(report) {
		offered, stored, _ := strings.Cut(entry, ":")
		met[offered] = append(met[offered], stored)
	}
	for i, id := range column.ids {
		offered := strconv.FormatInt(id, 10)
		stored := met[offered]
		if id == 0 || stored == nil {
			continue
		}
		if stored[0] == offered {
			return fmt.Errorf("%w: a row already has the new key %d, and the upsert would change it: "+
				"move sequence %q past the table's highest key with `idalloc advance`", gorm.ErrDuplicatedKey, id, column.sequence)
		}
		var err error
		if column.ids[i], err = strconv.ParseInt(stored[len(stored)-1], 10, 64); err != nil {
			return fmt.Errorf("the upsert met a row whose key is beyond int64: %w", err)
		}
		if err := checkFit(column.field, column.ids[i]); err != nil {
			return err
		}
	}
	return nil
}

// dropUnstored takes back the keys that the table does not have. It fails
// unless IGNORE has passed over their rows, and no other row needs those keys.
func (in *insert) dropUnstored(column *keyColumn) error {
	statement := in.tx.Statement
	if !in.isUpsert() && in.tx.RowsAffected == int64(len(in.rows)) {
		return nil
	}
	var table any = clause.Table{Name: statement.Table}
	if verb, _ := statement.Clauses["INSERT"].Expression.(clause.Insert); verb.Table.Name != "" {
		table = verb.Table
	} else if statement.TableExpr != nil {
		table = *statement.TableExpr
	}
	var stored []int64
	name := clause.Column{Name: column.field.DBName}
	err := in.tx.Session(&gorm.Session{NewDB: true}).Raw("SELECT ? FROM ? WHERE ? IN ?", name, table, name, column.newKeys()).Scan(&stored).Error
	if err != nil {
		return fmt.Errorf("cannot read which rows were inserted: %w", err)
	}
	slices.Sort(stored)
	for i, id := range column.ids {
		if _, found := slices.BinarySearch(stored, id); found || id == 0 {
			continue
		}
		if !in.ignoresErrors() {
			return fmt.Errorf("%w: the upsert met a row that exists, and this database cannot tell its key: read that row first, and set the key", gorm.ErrDuplicatedKey)
		}
		if in.hasChildren(in.rows[i]) {
			return errors.New("IGNORE passed over a row, so its associations have no key to be stored under: use clause.OnConflict in place of IGNORE")
		}
		column.ids[i] = 0
	}
	return nil
}

// hasChildren reports whether GORM will go on to store associations under a row's key.
func (in *insert) hasChildren(row reflect.Value) bool {
	statement := in.tx.Statement
	selection, restricted := statement.SelectAndOmitColumns(true, false)
	return row.Kind() == reflect.Struct && slices.ContainsFunc(childRelations(statement.Schema), func(relation *schema.Relationship) bool {
		selected, named := selection[relation.Name]
		value, zero := relation.Field.ValueOf(statement.Context, row)
		children := reflect.Indirect(reflect.ValueOf(value))
		return (selected || !named && !restricted) && !zero && (children.Kind() == reflect.Struct || children.Len() > 0)
	})
}
