package contender

import (
	"context"

	"github.com/idalloc/idalloc/internal/compare/ledger"
	"github.com/idalloc/idalloc/internal/compare/scratch"
	"github.com/idalloc/idalloc/snowflake"
)

// Snowflake is the library's generator, with each process on a lease of its own.
var Snowflake = Contender{Name: "snowflake", Title: "Snowflake", layout: snowflake.Snowflake, prepare: unshared(leased(snowflake.Snowflake))}

// SnowflakeFromZero starts each millisecond's sequence at 0, as Twitter's generator did. It has only Keys.
var SnowflakeFromZero = Contender{Name: "snowflake_from_zero", Title: "Snowflake, sequence from 0", layout: snowflake.Snowflake, fromZero: true}

func leased(layout *snowflake.Layout) join {
	return func(ctx context.Context, process *scratch.Process) (Source, error) {
		ids, err := process.Allocator(ctx, patient)
		return func(ctx context.Context) (ledger.ID, error) {
			id, err := ids.Snowflake(ctx, layout)
			return ledger.Int(id), err
		}, err
	}
}
