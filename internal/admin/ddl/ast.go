// Package ddl reads the SQL that defines sequences: scripts, in which every
// statement must be understood, and dumps, in which most are skipped. It knows
// the spellings of Oracle, MariaDB, PostgreSQL, SQL Server, DB2 and H2, and which
// statements of a dump run. It does none of a sequence's arithmetic.
package ddl

import "fmt"

// Pos is a place in the input. Both count from 1, and columns count characters.
type Pos struct{ Line, Column int }

func (p Pos) String() string { return fmt.Sprintf("line %d, column %d", p.Line, p.Column) }

// Errorf returns an *Error at p. It wraps as fmt.Errorf does.
func (p Pos) Errorf(format string, args ...any) error {
	return &Error{Pos: p, Err: fmt.Errorf(format, args...)}
}

// Error is a fault of the input, with its place.
type Error struct {
	Pos Pos
	Err error
}

func (e *Error) Error() string { return e.Pos.String() + ": " + e.Err.Error() }
func (e *Error) Unwrap() error { return e.Err }

// Name is a sequence's name without its quotes, in the letter case it was written in.
type Name struct {
	Pos    Pos
	Schema string // every prefix, joined by dots; empty if there is none
	Text   string
	Quoted bool
	Scope  Scope
}

// Scope is where a dump has said that the following names belong, as with \connect and SET search_path.
type Scope struct{ Database, Schema string }

func (n Name) String() string {
	if n.Schema == "" {
		return n.Text
	}
	return n.Schema + "." + n.Text
}

// Statement is a *Create, *Alter, *Drop or *Select in a script. A dump has no
// *Select, but has *SetVal, *Draw, *Rename, *Maybe, *EndTransaction, *Unreadable and *Skipped.
type Statement interface{ statement() }

// Create is CREATE SEQUENCE, or whatever else defines a sequence in a dump.
type Create struct {
	Name        Name
	OrReplace   bool
	IfNotExists bool
	Options     Options
	// Implicit says that a table's definition implies the sequence, as a serial column does.
	Implicit bool
	// Current says that START WITH is where the sequence stood when it was exported, not where it once began.
	Current bool
}

// Alter is ALTER SEQUENCE.
type Alter struct {
	Name     Name
	IfExists bool
	Options  Options
}

// Drop is DROP SEQUENCE.
type Drop struct {
	Names    []Name
	IfExists bool
}

// Select asks for next and current values.
type Select struct{ Items []Item }

// Item is one value of a Select.
type Item struct {
	Name Name
	Next bool // NEXTVAL, as opposed to CURRVAL
	// Pseudocolumn marks Oracle's name.NEXTVAL, which moves once a statement
	// however often it is named. The function forms move each time.
	Pseudocolumn bool
}

// SetVal is how a dump records where a sequence stands.
type SetVal struct {
	Name  Name
	Value int64
	Used  bool // Value has been handed out, so the sequence goes on after it
	// OnlyForward marks MariaDB's SETVAL, which does nothing if the sequence is past Value.
	OnlyForward bool
}

// Draw takes numbers from a sequence, by NEXTVAL or by rows that a default or a trigger numbers.
type Draw struct {
	Name         Name
	Count        int64
	Pseudocolumn bool // as in Item
}

// Rename gives another name or schema to something, which may be a sequence.
type Rename struct{ Name, To Name }

// Maybe is a statement that runs under a condition, as in a procedural block.
type Maybe struct{ Statement Statement }

// EndTransaction is COMMIT or ROLLBACK.
type EndTransaction struct{ Rollback bool }

// Unreadable creates or moves a sequence in a way that only running it would tell.
type Unreadable struct {
	Name Name // with no Text if it could be any sequence
	Why  string
}

// Skipped is a counter that is no sequence, or another file that the dump runs.
type Skipped struct {
	Name Name
	Why  string
}

func (*Create) statement()         {}
func (*Alter) statement()          {}
func (*Drop) statement()           {}
func (*Select) statement()         {}
func (*SetVal) statement()         {}
func (*Draw) statement()           {}
func (*Rename) statement()         {}
func (*Maybe) statement()          {}
func (*EndTransaction) statement() {}
func (*Unreadable) statement()     {}
func (*Skipped) statement()        {}

// Clause is an option's value and the place of its keyword.
type Clause[T any] struct {
	Pos   Pos
	Value T
}

// Given returns the clause's value, or nil if the clause is absent.
func (c *Clause[T]) Given() *T {
	if c == nil {
		return nil
	}
	return &c.Value
}

// Options holds the clauses of a Create or an Alter. An absent one is nil.
type Options struct {
	Increment *Clause[int64]
	Start     *Clause[int64]
	Min, Max  *Clause[Bound]
	Cycle     *Clause[bool]
	Cache     *Clause[int64] // NOCACHE is 0
	Order     *Clause[bool]
	Restart   *Clause[*int64] // nil for a bare RESTART
	Type      *Clause[Range]  // AS integer
	Comment   *Clause[string]
	Exhausted bool // H2's mark of a sequence with no number left

	owner     *columnName // OWNED BY
	notOracle bool        // spelled as neither Oracle nor ora2pg would
}

// Bound is the value of MINVALUE or MAXVALUE.
type Bound struct {
	Kind  BoundKind
	Value int64 // for Exact
}

// BoundKind tells a number from the two ways of giving none.
type BoundKind int

const (
	Default   BoundKind = iota // NOMINVALUE or NOMAXVALUE
	Exact                      // a number that fits in int64
	Unbounded                  // a number beyond int64, such as Oracle's 28 nines
)

// Range is what an integer type holds, as far as int64 reaches.
type Range struct{ Min, Max int64 }
