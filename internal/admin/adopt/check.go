package adopt

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/idalloc/idalloc/internal/admin/columns"
)

// checkNewTables refuses tables that an adoption would harm, and says what else must hold their IDs.
func (j *Job) checkNewTables(ctx context.Context, a *Adoption) error {
	if err := j.refuseTaken(ctx, a); err != nil {
		return err
	}
	joining := a.where(func(t *Table) bool { return !t.known })
	if len(joining) == 0 {
		return nil
	}
	// A server on which no counter can be moved safely is refused before the sequence is made.
	servers := map[*columns.Server]bool{}
	for _, t := range joining {
		if t.counts() && !servers[t.Server] {
			servers[t.Server] = true
			if err := withEditor(ctx, t.Server, func(editor) error { return nil }); err != nil {
				return t.Server.Blame(err)
			}
		}
	}
	// Partitions are added as time goes by. A sequence that was made to fit today's would end where AUTO_INCREMENT goes on.
	holders := columnsOf(joining)
	for _, referrer := range a.Referrers {
		holders = append(holders, referrer.Column)
	}
	if i := slices.IndexFunc(holders, func(c columns.Column) bool { return c.LastInPartitions.Valid }); i >= 0 {
		return fmt.Errorf("%s is %s, and a sequence's IDs can jump past that: add a partition that takes all higher values (VALUES LESS THAN MAXVALUE)", holders[i], holders[i].Limit())
	}
	a.Notes = append(a.Notes, columns.NotesOnReferrers(a.Referrers)...)
	return nil
}

// checkEnding refuses to end a counter that the database itself still needs. That would
// fail statements which insert nothing, such as a DELETE whose trigger keeps a record.
func (j *Job) checkEnding(ctx context.Context, a *Adoption) error {
	for _, t := range a.where((*Table).counts) {
		if t.IsServersOwn() {
			return leftAlone{fmt.Errorf("%s %w", t, columns.ErrServersOwn)}
		}
		if err := t.RequireSightOfPrograms(ctx); err != nil {
			return err
		}
	}
	users, err := columns.NameCounterUsers(ctx, columnsOf(a.where((*Table).counts)))
	if err == nil && users != "" {
		err = fmt.Errorf("%s, which would then fail: have that give an ID, or let this table keep AUTO_INCREMENT", users)
	}
	return err
}

// leftAlone is the Problem of a table that is not meant to be adopted, and so no failure of --all.
type leftAlone struct{ error }

// Failed reports whether the job has skipped the adoption for a reason that someone should mend.
func (a *Adoption) Failed() bool {
	_, meant := errors.AsType[leftAlone](a.Problem)
	return a.Problem != nil && !meant
}
