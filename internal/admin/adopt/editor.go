package adopt

import (
	"context"
	"errors"
	"fmt"

	"github.com/jmoiron/sqlx"

	"github.com/idalloc/idalloc/internal/admin/admindb"
	"github.com/idalloc/idalloc/internal/admin/columns"
	"github.com/idalloc/idalloc/internal/admin/mysqldb"
)

// An editor changes the AUTO_INCREMENT of tables that are in use, one after
// another on one connection.
type editor struct {
	conn *sqlx.Conn
	// Galera says that the server is a node of such a cluster. LOCK TABLES holds
	// back no other node there, and an ALTER under it freezes them all.
	Galera bool
}

// withEditor runs work with an editor. Its connection is closed afterwards, which ends
// its settings and any lock.
func withEditor(ctx context.Context, server *columns.Server, work func(editor) error) error {
	d, _ := mysqldb.Of(server.DB)
	settings, err := d.Settings(ctx)
	if err != nil {
		return err
	}
	galera := settings.OnGalera()
	if settings.MultiPrimary && !galera {
		return errors.New("in multi-primary Group Replication a table cannot be altered while other members write to it: switch the group to a single primary first")
	}
	return d.OnLiveTables(ctx, func(conn *sqlx.Conn) error {
		// With foreign keys checked, MODIFY refuses a column that one refers to (error 1833), though its
		// type stays. Without NO_AUTO_VALUE_ON_ZERO, putting AUTO_INCREMENT back renumbers a row whose ID is 0.
		session := "SET SESSION foreign_key_checks = 0, sql_mode = CONCAT(@@sql_mode, ',NO_AUTO_VALUE_ON_ZERO')"
		if galera {
			session += ", wsrep_OSU_method = 'TOI'" // any other alters this node alone
		}
		if _, err := conn.ExecContext(ctx, session); err != nil {
			return err
		}
		return work(editor{conn: conn, Galera: galera})
	})
}

// Definition is [columns.ReadDefinition] on the editor's connection.
func (e editor) Definition(ctx context.Context, c admindb.Column) (columns.Definition, error) {
	return columns.ReadDefinition(ctx, e.conn, c)
}

// Raise moves a table's counter up to the given number, never down. First it
// calls note with where the counter stands. Writers wait meanwhile, so the table
// has assigned no ID from there on. On Galera they do not wait, and may have.
func (e editor) Raise(ctx context.Context, c admindb.Column, to int64, note func(from int64) error) error {
	if !e.Galera {
		if err := e.exec(ctx, "LOCK TABLES "+c.QuotedTable()+" WRITE"); err != nil {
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
	return errors.Join(err, e.exec(context.WithoutCancel(ctx), "UNLOCK TABLES"))
}

// Remove takes AUTO_INCREMENT off a column. MySQL copies the table for that.
func (e editor) Remove(ctx context.Context, d columns.Definition) error {
	return e.exec(ctx, d.Removal())
}

// Restore puts AUTO_INCREMENT back on a column, with the given counter or a higher one. That copies the table.
func (e editor) Restore(ctx context.Context, c admindb.Column, d columns.Definition, counter int64) error {
	return e.alter(ctx, c, d.Restoration(counter), counter)
}

// alter checks the outcome, since a server ignores a counter that it does not like.
func (e editor) alter(ctx context.Context, c admindb.Column, statement string, counter int64) error {
	if err := e.exec(ctx, statement); err != nil {
		return err
	}
	after, err := e.Definition(ctx, c)
	if err == nil && after.Counter < counter {
		err = fmt.Errorf("the server left its AUTO_INCREMENT at %d, not %d: this table cannot be adopted while it is written to", after.Counter, counter)
	}
	return err
}

func (e editor) exec(ctx context.Context, statement string) error {
	_, err := e.conn.ExecContext(ctx, statement)
	return err
}
