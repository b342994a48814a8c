package contender

import (
	"context"

	"github.com/idalloc/idalloc/internal/compare/ledger"
	"github.com/idalloc/idalloc/internal/compare/scratch"
	"github.com/idalloc/idalloc/snowflake"
)

// Snowflake is the library's generator, with each process on a lease of its own.
var Snowflake = Contender{Name: "snowflake", Title: "Snowflake", prepare: unshared(leased(snowflake.Snowflake))}

func leased(layout *snowflake.Layout) join {
	return func(ctx context.Context, process *scratch.Process) (Source, error) {
		ids, err := process.Allocator(ctx, patient)
		return func(ctx context.Context) (ledger.ID, error) {
			id, err := ids.Snowflake(ctx, layout)
			return ledger.Int(id), err
		}, err
	}
}
