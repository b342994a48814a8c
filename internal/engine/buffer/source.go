package buffer

import (
	"context"

	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/segment"
)

// A Source supplies a [Buffer]. The buffer calls Reserve and Recheck one at a
// time and on no caller's behalf, so they must bound their own time. Both may
// call [Buffer.Trim], [Buffer.Unpark] and [Buffer.Expire].
type Source interface {
	// Reserve returns at least one number that nobody else has, or an error.
	Reserve(Usage) (segment.Segment, Buffering, error)
	// Cover says how many numbers to keep. It must not call the buffer.
	Cover() sequence.Cover
	// Recheck trims away buffered numbers that no longer hold.
	Recheck()
	// Unavailable returns an error while callers should not wait for the
	// source. It must not block or call the buffer.
	Unavailable() error
	// Substitute answers a caller that the buffer could not serve, with an ID
	// from elsewhere or the error to return.
	Substitute(ctx context.Context, cause error) (int64, error)
}

// Buffering says how a buffer treats a segment.
type Buffering int

const (
	// Double reserves again once a tenth of the cover, or of this segment if that is larger, is used.
	Double Buffering = iota
	// Single reserves the next segment when a caller finds none.
	Single
	// Unbuffered serves only callers that asked before the reservation began, in
	// their order, and drops the rest. That keeps numbers in order across processes.
	Unbuffered
)
