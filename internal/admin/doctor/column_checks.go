package doctor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/idalloc/idalloc/internal/admin"
	"github.com/idalloc/idalloc/internal/admin/admindb"
	"github.com/idalloc/idalloc/internal/admin/columns"
	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/store"
)

// A columnCheck holds one column against its sequence.
type columnCheck struct {
	doctor
	group  *columnGroup
	column columns.Column
	now    time.Time
	site   store.Site
}

func (c *columnCheck) run(ctx context.Context, referrers []columns.Referrer) error {
	if c.column.Server.IsMySQL() {
		c.checkType(c.column, "", "")
		for _, other := range referrers {
			if key := c.column.Key().Column; other.Guessed {
				c.checkType(other.Column, fmt.Sprintf(", seems by its name to refer to %s,", key), fmt.Sprintf("; if it holds something else, run `idalloc alter %s%s --ignore-column %s`",
					admin.Shell(c.group.Name), c.flags("table"), admin.Shell(other.Key().Column.String())))
			} else {
				c.checkType(other.Column, fmt.Sprintf(", refers to %s,", key), "")
			}
		}
		if err := c.checkAutoIncrement(ctx); err != nil {
			return err
		}
	}
	return c.checkRows(ctx)
}

// asked reports whether the column was named to doctor. One that is only
// remembered is looked at in every run, so what needs no action is no warning there.
func (c *columnCheck) asked() bool { return c.group.asked[c.column.Key()] }

func (c *columnCheck) flags(flag string) string {
	return admin.TableFlags(flag, c.group.sourceOf(c.column))
}

// checkType holds the key, or a column that refers to it, against the sequence. ifWrong ends the remedy for a guess.
func (c *columnCheck) checkType(column columns.Column, relation, ifWrong string) {
	const check = "column type"
	r, capacity := c.group.Row, column.Capacity()
	subject := fmt.Sprintf("%s is %s%s", column, column.Limit(), relation)
	fallback, _ := r.EffectiveFallback()
	remedy := func(flags string) string {
		widen := "make it BIGINT"
		if column.LastInPartitions.Valid {
			widen = "add a partition for all higher values"
		}
		return fmt.Sprintf("%s, or run `idalloc alter %s %s`%s", widen, admin.Shell(r.Name), flags, ifWrong)
	}
	// After a failover the sequence goes on up to two gaps further.
	fenced := store.Fence{}.MoveRow(r, 1)
	// A key that is full fails its own inserts. Where something else ends first, nothing shows that until rows are lost or cut off.
	endsBeforeKey := capacity < min(c.column.Capacity(), sequence.FallbackFloor)
	switch {
	case capacity < columns.LargestID(r.Kind):
		c.add(Danger, check, fmt.Sprintf("%s and cannot hold %s IDs", subject, r.Kind), remedy("--kind segments"))
	case capacity < columns.LargestID(fallback):
		c.add(Danger, check, fmt.Sprintf("%s and cannot hold %s IDs", subject, fallback), remedy(fmt.Sprintf("--fallback none --max-value %d", capacity)))
	case r.IncrementBy < 0 && r.Rules().Min < 0 && column.Lowest() == 0:
		c.add(Danger, check, fmt.Sprintf("%s and cannot hold the negative numbers of %q", subject, r.Name), "make it a signed BIGINT"+ifWrong)
	case r.IncrementBy > 0 && r.Rules().Max > capacity && (endsBeforeKey || float64(fenced.MaxID) >= usedWarning*float64(capacity)):
		c.add(dangerIf(endsBeforeKey || fenced.MaxID > capacity), check,
			fmt.Sprintf("%s and ends at %d, before %q does; that is at %d, and a failover can take it to %d", subject, capacity, r.Name, r.MaxID, fenced.MaxID),
			remedy(fmt.Sprintf("--max-value %d", capacity)))
	case capacity < columns.LargestID(sequence.FallbackSnowflake53) && fallback == sequence.FallbackNone && c.asked():
		c.add(Warning, check, subject+" and cannot hold snowflake IDs", "keep the fallback off, or make it BIGINT first"+ifWrong)
	default:
		c.add(OK, check, subject+" and holds the sequence's IDs", "")
	}
}

