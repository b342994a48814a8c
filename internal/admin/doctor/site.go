package doctor

import (
	"context"
	"fmt"
	"slices"

	"github.com/idalloc/idalloc/internal/admin"
	"github.com/idalloc/idalloc/internal/admin/site"
	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/store"
)

const runSiteAddAgain = "run `idalloc site add` again, as it was first run"

// checkSite looks at what keeps a site's IDs apart from the others'. It says nothing where there are no sites.
func (d *doctor) checkSite(ctx context.Context, records []sequence.Record) error {
	const check = "site"
	here, err := d.db.Site(ctx)
	if err != nil || !here.Shared {
		return err
	}
	if kept, err := site.KeepsToRange(ctx, d.db); err != nil {
		return err
	} else if !kept {
		d.add(Danger, check, "id_alloc does not enforce this site's range, so a sequence can repeat another site's IDs", runSiteAddAgain)
	}
	for _, r := range records {
		// A sequence's own bounds know nothing of the range, so the check of sequences misses this end.
		if used := float64(r.MaxID-here.Start()) / float64(here.End()-here.Start()); used >= usedWarning && r.IncrementBy > 0 && r.MaxID <= here.End() {
			d.add(dangerIf(used >= usedDanger), check, fmt.Sprintf("%q has used %d%% of this site's range", r.Name, int(used*100)),
				"its end cannot be moved: add another site, and draw from that")
		}
	}
	// A user who only draws IDs may not read the grants.
	if err := d.checkShares(ctx, here); err != nil && !admin.IsSetupError(err) {
		return err
	}
	d.otherwise(check, fmt.Sprintf("this site keeps to the numbers from %d to %d", here.Start(), here.End()-1))
	return nil
}

func (d *doctor) checkShares(ctx context.Context, here store.Site) error {
	shares, err := site.List(ctx, d.db)
	if err != nil {
		return err
	}
	workers, _, err := d.db.Workers(ctx)
	if err != nil {
		return err
	}
	for _, share := range shares {
		if share.Name == site.FirstName {
			continue
		}
		if !share.Ready {
			d.add(Warning, "site", fmt.Sprintf("adding site %q was not finished", share.Name), runSiteAddAgain)
		}
		// A further site lists its own workers, and the first site those that it has given away.
		if i := slices.IndexFunc(workers, func(w store.Worker) bool {
			return !w.Parked() && slices.Contains(share.Workers, w.ID) != here.Further()
		}); i >= 0 {
			d.add(Danger, "site", fmt.Sprintf("worker %d is another site's but is not parked, so fallback IDs can repeat", workers[i].ID), runSiteAddAgain)
		}
	}
	return nil
}
