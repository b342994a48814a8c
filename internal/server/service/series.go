package service

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/idalloc/idalloc/internal/idtext"
	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/sequence/series"
)

const (
	// maxSeriesBatch keeps a batch of strings too small to count against [maxBatchBytes].
	maxSeriesBatch = 1000
	// backdateYears bounds the rows that clients can add: each past period gets one for good.
	backdateYears = 10
)

// SeriesNumbers draws count numbers of a series, all of one date. That is at, in
// any form that [idtext.ParseTimeOrDay] reads, or now if at is empty.
func (s *Service) SeriesNumbers(ctx context.Context, name, at string, count int64) ([]string, error) {
	if count < 1 || count > maxSeriesBatch {
		return nil, BadRequest(fmt.Errorf("cannot draw %d numbers: ask for 1 to %d", count, maxSeriesBatch))
	}
	if err := series.ValidateName(name); err != nil {
		return nil, BadRequest(err)
	}
	found, err := s.catalog.openSeries(ctx, name)
	if err != nil {
		return nil, s.tallies.note(nil, "", err)
	}
	tally := s.tallies.add(subject{found.Name(), true})
	date := time.Now()
	if at != "" {
		if date, err = idtext.ParseTimeOrDay(at, found.Zone()); err != nil {
			return nil, BadRequest(err)
		}
		if date.Before(time.Now().AddDate(-backdateYears, 0, 0)) {
			return nil, BadRequest(fmt.Errorf("%s is over %d years ago: check it, or use `idalloc series next --at`", date.Format(time.DateOnly), backdateYears))
		}
	}
	numbers := make([]string, count)
	for i := range numbers {
		if numbers[i], err = found.NextAt(ctx, date); at != "" && errors.Is(err, sequence.ErrInvalid) {
			return nil, BadRequest(err) // a date that the series refuses
		} else if err != nil {
			return nil, s.tallies.note(tally, "", err)
		}
	}
	tally.numbers.Add(count)
	return numbers, s.tallies.note(tally, "", nil)
}