func (c *columnCheck) checkAutoIncrement(ctx context.Context) error {
	const check = "AUTO_INCREMENT"
	r, column := c.group.Row, c.column
	counter, err := column.Counter(ctx)
	if err != nil {
		return err
	}
	finished := admin.HasLeftRoom(r, slices.DeleteFunc(slices.Clone(c.group.Sources), func(s columns.Source) bool { return !s.Covers(column.Key()) }))
	if column.AutoIncrement || finished {
		programs, err := column.CounterUsers(ctx)
		if err != nil {
			return err
		}
		if users := strings.Join(programs, " and "); users != "" && counter == 0 {
			c.add(Danger, check, fmt.Sprintf("%s gives no ID for %s, which assigns none, so it fails", users, column),
				fmt.Sprintf("have it give an ID, or run `idalloc adopt %s --undo`", admin.Shell(r.Name)))
		} else if users != "" {
			c.add(Warning, check, fmt.Sprintf("%s gives no ID for %s, and so needs its AUTO_INCREMENT", users, column), "have it give an ID before that is ended")
		}
	}
	const remove = "once all writers use the sequence, take AUTO_INCREMENT off the column"
	adopt := func() string {
		return fmt.Sprintf("%s; until then use `idalloc adopt %s%s`", remove, admin.Shell(r.Name), c.flags("table"))
	}
	switch {
	case counter == 0:
		c.add(OK, check, column.String()+" assigns no IDs", "")
	case finished:
		c.add(Danger, check, fmt.Sprintf("%s counts again, as after TRUNCATE or an online schema change: a writer that gives no ID takes one of the sequence's", column),
			fmt.Sprintf("run `idalloc adopt %s --finish`", admin.Shell(r.Name)))
	case counter >= sequence.FallbackFloor && (r.SharesIDSpace() || r.MaxID < sequence.FallbackFloor) && (r.FallsBack() || c.asked()):
		c.add(Danger, check, fmt.Sprintf("the counter of %s is at %d, among the fallback IDs, which a writer that gives no ID can now repeat", column, counter), remove)
	case r.IncrementBy < 0 && r.Rules().Max < 0, r.IncrementBy < 0 && r.MaxID < 0:
		c.add(OK, check, fmt.Sprintf("%s counts up, and %q down below zero", column, r.Name), "")
	case r.MaxValue.Valid && counter > r.MaxValue.Int64:
		c.add(OK, check, fmt.Sprintf("%s goes on at %d, above all numbers of %q", column, counter, r.Name), "")
	case r.FallsBack():
		c.add(dangerIf(c.group.known), check, fmt.Sprintf("%s has it: a writer that gives no ID takes one of the sequence's, and one fallback ID moves the counter for good", column), adopt())
	default:
		c.add(Danger, check, fmt.Sprintf("%s has it: a writer that gives no ID takes one of the sequence's", column), adopt())
	}
	return nil
}

const rowsCheck = "rows"

func (c *columnCheck) checkRows(ctx context.Context) error {
	r, column := c.group.Row, c.column
	if err := c.checkFallbackIDs(ctx); errors.Is(err, admindb.ErrNotNumbers) {
		c.add(Warning, rowsCheck, fmt.Sprintf("%v, so its rows are not checked", err), "compare its highest ID with `idalloc show` yourself")
		return nil
	} else if err != nil || !c.group.known || r.Cycle || r.Validate() != nil {
		return err
	}
	advance := func() string {
		return fmt.Sprintf("run `idalloc advance %s%s --discard`", admin.Shell(r.Name), c.flags("past"))
	}
	switch ahead, err := admin.RowAhead(ctx, c.db, c.site, r, column); {
	case err != nil:
		return err
	case ahead.Valid && admin.Distance(ahead.Int64, r.MaxID)%admin.Distance(r.IncrementBy, 0) != 0:
		c.add(Warning, rowsCheck, fmt.Sprintf("%s has %d, which is ahead of %q but off its increment", column, ahead.Int64, r.Name),
			"if another sequence fills in the other numbers, nothing; otherwise "+advance())
	case ahead.Valid:
		c.add(Danger, rowsCheck, fmt.Sprintf("%s has %d, which %q has yet to hand out", column, ahead.Int64, r.Name), advance())
	default:
		c.add(OK, rowsCheck, fmt.Sprintf("none in %s is ahead of %q", column, r.Name), "")
	}
	return nil
}
