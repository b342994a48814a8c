package doctor

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/idalloc/idalloc/internal/admin"
	"github.com/idalloc/idalloc/internal/admin/admindb"
	"github.com/idalloc/idalloc/internal/admin/columns"
	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/store"
)

// A columnGroup is a sequence and the columns to hold against it.
type columnGroup struct {
	sequence.Record
	columns.Selection
	// known is false for columns whose sequence was not found. They are held
	// against a new one, to warn of what the default fallback would run into.
	known bool
	// asked has the columns that were named to doctor, and not only remembered.
	asked map[columns.Key]bool
}

// A columnDoctor examines the user's columns.
type columnDoctor struct {
	doctor
	servers *columns.Servers
	now     time.Time // by the clock of id_alloc's server
	site    store.Site
}

// ExamineColumns checks the columns that sequences remember, and those that the
// patterns match. Given a name, it looks at that sequence alone. Otherwise a
// matched column is held against the sequence that remembers it or is named
// after it. It changes nothing.
func ExamineColumns(ctx context.Context, db *admindb.DB, servers *columns.Servers, name string, patterns []admindb.Column) ([]Finding, error) {
	d := &columnDoctor{doctor: doctor{db: db}, servers: servers}
	records, err := db.Records(ctx)
	if err == nil {
		_, d.now, err = db.Workers(ctx)
	}
	if err == nil {
		d.site, err = db.Site(ctx)
	}
	if admin.IsSetupError(err) {
		return nil, nil // Examine has reported it
	}
	if err == nil && name != "" {
		records = make([]sequence.Record, 1)
		records[0], err = db.Record(ctx, name)
	}
	if err != nil {
		return nil, err
	}
	given, err := servers.Find(ctx, patterns)
	if err != nil {
		return nil, err
	}
	groups := make([]*columnGroup, len(records))
	for i, r := range records {
		groups[i] = &columnGroup{Record: r, known: true}
		if err := d.findRemembered(ctx, groups[i]); err != nil {
			return nil, err
		}
	}
	if err := servers.CheckSetAside(); err != nil {
		return nil, err
	}
	for _, group := range d.assign(given, groups, name != "") {
		if err := d.checkGroup(ctx, group); err != nil && (len(group.asked) > 0 || ctx.Err() != nil) {
			return nil, err
		} else if err != nil {
			d.add(Warning, rememberedCheck, fmt.Sprintf("those of %q are not checked: %v", group.Name, err), "run this as a user who may SELECT them")
		}
	}
	return d.findings, nil
}

const rememberedCheck = "remembered columns"

func (d *columnDoctor) findRemembered(ctx context.Context, group *columnGroup) error {
	sources, err := columns.Remembered(ctx, d.db, d.db.DB(), group.Record)
	forget := fmt.Sprintf("run `idalloc alter %s --forget-columns`, with --table for the columns that it has now", admin.Shell(group.Name))
	switch {
	case admin.IsSetupError(err):
		if denied := (Finding{Warning, rememberedCheck, "this user may not read id_column, so they are not checked", "run this as an admin too"}); !slices.Contains(d.findings, denied) {
			d.findings = append(d.findings, denied)
		}
		return nil
	case err != nil:
		return err
	case group.ColumnMax.Valid && len(sources) == 0:
		d.add(Warning, rememberedCheck, fmt.Sprintf("%q has their range, but id_column does not list them, as after a change of its name", group.Name), forget)
	}
	for _, source := range sources {
		now, err := d.servers.Reread(ctx, source)
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case errors.Is(err, columns.ErrGone):
			d.add(Warning, rememberedCheck, fmt.Sprintf("%q: %v", group.Name, err), "check this user's rights; if the tables have moved or gone, "+forget)
		case err != nil:
			d.add(Warning, rememberedCheck, fmt.Sprintf("%q: %v", group.Name, err), "run this again when the server can be reached; if the tables have moved, "+forget)
		case len(now.Columns) < source.Tables:
			d.add(Warning, rememberedCheck, fmt.Sprintf("%q remembers %d tables as %s, and this user sees %d", group.Name, source.Tables, source, len(now.Columns)),
				fmt.Sprintf("check this user's rights; if the others were dropped, run `idalloc alter %s%s`", admin.Shell(group.Name), admin.TableFlags("table", now.Sources)))
		case now.Sources[0].Min != source.Min || now.Sources[0].Max != source.Max:
			d.add(Warning, rememberedCheck, fmt.Sprintf("%q remembers %s as %s; now it is %s", group.Name, source, source.Type, now.Sources[0].Type),
				fmt.Sprintf("run `idalloc alter %s%s`", admin.Shell(group.Name), admin.TableFlags("table", now.Sources)))
		}
		group.Add(now)
	}
	return nil
}

