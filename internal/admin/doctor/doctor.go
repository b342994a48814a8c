// Package doctor checks an installation, its server and the columns that hold its IDs. It changes nothing.
package doctor

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/idalloc/idalloc/internal/admin"
	"github.com/idalloc/idalloc/internal/admin/admindb"
	"github.com/idalloc/idalloc/internal/admin/mysqldb"
	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/store"
)

// A Level says how much a finding matters.
type Level string

// The levels. A danger is something that repeats IDs, or stops them or the rows that use them.
const (
	OK      Level = "ok"
	Warning Level = "warning"
	Danger  Level = "danger"
)

// A Finding is the outcome of one check. All but those that are OK have a remedy.
type Finding struct {
	Level  Level  `json:"level"`
	Check  string `json:"check"`
	Detail string `json:"detail"`
	Remedy string `json:"remedy,omitempty"`
}

const (
	usedWarning = 0.8
	usedDanger  = 0.95
	// farthestLease is how far ahead of the clock the allocator will start one.
	farthestLease = 30 * 24 * time.Hour
)

type doctor struct {
	db       *admindb.DB
	findings []Finding
	// lossy says that a crash or failover can lose acknowledged reservations.
	lossy bool
}

func (d *doctor) add(level Level, check, detail, remedy string) {
	d.findings = append(d.findings, Finding{level, check, detail, remedy})
}

// otherwise reports that a check has passed, unless it has found something.
func (d *doctor) otherwise(check, detail string) {
	if !slices.ContainsFunc(d.findings, func(f Finding) bool { return f.Check == check }) {
		d.add(OK, check, detail, "")
	}
}

// Examine checks an installation and changes nothing. Given a name, it looks at
// that sequence alone. nodes are the other nodes of a Galera cluster, if known.
func Examine(ctx context.Context, db *admindb.DB, name string, nodes []*admindb.DB) ([]Finding, error) {
	d := &doctor{db: db}
	mysql, onMySQL := mysqldb.Of(db)
	if !onMySQL && len(nodes) > 0 {
		return nil, errNoGalera
	}
	if onMySQL {
		if granted, err := d.checkRights(ctx, mysql); err != nil || !granted {
			return d.findings, err
		}
	}
	records, err := db.Records(ctx)
	var server store.Server
	if err == nil {
		server, err = db.SearchServer(ctx)
	}
	if _, broken := errors.AsType[*store.SetupError](err); broken {
		d.add(Danger, "schema", "idalloc's tables are missing or incomplete", err.Error())
		return d.findings, nil
	} else if err != nil {
		return nil, err
	}
	if name != "" {
		record, err := db.Record(ctx, name)
		if err != nil {
			return nil, err
		}
		records = []sequence.Record{record}
	}

	d.checkVersion(ctx)
	if onMySQL {
		if err := d.checkServer(ctx, mysql, server, nodes); err != nil {
			return nil, err
		}
		d.add(OK, "rights", "this user can draw IDs", "")
	}
	if err := d.checkWorkers(ctx); err != nil {
		return nil, err
	}
	d.checkSequences(records, onMySQL && server.FenceEnabled)
	if err := d.checkSite(ctx, records); err != nil {
		return nil, err
	}
	return d.findings, nil
}

func (d *doctor) checkVersion(ctx context.Context) {
	switch applied, known, err := d.db.Version(ctx); {
	case admin.IsSetupError(d.db.Explain(err)):
		// So it is with least grants, and with tables made from `migrate --print`.
		d.add(OK, "schema", "the tables work; this user sees no id_alloc_version to tell their version", "")
	case err != nil:
		d.add(Warning, "schema", fmt.Sprintf("its version cannot be read: %v", err), "run `idalloc migrate`")
	case applied < known:
		d.add(Warning, "schema", fmt.Sprintf("it is on record at version %d, and this idalloc needs version %d", applied, known), "run `idalloc migrate`")
	case applied > known:
		d.add(Warning, "schema", fmt.Sprintf("it is at version %d, and this idalloc knows only %d", applied, known), "upgrade idalloc")
	default:
		d.add(OK, "schema", fmt.Sprintf("version %d", applied), "")
	}
}

