package series

import (
	"context"
	"fmt"
	"time"

	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/store"
)

// A Store is what series need of a [store.Store] beyond its own methods. Each
// call may be repeated.
type Store interface {
	// Series returns a definition, or the error of [NotFound].
	Series(ctx context.Context, name string) (Definition, error)
	// InsertPeriod inserts what [NewRow.For] returns, unless the row exists. No
	// fence may come between reading id_server and the insert. On a server
	// other than the one last written to, it returns [store.ErrOtherServer].
	InsertPeriod(ctx context.Context, row NewRow) error
}

// NotFound returns the [store.ErrNotFound] for a series, with the remedy.
func NotFound(name string) error {
	return rewordedError{store.ErrNotFound,
		fmt.Sprintf("no such series %q: check the name with `idalloc series list`, or add it with `idalloc series create`", name)}
}

// Exists returns the [store.ErrExists] for a series, with the remedy.
func Exists(name string) error {
	return rewordedError{store.ErrExists, fmt.Sprintf("series %q exists already: see it with `idalloc series show`, or choose another name", name)}
}

// invalid returns the [sequence.ErrInvalid] for a series.
func invalid(name string, reason error) error {
	return rewordedError{sequence.ErrInvalid, fmt.Sprintf("series %q: %v", name, reason)}
}

// A rewordedError is one of the errors about sequences, in words about a series.
type rewordedError struct {
	kind error
	text string
}

func (e rewordedError) Error() string { return e.text }
func (e rewordedError) Unwrap() error { return e.kind }

// clockMargin is how far clocks may disagree. A process may be ahead of the
// database by half of it, and one database server ahead of the next by the rest.
const clockMargin = time.Hour

// A NewRow is the row of a period that the database does not have.
//
// A fence moves only the rows that it finds. A row that a failover lost
// altogether would start again at 1, and repeat its numbers. Two rules prevent
// that. No row is inserted before it opens, which is when the period before its
// own begins. And a row that had opened by the last fence starts past the gap,
// as if the fence had moved it.
type NewRow struct {
	row   sequence.Row
	opens time.Time
	// lost says that this process has seen the row, so its loss is certain.
	lost bool
}

// For returns the row to insert, given id_server and the database's time.
// chance is that of [store.Fence.MoveRow].
func (n NewRow) For(server store.Server, now time.Time, chance float64) (sequence.Row, error) {
	if n.opens.After(now.Add(clockMargin / 2)) {
		name, period := SplitRowName(n.row.Name)
		return n.row, invalid(name, fmt.Errorf("the period %s is too far ahead of the database's clock, which says %s; check both clocks",
			period, now.UTC().Format(time.RFC3339)))
	}
	if n.MayBeLost(server) {
		return store.Fence{}.MoveRow(n.row, chance), nil
	}
	return n.row, nil
}

// MayBeLost reports whether the row may have existed before, given id_server.
func (n NewRow) MayBeLost(server store.Server) bool {
	return n.lost || server.FencedAt > 0 && n.opens.Before(time.Unix(server.FencedAt, 0).Add(clockMargin))
}

// StartingAt returns the row for an admin who knows which numbers the period has used.
func (n NewRow) StartingAt(first int64) sequence.Row {
	n.row.MaxID = first
	return n.row
}