// assign adds each given column to its sequence's group, and returns all groups.
func (d *columnDoctor) assign(given columns.Selection, groups []*columnGroup, named bool) []*columnGroup {
	unknown := &columnGroup{Record: sequence.Record{Row: sequence.NewRow("NAME")}}
	byKey, byName := map[columns.Key][]*columnGroup{}, map[string][]*columnGroup{}
	for _, group := range groups {
		byName[strings.ToLower(group.Name)] = []*columnGroup{group}
		for _, column := range group.Columns {
			byKey[column.Key()] = append(byKey[column.Key()], group)
		}
	}
	assigned := map[*columnGroup][]columns.Column{}
	for _, column := range given.Columns {
		owners := byKey[column.Key()]
		if named {
			owners = groups
		} else if len(owners) == 0 {
			for _, name := range sequenceNames(column.Path()) {
				owners = append(owners, byName[name]...)
			}
			if len(owners) != 1 {
				owners = []*columnGroup{unknown}
			}
		}
		for _, owner := range owners {
			assigned[owner] = append(assigned[owner], column)
		}
	}
	for group, own := range assigned {
		group.Add(columns.Selection{Sources: given.Sources, Columns: own, Referrers: given.Referrers})
		group.asked = map[columns.Key]bool{}
		for _, column := range own {
			group.asked[column.Key()] = true
		}
	}
	if len(unknown.Columns) > 0 {
		sources := unknown.sourceOf(unknown.Columns[0])
		d.add(Warning, "rows", fmt.Sprintf("no one sequence is named after %s, so it is held against a new one with the default fallback", columns.Name(sources)),
			fmt.Sprintf("name its sequence: `idalloc doctor NAME%s`", admin.TableFlags("table", sources)))
	}
	return append(groups, unknown)
}

// sourceOf returns the pattern that matched a column, on each of its servers. A
// remedy names that, so that one command mends all shards.
func (g *columnGroup) sourceOf(column columns.Column) []columns.Source {
	i := slices.IndexFunc(g.Sources, func(source columns.Source) bool { return source.Covers(column.Key()) })
	if i < 0 {
		return []columns.Source{{Key: column.Key()}}
	}
	return append([]columns.Source{g.Sources[i]}, slices.DeleteFunc(slices.Clone(g.Sources), func(other columns.Source) bool {
		return other.Column != g.Sources[i].Column || other.Server == g.Sources[i].Server
	})...)
}

var shardNumber = regexp.MustCompile(`_?\d+$`)

// tableStems returns a table's name in lower case, and that name without a shard's number.
func tableStems(c admindb.Column) []string {
	table := strings.ToLower(c.Table)
	return slices.Compact([]string{table, shardNumber.ReplaceAllString(table, "")})
}

// sequenceNames returns what a sequence that is named after a column may be called.
func sequenceNames(c admindb.Column) (names []string) {
	column := strings.ToLower(c.Name)
	for _, table := range tableStems(c) {
		names = append(names, table, table+"."+column, table+"_"+column, table+"_seq", table+"_"+column+"_seq")
	}
	return names
}

func (d *columnDoctor) checkGroup(ctx context.Context, group *columnGroup) error {
	referrers := map[columns.Key][]columns.Referrer{}
	for _, referrer := range group.Referrers {
		referrers[referrer.To] = append(referrers[referrer.To], referrer)
	}
	checks := make([]columnCheck, len(group.Columns))
	err := d.servers.Each(ctx, "checking", group.Columns, func(ctx context.Context, i int) error {
		column := group.Columns[i]
		checks[i] = columnCheck{doctor: doctor{db: d.db}, group: group, column: column, now: d.now, site: d.site}
		return checks[i].run(ctx, referrers[column.Key()])
	})
	var findings []Finding
	for _, check := range checks {
		findings = append(findings, check.findings...)
	}
	if len(group.Columns) > fewFindings {
		findings = condense(findings, group.Name)
	}
	d.findings = append(d.findings, findings...)
	return err
}

// fewFindings is how many of one kind are listed for a sequence's shards.
const fewFindings = 8

// condense keeps a thousand shards from filling the screen: of each check and
// level it lists the first few that need a remedy, and counts the others.
func condense(findings []Finding, name string) (kept []Finding) {
	type kind struct {
		level Level
		check string
	}
	var order []kind
	byKind := map[kind][]Finding{}
	for _, finding := range findings {
		k := kind{finding.Level, finding.Check}
		if byKind[k] == nil {
			order = append(order, k)
		}
		byKind[k] = append(byKind[k], finding)
	}
	for _, k := range order {
		switch all := byKind[k]; {
		case k.level == OK:
			kept = append(kept, Finding{OK, k.check, fmt.Sprintf("%d columns of %q pass", len(all), name), ""})
		case len(all) > fewFindings:
			kept = append(kept, all[:fewFindings]...)
			kept = append(kept, Finding{k.level, k.check, fmt.Sprintf("and %d more columns of %q", len(all)-fewFindings, name), all[fewFindings].Remedy})
		default:
			kept = append(kept, all...)
		}
	}
	return kept
}
