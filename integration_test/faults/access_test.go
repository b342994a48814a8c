//go:build unix

package faults

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"net"
	"path/filepath"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"
	"github.com/jmoiron/sqlx"
	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/integration_test/rig"
)

// newUser returns the configuration of a user with the fewest rights that will do.
func newUser(db *rig.Database) *mysql.Config {
	config := db.Config.Clone()
	config.User, config.Passwd = "user_of_"+db.Name, "first-password"
	db.Admin.MustExec("CREATE USER ? IDENTIFIED BY ?", config.User, config.Passwd)
	db.Admin.MustExec("GRANT SELECT, UPDATE ON "+db.Name+".* TO ?", config.User)
	return config
}

func connections(t *testing.T, admin *sqlx.DB, user string) (ids []int64) {
	t.Helper()
	require.NoError(t, admin.Select(&ids, "SELECT id FROM information_schema.processlist WHERE user = ?", user))
	return ids
}

func disconnect(t *testing.T, admin *sqlx.DB, user string) {
	t.Helper()
	for _, id := range connections(t, admin, user) {
		_, _ = admin.Exec(fmt.Sprint("KILL ", id)) // it may have closed meanwhile
	}
}

func TestConnectionLimitReached(t *testing.T) {
	t.Parallel()
	server := rig.Start(t, rig.Options{})
	db := newDatabase(t, server)
	user := newUser(db)
	workers := newFleet(t).start(3, spec{DSN: user.FormatDSN()})

	// The admin's own connections are then over the limit. MariaDB's lowest limit is 10.
	for range 10 {
		held, err := server.Admin.Conn(t.Context())
		require.NoError(t, err)
		defer held.Close()
	}
	db.Admin.MustExec("SET GLOBAL max_connections = 10")
	disconnect(t, db.Admin, user.User)
	workers.awaitOutage()
	db.Admin.MustExec("SET GLOBAL max_connections = 1000")
	workers.awaitNumbers()
	workers.awaitLog("Too many connections")
}

func TestPasswordChanged(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, rig.Shared(t))
	user := newUser(db)
	passwordFile := filepath.Join(t.TempDir(), "password")
	replaceFile(t, passwordFile, user.Passwd)
	fleet := newFleet(t)
	workers := fleet.start(3, spec{DSN: user.FormatDSN(), PasswordFile: passwordFile})

	db.Admin.MustExec("ALTER USER ? IDENTIFIED BY 'second-password'", user.User)
	disconnect(t, db.Admin, user.User)
	workers.awaitOutage()
	workers.awaitLog("Access denied")
	require.Contains(t, fleet.launch(1, spec{DSN: user.FormatDSN()})[0].awaitRefusal(), "check the user and password")

	replaceFile(t, passwordFile, "second-password")
	workers.awaitNumbers()
	for _, p := range fleet.all {
		require.NotRegexp(t, "(first|second)-password", p.log())
	}
}

func TestTLSWithAPrivateAuthority(t *testing.T) {
	t.Parallel()
	trusted, stranger := newAuthority(t), newAuthority(t)
	server := rig.Start(t, rig.Options{Local: true, Args: []string{
		"--ssl-ca=" + trusted.cert, "--ssl-cert=" + trusted.serverCert, "--ssl-key=" + trusted.serverKey,
	}})
	db := newDatabase(t, server)
	user := newUser(db)
	db.Admin.MustExec("ALTER USER ? REQUIRE SSL", user.User)
	fleet := newFleet(t)
	workers := fleet.start(3, spec{DSN: user.FormatDSN(), CAFile: trusted.cert})
	inTheClear := user.Clone()
	inTheClear.TLSConfig = "false"
	require.Contains(t, fleet.launch(1, spec{DSN: inTheClear.FormatDSN()})[0].awaitRefusal(), "REQUIRE SSL")
	require.Contains(t, fleet.launch(1, spec{DSN: user.FormatDSN(), CAFile: stranger.cert})[0].awaitRefusal(), "unknown authority")

	present := func(a authority) {
		db.Admin.MustExec("SET GLOBAL ssl_ca = ?, GLOBAL ssl_cert = ?, GLOBAL ssl_key = ?; ALTER INSTANCE RELOAD TLS", a.cert, a.serverCert, a.serverKey)
		disconnect(t, db.Admin, user.User)
	}
	present(stranger)
	workers.awaitOutage()
	workers.awaitLog("unknown authority")
	present(trusted)
	workers.awaitNumbers()
}

// An authority is the files of a CA and of a certificate that it has issued for 127.0.0.1.
type authority struct {
	cert, serverCert, serverKey string
}

func newAuthority(t *testing.T) authority {
	t.Helper()
	dir := t.TempDir()
	save := func(name, kind string, der []byte, err error) string {
		require.NoError(t, err)
		path := filepath.Join(dir, name)
		replaceFile(t, path, string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der})))
		return path
	}
	rootKey, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(t, err)
	serverKey, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(t, err)
	from, until := time.Now().Add(-time.Hour), time.Now().Add(24*time.Hour)
	root := &x509.Certificate{
		Subject: pkix.Name{CommonName: "CA " + rand.Text()}, NotBefore: from, NotAfter: until,
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	}
	leaf := &x509.Certificate{
		Subject: pkix.Name{CommonName: "mysql"}, NotBefore: from, NotAfter: until, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
	}
	var files authority
	der, err := x509.CreateCertificate(rand.Reader, root, root, rootKey.Public(), rootKey)
	files.cert = save("ca.pem", "CERTIFICATE", der, err)
	der, err = x509.CreateCertificate(rand.Reader, leaf, root, serverKey.Public(), rootKey)
	files.serverCert = save("cert.pem", "CERTIFICATE", der, err)
	der, err = x509.MarshalPKCS8PrivateKey(serverKey)
	files.serverKey = save("key.pem", "PRIVATE KEY", der, err)
	return files
}
