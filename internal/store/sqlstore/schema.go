package sqlstore

import (
	"context"

	"github.com/idalloc/idalloc/internal/store"
)

// The columns that the code reads. Queries name them, so on tables that lack one they
// fail with an error that asks for `idalloc migrate`. That is how the schema's version is
// tested, since a user with the least grants cannot read id_alloc_version.
const (
	// rowColumns make a [sequence.Row], in the order in which [Store.eachRow] scans them.
	rowColumns = "biz_tag, max_id, step, max_step, increment_by, min_value, max_value, `cycle`, fallback, failover_gap, " +
		"high_water, generation, had_fallback, kind, column_min, column_max"
	// serverColumns make a [store.Server], in the order in which [Store.server] scans them.
	serverColumns = "installation, server, fence_enabled, fences, fenced_at, boot, boot_fences, site, " +
		"mark <> " + store.IntactMark + " AS restored, epoch, skipped, skipped_at"
)

// RequireSchema returns a [store.SetupError] if the tables are missing, or older than this program.
func (s *Store) RequireSchema(ctx context.Context) error {
	_, err := s.db.ExecContext(ctx, s.SQL("SELECT 1 FROM (SELECT "+rowColumns+" FROM id_alloc LIMIT 0) AS sequences, "+
		"(SELECT "+serverColumns+" FROM id_server LIMIT 0) AS servers"))
	return s.Explain(err)
}

// InUse reports whether any release has stored a sequence here.
func (s *Store) InUse(ctx context.Context) bool {
	// Naming had_fallback leaves out a table id_alloc that idalloc did not make.
	return s.db.GetContext(ctx, new(int64), s.SQL("SELECT had_fallback FROM id_alloc LIMIT 1")) == nil
}