func (d *doctor) checkWorkers(ctx context.Context) error {
	workers, now, err := d.db.Workers(ctx)
	if err != nil {
		return err
	}
	// waits holds how long it is until each worker is free, shortest first.
	var waits []time.Duration
	free := 0
	for _, worker := range workers {
		if worker.Free(now) {
			free++
		}
		if !worker.Parked() {
			waits = append(waits, time.Unix(worker.Until+store.LeaseMargin, 0).Sub(now))
		}
	}
	slices.Sort(waits)
	enough := max(1, len(waits)/10)
	detail := fmt.Sprintf("%d of %d are free", free, len(waits))
	if parked := len(workers) - len(waits); parked > 0 {
		detail += fmt.Sprintf(" (and %d are set aside or on other sites)", parked)
	}
	switch {
	case len(workers) < store.MaxWorker:
		d.add(Danger, "workers", fmt.Sprintf("id_worker has only %d of its %d rows", len(workers), store.MaxWorker),
			"run the INSERT for it that `idalloc migrate --print` shows, then `idalloc fence`")
	case len(waits) == 0 || waits[0] > farthestLease:
		d.add(Danger, "workers", "all are reserved for over 30 days, so no new process can fall back",
			"check the database's clock, and look in `idalloc workers` for a program that keeps crashing")
	case free < enough:
		wait := waits[enough-1]
		d.add(Warning, "workers", fmt.Sprintf("%s, so the fallback IDs of new processes may run up to %s ahead of the clock", detail, hoursAndMinutes(wait)),
			fmt.Sprintf("after a fence or `site add`, wait %s, until %s; otherwise look in `idalloc workers` for programs that exit without Close",
				hoursAndMinutes(wait), now.Add(wait).UTC().Format(time.RFC3339)))
	default:
		d.add(OK, "workers", detail, "")
	}
	return nil
}

// hoursAndMinutes rounds up, so that whoever waits that long has waited enough.
func hoursAndMinutes(d time.Duration) string {
	minutes := int64(math.Ceil(d.Minutes()))
	return fmt.Sprintf("%d h %d min", minutes/60, minutes%60)
}

func (d *doctor) checkSequences(records []sequence.Record, fenced bool) {
	for _, r := range records {
		if err := r.Validate(); err != nil {
			d.add(Danger, "sequences", fmt.Sprintf("%q hands out nothing", r.Name), err.Error())
		} else if used := r.Fullness(); !r.Cycle && used >= usedWarning {
			d.add(dangerIf(used >= usedDanger), "sequences", fmt.Sprintf("%q has used %d%% of its range, and has %d numbers left", r.Name, int(used*100), r.LeftInColumns()), r.EndRemedy())
		}
	}
	d.otherwise("sequences", fmt.Sprintf("none is near its end (%d checked)", len(records)))
	if !fenced {
		return
	}
	for _, r := range records {
		if detail, remedy, small := SmallGap(r.Row); small {
			d.add(dangerIf(d.lossy), "failover gap", detail, remedy)
		}
	}
	d.otherwise("failover gap", "each covers 100 segments or more")
}

func dangerIf(condition bool) Level {
	if condition {
		return Danger
	}
	return Warning
}

// SmallGap reports whether a failover could well lose more than the sequence then skips.
func SmallGap(r sequence.Row) (detail, remedy string, small bool) {
	if r.Validate() != nil || !r.GapIsSmall() {
		return "", "", false
	}
	detail = fmt.Sprintf("%q skips %d numbers after a failover, which is under 100 of its segments of %d", r.Name, r.Gap(), r.LargestSegment())
	return detail, gapRemedy(r), true
}

func gapRemedy(r sequence.Row) string {
	if size := min(r.Gap()/100, r.LargestSegment()); size > 0 && !r.FailoverGap.Valid {
		return fmt.Sprintf("run `idalloc alter %s --step %d --max-step %d`, or give it a larger --failover-gap", admin.Shell(r.Name), min(r.Step, size), size)
	}
	if gap := 100 * r.LargestSegment(); gap <= r.Left()/4 {
		return fmt.Sprintf("run `idalloc alter %s --failover-gap %d`", admin.Shell(r.Name), gap)
	}
	return "it has too few numbers to spare: move its bound, or use a server that loses no commit"
}
