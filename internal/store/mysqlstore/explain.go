package mysqlstore

import (
	"context"
	"crypto/tls"
	"database/sql/driver"
	"errors"
	"fmt"
	"net"

	"github.com/go-sql-driver/mysql"

	"github.com/idalloc/idalloc/internal/store"
)

// The server's error numbers.
const (
	errDatabaseDenied      = 1044
	errLoginDenied         = 1045
	errUnknownDatabase     = 1049
	errUnknownColumn       = 1054
	errDuplicateKey        = 1062
	errTableDenied         = 1142
	errColumnDenied        = 1143
	errUnknownTable        = 1146
	errLockWait            = 1205
	errOptionPrevents      = 1290
	errLoginDeniedNoPass   = 1698
	errReadOnlyTransaction = 1792
	errReadOnlyMode        = 1836
	errInsecureTransport   = 3159
)

func errorNumber(err error) uint16 {
	if answer, ok := errors.AsType[*mysql.MySQLError](err); ok {
		return answer.Number
	}
	return 0
}

func isReadOnly(err error) bool {
	number := errorNumber(err)
	return number == errOptionPrevents || number == errReadOnlyTransaction || number == errReadOnlyMode
}

func isBroken(err error) bool {
	return errors.Is(err, mysql.ErrInvalidConn) || errors.Is(err, driver.ErrBadConn)
}

// spoilsPool reports whether idle connections are likely to fail the same way,
// while a new one might reach another server.
func spoilsPool(err error) bool {
	return isReadOnly(err) || isBroken(err) || errors.Is(err, context.DeadlineExceeded)
}

func explain(err error, config *mysql.Config) error {
	if remedy := setupRemedy(err); remedy != "" {
		return &store.SetupError{Err: fmt.Errorf("%w: %s", err, remedy)}
	}
	_, unreachable := errors.AsType[*net.OpError](err)
	switch {
	case errorNumber(err) == errDuplicateKey:
		return store.ErrExists
	case errorNumber(err) == errLockWait:
		return fmt.Errorf("%w: another session holds a lock on idalloc's tables; commit or end it", err)
	case isReadOnly(err):
		return fmt.Errorf("%w: %s takes no writes; point the DSN at the primary", err, config.Addr)
	case unreachable:
		return fmt.Errorf("cannot reach MySQL: %w: check the address, and that the server runs", err)
	case isBroken(err):
		return fmt.Errorf("the connection to %s broke (%w): check that MySQL runs there", config.Addr, err)
	}
	return err
}

func setupRemedy(err error) string {
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return "give the server's CA with --tls-ca or in the config's TLS, and use a host name that its certificate has"
	}
	if errors.Is(err, mysql.ErrNoTLS) {
		return "switch TLS on in the server, or off in the DSN"
	}
	switch errorNumber(err) {
	case errLoginDenied, errLoginDeniedNoPass:
		return "check the user and password in the DSN"
	case errUnknownDatabase:
		return "check its name in the DSN, or run CREATE DATABASE"
	case errDatabaseDenied, errTableDenied, errColumnDenied:
		return "grant this user what was denied, or run this as an admin; only drawing IDs gets by with SELECT and UPDATE on id_alloc, id_worker and id_server"
	case errUnknownTable, errUnknownColumn:
		return "run `idalloc migrate` with this DSN"
	case errInsecureTransport:
		return "add tls=true to the DSN, or give --tls-ca"
	}
	return ""
}
