package mysqladmin

import (
	"context"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/jmoiron/sqlx"

	"github.com/idalloc/idalloc/internal/store/sqlstore"
)

// A Definition is a column as SHOW CREATE TABLE has it. That is where counters
// are read, since information_schema may be a day behind.
type Definition struct {
	// Counter is the next ID that the table would assign, or 0 if the column has no AUTO_INCREMENT.
	Counter int64

	column sqlstore.Column
	// attributes is all that follows the column's name, less AUTO_INCREMENT. A
	// MODIFY drops whatever it does not repeat, such as a COMMENT.
	attributes string
}

const autoIncrement = " AUTO_INCREMENT"

var counterOption = regexp.MustCompile(`\n\)[^\n']* AUTO_INCREMENT=(\d+)`)

// Definition reads a column's definition and its table's counter.
func (d Database) Definition(ctx context.Context, c sqlstore.Column) (Definition, error) {
	return readDefinition(ctx, d.db, c)
}

func readDefinition(ctx context.Context, from sqlx.QueryerContext, c sqlstore.Column) (Definition, error) {
	var name, table string
	if err := from.QueryRowxContext(ctx, "SHOW CREATE TABLE "+c.QuotedTable()).Scan(&name, &table); err != nil {
		return Definition{}, fmt.Errorf("cannot read the definition of %s: %w", c, err)
	}
	return parseDefinition(table, c)
}

func parseDefinition(table string, c sqlstore.Column) (Definition, error) {
	_, rest, found := strings.Cut(table, "\n  "+sqlstore.Quote(c.Name)+" ")
	if !found {
		// With sql_quote_show_create off, the server quotes only the names that need it.
		if _, rest, found = strings.Cut(table, "\n  "+c.Name+" "); !found {
			return Definition{}, fmt.Errorf("the table of %s no longer has that column", c)
		}
	}
	line, _, _ := strings.Cut(rest, "\n")
	definition := Definition{column: c, attributes: strings.TrimSuffix(line, ",")}
	if unquoted, _, _ := strings.Cut(line, "'"); !strings.Contains(unquoted, autoIncrement) {
		return definition, nil
	}
	definition.attributes, definition.Counter = strings.Replace(definition.attributes, autoIncrement, "", 1), 1
	if option := counterOption.FindStringSubmatch(table); option != nil {
		counter, err := strconv.ParseUint(option[1], 10, 64)
		if err != nil {
			return definition, err
		}
		// An unsigned counter beyond int64 comes out as the end of int64.
		definition.Counter = int64(min(counter, math.MaxInt64))
	}
	return definition, nil
}

// Removal returns the statement that takes AUTO_INCREMENT off the column.
func (d Definition) Removal() string { return d.modify(d.attributes) }

// Restoration returns the statement that puts AUTO_INCREMENT back. It sets the
// counter in the same step, so that no writer meets a lower one.
func (d Definition) Restoration(counter int64) string {
	attributes := strings.Replace(d.attributes, " NOT NULL", " NOT NULL"+autoIncrement, 1)
	return fmt.Sprintf("%s, AUTO_INCREMENT = %d", d.modify(attributes), counter)
}

func (d Definition) modify(attributes string) string {
	return fmt.Sprintf("ALTER TABLE %s MODIFY %s %s", d.column.QuotedTable(), sqlstore.Quote(d.column.Name), attributes)
}

// An Editor changes the AUTO_INCREMENT of tables that are in use, one after
// another on one connection.
type Editor struct {
	conn *sqlx.Conn
	// Galera says that the server is a node of such a cluster. LOCK TABLES holds
	// back no other node there, and an ALTER under it freezes them all.
	Galera bool
}

// Edit runs work with an editor. Its connection is closed afterwards, which ends
// its settings and any lock.
func (d Database) Edit(ctx context.Context, work func(Editor) error) error {
	settings, err := d.Settings(ctx)
	if err != nil {
		return err
	}
	galera := settings.OnGalera()
	if settings.MultiPrimary && !galera {
		return errors.New("in multi-primary Group Replication a table cannot be altered while other members write to it: switch the group to a single primary first")
	}
	return d.onLiveTables(ctx, func(conn *sqlx.Conn) error {
		// With foreign keys checked, MODIFY refuses a column that one refers to (error 1833), though its
		// type stays. Without NO_AUTO_VALUE_ON_ZERO, putting AUTO_INCREMENT back renumbers a row whose ID is 0.
		session := "SET SESSION foreign_key_checks = 0, sql_mode = CONCAT(@@sql_mode, ',NO_AUTO_VALUE_ON_ZERO')"
		if galera {
			session += ", wsrep_OSU_method = 'TOI'" // any other alters this node alone
		}
		if err := execAll(ctx, conn, session); err != nil {
			return err
		}
		return work(Editor{conn: conn, Galera: galera})
	})
}

// Definition is [Database.Definition] on the editor's connection.
func (e Editor) Definition(ctx context.Context, c sqlstore.Column) (Definition, error) {
	return readDefinition(ctx, e.conn, c)
}

// Raise moves a table's counter up to the given number, never down. First it
// calls note with where the counter stands. Writers wait meanwhile, so the table
// has assigned no ID from there on. On Galera they do not wait, and may have.
func (e Editor) Raise(ctx context.Context, c sqlstore.Column, to int64, note func(from int64) error) error {
	if !e.Galera {
		if err := execAll(ctx, e.conn, "LOCK TABLES "+c.QuotedTable()+" WRITE"); err != nil {
			return err
		}
	}
	before, err := e.Definition(ctx, c)
	if err == nil {
		err = note(before.Counter)
	}
	if err == nil && before.Counter < to {
		err = e.alter(ctx, c, fmt.Sprintf("ALTER TABLE %s AUTO_INCREMENT = %d, ALGORITHM = INPLACE", c.QuotedTable(), to), to)
	}
	if e.Galera {
		return err
	}
	return errors.Join(err, execAll(context.WithoutCancel(ctx), e.conn, "UNLOCK TABLES"))
}

// Remove takes AUTO_INCREMENT off a column. MySQL copies the table for that.
func (e Editor) Remove(ctx context.Context, d Definition) error {
	return execAll(ctx, e.conn, d.Removal())
}

// Restore puts AUTO_INCREMENT back on a column, with the given counter or a higher one. That copies the table.
func (e Editor) Restore(ctx context.Context, d Definition, counter int64) error {
	return e.alter(ctx, d.column, d.Restoration(counter), counter)
}

// alter checks the outcome, since a server ignores a counter that it does not like.
func (e Editor) alter(ctx context.Context, c sqlstore.Column, statement string, counter int64) error {
	if err := execAll(ctx, e.conn, statement); err != nil {
		return err
	}
	after, err := e.Definition(ctx, c)
	if err == nil && after.Counter < counter {
		err = fmt.Errorf("the server left its AUTO_INCREMENT at %d, not %d: this table cannot be adopted while it is written to", after.Counter, counter)
	}
	return err
}
