package adopt

import (
	"context"
	"fmt"
	"time"

	"github.com/idalloc/idalloc/internal/admin"
	"github.com/idalloc/idalloc/internal/admin/columns"
	"github.com/idalloc/idalloc/internal/sequence"
)

// Observe watches the counters that only old writers move, which are those above
// a room. It writes down what it saw, if this user may, so that the next look
// covers the time between.
func (j *Job) Observe(ctx context.Context, all []*Adoption) error {
	var tables []*Table
	owner := map[*Table]*Adoption{}
	for _, a := range all {
		for _, t := range a.aboveRoom() {
			tables, owner[t], a.watched = append(tables, t), a, j.Watch
		}
	}
	if len(tables) == 0 {
		return nil
	}
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(j.Watch):
	}
	writable := !j.DryRun && columns.CanRemember(ctx, j.DB) == nil
	return j.each(ctx, "watching", tables, func(ctx context.Context, t *Table) error {
		counter, err := t.Column.Counter(ctx)
		if err != nil {
			return err
		}
		t.Moved, t.Counter = counter > t.Counter, counter
		if t.entry.CounterSince > 0 && counter > t.entry.Counter {
			t.movedSince = t.entry.CounterSince
		}
		if t.known && !t.pending() && owner[t].journaled && t.see() && writable {
			return j.saveEntry(ctx, owner[t], t)
		}
		return nil
	})
}

func (a *Adoption) aboveRoom() []*Table {
	if a.startsAtOnce {
		return a.where((*Table).counts)
	}
	if !a.exists || !a.inRoom() {
		return nil
	}
	return a.where(func(t *Table) bool { return t.Counter > a.Record.MaxValue.Int64 })
}

// Writing reports whether an old writer was seen at work: while the counters were watched, or since the look before.
func (a *Adoption) Writing() bool {
	return a.has(func(t *Table) bool { return t.Moved || t.movedSince > 0 })
}

// OldWriters says what [Job.Observe] found.
func (a *Adoption) OldWriters() string {
	var quietSince, movedSince int64
	for _, t := range a.aboveRoom() {
		quietSince, movedSince = max(quietSince, t.entry.CounterSince), max(movedSince, t.movedSince)
	}
	when := func(second int64) string { return time.Unix(second, 0).UTC().Format(time.RFC3339) }
	switch moved := a.where(func(t *Table) bool { return t.Moved }); {
	case len(moved) > 0 && len(a.Tables) > 1:
		return fmt.Sprintf("writing to %d of the tables, such as %s", len(moved), moved[0])
	case len(moved) > 0:
		return "writing"
	case !a.has((*Table).counts):
		return "none"
	case len(a.aboveRoom()) == 0:
		return "cannot be told"
	case movedSince > 0:
		return fmt.Sprintf("none in %s, but some since %s", a.watched, when(movedSince))
	case quietSince > 0:
		return "none since " + when(quietSince)
	}
	return fmt.Sprintf("none in %s", a.watched)
}

// command returns the command for this adoption with a flag, to be pasted.
func (a *Adoption) command(flag string) string {
	return fmt.Sprintf("`idalloc adopt %s %s`", admin.Shell(a.Record.Name), flag)
}

// Steps returns what is left to do, in order.
func (a *Adoption) Steps() []string {
	name := admin.Shell(a.Record.Name)
	check := fmt.Sprintf("Run `idalloc doctor %s`.", name)
	if a.Record.Fallback == sequence.FallbackNone && a.capacity() >= columns.LargestID(sequence.FallbackSnowflake53) {
		check += fmt.Sprintf(" Once you need no way back, `idalloc alter %s --fallback snowflake53` keeps IDs coming in an outage.", name)
	}
	finish := fmt.Sprintf("Run %s. It ends AUTO_INCREMENT, and moves the sequence above the old writers' rows.", a.command("--finish"))
	if a.HasEmptyRoom() && a.Stage() != Interrupted {
		return []string{fmt.Sprintf("Stop the application, and run %s. To stay with AUTO_INCREMENT instead, run %s and `idalloc drop %s`.",
			a.command("--at-once"), a.command("--at-once --undo"), name)}
	}
	switch a.Stage() {
	case NotAdopted:
		return []string{fmt.Sprintf("Run `idalloc adopt %s` with its --table, and with --at-once if the application can be restarted.", name)}
	case Interrupted:
		return []string{"Run the interrupted command again."}
	case Overlapping:
		if a.inRoom() {
			return []string{fmt.Sprintf("Run `idalloc adopt %s`, which raises the counters of new shards. No new writer may write to them before.", name)}
		}
		return []string{fmt.Sprintf("An old writer would now take the sequence's IDs. If none is left, run %s; otherwise %s.", a.command("--finish"), a.command("--undo")), check}
	case PartlyFinished:
		return []string{finish, check}
	case SideBySide:
		return []string{
			fmt.Sprintf("Have each writer take its IDs from %q and insert them. Old and new writers may run side by side, "+
				"but IDs do not follow the order of insertion meanwhile.", a.Record.Name),
			fmt.Sprintf("See with %s that no old writer is left.", a.command("--status")),
			finish, check,
		}
	case Finished:
	}
	return []string{check}
}

// StepsAtOnce returns what is left to do after a Finish at once.
func (a *Adoption) StepsAtOnce() []string {
	return append([]string{fmt.Sprintf("Start the application, with each writer taking its IDs from %q and inserting them.", a.Record.Name)}, a.Steps()...)
}

// StepsBack returns what is left to do after an Undo.
func (a *Adoption) StepsBack() []string {
	if a.HasEmptyRoom() {
		return []string{
			"Start the old version of the application.",
			fmt.Sprintf("Run `idalloc drop %s`, since the sequence has no numbers now. To go forward again instead, run %s.", admin.Shell(a.Record.Name), a.command("--at-once")),
		}
	}
	return []string{
		"Deploy the old writers, one by one. Old and new writers may run side by side.",
		fmt.Sprintf("Once no new writer is left, `idalloc drop %s` removes the sequence. To go forward again instead, run %s.", admin.Shell(a.Record.Name), a.command("--finish")),
	}
}

// WayBack says how to return to AUTO_INCREMENT.
func (a *Adoption) WayBack() string {
	later := fmt.Sprintf("run %s first, and then deploy the old writers one by one. With the application stopped, add --at-once to leave no gap.", a.command("--undo"))
	if a.Stage() == SideBySide {
		return "before --finish, just deploy the old writers again; their counter is above all of the sequence's numbers. After it, " + later
	}
	return later
}
