package site

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/idalloc/idalloc/internal/admin/admindb"
	"github.com/idalloc/idalloc/internal/admin/mysqldb"
	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/sequence/series"
	"github.com/idalloc/idalloc/internal/store"
	"github.com/idalloc/idalloc/internal/store/mysqlstore"
)

// DefaultWorkers is an eighth of all workers.
const DefaultWorkers = 128

// A Request asks for a further site.
type Request struct {
	Name       string
	First, New *mysql.Config
	Workers    int
	// Confirm is asked before anything changes, unless the first site has made this grant before.
	Confirm func(risks []string) error
}

// A Report says what [Add] did.
type Report struct {
	Share
	// Added is false if the site had its share already.
	Added bool `json:"added"`
	// Mended says that the first site had lost its record of the share.
	Mended bool `json:"mended"`
	// Copied counts the sequences that the site got. FirstOnly has the others, with the reason.
	Copied    int               `json:"copied"`
	FirstOnly map[string]string `json:"first_only"`
}

// A database is a site's, which is always on MySQL or MariaDB.
type database struct {
	*admindb.DB
	mysql mysqldb.Database
}

func open(config *mysql.Config) (database, error) {
	db, err := admindb.Of(mysqlstore.Open(config, mysqlstore.Options{}))
	if err != nil {
		return database{}, err
	}
	return databaseOf(db), nil
}

func databaseOf(db *admindb.DB) database {
	mysql, _ := mysqldb.Of(db)
	return database{db, mysql}
}

// blame says which of the two databases an error came from.
func (d database) blame(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", d.Address(), err)
}

type addition struct {
	Request
	first, new database
	grant      Grant
	report     Report
}

// Add makes a database a further site. It can be run again after any failure. On
// a site that is complete, it gives the first one back what a failover has lost.
//
// Whichever step is the last to run, no number of a range and no worker is usable on both:
//
//  1. The new database parks all its workers.
//  2. The first gets its CHECK. Then it records the grant and parks those workers, in one transaction.
//  3. The new one gets its CHECK. Then it records the grant, unparks those workers
//     and gets the sequences, in one transaction.
//  4. The first notes that the grant has arrived, so that it is never delivered twice.
func Add(ctx context.Context, request Request) (report Report, err error) {
	a := &addition{Request: request, report: Report{FirstOnly: map[string]string{}}}
	if a.first, err = open(request.First); err != nil {
		return report, err
	}
	defer func() { err = errors.Join(err, a.first.Close()) }()
	if a.new, err = open(request.New); err != nil {
		return report, err
	}
	defer func() { err = errors.Join(err, a.new.Close()) }()

	known, err := a.plan(ctx)
	if err == nil && !known && !a.grant.Delivered {
		share := shareOf(a.grant)
		err = a.Confirm([]string{fmt.Sprintf("%s gives up the numbers from %d to %d, and workers %s, to %s for good.",
			a.first.Address(), share.First, share.Last, share.WorkerRanges(), a.new.Address())})
	}
	if err != nil {
		return report, err
	}
	if _, err := mysqlstore.Migrate(ctx, request.New); err != nil {
		return report, a.new.blame(err)
	}
	// The lock keeps out another `site add` for the same database, so what is read now stays true.
	err = mysqlstore.WithMigrationLock(ctx, a.new.Store, func() error {
		if _, err := a.plan(ctx); err != nil {
			return err
		}
		return a.run(ctx)
	})
	return a.report, err
}

func (a *addition) run(ctx context.Context) error {
	if !a.grant.Delivered {
		if err := a.parkAll(ctx); err != nil {
			return a.new.blame(err)
		}
	}
	if err := a.give(ctx); err != nil {
		return a.first.blame(err)
	}
	records, err := a.first.Records(ctx)
	if err != nil {
		return a.first.blame(err)
	}
	if err := a.receive(ctx, records); err != nil {
		return a.new.blame(err)
	}
	a.report.Share = shareOf(a.grant)
	return a.first.blame(a.first.MarkDelivered(ctx, a.grant))
}

// parkAll leaves alone the workers that an admin has set aside, so that those stay so if they are granted.
func (a *addition) parkAll(ctx context.Context) error {
	return a.new.ChangeSites(ctx, func(tx *siteTx) error {
		if err := refuseLeases(tx.Workers, tx.Now); err != nil {
			return err
		}
		return tx.Park(ctx, workerIDs(tx.Workers, func(w store.Worker) bool { return leasable(w, tx.Now) }))
	})
}

