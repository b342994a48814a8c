package admin_test

import (
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/idalloc/idalloc/integration_test/rig"
	"github.com/idalloc/idalloc/internal/admin/connect"
)

// loopbackCertificate returns the files of a self-signed certificate for 127.0.0.1.
func loopbackCertificate(t *testing.T) (certFile, keyFile string) {
	web := httptest.NewTLSServer(nil)
	web.Close()
	key, err := x509.MarshalPKCS8PrivateKey(web.TLS.Certificates[0].PrivateKey)
	require.NoError(t, err)
	certFile, keyFile = filepath.Join(t.TempDir(), "cert.pem"), filepath.Join(t.TempDir(), "key.pem")
	require.NoError(t, os.WriteFile(certFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: web.Certificate().Raw}), 0o600))
	require.NoError(t, os.WriteFile(keyFile, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), 0o600))
	return certFile, keyFile
}

// connectionOf returns how the server sees a connection, or why there is none.
func connectionOf(t *testing.T, dsn, ca string) string {
	target, err := connect.Parse(dsn)
	if err == nil && ca != "" {
		err = target.UseCA(ca)
	}
	if err != nil {
		return err.Error()
	}
	db, err := target.Store()
	require.NoError(t, err)
	defer db.Close()
	var name, version, host string
	if err := db.DB().QueryRow("SHOW SESSION STATUS LIKE 'Ssl_version'").Scan(&name, &version); err != nil {
		return db.Explain(err).Error()
	}
	require.NoError(t, db.DB().Get(&host, "SELECT SUBSTRING_INDEX(USER(), '@', -1)"))
	return fmt.Sprintf("from %s with [%s]", host, version)
}

func TestADSNGetsTheConnectionThatItAsksFor(t *testing.T) {
	t.Parallel()
	server := rig.Start(t, rig.Options{Local: true})
	db := server.NewDatabase(t)
	user := newAccount(t, db, "tls", "ALL ON *")
	// MySQL has made itself a CA, a certificate without the host's name, and one for a client.
	dir := column[string](t, db, "SELECT @@datadir")[0]
	other, otherKey := loopbackCertificate(t)
	paths := strings.NewReplacer("OWN", dir+"ca.pem", "OTHER", other, "DIR/", dir, "SOCKET", column[string](t, db, "SELECT @@socket")[0])
	// A case is the DSN's parameters and, after a space, the file for --tls-ca.
	expect := func(cases map[string]string) {
		t.Helper()
		for given, want := range cases {
			query, ca, _ := strings.Cut(given, " ")
			dsn := fmt.Sprintf("mysql://%s:secret@%s/%s?%s", user.name, server.Addr, db.Name, paths.Replace(query))
			assert.Contains(t, connectionOf(t, dsn, paths.Replace(ca)), want, given)
		}
	}
	const plain, encrypted, untrusted, unnamed = "from 127.0.0.1 with []", "with [TLSv1.3]", "unknown authority", "write ssl-mode=VERIFY_CA"
	expect(map[string]string{
		"": encrypted, "useSSL=false": plain, "ssl-mode=DISABLED&ssl-ca=OWN": plain, "sslMode=REQUIRED&useSSL=false": encrypted,
		"ssl-mode=REQUIRED&ssl-ca=OWN": encrypted, "ssl-mode=PREFERRED&ssl-ca=OTHER": untrusted, "socket=SOCKET": "from localhost",
		"ssl-mode=PREFERRED": encrypted, "ssl-mode=REQUIRED": encrypted, "tls-mode=required": encrypted, "useSSL=true": encrypted,
		"tls-version=TLSv1.2": "with [TLSv1.2]",
		"ssl-ca=OWN":          encrypted, "ssl-mode=VERIFY_CA OWN": encrypted,
		"ssl-ca=OTHER": untrusted, "ssl-mode=VERIFY_CA OTHER": untrusted, "ssl-mode=VERIFY_CA": "failed to verify",
		"TLS=true": unnamed, "ssl-mode=VERIFY_IDENTITY&ssl-ca=OWN": unnamed, " OWN": unnamed, "ssl-mode=REQUIRED OWN": unnamed,
		"useSSL=false OWN": "switches TLS off", "ssl-ca=OWN OTHER": "a CA of its own",
	})

	db.Admin.MustExec("ALTER USER ? REQUIRE SSL", user.name)
	expect(map[string]string{"": encrypted, "useSSL=false": "the DSN switches TLS off", "socket=SOCKET": "REQUIRE SSL needs ssl-mode=REQUIRED", "socket=SOCKET&ssl-mode=REQUIRED": encrypted})

	db.Admin.MustExec("ALTER USER ? REQUIRE X509", user.name)
	expect(map[string]string{"ssl-ca=OWN": "needs ssl-cert and ssl-key", "ssl-ca=OWN&ssl-cert=DIR/client-cert.pem&ssl-key=DIR/client-key.pem": encrypted})

	db.Admin.MustExec("ALTER USER ? REQUIRE NONE; SET GLOBAL ssl_ca = ?, GLOBAL ssl_cert = ?, GLOBAL ssl_key = ?; ALTER INSTANCE RELOAD TLS", user.name, other, other, otherKey)
	expect(map[string]string{"ssl-mode=VERIFY_IDENTITY&ssl-ca=OTHER": encrypted, " OTHER": encrypted, "tls=true OTHER": encrypted, "tls=preferred OWN": untrusted})

	db.Admin.MustExec("SET GLOBAL ssl_key = ?; ALTER INSTANCE RELOAD TLS NO ROLLBACK ON ERROR", dir+"absent.pem")
	const refused = "switch TLS on in the server"
	expect(map[string]string{"": plain, "ssl-mode=PREFERRED": plain, "ssl-mode=REQUIRED": refused, "useSSL=true": refused, "TLS=true": refused, "tls=preferred OTHER": refused})
}

func TestARefusedLoginPointsOutWhatCmdExeAddsToAPasswordFile(t *testing.T) {
	t.Parallel()
	db := rig.Shared(t).NewDatabase(t)
	user, path := newAccount(t, db, "echoed", "ALL ON *"), filepath.Join(t.TempDir(), "password")
	for saved, want := range map[string]string{"secret \r\n": "white space", `"secret"`: "quotes around it", "\r\n": "password is empty", "wrong\r\n": "in the DSN; a user"} {
		require.NoError(t, os.WriteFile(path, []byte(saved), 0o600))
		dsn := fmt.Sprintf("mysql://%s@%s/%s", user.name, db.Config.Addr, db.Name)
		output, err := exec.CommandContext(t.Context(), rig.Binary(t), "list", "--dsn", dsn, "--password-file", path).CombinedOutput()
		require.Error(t, err)
		assert.Contains(t, string(output), want)
		assert.NotContains(t, string(output), "secret")
	}
}
