package mysqlstore

import (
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
	errRowChanged          = 1020
	errTooManyConnections  = 1040
	errDatabaseDenied      = 1044
	errLoginDenied         = 1045
	errNodeNotReady        = 1047
	errUnknownDatabase     = 1049
	errUnknownColumn       = 1054
	errDuplicateKey        = 1062
	errHostBlocked         = 1129
	errHostDenied          = 1130
	errTableDenied         = 1142
	errColumnDenied        = 1143
	errUnknownTable        = 1146
	errUnknownVariable     = 1193
	errUserConnections     = 1203
	errLockWait            = 1205
	errDeadlock            = 1213
	errUserLimit           = 1226
	errOptionPrevents      = 1290
	errLoginDeniedNoPass   = 1698
	errReadOnlyTransaction = 1792
	errMustChangePassword  = 1820
	errReadOnlyMode        = 1836
	errPasswordExpired     = 1862
	errGroupConflict       = 3101
	errAccountLocked       = 3118
	errInsecureTransport   = 3159
	errAccountBlocked      = 3955
	errAccountLockedMaria  = 4151
)

func errorNumber(err error) uint16 {
	if answer, ok := errors.AsType[*mysql.MySQLError](err); ok {
		return answer.Number
	}
	return 0
}

// explain adds the remedy to a driver's error, and marks it for [store.Classify].
func explain(err error, config *mysql.Config) error {
	if outside := explainSite(err); outside != nil {
		return outside
	}
	if remedy := loginRemedy(err, config); remedy != "" {
		kind := store.ErrConnectionDenied // connections that are open already go on working
		if errorNumber(err) == errMustChangePassword {
			kind = store.ErrWrongNode // MariaDB has let this one in, and it stays useless even with a new password
		}
		return &store.SetupError{Err: store.Mark(fmt.Errorf("%w: %s", err, remedy), kind)}
	}
	if remedy := setupRemedy(err); remedy != "" {
		return &store.SetupError{Err: fmt.Errorf("%w: %s", err, remedy)}
	}
	switch errorNumber(err) {
	case errDuplicateKey:
		return store.ErrExists
	case errLockWait:
		return fmt.Errorf("%w: %w", err, store.ErrLocked)
	case errDeadlock, errRowChanged, errGroupConflict:
		return store.Mark(err, store.ErrConflict)
	case errTooManyConnections, errUserConnections, errUserLimit:
		return store.Mark(fmt.Errorf("%w: raise that limit, or end some connections", err), store.ErrConnectionDenied)
	case errOptionPrevents, errReadOnlyTransaction, errReadOnlyMode:
		return store.Mark(fmt.Errorf("%w: %s takes no writes; point the DSN at the primary", err, config.Addr), store.ErrWrongNode)
	case errNodeNotReady:
		return store.Mark(fmt.Errorf("%w: %s leads to a node that is not in its cluster; point the DSN at one that is", err, config.Addr), store.ErrWrongNode)
	}
	if _, unreachable := errors.AsType[*net.OpError](err); unreachable {
		return fmt.Errorf("cannot reach MySQL: %w: check the address, and that the server runs", err)
	}
	if errors.Is(err, mysql.ErrInvalidConn) || errors.Is(err, driver.ErrBadConn) {
		return fmt.Errorf("the connection to %s broke (%w): check that MySQL runs there", config.Addr, err)
	}
	return err
}

func loginRemedy(err error, config *mysql.Config) string {
	switch errorNumber(err) {
	case errLoginDenied, errLoginDeniedNoPass:
		return "check the user and password in the DSN" + encodingHint(config)
	case errAccountLocked, errAccountLockedMaria, errAccountBlocked:
		return "run ALTER USER with ACCOUNT UNLOCK"
	case errPasswordExpired, errMustChangePassword:
		return "set a new password with ALTER USER, and put it in the DSN or the password file"
	case errHostBlocked:
		return "clear the server's host cache, as with `mysqladmin flush-hosts`"
	case errHostDenied:
		return "create the user for this host"
	}
	return ""
}

func setupRemedy(err error) string {
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return "give the server's CA with --tls-ca or in the config's TLS, and use a host name that its certificate has"
	}
	if errors.Is(err, mysql.ErrNoTLS) {
		return "switch TLS on in the server, or off in the DSN"
	}
	switch errorNumber(err) {
	case errUnknownDatabase:
		return "check its name in the DSN, or run CREATE DATABASE"
	case errDatabaseDenied, errTableDenied, errColumnDenied:
		return "grant this user what was denied, or run this as an admin; only drawing IDs gets by with SELECT and UPDATE on id_alloc, id_worker and id_server"
	case errUnknownTable:
		return "run `idalloc migrate` with this DSN"
	case errUnknownColumn:
		return "the tables are older than this program; run `idalloc migrate` with this DSN"
	case errInsecureTransport:
		return "add tls=true to the DSN, or give --tls-ca"
	}
	return ""
}
