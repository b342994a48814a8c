package mysqlstore

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"database/sql/driver"
	"errors"
	"fmt"
	"net"
	"strings"

	"github.com/go-sql-driver/mysql"

	"github.com/idalloc/idalloc/internal/store"
	"github.com/idalloc/idalloc/internal/store/mysqlerr"
)

// explain adds the remedy to a driver's error, and marks it for [store.Classify].
func explain(err error, config *mysql.Config) error {
	if outside := explainSite(err); outside != nil {
		return outside
	}
	if remedy := loginRemedy(err, config); remedy != "" {
		kind := store.ErrConnectionDenied // connections that are open already go on working
		if mysqlerr.Of(err) == mysqlerr.MustChangePassword {
			kind = store.ErrWrongNode // MariaDB has let this one in, and it stays useless even with a new password
		}
		return &store.SetupError{Err: store.Mark(fmt.Errorf("%w: %s", err, remedy), kind)}
	}
	if remedy := setupRemedy(err); remedy != "" {
		if mysqlerr.Is(err, mysqlerr.UnknownTable, mysqlerr.UnknownColumn) {
			err = store.Mark(err, store.ErrNotMigrated)
		}
		return &store.SetupError{Err: fmt.Errorf("%w: %s", err, remedy)}
	}
	switch mysqlerr.Of(err) {
	case mysqlerr.DuplicateKey:
		return store.ErrExists
	case mysqlerr.LockWait:
		return fmt.Errorf("%w: %w", err, store.ErrLocked)
	case mysqlerr.Deadlock, mysqlerr.RowChanged, mysqlerr.GroupConflict:
		return store.Mark(err, store.ErrConflict)
	case mysqlerr.TooManyConnections, mysqlerr.UserConnections, mysqlerr.UserLimit:
		return store.Mark(fmt.Errorf("%w: raise that limit, or end some connections", err), store.ErrConnectionDenied)
	case mysqlerr.OptionPrevents, mysqlerr.ReadOnlyTransaction, mysqlerr.ReadOnlyMode:
		return store.Mark(fmt.Errorf("%w: %s takes no writes; point the DSN at the primary", err, config.Addr), store.ErrWrongNode)
	case mysqlerr.NodeNotReady:
		return store.Mark(fmt.Errorf("%w: %s leads to a node that is not in its cluster; point the DSN at one that is", err, config.Addr), store.ErrWrongNode)
	}
	if failed, unreachable := errors.AsType[*net.OpError](err); unreachable {
		if failed.Op == "remote error" { // crypto/tls's name for an alert from the server
			return fmt.Errorf("%s refused the TLS handshake (%w): check the server's TLS settings and the DSN's, or write ssl-mode=DISABLED", config.Addr, err)
		}
		return fmt.Errorf("cannot reach MySQL: %w: check the address, and that the server runs", err)
	}
	if errors.Is(err, mysql.ErrInvalidConn) || errors.Is(err, driver.ErrBadConn) {
		return fmt.Errorf("the connection to %s broke (%w): check that MySQL runs there", config.Addr, err)
	}
	return err
}

func loginRemedy(err error, config *mysql.Config) string {
	switch mysqlerr.Of(err) {
	case mysqlerr.LoginDenied, mysqlerr.LoginDeniedNoPassword:
		// The config cannot tell, since BeforeConnect may have given the password.
		if strings.Contains(err.Error(), "(using password: NO)") {
			return "the password is empty, so if the user has one, put it in the DSN or the password file; otherwise " + deniedRemedy(config)
		}
		return deniedRemedy(config)
	case mysqlerr.AccountLocked, mysqlerr.AccountLockedMariaDB, mysqlerr.AccountBlocked:
		return "run ALTER USER with ACCOUNT UNLOCK"
	case mysqlerr.PasswordExpired, mysqlerr.MustChangePassword:
		return "set a new password with ALTER USER, and put it in the DSN or the password file"
	case mysqlerr.HostBlocked:
		return "clear the server's host cache, as with `mysqladmin flush-hosts`"
	case mysqlerr.HostDenied:
		return "create the user for this host"
	}
	return ""
}

// deniedRemedy allows for a user who must use TLS, whom the server refuses just as it does a wrong password.
func deniedRemedy(config *mysql.Config) string {
	const checkLogin = "check the user and password in the DSN"
	switch hint := encodingHint(config); {
	case config.TLSConfig == "false":
		return "the DSN switches TLS off, so write ssl-mode=REQUIRED if the user has REQUIRE SSL; otherwise " + checkLogin + hint
	case config.TLS == nil && config.TLSConfig == "":
		return checkLogin + cmp.Or(hint, "; a user with REQUIRE SSL needs ssl-mode=REQUIRED on a socket")
	case config.TLS == nil || len(config.TLS.Certificates) == 0:
		return checkLogin + cmp.Or(hint, "; a user with REQUIRE X509 also needs ssl-cert and ssl-key")
	default:
		return checkLogin + hint
	}
}

func setupRemedy(err error) string {
	if mismatch, ok := errors.AsType[x509.HostnameError](err); ok && len(mismatch.Certificate.DNSNames)+len(mismatch.Certificate.IPAddresses) == 0 {
		return "the certificate names no host, like the one that MySQL makes for itself: write ssl-mode=VERIFY_CA, and give the server's CA with --tls-ca or ssl-ca"
	}
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return "give the server's CA with --tls-ca or in the config's TLS, and use a host name that its certificate has"
	}
	if errors.Is(err, mysql.ErrNoTLS) {
		return "switch TLS on in the server, or off in the DSN"
	}
	switch mysqlerr.Of(err) {
	case mysqlerr.UnknownDatabase:
		return "check its name in the DSN, or run CREATE DATABASE"
	case mysqlerr.DatabaseDenied, mysqlerr.TableDenied, mysqlerr.ColumnDenied:
		return "grant this user what was denied, or run this as an admin; only drawing IDs gets by with SELECT and UPDATE on id_alloc, id_worker and id_server"
	case mysqlerr.UnknownTable:
		return "run `idalloc migrate` with this DSN"
	case mysqlerr.UnknownColumn:
		return "the tables are older than this program; run `idalloc migrate` with this DSN"
	case mysqlerr.InsecureTransport:
		return "write ssl-mode=REQUIRED in the DSN, in place of what switches TLS off"
	}
	return ""
}
