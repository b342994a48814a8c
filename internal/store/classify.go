package store

import (
	"errors"
	"fmt"

	"github.com/idalloc/idalloc/internal/sequence"
)

// A Class says what should follow from the outcome of a call on a store.
type Class int

// The classes, from the most hopeful to the least.
const (
	// Answer is a success, or what the database has to say about the request,
	// such as that there is no such sequence. It goes to the caller.
	Answer Class = iota
	// Busy means that the database is up, and the call is worth repeating.
	Busy
	// WrongNode means that this server takes no writes, though its address may
	// by now lead to one that does: drop the pool and dial again.
	WrongNode
	// Down means that no answer came, or none that is known here. If it stays
	// that way, it is an outage.
	Down
	// NeedsPerson means that waiting will not help: see [SetupError].
	NeedsPerson
)

// Answers.
var (
	// ErrNotFound means that there is no sequence of that name.
	ErrNotFound = errors.New("no such sequence")
	// ErrExists is the answer to inserting a name that is taken.
	ErrExists = errors.New("the sequence exists already")
)

// The ways of being busy. A store adds one to the driver's error with [Mark].
var (
	// ErrConflict is a deadlock, or a write that lost to another one.
	ErrConflict = errors.New("the statement lost to another")
	// ErrLocked means that another session holds a lock which the call needs.
	ErrLocked = errors.New("another session holds a lock on idalloc's tables; commit or end it")
	// ErrConnectionDenied means that the server turns new connections away.
	// Those that are open may go on working.
	ErrConnectionDenied = errors.New("the server accepts no new connection")
	// ErrOtherServer asks for a fence, after which the call can be repeated.
	ErrOtherServer = errors.New("this server may have lost writes: it is not the one last written to, or has gone back")
	// ErrFencing is what a fence gets while another process runs one.
	ErrFencing = errors.New("another process is fencing")
)

// These mark failures that a Go program can mend itself, so that the allocator can say how.
var (
	// ErrNotMigrated marks a [SetupError] about tables that are missing or old.
	ErrNotMigrated = errors.New("the tables are not migrated")
	// ErrNotCreated marks an [ErrNotFound] about a sequence that may be created in this database.
	ErrNotCreated = errors.New("the sequence has not been created")
)

// ErrWrongNode marks the errors of class [WrongNode]. Inside a [SetupError], it
// still says that the connection is of no further use.
var ErrWrongNode = errors.New("this server takes no writes")

// A SetupError is a failure that waiting will not mend, such as a wrong
// password or a missing table. Its text gives the remedy.
type SetupError struct{ Err error }

func (e *SetupError) Error() string { return e.Err.Error() }
func (e *SetupError) Unwrap() error { return e.Err }

var classes = []struct {
	class Class
	errs  []error
}{
	{Answer, []error{ErrNotFound, ErrExists, sequence.ErrInvalid, sequence.ErrExhausted, sequence.ErrByTime, errors.ErrUnsupported}},
	{Busy, []error{ErrConflict, ErrLocked, ErrConnectionDenied, ErrOtherServer, ErrFencing}},
	{WrongNode, []error{ErrWrongNode}},
}

// Classify returns the class of an error from any store.
func Classify(err error) Class {
	if err == nil {
		return Answer
	}
	if _, setup := errors.AsType[*SetupError](err); setup {
		return NeedsPerson
	}
	for _, c := range classes {
		for _, kind := range c.errs {
			if errors.Is(err, kind) {
				return c.class
			}
		}
	}
	return Down
}

// Mark returns an error with the text of err, in which [errors.Is] also finds kind.
func Mark(err, kind error) error { return marked{err, kind} }

type marked struct{ err, kind error }

func (m marked) Error() string   { return m.err.Error() }
func (m marked) Unwrap() []error { return []error{m.err, m.kind} }

// NotFound returns the [ErrNotFound] for a name, with the remedy.
func NotFound(name string) error {
	return Mark(fmt.Errorf("%w %q: check the name with `idalloc list`, or add it with `idalloc create %s`", ErrNotFound, name, sequence.ShellWord(name)), ErrNotCreated)
}
