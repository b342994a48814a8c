package httpstore

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/idalloc/idalloc/internal/store"
)

// ask makes a call on whichever server answers.
func ask[Request, Reply any](ctx context.Context, s *Store, call Call[Request, Reply], request Request) (Reply, error) {
	return firstAnswer(ctx, s, func(ctx context.Context, to *server) (reply Reply, err error) {
		if err := s.vet(ctx, to); err != nil {
			return reply, err
		}
		return post(ctx, s, to, call, request)
	})
}

// firstAnswer starts at the server that answered last. It adds the next when one
// fails or is silent, and still listens to the silent one, which may only be slow.
// A write may thus run twice: the run whose answer goes unused is a gap.
func firstAnswer[Reply any](ctx context.Context, s *Store, try func(context.Context, *server) (Reply, error)) (none Reply, _ error) {
	type outcome struct {
		index int
		reply Reply
		err   error
	}
	var attempts sync.WaitGroup
	defer attempts.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	first, outcomes := int(s.current.Load()), make(chan outcome, len(s.servers))
	var failures []error
	for started := 0; len(failures) < len(s.servers); {
		var impatient <-chan time.Time
		if started < len(s.servers) {
			index := (first + started) % len(s.servers)
			attempts.Go(func() {
				reply, err := try(ctx, s.servers[index])
				outcomes <- outcome{index, reply, err}
			})
			started, impatient = started+1, time.After(s.patience)
		}
		select {
		case got := <-outcomes:
			if isAnswer(got.err) {
				s.move(first, got.index)
				return got.reply, got.err
			}
			failures = append(failures, got.err)
		case <-impatient:
		case <-ctx.Done():
			return none, ctx.Err()
		}
	}
	if ctx.Err() != nil {
		return none, ctx.Err()
	}
	return none, allFailed(failures)
}

// isAnswer reports whether any other server would say the same.
func isAnswer(err error) bool {
	return store.Classify(err) == store.Answer || errors.Is(err, store.ErrOtherServer)
}

func (s *Store) move(from, to int) {
	if from != to && s.current.CompareAndSwap(int64(from), int64(to)) {
		s.log.Warn("moved to another ID server", "from", s.servers[from].url, "to", s.servers[to].url)
	}
}

// allFailed joins the servers' errors into one, of the most hopeful class among them.
func allFailed(failures []error) error {
	texts := make([]string, len(failures))
	for i, failure := range failures {
		texts[i] = failure.Error()
	}
	slices.Sort(texts)
	mostHopeful := slices.MinFunc(failures, func(a, b error) int { return cmp.Compare(store.Classify(a), store.Classify(b)) })
	return store.Mark(errors.New(strings.Join(texts, "; ")), mostHopeful)
}