// refuseLeases fails if a process has ever leased a worker. It might still hold
// that lease, on a worker that the first site keeps.
func refuseLeases(workers []store.Worker, now time.Time) error {
	if i := slices.IndexFunc(workers, func(w store.Worker) bool { return w.Holder != "" && leasable(w, now) }); i >= 0 {
		return fmt.Errorf("it has been used, by the process %q: stop its processes, and give --to an empty database", workers[i].Holder)
	}
	return nil
}

func (a *addition) give(ctx context.Context) error {
	here := store.Site{Shared: true}
	if kept, err := KeepsToRange(ctx, a.first.DB); err != nil {
		return err
	} else if !kept {
		if err := a.first.KeepToRange(ctx, here); err != nil {
			return err
		}
	}
	wanted := a.wanted()
	return a.first.ChangeSites(ctx, func(tx *siteTx) error {
		g, known, err := firstSite{tx.Grants, tx.Workers, tx.Now}.grant(wanted, a.Workers)
		if err != nil {
			return err
		}
		a.grant, a.report.Mended = g, g.Delivered && !known
		if err := tx.Record(ctx, g, here); err != nil {
			return err
		}
		return tx.Park(ctx, workerIDs(tx.Workers, func(w store.Worker) bool { return notParked(w) && a.grants(w) }))
	})
}

// wanted returns the grant without what the plan chose for it. That is chosen again under lock.
func (a *addition) wanted() Grant {
	g := a.grant
	if !g.Delivered {
		g.Number, g.Until = 0, nil
	}
	return g
}

func (a *addition) grants(w store.Worker) bool {
	_, granted := a.grant.Until[w.ID]
	return granted
}

func (a *addition) receive(ctx context.Context, onFirst []sequence.Record) error {
	a.report.Added = !a.grant.Delivered
	// A CHECK from before the grant could be another site's, brought in by a dump of its schema.
	if kept, err := KeepsToRange(ctx, a.new.DB); err != nil {
		return err
	} else if !kept || a.report.Added {
		if err := a.new.KeepToRange(ctx, a.grant.Site()); err != nil {
			return err
		}
	}
	var copies []sequence.Record
	// A sequence is copied only once. One that was dropped here since would start over.
	if a.report.Added {
		existing, err := a.new.Records(ctx)
		if err != nil {
			return err
		}
		copies, a.report.FirstOnly = copiesFor(a.grant.Site(), onFirst, existing)
	}
	a.grant.Delivered, a.report.Copied = true, len(copies)
	return a.new.ChangeSites(ctx, func(tx *siteTx) error {
		if err := tx.Record(ctx, a.grant, a.grant.Site()); err != nil {
			return err
		}
		if err := tx.Park(ctx, workerIDs(tx.Workers, func(w store.Worker) bool { return notParked(w) && !a.grants(w) })); err != nil {
			return err
		}
		if err := tx.Unpark(ctx); err != nil {
			return err
		}
		return tx.InsertMany(ctx, copies)
	})
}

// copiesFor returns the first site's sequences as they start on a further one, and why the others stay behind.
func copiesFor(site store.Site, onFirst, existing []sequence.Record) (copies []sequence.Record, firstOnly map[string]string) {
	exists := map[string]bool{}
	for _, r := range existing {
		exists[strings.ToLower(r.Name)] = true
	}
	firstOnly = map[string]string{}
	for _, r := range onFirst {
		if name, _ := series.SplitRowName(r.Name); name != "" {
			firstOnly[name] = "it is a series"
		} else if r.Validate() != nil {
			firstOnly[r.Name] = "it is invalid"
		} else if placed, err := site.Place(r.Row); err != nil {
			firstOnly[r.Name] = site.WhyFirstOnly(r.Row)
		} else if !exists[strings.ToLower(r.Name)] {
			// The remembered columns are the first site's.
			placed.Generation, placed.ColumnMin, placed.ColumnMax = sequence.NewToken(), sql.NullInt64{}, sql.NullInt64{}
			copies = append(copies, sequence.Record{Row: placed, Description: r.Description})
		}
	}
	return copies, firstOnly
}
