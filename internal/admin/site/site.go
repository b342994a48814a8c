// Package site lets several databases issue the same sequences' IDs, each on its own.
//
// Adding a site is one more reservation. The first database gives up a range of
// numbers and some snowflake workers, and only then does the new one get them.
// Nothing passes between the two afterwards. What binds a process of any release
// is in the tables: a CHECK on max_id, and the parked rows of id_worker.
package site

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/idalloc/idalloc/internal/admin/admindb"
	"github.com/idalloc/idalloc/internal/store"
)

// FirstName stands for the first site, which is never given a name.
const FirstName = "first"

var namePattern = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$`)

// ValidateName refuses what cannot name a further site.
func ValidateName(name string) error {
	switch {
	case !namePattern.MatchString(name):
		return errors.New("a site's name has 1 to 64 letters, digits, dots, hyphens and underscores, as in eu-west")
	case strings.EqualFold(name, FirstName):
		return fmt.Errorf("%q stands for the database of --dsn: choose another name", FirstName)
	}
	return nil
}

// A Share is what one site has.
type Share struct {
	Name    string `json:"name"`
	Address string `json:"address"`
	// First and Last are the ends of its range of numbers.
	First   int64   `json:"first,string"`
	Last    int64   `json:"last,string"`
	Workers []int64 `json:"workers"`
	// Ready is false while `site add` has not finished.
	Ready bool `json:"ready"`
}

func shareOf(g Grant) Share {
	return Share{g.Name, g.Address, g.Site().Start(), g.Site().End() - 1, slices.Sorted(maps.Keys(g.Until)), g.Delivered}
}

// WorkerRanges returns the workers as text, such as "1-31, 40".
func (s Share) WorkerRanges() string {
	var ranges []string
	for rest := s.Workers; len(rest) > 0; {
		n := 1
		for n < len(rest) && rest[n] == rest[n-1]+1 {
			n++
		}
		text := fmt.Sprint(rest[0])
		if n > 1 {
			text += fmt.Sprint("-", rest[n-1])
		}
		ranges, rest = append(ranges, text), rest[n:]
	}
	return strings.Join(ranges, ", ")
}

// List returns every site if db is the first, db's own share if it is a further
// one, and nothing if it has no sites.
func List(ctx context.Context, db *admindb.DB) ([]Share, error) {
	here, err := db.Site(ctx)
	if err != nil || !here.Shared {
		return []Share{}, err
	}
	grants, err := databaseOf(db).Grants(ctx)
	if err != nil {
		return nil, err
	}
	var shares []Share
	if !here.Further() {
		workers, _, err := db.Workers(ctx)
		if err != nil {
			return nil, err
		}
		shares = append(shares, Share{FirstName, db.Address(), here.Start(), here.End() - 1, workerIDs(workers, notParked), true})
	}
	for _, g := range grants {
		shares = append(shares, shareOf(g))
	}
	return shares, nil
}

func notParked(w store.Worker) bool { return !w.Parked() }

func workerIDs(workers []store.Worker, wanted func(store.Worker) bool) (ids []int64) {
	for _, w := range workers {
		if wanted(w) {
			ids = append(ids, w.ID)
		}
	}
	return ids
}
