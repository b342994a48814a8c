package memstore

import (
	"context"

	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/sequence/series"
	"github.com/idalloc/idalloc/internal/store"
)

var _ store.SeriesStore = (*Store)(nil)

// PutSeries adds or replaces a series.
func (s *Store) PutSeries(d series.Definition) {
	s.Edit(func(state *State) { state.Series[sequence.FoldName(d.Name)] = d })
}

// Series implements [store.SeriesStore].
func (s *Store) Series(_ context.Context, name string) (d series.Definition, err error) {
	err = s.read(func() error {
		var found bool
		if d, found = s.state.Series[sequence.FoldName(name)]; !found {
			return store.SeriesNotFound(name)
		}
		return nil
	})
	return d, err
}

// InsertPeriod implements [store.SeriesStore].
func (s *Store) InsertPeriod(_ context.Context, period store.PeriodRow) error {
	return s.read(func() error {
		if _, found := s.state.Series[sequence.FoldName(period.Series())]; !found && period.MayBeLost(s.state.Server) {
			return store.SeriesNotFound(period.Series())
		}
		return s.insert(period.For(s.state.Server, s.state.Now(), s.chance.Float64()))
	})
}
