package sqlstore

import (
	"context"

	"github.com/idalloc/idalloc/internal/store"
)

// The columns that the code reads. Queries name them, so on tables that lack one they
// fail with an error that asks for `idalloc migrate`. That is how the schema's version is
// tested, since a user with the least grants cannot read id_alloc_version.
const (
	// RowColumns make a [sequence.Row], in the order in which [Store.EachRow] scans them.
	RowColumns = "biz_tag, max_id, step, max_step, increment_by, min_value, max_value, `cycle`, fallback, failover_gap, " +
		"high_water, generation, had_fallback, kind, column_min, column_max, cover"
	// serverColumns make a [store.Server], in the order in which [Store.ReadServer] scans them.
	serverColumns = "installation, server, fence_enabled, fences, fenced_at, boot, boot_fences, site, " +
		"mark <> " + store.IntactMark + " AS restored, epoch, skipped, skipped_at"
)

// RequireSchema returns a [store.SetupError] if the tables are missing, or older than this program.
func (s *Store) RequireSchema(ctx context.Context) error {
	_, err := s.db.ExecContext(ctx, s.SQL("SELECT 1 FROM (SELECT "+RowColumns+" FROM id_alloc LIMIT 0) AS sequences, "+
		"(SELECT "+serverColumns+" FROM id_server LIMIT 0) AS servers"))
	return s.Explain(err)
}
