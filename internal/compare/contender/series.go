package contender

import (
	"context"
	"strconv"

	"github.com/idalloc/idalloc/internal/compare/ledger"
	"github.com/idalloc/idalloc/internal/compare/scratch"
)

// Series is a daily series with the default steps.
var Series = Contender{
	Name: "series", Title: "Series", Counter: true,
	prepare: func(_ context.Context, db *scratch.DB, _ int64) (join, error) {
		name := db.NewName()
		return func(ctx context.Context, process *scratch.Process) (Source, error) {
			ids, err := process.Allocator(ctx, patient)
			if err != nil {
				return nil, err
			}
			numbers, err := ids.Series(ctx, name)
			return func(ctx context.Context) (ledger.ID, error) {
				text, err := numbers.Next(ctx)
				if err != nil {
					return ledger.ID{}, err
				}
				return seriesID(text)
			}, err
		}, nil
	},
}

// seriesID turns a number of [scratch.SeriesFormat] into an integer that is unique even if the run passes midnight.
func seriesID(text string) (ledger.ID, error) {
	date, err := strconv.ParseInt(text[len("SO-"):len("SO-20260301")], 10, 64)
	if err != nil {
		return ledger.ID{}, err
	}
	n, err := strconv.ParseInt(text[len("SO-20260301-"):], 10, 64)
	return ledger.Int(date*1e10 + n), err
}
