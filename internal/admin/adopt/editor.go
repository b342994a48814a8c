package adopt

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/jmoiron/sqlx"

	"github.com/idalloc/idalloc/internal/admin/admindb"
	"github.com/idalloc/idalloc/internal/admin/columns"
	"github.com/idalloc/idalloc/internal/admin/mysqldb"
)

// An editor changes the AUTO_INCREMENT of tables that are in use, one after
// another on one connection.
type editor struct {
	conn    *sqlx.Conn
	mariaDB bool
	// galera says that the server is a node of such a cluster. LOCK TABLES holds
	// back no other node there, and an ALTER under it freezes them all.
	galera bool
}

// modifySession is what a MODIFY of the key needs. With foreign keys checked, it refuses a column that one refers to (error
// 1833), though its type stays. Without NO_AUTO_VALUE_ON_ZERO, putting AUTO_INCREMENT back renumbers a row whose ID is 0.
const modifySession = "SET SESSION foreign_key_checks = 0, sql_mode = CONCAT(@@sql_mode, ',NO_AUTO_VALUE_ON_ZERO')"

// withEditor runs work with an editor. Its connection is closed afterwards, which ends
// its settings and any lock.
func withEditor(ctx context.Context, server *columns.Server, work func(editor) error) error {
	db, _ := mysqldb.Of(server.DB)
	settings, err := db.Settings(ctx)
	if err != nil {
		return err
	}
	e := editor{mariaDB: settings.UUID == "", galera: settings.OnGalera()}
	if settings.MultiPrimary && !e.galera {
		return errors.New("in multi-primary Group Replication a table cannot be altered while other members write to it: switch the group to a single primary first")
	}
	session := modifySession + ", sql_quote_show_create = 1"
	if e.mariaDB {
		session += ", system_versioning_alter_history = KEEP" // or a table WITH SYSTEM VERSIONING cannot be altered
	} else {
		session += ", information_schema_stats_expiry = 0" // or a table's size may be a day old
	}
	if e.galera {
		session += ", wsrep_OSU_method = 'TOI'" // any other alters this node alone
	}
	return db.OnLiveTables(ctx, func(conn *sqlx.Conn) error {
		e.conn = conn
		if err := e.exec(ctx, session); err != nil {
			return err
		}
		if !e.galera && e.ignoresLocks(ctx) {
			return errors.New("this server ignores LOCK TABLES, as Vitess does, so writers cannot be held back while a counter moves: " +
				"stop them, and run `idalloc create` with --table")
		}
		return work(e)
	})
}

// ignoresLocks asks for a lock that no server can grant, and so holds up nobody.
func (e editor) ignoresLocks(ctx context.Context) bool {
	return e.exec(ctx, "LOCK TABLES `idalloc has no such table` WRITE") == nil
}

func (e editor) exec(ctx context.Context, statement string, args ...any) error {
	_, err := e.conn.ExecContext(ctx, statement, args...)
	return err
}

func (e editor) definition(ctx context.Context, c admindb.Column) (columns.Definition, error) {
	return columns.ReadDefinition(ctx, e.conn, c)
}

// locked calls work with the table's definition. Writers wait meanwhile, so the table assigns
// no ID beyond the definition's counter. On Galera they do not wait, and it may.
func (e editor) locked(ctx context.Context, c admindb.Column, work func(columns.Definition) error) (err error) {
	if !e.galera {
		if err := e.exec(ctx, "LOCK TABLES "+c.QuotedTable()+" WRITE"); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, e.exec(context.WithoutCancel(ctx), "UNLOCK TABLES")) }()
	}
	definition, err := e.definition(ctx, c)
	if err != nil {
		return err
	}
	return work(definition)
}

// raise moves a table's counter up to the given number, never down. First it calls note with where the counter stands.
func (e editor) raise(ctx context.Context, c admindb.Column, to int64, note func(from int64) error) error {
	return e.locked(ctx, c, func(d columns.Definition) error {
		if d.Counter == 0 {
			return errors.New("its AUTO_INCREMENT was ended meanwhile: run this again")
		}
		if e.mariaDB && d.RemovalCopies() {
			return errors.New("a unique key goes by a hash, so MariaDB cannot alter the table while it is written to: stop its writers, and give --at-once")
		}
		if err := note(d.Counter); err != nil || d.Counter >= to {
			return err
		}
		return e.countFrom(ctx, c, d.Setting(uint64(to)), to)
	})
}

// countFrom runs a statement that sets a counter. It checks the outcome, since a server ignores a counter that it does not like.
func (e editor) countFrom(ctx context.Context, c admindb.Column, statement string, counter int64) error {
	if err := e.exec(ctx, statement); err != nil {
		return err
	}
	after, err := e.definition(ctx, c)
	if err == nil && after.Counter < counter {
		err = fmt.Errorf("the server left its AUTO_INCREMENT at %d, not %d: this table cannot be adopted while it is written to", after.Counter, counter)
	}
	return err
}

// ending returns the statement after which an insert fails that gives no ID, or 0.
//
// MySQL would copy the table to take AUTO_INCREMENT off, so the counter goes to its end. MariaDB forgets such
// a counter at a restart, but takes the attribute off instantly, and adds a CHECK against 0 in the same step. That
// CHECK would also refuse every UPDATE of a row whose ID is 0, so a table with such a row gets none, and takesZero.
func (e editor) ending(ctx context.Context, c admindb.Column, d columns.Definition) (statement string, takesZero bool, err error) {
	if !e.mariaDB {
		return d.Setting(math.MaxUint64), false, nil
	}
	err = e.conn.GetContext(ctx, &takesZero, "SELECT EXISTS (SELECT 1 FROM "+c.QuotedTable()+" WHERE "+admindb.Quote(c.Name)+" = 0)")
	return d.Removal(!takesZero), takesZero, err
}

// end makes a table assign no more IDs. First it calls note with where the counter stands, which is then lost.
// planned is nil unless that copies the table.
func (e editor) end(ctx context.Context, c admindb.Column, planned *tableCopy, note func(from int64) error) error {
	if err := e.enterZone(ctx, planned); err != nil {
		return err
	}
	return e.locked(ctx, c, func(d columns.Definition) error {
		if d.Counter == 0 {
			return nil // another run did
		}
		if e.mariaDB && d.RemovalCopies() && planned == nil {
			return errors.New("its definition has changed meanwhile: run this again")
		}
		statement, _, err := e.ending(ctx, c, d)
		if err == nil {
			err = note(d.Counter)
		}
		if err == nil {
			err = e.exec(ctx, statement)
		}
		if err != nil {
			return err
		}
		after, err := e.definition(ctx, c)
		if err == nil && after.Counter > 0 {
			err = fmt.Errorf("the server left its AUTO_INCREMENT at %d: take that off the column yourself, and run this again", after.Counter)
		}
		return err
	})
}
