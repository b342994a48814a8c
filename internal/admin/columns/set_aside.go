package columns

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/idalloc/idalloc/internal/admin/admindb"
	"github.com/idalloc/idalloc/internal/store"
)

// setAside has the wrong guesses: columns that the user has said do not refer to a key.
type setAside struct {
	given []admindb.Column
	used  map[admindb.Column]bool
	// remembered are the sources that earlier commands set columns aside for. read says that they need not be read again.
	remembered []Source
	read       bool
}

// SetAside names columns that only seem to refer to a key. A source that is read afterwards
// keeps them, for later commands.
func (s *Servers) SetAside(patterns []admindb.Column) {
	s.aside = setAside{given: patterns, used: map[admindb.Column]bool{}}
}

// ForgetSetAside makes the columns count again that earlier commands have set aside.
func (s *Servers) ForgetSetAside() { s.aside.remembered, s.aside.read = nil, true }

// CheckSetAside fails if a pattern of [Servers.SetAside] has matched no guess, as a misspelt one would.
func (s *Servers) CheckSetAside() error {
	for _, pattern := range s.aside.given {
		if !s.aside.used[pattern] {
			return fmt.Errorf("%s is not among the columns that seem by their names to refer to the key: check its spelling, or leave out --ignore-column", pattern)
		}
	}
	return nil
}

// withoutSetAside returns the referrers that count, and the value for [Source.SetAside].
func (s *Servers) withoutSetAside(ctx context.Context, referrers []Referrer) (kept []Referrer, lines string, err error) {
	var matched []string
	for _, referrer := range referrers {
		counts := true
		if referrer.Guessed {
			patterns, err := s.setAsideFor(ctx, referrer.To)
			if err != nil {
				return nil, "", err
			}
			for _, pattern := range patterns {
				if (pattern.Database == "" || Matches(pattern.Database, referrer.Database)) && Matches(pattern.Table, referrer.Table) && strings.EqualFold(pattern.Name, referrer.Name) {
					s.aside.used[pattern], matched, counts = true, append(matched, pattern.String()), false
				}
			}
		}
		if counts {
			kept = append(kept, referrer)
		}
	}
	slices.Sort(matched)
	return kept, strings.Join(slices.Compact(matched), "\n"), nil
}

func (s *Servers) setAsideFor(ctx context.Context, key Key) ([]admindb.Column, error) {
	if !s.aside.read {
		db := s.own.DB
		err := db.Explain(db.DB().SelectContext(ctx, &s.aside.remembered, selectSources+"set_aside <> ''"))
		// Where id_column is not there yet, or this user may not read it, every guess counts.
		if _, unreadable := errors.AsType[*store.SetupError](err); err != nil && !unreadable {
			return nil, err
		}
		s.aside.read = true
	}
	patterns := slices.Clone(s.aside.given)
	for _, source := range s.aside.remembered {
		if !source.Covers(key) {
			continue
		}
		for line := range strings.Lines(source.SetAside) {
			pattern, err := admindb.ParseColumn(line)
			if err != nil {
				return nil, fmt.Errorf("id_column.set_aside of %s: %w", source, err)
			}
			patterns = append(patterns, pattern)
		}
	}
	return patterns, nil
}
