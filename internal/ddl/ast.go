// Package ddl reads the SQL that defines sequences: scripts, in which every
// statement must be understood, and dumps, in which most are skipped. It knows
// the spellings of Oracle, MariaDB and PostgreSQL, and nothing of what the
// statements do.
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
}

func (n Name) String() string {
	if n.Schema == "" {
		return n.Text
	}
	return n.Schema + "." + n.Text
}

// Statement is a *Create, *Alter, *Drop, *Select or *SetVal.
type Statement interface{ statement() }

// Create is CREATE SEQUENCE, or the sequence of a PostgreSQL identity column.
type Create struct {
	Name        Name
	OrReplace   bool
	IfNotExists bool
	Options     Options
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
}

func (*Create) statement() {}
func (*Alter) statement()  {}
func (*Drop) statement()   {}
func (*Select) statement() {}
func (*SetVal) statement() {}

// Clause is an option's value and the place of its keyword.
type Clause[T any] struct {
	Pos   Pos
	Value T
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
