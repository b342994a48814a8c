// Package mysqlerr names the error numbers of MySQL and MariaDB that idalloc acts on.
// gapless imports it, so it depends on nothing but the driver.
package mysqlerr

import (
	"errors"
	"slices"

	"github.com/go-sql-driver/mysql"
)

// A Number identifies an error that the server has answered with.
type Number uint16

// The numbers. Those that end in MariaDB are its own for the error before.
const (
	FileNotFound          Number = 1017
	RowChanged            Number = 1020 // under MariaDB's snapshot isolation
	TooManyConnections    Number = 1040
	DatabaseDenied        Number = 1044
	LoginDenied           Number = 1045
	NodeNotReady          Number = 1047 // a Galera node outside its cluster
	UnknownDatabase       Number = 1049
	UnknownColumn         Number = 1054
	DuplicateColumn       Number = 1060
	DuplicateKey          Number = 1062
	Syntax                Number = 1064
	Unspecified           Number = 1105 // Vitess's answer to a statement that it does not know
	HostBlocked           Number = 1129
	HostDenied            Number = 1130
	TableDenied           Number = 1142
	ColumnDenied          Number = 1143
	UnknownTable          Number = 1146
	UnknownVariable       Number = 1193
	UserConnections       Number = 1203
	LockWait              Number = 1205
	Deadlock              Number = 1213 // also a write that lost to another Galera node
	UserLimit             Number = 1226
	RightDenied           Number = 1227
	OptionPrevents        Number = 1290 // such as read_only or super_read_only
	ProcedureExists       Number = 1304
	EventsDisabled        Number = 1577 // MariaDB under event_scheduler=DISABLED
	LoginDeniedNoPassword Number = 1698
	ReadOnlyTransaction   Number = 1792
	MustChangePassword    Number = 1820
	ReadOnlyMode          Number = 1836
	PasswordExpired       Number = 1862
	GroupConflict         Number = 3101
	AccountLocked         Number = 3118
	AccountLockedMariaDB  Number = 4151
	InsecureTransport     Number = 3159
	CheckFailed           Number = 3819
	CheckFailedMariaDB    Number = 4025
	DuplicateCheck        Number = 3822
	DuplicateCheckMariaDB Number = 1826
	AccountBlocked        Number = 3955
)

// Answer returns the server's own error from inside err, or nil if there is none.
func Answer(err error) error {
	if answer, ok := errors.AsType[*mysql.MySQLError](err); ok {
		return answer
	}
	return nil
}

// Of returns the number of the server's error, or 0 if err is not the server's.
func Of(err error) Number {
	if answer, ok := errors.AsType[*mysql.MySQLError](err); ok {
		return Number(answer.Number)
	}
	return 0
}

// Is reports whether the server answered with one of the numbers.
func Is(err error, numbers ...Number) bool { return slices.Contains(numbers, Of(err)) }

// IsDenied reports whether the server refused a statement for want of a right.
func IsDenied(err error) bool { return Is(err, DatabaseDenied, TableDenied, ColumnDenied, RightDenied) }

// IsUnknownStatement reports whether the server, or a proxy in front of it, does not know a statement.
func IsUnknownStatement(err error) bool { return Is(err, Syntax, Unspecified) }
