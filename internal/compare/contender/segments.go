package contender

import (
	"context"
	"time"

	"github.com/idalloc/idalloc/allocator"
	"github.com/idalloc/idalloc/internal/compare/ledger"
	"github.com/idalloc/idalloc/internal/compare/scratch"
	"github.com/idalloc/idalloc/internal/engine/settings"
	"github.com/idalloc/idalloc/internal/sequence"
)

// The library's sequences. They have no fallback and wait long for the database, so that no
// snowflake ID is ever counted as a number.
var (
	Segments = Contender{Name: "segments", Title: "Segments, two buffers", Counter: true, Stepped: true,
		prepare: ofSequence(sequence.FallbackNone, patient)}
	OneBuffer = Contender{Name: "segments_one_buffer", Title: "Segments, one buffer", Counter: true, Stepped: true,
		prepare: ofSequence(sequence.FallbackNone, patient, func(s *settings.Settings) { s.SingleBuffer = true })}
	// Adaptive has the default step and max_step.
	Adaptive = Contender{Name: "segments_adaptive", Title: "Segments, adaptive", Counter: true,
		prepare: ofSequence(sequence.FallbackNone, patient)}
	// Order is what CREATE SEQUENCE ... ORDER makes: step 1, and so no buffer.
	Order = Contender{Name: "order", Title: "ORDER", Counter: true, Step: 1, prepare: ofSequence(sequence.FallbackNone, patient)}
	// OrderShared shows that the callers who wait in one process share a reservation.
	OrderShared = Contender{Name: "order_8_callers", Title: "ORDER, 8 callers each", Counter: true, Step: 1, Callers: 8,
		prepare: ofSequence(sequence.FallbackNone, patient)}
)

var patient = allocator.WithTimeout(30 * time.Second)

// WithFallback is Segments as a service runs it, with the library's own timeout.
func WithFallback(fallback sequence.Fallback) Contender {
	title := "Fallback: " + string(fallback)
	return Contender{Name: "segments_fallback_" + string(fallback), Title: title, Counter: true, Stepped: true, prepare: ofSequence(fallback)}
}

func ofSequence(fallback sequence.Fallback, options ...allocator.Option) func(context.Context, *scratch.DB, int64) (join, error) {
	return func(ctx context.Context, db *scratch.DB, step int64) (join, error) {
		maxStep := step
		if step == 0 {
			defaults := sequence.NewRow("")
			step, maxStep = defaults.Step, defaults.MaxStep
		}
		name, err := db.NewSequence(ctx, step, maxStep, fallback)
		return func(ctx context.Context, process *scratch.Process) (Source, error) {
			ids, err := process.Allocator(ctx, options...)
			if err != nil {
				return nil, err
			}
			numbers, err := ids.Sequence(ctx, name)
			return func(ctx context.Context) (ledger.ID, error) {
				id, err := numbers.Next(ctx)
				return ledger.Int(id), err
			}, err
		}, err
	}
}
