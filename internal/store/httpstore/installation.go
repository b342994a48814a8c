package httpstore

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/idalloc/idalloc/internal/store"
)

// Moving between servers that stand before different databases would repeat
// IDs. So a server is used only once it has named the same tables as the others.

var errOtherDatabase = errors.New("serves another database than the other servers, so IDs would repeat: give them all one DSN, or take it off the list")

// Agree asks all servers at once. Going by those that answer promptly, it fails
// if two stand before different databases, or if the token is turned down and
// nowhere seen to work. The others are vetted when first used.
func (s *Store) Agree(ctx context.Context) error {
	if len(s.servers) == 1 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, s.patience)
	defer cancel()
	outcomes := make([]error, len(s.servers))
	var checks sync.WaitGroup
	for i, server := range s.servers {
		checks.Go(func() { _, outcomes[i] = s.check(ctx, server) })
	}
	checks.Wait()
	if err := firstThatIs(outcomes, errOtherDatabase); err != nil {
		return err
	}
	// While a token is being changed, some servers have the other one.
	if slices.ContainsFunc(outcomes, isAnswer) {
		return nil
	}
	return firstThatIs(outcomes, errWrongToken)
}

func firstThatIs(errs []error, kind error) error {
	for _, err := range errs {
		if errors.Is(err, kind) {
			return err
		}
	}
	return nil
}

// vet passes on [store.ErrOtherServer]: a database that waits for a fence names
// no tables.
func (s *Store) vet(ctx context.Context, server *server) error {
	s.mu.Lock()
	vetted := s.installation != 0 && server.installation == s.installation
	s.mu.Unlock()
	if vetted {
		return nil
	}
	_, err := s.check(ctx, server)
	return err
}

func (s *Store) check(ctx context.Context, server *server) (store.Status, error) {
	reply, err := post(ctx, s, server, Check, Empty{})
	if err != nil {
		return store.Status{}, err
	}
	if reply.Installation == 0 {
		return store.Status{}, notAServer(server, "JSON of another kind")
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	// A server that agreed before may change its answer: the tables were made anew.
	if reply.Installation != s.installation && server.installation != s.installation {
		return store.Status{}, &store.SetupError{Err: fmt.Errorf("%s %w", server.url, errOtherDatabase)}
	}
	s.installation, server.installation = reply.Installation, reply.Installation
	return store.Status{Installation: reply.Installation}, nil
}
