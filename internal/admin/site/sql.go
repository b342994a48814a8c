package site

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jmoiron/sqlx"

	"github.com/idalloc/idalloc/internal/admin/admindb"
	"github.com/idalloc/idalloc/internal/admin/mysqldb"
	"github.com/idalloc/idalloc/internal/admin/tabledef"
	"github.com/idalloc/idalloc/internal/store"
	"github.com/idalloc/idalloc/internal/store/mysqlerr"
)

// parkedHolder is the holder of a worker that `site add` has parked.
const parkedHolder = "another site"

// maxSiteConflicts is how often a change of sites is repeated after it has lost a deadlock.
const maxSiteConflicts = 20

// A Grant is what the first site has given a further one: a row of id_site, with its workers.
type Grant struct {
	Number            int64  `db:"number"`
	Name              string `db:"name"`
	Address           string `db:"address"`
	Installation      int64  `db:"installation"`
	FirstInstallation int64  `db:"first_installation"`
	Delivered         bool   `db:"delivered"`
	// Until has, for each worker, the Unix second up to which the first site may have used it.
	Until map[int64]int64 `db:"-"`
}

// Site returns the place of the grant's owner among the sites.
func (g Grant) Site() store.Site { return store.Site{Shared: true, Number: g.Number} }

// Grants returns the rows of id_site, by number. It takes no lock.
func (d database) Grants(ctx context.Context) ([]Grant, error) { return d.grants(ctx, d.mysql.DB, "") }

func (d database) grants(ctx context.Context, from sqlx.QueryerContext, lock string) ([]Grant, error) {
	var grants []Grant
	var workers []struct{ Worker, Site, Until int64 }
	err := sqlx.SelectContext(ctx, from, &grants, "SELECT number, name, address, installation, first_installation, delivered FROM id_site ORDER BY number"+lock)
	if err == nil {
		err = sqlx.SelectContext(ctx, from, &workers, "SELECT worker, site, `until` FROM id_site_worker"+lock)
	}
	for i := range grants {
		grants[i].Until = map[int64]int64{}
		for _, w := range workers {
			if w.Site == grants[i].Number {
				grants[i].Until[w.Worker] = w.Until
			}
		}
	}
	return grants, d.Explain(err)
}

// Installation returns id_server's, or 0 if a migration has yet to write it.
func (d database) Installation(ctx context.Context) (installation int64, err error) {
	err = d.mysql.DB.GetContext(ctx, &installation, "SELECT COALESCE(MAX(installation), 0) FROM id_server")
	if mysqlerr.Is(err, mysqlerr.UnknownTable) {
		return 0, nil
	}
	return installation, d.Explain(err)
}

// KeepsToRange reports whether id_alloc enforces a site's CHECK.
func KeepsToRange(ctx context.Context, db *admindb.DB) (bool, error) {
	_, enforced, err := databaseOf(db).siteCheck(ctx)
	return enforced, err
}

func (d database) siteCheck(ctx context.Context) (exists, enforced bool, err error) {
	table, err := tabledef.Read(ctx, d.mysql, "id_alloc")
	i := slices.IndexFunc(table.Checks, func(check tabledef.Item) bool { return check.Name == store.SiteConstraint })
	return i >= 0, i >= 0 && !strings.Contains(table.Checks[i].SQL, "NOT ENFORCED"), err
}

// KeepToRange gives id_alloc the site's CHECK, in place of any that it has. On a
// further site it also makes a row that is inserted by name alone start in the range.
func (d database) KeepToRange(ctx context.Context, site store.Site) error {
	exists, _, err := d.siteCheck(ctx)
	if err != nil {
		return err
	}
	var clauses []string
	if exists {
		clauses = append(clauses, "DROP /*!80016 CHECK */ /*M! CONSTRAINT */ `"+store.SiteConstraint+"`")
	}
	clauses = append(clauses, "ADD CONSTRAINT `"+store.SiteConstraint+"` CHECK ("+site.Condition()+")")
	if site.Further() {
		clauses = append(clauses, fmt.Sprintf("ALTER max_id SET DEFAULT %d, ALTER min_value SET DEFAULT %[1]d", site.Start()))
	}
	return d.mysql.OnLiveTables(ctx, func(conn *sqlx.Conn) error {
		// Reservations queue behind a waiting ALTER, and after two seconds their processes would fall back.
		return mysqldb.ExecAll(ctx, conn, "SET SESSION lock_wait_timeout = 1", "ALTER TABLE id_alloc "+strings.Join(clauses, ", "))
	})
}

