package adopt

import (
	"context"
	"fmt"
	"slices"

	"github.com/idalloc/idalloc/internal/admin"
	"github.com/idalloc/idalloc/internal/admin/columns"
	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/store/mysqlerr"
)

// An owner is a sequence with the sources that it has adopted.
type owner struct {
	name    string
	sources []columns.Source
}

func (j *Job) readOwners(ctx context.Context) error {
	if j.owners != nil {
		return nil
	}
	records, err := j.DB.Records(ctx)
	if err != nil && !mysqlerr.Is(err, mysqlerr.UnknownTable) {
		return err
	}
	j.owners = []owner{}
	for _, r := range records {
		sources, _, err := j.sourcesOf(ctx, r)
		if err != nil {
			return err
		}
		if len(sources) > 0 {
			j.owners = append(j.owners, owner{r.Name, sources})
		}
	}
	return nil
}

// ownerOf returns the name of the sequence that has adopted a column, if any.
func (j *Job) ownerOf(column columns.Column) string {
	for _, owner := range j.owners {
		if slices.ContainsFunc(owner.sources, func(source columns.Source) bool { return source.Covers(column.Key()) }) {
			return owner.name
		}
	}
	return ""
}

// refuseTaken keeps two sequences from one column. Their rooms would be apart, but not their numbers after that.
func (j *Job) refuseTaken(ctx context.Context, a *Adoption) error {
	if err := j.readOwners(ctx); err != nil {
		return err
	}
	for _, t := range a.where(func(t *Table) bool { return !t.known }) {
		if name := j.ownerOf(t.Column); name != "" && name != a.Record.Name {
			return fmt.Errorf("%s is adopted by %q already: use that sequence, or run `idalloc alter %s --forget-columns` first", t, name, admin.Shell(name))
		}
	}
	return nil
}

// LoadAll returns the adopted sequences that have a table in the databases that
// the DSNs name, or all of them if no further server is given. With candidates,
// it adds one for each other AUTO_INCREMENT table there, under the table's name.
// Tables of one name in several databases are taken to be shards of one.
// What cannot be read has a Problem, and so has what is left alone.
func (j *Job) LoadAll(ctx context.Context, candidates bool) ([]*Adoption, error) {
	if err := j.readOwners(ctx); err != nil {
		return nil, err
	}
	var names []string
	var skipped []*Adoption
	given := map[string]*columns.Selection{}
	include := func(name string) *columns.Selection {
		if given[sequence.FoldName(name)] == nil {
			names, given[sequence.FoldName(name)] = append(names, name), &columns.Selection{}
		}
		return given[sequence.FoldName(name)]
	}
	for _, owner := range j.owners {
		if slices.ContainsFunc(owner.sources, j.Servers.Includes) {
			include(owner.name)
		}
	}
	if candidates {
		found, err := j.Servers.AutoIncrements(ctx)
		if err != nil {
			return nil, err
		}
		for _, column := range found {
			switch reason := j.whyNoCandidate(column); {
			case j.ownerOf(column) != "":
			case reason != nil:
				skipped = append(skipped, unadoptable(column.Table, []columns.Source{{Key: column.Key()}}, reason))
			default:
				selection, err := j.Servers.Select(ctx, column)
				if err != nil {
					return nil, column.Server.Blame(err)
				}
				include(column.Table).Add(selection)
			}
		}
	}
	slices.Sort(names)
	all := make([]*Adoption, len(names))
	for i, name := range names {
		var err error
		if all[i], err = j.Load(ctx, name, *given[sequence.FoldName(name)]); err != nil {
			all[i] = unadoptable(name, given[sequence.FoldName(name)].Sources, err)
		}
		if ignored := all[i].where(func(t *Table) bool { return j.ignores(t.Table) }); len(ignored) > 0 {
			all[i].Problem = errIgnored(ignored[0].Column)
		}
	}
	if err := j.checkIgnored(ctx, all); err != nil {
		return nil, err
	}
	return append(all, skipped...), ctx.Err()
}

func unadoptable(name string, sources []columns.Source, problem error) *Adoption {
	return &Adoption{Record: sequence.Record{Row: sequence.NewRow(name)}, Sources: sources, Problem: problem}
}
