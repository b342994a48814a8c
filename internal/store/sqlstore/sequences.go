package sqlstore

import (
	"context"
	"slices"
	"strings"

	"github.com/idalloc/idalloc/internal/sequence"
)

// lockRows reads the named rows with a locking clause, which also makes a proxy
// send the read to the primary.
func (s *Store) lockRows(ctx context.Context, lock string, names ...string) (rows []sequence.Row, err error) {
	args := make(Args, len(names))
	for i, name := range names {
		args[i] = name
	}
	var found, worst verdict
	err = s.EachRow(ctx, s.db, Args{&found}, func(row sequence.Row) { rows, worst = append(rows, row), max(worst, found) },
		"SELECT "+RowColumns+", "+s.verdictOn(InStep)+" FROM "+s.trustedOnce()+", id_alloc WHERE biz_tag IN ("+Placeholders(len(names))+")"+lock, args...)
	switch {
	case err != nil:
		return nil, err
	case worst != accepted:
		return nil, worst.err()
	}
	return rows, nil
}

// lockTrusted is lockRows, but also tests the server if no row is found.
func (s *Store) lockTrusted(ctx context.Context, lock string, names ...string) ([]sequence.Row, error) {
	rows, err := s.lockRows(ctx, lock, names...)
	if err == nil && len(rows) == 0 {
		err = s.requireTrusted(ctx)
	}
	return rows, err
}

// Get implements [store.Store].
func (s *Store) Get(ctx context.Context, name string) (sequence.Row, error) {
	rows, err := s.lockTrusted(ctx, s.dialect.ForUpdate, name)
	switch {
	case err != nil:
		return sequence.Row{}, err
	case len(rows) == 0:
		return sequence.Row{}, s.NotFound(ctx, name)
	}
	return rows[0], nil
}

// Peek implements [store.Store].
func (s *Store) Peek(ctx context.Context, name string) (row sequence.Row, locked bool, err error) {
	switch rows, err := s.lockRows(ctx, s.dialect.ForUpdate+s.dialect.SkipLocked, name); {
	case err != nil:
		return row, false, err
	case len(rows) > 0:
		return rows[0], false, nil
	}
	err = s.EachRow(ctx, s.db, nil, func(committed sequence.Row) { row, locked = committed, true }, "SELECT "+RowColumns+" FROM id_alloc WHERE biz_tag = ?", name)
	if err != nil || locked {
		return row, err == nil, err
	}
	// A replica may have answered that, and lack a row which is locked on the primary.
	row, err = s.Get(ctx, name)
	return row, false, err
}

// GetMany implements [store.Store].
func (s *Store) GetMany(ctx context.Context, names []string) ([]sequence.Row, error) {
	if len(names) == 0 {
		return nil, nil
	}
	return s.lockTrusted(ctx, s.dialect.ForUpdate+s.dialect.SkipLocked, names...)
}

var likeEscaper = strings.NewReplacer("!", "!!", "%", "!%", "_", "!_")

// EscapeLike makes text match only itself in LIKE ... ESCAPE '!'.
func EscapeLike(text string) string { return likeEscaper.Replace(text) }

// NotDropped is the condition that leaves out the rows which only keep the counter of a dropped sequence.
const NotDropped = "biz_tag NOT LIKE '!" + sequence.DroppedPrefix + "%' ESCAPE '!'"

// Names implements [store.Store].
func (s *Store) Names(ctx context.Context, prefix string) ([]string, error) {
	names, err := SelectInPages(ctx, s.db, "biz_tag", func(name string) string { return name },
		s.SQL("SELECT biz_tag FROM id_alloc WHERE biz_tag LIKE ? ESCAPE '!' AND "+NotDropped+" AND"), EscapeLike(prefix)+"%")
	return names, s.Explain(err)
}

// Advance implements [store.Store].
func (s *Store) Advance(ctx context.Context, advance sequence.Advance) (maxID int64, matched bool, err error) {
	span := advance.Count * advance.Row.IncrementBy
	condition, args := s.unchanged(advance.Row)
	maxID, matched, err = s.dialect.Advance(ctx, s.db, Advance{
		Table: s.SQL("id_alloc"), Value: "max_id + ?", Stamp: s.SQL(Stamp),
		Condition: s.SQL(condition) + " AND max_id BETWEEN ? AND ?", IsNegative: advance.IsNegative(),
		Args: slices.Concat(Args{span - advance.Row.IncrementBy, span}, args, Args{advance.Lowest, advance.Highest}),
	})
	return maxID, matched, s.Explain(err)
}

// Swap implements [store.Store].
func (s *Store) Swap(ctx context.Context, old, next sequence.Row) (matched bool, err error) {
	condition, args := s.unchanged(old)
	return s.Write(ctx, s.db, "UPDATE id_alloc SET max_id = ?, high_water = ?, generation = ?, had_fallback = ?, "+Stamp+" WHERE "+
		condition+" AND max_id = ? AND high_water "+s.dialect.NullSafeEqual+" ?",
		slices.Concat(Args{next.MaxID, next.HighWater, next.Generation, next.HadFallback}, args, Args{old.MaxID, old.HighWater})...)
}

// unchanged returns the condition of a write: that the row has the given definition,
// generation and kind, on the server last written to.
func (s *Store) unchanged(row sequence.Row) (string, Args) {
	is := " " + s.dialect.NullSafeEqual + " ?"
	condition := "biz_tag = ? AND generation = ? AND step = ? AND max_step = ? AND increment_by = ? AND min_value" + is +
		" AND max_value" + is + " AND failover_gap" + is + " AND `cycle` = ? AND fallback = ? AND had_fallback = ? AND " + s.trusted + " AND " + InStep
	args := Args{
		row.Name, row.Generation, row.Step, row.MaxStep, row.IncrementBy, row.MinValue,
		row.MaxValue, row.FailoverGap, row.Cycle, string(row.Fallback), row.HadFallback,
	}
	if row.Kind == sequence.KindSegments {
		condition += " AND kind = 'segments'"
	}
	return condition, args
}

// Placeholders returns a list of n placeholders.
func Placeholders(n int) string { return strings.Repeat("?, ", n-1) + "?" }
