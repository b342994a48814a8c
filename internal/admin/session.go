// Package admin holds the rules for changing sequences by hand. Nothing here
// makes a sequence repeat a number unless a person has been told so and has agreed.
package admin

import (
	"context"
	"errors"
	"fmt"
	"maps"

	"github.com/idalloc/idalloc/internal/admin/admindb"
	"github.com/idalloc/idalloc/internal/admin/columns"
	"github.com/idalloc/idalloc/internal/store"
	"github.com/idalloc/idalloc/internal/store/mysqlerr"
)

// Confirm puts risks to a person, and returns nil if the change may go ahead.
type Confirm func(risks []string) error

// A risk is a way in which a change can repeat or lose IDs.
type risk struct{ action, name string }

// A session is one attempt at a change.
type session struct {
	db    *admindb.DB
	tx    *admindb.Tx
	notes []string

	accepted  map[risk]bool
	questions []string
	// made names the sequences that this attempt has created: nobody has their IDs yet.
	made map[string]bool
	// current are the remembered columns of the sequence that is altered, as they were just before the attempt.
	current []columns.Source
}

func (s *session) note(format string, args ...any) {
	s.notes = append(s.notes, fmt.Sprintf(format, args...))
}

func (s *session) ask(r risk, format string, args ...any) {
	if !s.accepted[r] && !s.made[r.name] {
		s.accepted[r] = true
		s.questions = append(s.questions, fmt.Sprintf(format, args...))
	}
}

const maxDeadlocks = 20

var errUnconfirmed = errors.New("the change has not been confirmed")

// transact commits work, all or nothing, and returns its notes. Locks must not
// wait for a person, so an attempt that meets a new risk is rolled back, and
// made again once that is confirmed.
func transact(ctx context.Context, db *admindb.DB, confirm Confirm, work func(*session) error) ([]string, error) {
	accepted := map[risk]bool{}
	for deadlocks := 0; ; {
		s := &session{db: db, accepted: maps.Clone(accepted), made: map[string]bool{}}
		err := db.Transact(ctx, func(tx *admindb.Tx) error {
			s.tx = tx
			if err := work(s); err != nil || len(s.questions) == 0 {
				return err
			}
			return errUnconfirmed
		})
		switch {
		case err == nil:
			return s.notes, nil
		case errors.Is(err, errUnconfirmed):
			if err := confirm(s.questions); err != nil {
				return nil, err
			}
			accepted = s.accepted
		case mysqlerr.Is(err, mysqlerr.Deadlock) && deadlocks < maxDeadlocks:
			deadlocks++
		default:
			return nil, err
		}
	}
}

// Transact commits work that has nothing to ask, all or nothing, and repeats it after a deadlock.
func Transact(ctx context.Context, db *admindb.DB, work func(*admindb.Tx) error) error {
	_, err := transact(ctx, db, riskless, func(s *session) error { return work(s.tx) })
	return err
}

// riskless is the Confirm of changes that have nothing to ask.
func riskless([]string) error { return errUnconfirmed }

// IsSetupError reports whether a table, a column or a right is missing.
func IsSetupError(err error) bool {
	_, is := errors.AsType[*store.SetupError](err)
	return is
}
