package contender

import (
	"context"

	"github.com/idalloc/idalloc/internal/compare/ledger"
	"github.com/idalloc/idalloc/internal/compare/scratch"
)

// AutoIncrement gets its ID from the row's own INSERT, so drawing one costs nothing and yields nothing.
var AutoIncrement = Contender{
	Name: "auto_increment", Title: "AUTO_INCREMENT", Key: scratch.AutoIncrement,
	prepare: local(func(context.Context) (ledger.ID, error) { return ledger.ID{}, nil }),
}

// AutoIncrementOffsets keeps shards apart with auto_increment_increment and auto_increment_offset.
// It only names a row of the sharding experiment, and cannot be started.
var AutoIncrementOffsets = Contender{Name: "auto_increment_offsets", Title: "AUTO_INCREMENT, offsets", Key: scratch.AutoIncrement}