// A siteTx holds the locks on id_server, the workers and the grants, and has read them.
type siteTx struct {
	*admindb.Tx
	Workers []store.Worker
	Grants  []Grant
	Now     time.Time

	store *admindb.DB
}

// ChangeSites runs work in one transaction, after any fence that is due. It may run it more than once.
func (d database) ChangeSites(ctx context.Context, work func(*siteTx) error) (err error) {
	for range maxSiteConflicts {
		err = d.Transact(ctx, func(tx *admindb.Tx) error {
			t, err := d.lockSites(ctx, tx)
			if err != nil {
				return err
			}
			return work(t)
		})
		if !errors.Is(err, store.ErrConflict) {
			break
		}
	}
	return err
}

// lockSites takes its locks in the order of the fence.
func (d database) lockSites(ctx context.Context, tx *admindb.Tx) (*siteTx, error) {
	t := &siteTx{Tx: tx, store: d.DB}
	// These locks stop every reservation. With this, the server frees them if the client goes silent.
	if err := t.exec(ctx, "SET SESSION wait_timeout = 5"); err != nil {
		return nil, err
	}
	var now int64
	err := tx.SQL().GetContext(ctx, &now, "SELECT UNIX_TIMESTAMP() FROM id_server WHERE id = 1 FOR UPDATE")
	if err == nil {
		err = tx.SQL().SelectContext(ctx, &t.Workers, "SELECT worker, `until`, COALESCE(token, 0) AS token, holder FROM id_worker ORDER BY worker FOR UPDATE")
	}
	if err != nil {
		return nil, d.Explain(err)
	}
	t.Now = time.Unix(now, 0)
	t.Grants, err = d.grants(ctx, tx.SQL(), " FOR UPDATE")
	return t, err
}

func (t *siteTx) exec(ctx context.Context, statement string, args ...any) error {
	_, err := t.SQL().ExecContext(ctx, statement, args...)
	return t.store.Explain(err)
}

// Park keeps every process from leasing the workers. Their tokens go in the same
// statement: a holder that still had one would bring until back down as it closed.
func (t *siteTx) Park(ctx context.Context, workers []int64) error {
	if len(workers) == 0 {
		return nil
	}
	statement, args, err := sqlx.In("UPDATE id_worker SET `until` = ?, token = NULL, holder = ? WHERE worker IN (?)", store.ParkedUntil, parkedHolder, workers)
	if err != nil {
		return err
	}
	return t.exec(ctx, statement, args...)
}

// Record writes a grant, or writes it again, and notes which site this database is.
func (t *siteTx) Record(ctx context.Context, g Grant, here store.Site) error {
	if err := t.exec(ctx, "UPDATE id_server SET site = ? WHERE id = 1", here.Number); err != nil {
		return err
	}
	if err := t.exec(ctx, "REPLACE INTO id_site (number, name, address, installation, first_installation, delivered) VALUES (?, ?, LEFT(?, 512), ?, ?, ?)",
		g.Number, g.Name, g.Address, g.Installation, g.FirstInstallation, g.Delivered); err != nil {
		return err
	}
	var rows []string
	for worker, until := range g.Until {
		rows = append(rows, fmt.Sprintf("(%d, %d, %d)", worker, g.Number, until))
	}
	return t.exec(ctx, "REPLACE INTO id_site_worker (worker, site, `until`) VALUES "+strings.Join(rows, ", "))
}

// Unpark lets a further site lease the workers of its recorded grant, from where
// the first site left off. Apart from that it lowers no until, so a worker that
// is leased or set aside here stays so.
func (t *siteTx) Unpark(ctx context.Context) error {
	const granted = "UPDATE id_worker AS w JOIN id_site_worker AS granted USING (worker) SET w.`until` = granted.`until`, w.token = NULL, w.holder = '' "
	return t.exec(ctx, granted+"WHERE w.holder = ? OR w.`until` < granted.`until`", parkedHolder)
}

// MarkDelivered notes on the first site that a further one has received its grant.
func (d database) MarkDelivered(ctx context.Context, g Grant) error {
	_, err := d.mysql.DB.ExecContext(ctx, "UPDATE id_site SET delivered = TRUE WHERE number = ? AND installation = ?", g.Number, g.Installation)
	return d.Explain(err)
}
