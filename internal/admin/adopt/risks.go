package adopt

import (
	"context"
	"fmt"
	"slices"

	"github.com/idalloc/idalloc/internal/admin/columns"
	"github.com/idalloc/idalloc/internal/admin/mysqldb"
)

// risks are what a person must know before a Finish or an Undo. Those that
// cannot be taken back come first, since a long list is cut short.
type risks struct {
	first, second []string
	copied        int
	galera        bool
}

// ofCopying counts the tables that an ALTER copies. A dry run also lists the
// statements, for those who would give them to an online schema change tool.
func (r *risks) ofCopying(ctx context.Context, j *Job, a *Adoption, tables []*Table, statement func(*Table, columns.Definition) string) error {
	r.copied += len(tables)
	statements := make([]string, len(tables))
	galera := make([]bool, len(tables))
	err := j.Servers.OnEachServer(ctx, "reading", columnsOf(tables), func(ctx context.Context, server *columns.Server, positions []int, done func()) error {
		mysql, _ := mysqldb.Of(server.DB)
		settings, err := mysql.Settings(ctx)
		if galera[positions[0]] = settings.OnGalera(); err != nil || !j.DryRun {
			return err
		}
		for _, i := range positions {
			definition, err := columns.ReadDefinition(ctx, server.DB.DB(), tables[i].Path())
			if err != nil {
				return err
			}
			if statements[i] = statement(tables[i], definition) + ";"; server.Address != "" {
				statements[i] += " -- on " + server.Address
			}
			done()
		}
		return nil
	})
	if r.galera = r.galera || slices.Contains(galera, true); j.DryRun {
		a.Statements = statements
	}
	return err
}

// confirm asks once for all the work, if there is any.
func (j *Job) confirm(ctx context.Context, work []*Adoption, r risks) error {
	if len(work) == 0 {
		return nil
	}
	if !j.DryRun {
		if err := columns.CanRemember(ctx, j.DB); err != nil {
			return err
		}
	}
	var copying []string
	if who := "its writers wait"; r.copied > 0 {
		if r.galera {
			who = "all writers of the Galera cluster wait"
		}
		copying = []string{fmt.Sprintf("The server may copy each table that is altered (%d in all), and %s meanwhile. "+
			"--dry-run lists the statements.", r.copied, who)}
	}
	return j.Confirm(slices.Concat(r.first, r.second, copying))
}
