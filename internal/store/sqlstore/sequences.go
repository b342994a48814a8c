package sqlstore

import (
	"context"
	"errors"
	"strings"

	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/store"
)

const rowColumns = "biz_tag, max_id, step, max_step, increment_by, min_value, max_value, `cycle` <> 0 AS `cycle`, " +
	"LOWER(fallback) AS fallback, failover_gap, high_water, generation, had_fallback <> 0 AS had_fallback"

func (s *Store) selectTrustedRows() string {
	return "SELECT id_alloc.*, " + s.trusted + " AS idalloc_trusted FROM id_alloc WHERE "
}

// Get implements [store.Store]. It locks, so that a proxy sends it to the primary.
func (s *Store) Get(ctx context.Context, name string) (sequence.Row, error) {
	found, err := s.scanRecords(ctx, s.db, s.selectTrustedRows()+"biz_tag = ?"+s.dialect.ForUpdate, name)
	switch {
	case err != nil:
		return sequence.Row{}, err
	case len(found) == 0:
		return sequence.Row{}, store.NotFound(name)
	case !found[0].trusted:
		return sequence.Row{}, store.ErrOtherServer
	}
	return found[0].Row, nil
}

// GetMany implements [store.Store].
func (s *Store) GetMany(ctx context.Context, names []string) ([]sequence.Row, error) {
	if len(names) == 0 {
		return nil, nil
	}
	args := make(Args, len(names))
	for i, name := range names {
		args[i] = name
	}
	query := s.selectTrustedRows() + "biz_tag IN (" + placeholders(len(names)) + ")" + s.dialect.ForUpdate + s.dialect.SkipLocked
	found, err := s.scanRecords(ctx, s.db, query, args...)
	if err != nil {
		return nil, err
	}
	rows := make([]sequence.Row, len(found))
	for i, one := range found {
		if !one.trusted {
			return nil, store.ErrOtherServer
		}
		rows[i] = one.Row
	}
	return rows, nil
}

var likeEscaper = strings.NewReplacer("!", "!!", "%", "!%", "_", "!_")

// Names implements [store.Store].
func (s *Store) Names(ctx context.Context, prefix string) ([]string, error) {
	var names []string
	err := s.db.SelectContext(ctx, &names,
		s.SQL("SELECT biz_tag FROM id_alloc WHERE biz_tag LIKE ? ESCAPE '!' ORDER BY biz_tag"), likeEscaper.Replace(prefix)+"%")
	return names, s.Explain(err)
}

// Create implements [store.Store].
func (s *Store) Create(ctx context.Context, name string) error {
	_, err := s.update(ctx, s.db, "INSERT INTO id_alloc (biz_tag, generation) VALUES (?, ?)", name, sequence.NewToken())
	if errors.Is(err, store.ErrExists) {
		return nil
	}
	return err
}

// Advance implements [store.Store].
func (s *Store) Advance(ctx context.Context, advance sequence.Advance) (int64, bool, error) {
	condition, conditionArgs := s.unchanged(advance.Row)
	span := advance.Count * advance.Row.IncrementBy
	args := append(append(Args{span - advance.Row.IncrementBy, span}, conditionArgs...), advance.Lowest, advance.Highest)
	query := s.dialect.AdvanceSQL("max_id + ?", condition+" AND max_id BETWEEN ? AND ?")
	maxID, matched, err := s.dialect.RunAdvance(ctx, s.db, s.SQL(query), args)
	return maxID, matched, s.Explain(err)
}

// Swap implements [store.Store].
func (s *Store) Swap(ctx context.Context, old, next sequence.Row) (bool, error) {
	condition, conditionArgs := s.unchanged(old)
	args := append(append(Args{next.MaxID, next.HighWater, next.Generation, next.HadFallback}, conditionArgs...), old.MaxID, old.HighWater)
	return s.update(ctx, s.db, "UPDATE id_alloc SET max_id = ?, high_water = ?, generation = ?, had_fallback = ? WHERE "+
		condition+" AND max_id = ? AND high_water "+s.dialect.NullSafeEqual+" ?", args...)
}

// unchanged returns the condition that the row has the given definition and
// generation, on the server last written to.
func (s *Store) unchanged(row sequence.Row) (string, Args) {
	is := " " + s.dialect.NullSafeEqual + " ?"
	return "biz_tag = ? AND generation = ? AND step = ? AND max_step = ? AND increment_by = ? AND min_value" + is +
			" AND max_value" + is + " AND failover_gap" + is + " AND `cycle` = ? AND fallback = ? AND had_fallback = ? AND " + s.trusted,
		Args{
			row.Name, row.Generation, row.Step, row.MaxStep, row.IncrementBy, row.MinValue,
			row.MaxValue, row.FailoverGap, row.Cycle, string(row.Fallback), row.HadFallback,
		}
}

func placeholders(n int) string { return strings.Repeat("?, ", n-1) + "?" }
