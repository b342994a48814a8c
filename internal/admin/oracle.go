package admin

import (
	"cmp"

	"github.com/idalloc/idalloc/internal/admin/ddl"
	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/segment"
)

// refuseAsOracle makes the refusals that Oracle has and id_alloc's own rules do
// not. It tests only what the statement touches, since a row that was not made
// by CREATE SEQUENCE may break these rules and still be altered.
func refuseAsOracle(name ddl.Name, o ddl.Options, change Change, old sequence.Record, creating bool) error {
	r, err := change.define(old)
	if err != nil {
		return err
	}
	if o.Cache != nil && o.Cache.Value == 1 {
		return o.Cache.Pos.Errorf("expected a CACHE of 2 or more, found 1; write NOCACHE")
	}
	if o.Start != nil && !creating && o.Restart == nil {
		return o.Start.Pos.Errorf("expected RESTART START WITH, since the start of a sequence cannot be altered; to skip ahead, use idalloc advance")
	}
	if o.Min == nil && o.Max == nil && o.Increment == nil && o.Cycle == nil && o.Cache == nil && o.Start == nil && o.Restart == nil {
		return nil
	}

	ascending := r.IncrementBy > 0
	begin, end, beginClause, beginWord, endWord := r.MinValue, r.MaxValue, o.Min, "MINVALUE", "MAXVALUE"
	if !ascending {
		begin, end, beginClause, beginWord, endWord = r.MaxValue, r.MinValue, o.Max, "MAXVALUE", "MINVALUE"
	}
	if r.Cycle && !end.Valid {
		return placeOf(o.Cycle, name).Errorf("expected a %s, at which CYCLE starts over", endWord)
	}
	// An existing row with no bound may have been made with one beyond int64.
	if isUnbounded(beginClause) || !begin.Valid && !creating && !r.Cycle {
		return nil
	}
	first := Origin(r.Definition)
	before := func(a, b int64) bool { return a != b && (a < b) == ascending }
	if start := cmp.Or(change.Start, &first); !begin.Valid && before(*start, first) {
		return placeOf(o.Start, name).Errorf("expected a %s that allows the start %d; without one it is %d", beginWord, *start, first)
	}
	if !end.Valid {
		return nil
	}
	if !before(first, end.Int64) {
		return name.Pos.Errorf("expected a %s, since without one it is %d, and %s is %d", beginWord, first, endWord, end.Int64)
	}
	if span := Distance(first, end.Int64); Distance(r.IncrementBy, 0) > span {
		return placeOf(o.Increment, name).Errorf("expected an INCREMENT BY within the %d from MINVALUE to MAXVALUE, found %d", span, r.IncrementBy)
	}
	cycle := r.Rules().Left(segment.Counter{Next: first})
	if fixed := r.MaxStep <= r.Step; r.Cycle && fixed && r.Step >= cycle {
		return placeOf(o.Cache, name).Errorf("expected NOCACHE or a CACHE below the %d numbers of one cycle, but it is %d", cycle, r.Step)
	}
	return nil
}
