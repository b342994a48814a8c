package admin

import (
	"context"
	"fmt"

	"github.com/idalloc/idalloc/internal/admin/admindb"
	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/store"
)

// A FenceRequest is a fence by hand. Names may be spelled in any way that the database takes.
type FenceRequest struct {
	// Only, unless it is empty, names the sequences to move.
	Only []string
	// Skip, if positive, stands in for each sequence's failover gap, and Skips for single ones'.
	Skip  int64
	Skips []NamedSkip
}

// A NamedSkip is one sequence's own skip.
type NamedSkip struct {
	Name string
	Skip int64
}

// An Ending says whether a fence would use up a sequence. It skips one to two
// times the gap, so that may be left to chance.
type Ending string

// The endings.
const (
	GoesOn  Ending = "no"
	MayEnd  Ending = "maybe"
	WillEnd Ending = "yes"
)

// A Jump is what a fence would do to one sequence: move MaxID to somewhere from Nearest to Farthest.
type Jump struct {
	Name     string `json:"biz_tag"`
	MaxID    int64  `json:"max_id,string"`
	Nearest  int64  `json:"nearest,string"`
	Farthest int64  `json:"farthest,string"`
	// Left is how many IDs the sequence has now, as far as its remembered columns hold them.
	Left int64  `json:"left,string"`
	Ends Ending `json:"ends"`
}

// A Fenced is what a fence has done to one sequence.
type Fenced struct {
	Name      string `json:"biz_tag"`
	Before    int64  `json:"max_id_before,string"`
	After     int64  `json:"max_id,string"`
	Exhausted bool   `json:"exhausted"`
}

// A FencePlan is a fence that has been worked out, and has changed nothing yet.
type FencePlan struct {
	// Jumps has the sequences that the fence covers, by name.
	Jumps []Jump
	// LeftOut is how many others there are.
	LeftOut int

	fence store.Fence
	site  store.Site
}

// PlanFence changes nothing, even on a server that is due a fence.
func PlanFence(ctx context.Context, db *admindb.DB, request FenceRequest) (FencePlan, error) {
	fence, err := request.resolve(ctx, db)
	if err != nil {
		return FencePlan{}, err
	}
	server, err := db.SearchServer(ctx)
	if err != nil {
		return FencePlan{}, err
	}
	records, err := db.Records(ctx)
	plan, here := FencePlan{Jumps: []Jump{}, fence: fence, site: server.Site}, fence.On(server)
	for _, record := range records {
		if len(here.Only) > 0 && !here.Only[sequence.FoldName(record.Name)] {
			plan.LeftOut++
			continue
		}
		plan.Jumps = append(plan.Jumps, plan.jump(record.Row, here.MoveRow(record.Row, 0), here.MoveRow(record.Row, 1)))
	}
	return plan, err
}

// resolve looks each name up, so that a misspelled one is an error and not a sequence left behind.
func (r FenceRequest) resolve(ctx context.Context, db *admindb.DB) (store.Fence, error) {
	fence := store.Fence{Manual: true, Skip: r.Skip, Only: map[string]bool{}, Skips: map[string]int64{}}
	for _, name := range r.Only {
		record, err := db.Record(ctx, name)
		if err != nil {
			return fence, err
		}
		fence.Only[sequence.FoldName(record.Name)] = true
	}
	for _, own := range r.Skips {
		record, err := db.Record(ctx, own.Name)
		if err != nil {
			return fence, err
		}
		key := sequence.FoldName(record.Name)
		if other, given := fence.Skips[key]; given && other != own.Skip {
			return fence, fmt.Errorf("%q is to skip both %d and %d: give it one skip", record.Name, other, own.Skip)
		}
		if fence.Skips[key] = own.Skip; len(r.Only) > 0 {
			fence.Only[key] = true
		}
	}
	return fence, nil
}

func (p FencePlan) jump(row, nearest, farthest sequence.Row) Jump {
	jump := Jump{Name: row.Name, MaxID: row.MaxID, Nearest: nearest.MaxID, Farthest: farthest.MaxID, Ends: GoesOn}
	if row.Validate() != nil {
		return jump
	}
	switch jump.Left = row.LeftInColumns(); {
	case p.usedUp(row):
	case p.usedUp(nearest):
		jump.Ends = WillEnd
	case p.usedUp(farthest):
		jump.Ends = MayEnd
	}
	return jump
}

func (p FencePlan) usedUp(row sequence.Row) bool {
	return row.Validate() == nil && !row.Cycle && (row.LeftInColumns() == 0 || p.site.Shared && row.MaxID == p.site.End())
}

// Risks returns what to ask about before the fence.
func (p FencePlan) Risks() []string {
	risks := []string{"Every sequence skips ahead, for good."}
	if p.LeftOut > 0 {
		risks[0] = "The named sequences skip ahead, for good."
	}
	for _, jump := range p.Jumps {
		if jump.Ends != GoesOn {
			risks = append(risks, fmt.Sprintf("This may use up %q, which has %d IDs left: raise its bound first, or give it a smaller skip with --skip %s.",
				jump.Name, jump.Left, Shell(jump.Name)+"=N"))
		}
	}
	return risks
}

// Apply runs the fence, and returns where it has left the planned sequences.
func (p FencePlan) Apply(ctx context.Context, db *admindb.DB) ([]Fenced, error) {
	if _, err := db.Fence(ctx, p.fence); err != nil {
		return nil, err
	}
	records, err := db.Records(ctx)
	if err != nil {
		return nil, fmt.Errorf("fenced, but cannot show the result: %w", err)
	}
	before := make(map[string]int64, len(p.Jumps))
	for _, jump := range p.Jumps {
		before[jump.Name] = jump.MaxID
	}
	fenced := []Fenced{}
	for _, record := range records {
		if maxID, planned := before[record.Name]; planned {
			fenced = append(fenced, Fenced{record.Name, maxID, record.MaxID, p.usedUp(record.Row)})
		}
	}
	return fenced, nil
}
