package site

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/idalloc/idalloc/internal/store"
	"github.com/idalloc/idalloc/internal/store/mysqlerr"
)

// plan reads both databases and changes neither. It sets the grant that the site
// would have, or says why it can have none. known is as for [firstSite.grant].
func (a *addition) plan(ctx context.Context) (known bool, err error) {
	wanted := Grant{Name: a.Name, Address: a.new.Address()}
	first, err := a.readFirst(ctx, &wanted)
	if err != nil {
		return false, a.first.blame(err)
	}
	if err := a.readNew(ctx, &wanted); err != nil {
		return false, a.new.blame(err)
	}
	if a.grant, known, err = first.grant(wanted, a.Workers); err != nil || wanted.Delivered {
		return known, err
	}
	return known, a.new.blame(a.refuseUsed(ctx, known))
}

func (a *addition) readFirst(ctx context.Context, wanted *Grant) (first firstSite, err error) {
	if _, err := a.first.Check(ctx); err != nil && !errors.Is(err, store.ErrOtherServer) {
		return first, err
	}
	if here, err := a.first.Site(ctx); err != nil {
		return first, err
	} else if here.Further() {
		return first, errors.New("this is a further site itself: give --dsn the first one")
	}
	if first.grants, err = a.first.Grants(ctx); err != nil {
		return first, err
	}
	if wanted.FirstInstallation, err = a.first.Installation(ctx); err != nil {
		return first, err
	}
	records, err := a.first.Records(ctx)
	if err != nil {
		return first, err
	}
	for _, r := range records {
		if !(store.Site{Shared: true}).Allows(r.Row) {
			return first, fmt.Errorf("%q is at %d, from where it can reach the numbers of further sites, 3×10^15 to 4.5×10^15: "+
				"move it above them, with an increment of at most %d, or to a database of its own", r.Name, r.MaxID, store.MaxIncrementAboveSites)
		}
	}
	first.workers, first.now, err = a.first.Workers(ctx)
	return first, err
}

// readNew fills in the new database's installation, and the grant that it holds, if any. It may have no tables yet.
func (a *addition) readNew(ctx context.Context, wanted *Grant) (err error) {
	if wanted.Installation, err = a.new.Installation(ctx); err != nil {
		return err
	}
	if wanted.Installation == wanted.FirstInstallation {
		return errors.New("this is the first site itself, or a replica or a dump of it: give --to an empty database")
	}
	grants, err := a.new.Grants(ctx)
	if len(grants) == 0 {
		return unlessMissing(err)
	}
	switch held := grants[0]; {
	case err != nil:
		return err
	case held.Installation != wanted.Installation || held.FirstInstallation != wanted.FirstInstallation:
		return errors.New("it belongs to other sites: give --to an empty database")
	case !strings.EqualFold(held.Name, wanted.Name):
		return fmt.Errorf("it is site %q already, or a copy of it: give that name, or an empty database", held.Name)
	default:
		held.Address = wanted.Address
		*wanted = held
		return nil
	}
}

// refuseUsed fails if the new database may have handed out an ID that is not its own.
// Once it has been granted a range, sequences inside that are its own.
func (a *addition) refuseUsed(ctx context.Context, granted bool) error {
	rows, err := a.new.mysql.RowsBeforeMigrating(ctx)
	if err != nil {
		return err
	}
	for _, r := range rows {
		if !granted || !a.grant.Site().Allows(r) {
			return fmt.Errorf("it has been used, for the sequence %q: give --to an empty database", r.Name)
		}
	}
	workers, now, err := a.new.Workers(ctx)
	if err != nil {
		return unlessMissing(err)
	}
	return refuseLeases(workers, now)
}

// unlessMissing drops the error of a table that the migration has yet to create.
func unlessMissing(err error) error {
	if mysqlerr.Is(err, mysqlerr.UnknownTable) {
		return nil
	}
	return err
}
