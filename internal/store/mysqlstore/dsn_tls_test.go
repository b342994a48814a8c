package mysqlstore

import (
	"crypto/tls"
	"testing"

	"github.com/go-sql-driver/mysql"
	"github.com/stretchr/testify/require"
)

func bothForms(query string) []string {
	return []string{"app:hunter2@tcp(db)/shop" + query, "mysql://app:hunter2@db/shop" + query}
}

func modeOf(config *mysql.Config) tlsMode {
	switch {
	case config.TLS == nil:
		return tlsDisabled
	case config.AllowFallbackToPlaintext:
		return tlsPreferred
	case config.TLS.VerifyConnection != nil:
		return tlsVerifyCA
	case config.TLS.InsecureSkipVerify:
		return tlsRequired
	}
	return tlsVerifyIdentity
}

func TestTLSParametersKeepTheirMeaning(t *testing.T) {
	for want, queries := range map[tlsMode][]string{
		tlsDisabled: {"?tls=false", "?ssl-mode=DISABLED", "?useSSL=false&allowPublicKeyRetrieval=true", "?useSSL=false&verifyServerCertificate=false",
			"?useSSL=false&requireSSL=true&verifyServerCertificate=true", "?sslMode=DISABLED&useSSL=true", "?ssl-mode=DISABLED&ssl-ca=absent&tls-version=TLSv1.2",
			"?useSSL=false&enabledTLSProtocols=TLSv1.2", "?socket=%2Frun%2Fmy.sock"},
		tlsPreferred: {"", "?tls=", "?block_encryption_mode=x", "?requireSSL=false", "?sslMode=PREFERRED&useSSL=false", "?ssl-mode=PREFERRED&tls-version=TLSv1.3",
			"?tls=preferred", "?sslMode=PREFERRED", "?useSSL=true&requireSSL=false", "?useSSL=true&sslMode=PREFERRED"},
		tlsRequired: {"?sslMode=REQUIRED&useSSL=false", "?sslMode=REQUIRED&verifyServerCertificate=true",
			"?tls=skip-verify", "?ssl-mode=REQUIRED", "?tls-mode=required", "?sslmode=require", "?useSSL=true", "?SSL%20Mode=Required",
			"?useSSL=true&requireSSL=true&verifyServerCertificate=false", "?tls=skip-verify&ssl_mode=REQUIRED", "?enabledTLSProtocols=TLSv1.2"},
		tlsVerifyCA:       {"?ssl-mode=VERIFY_CA", "?sslMode=VERIFY_CA&verifyServerCertificate=false", "?useSSL=true&verifyServerCertificate=true"},
		tlsVerifyIdentity: {"?tls=true", "?TLS=true", "?ssl=true", "?sslMode=verify-full", "?tls=true&useSSL=true", "?parseTime=true&tls=1"},
	} {
		for _, query := range queries {
			for _, dsn := range bothForms(query) {
				config, err := ParseDSN(dsn)
				require.NoError(t, err, dsn)
				require.Equal(t, want, modeOf(config), dsn)
				require.NoError(t, refuseDroppedTLS(config), dsn)
			}
		}
	}
}

func TestTLSParametersThatCannotBeHonouredAreRefused(t *testing.T) {
	for want, queries := range map[string][]string{
		"contradict": {"?tls=skip-verify&ssl-mode=VERIFY_IDENTITY", "?tls=true&tls=false", "?useSSL=false&useSSL=true", "?tls=true&useSSL=false",
			"?ssl-mode=REQUIRED&allowFallbackToPlaintext=true", "?ssl-ca=a&sslca=b"},
		"separate them with &": {"?tls=true;x=1", "?x=1;tls=true", "?x=1?tls=true", "?x=1,ssl-mode=REQUIRED", "?x=1&amp;tls=true", "&tls=true", ";sslmode=require"},
		"does not know": {"?tls", "?tls=yes", "?ssl-mode=", "?ssl-ca=", "?tls=true&ssl-cipher=x", "?sslaccept=strict", "?encrypt=true", "?rejectUnauthorized=true",
			"?trustCertificateKeyStorePassword=hunter2", `?ssl={"rejectUnauthorized":true}`},
		"cannot read the CA file": {"?ssl-ca=absent.pem"},
		"give both":               {"?ssl-cert=client.pem"},
		"TLSv1.2 or TLSv1.3":      {"?tls-version=TLSv1.1"},
	} {
		for _, query := range queries {
			for _, dsn := range bothForms(query) {
				_, err := ParseDSN(dsn)
				require.ErrorContains(t, err, want, dsn)
				require.NotContains(t, err.Error(), "hunter2")
			}
		}
	}
	_, err := ParseDSN("mysql://app@db/shop?x=1#&tls=true")
	require.ErrorContains(t, err, "%23")

	parsedByTheDriver, err := mysql.ParseDSN("app@tcp(db)/shop?ssl-mode=REQUIRED")
	require.NoError(t, err)
	require.ErrorContains(t, refuseDroppedTLS(parsedByTheDriver), "does not heed")
}

// The name could pass for the mode REQUIRED, which verifies nothing.
func TestARegisteredTLSConfigKeepsItsName(t *testing.T) {
	require.NoError(t, mysql.RegisterTLSConfig("required", &tls.Config{MinVersion: tls.VersionTLS13}))
	t.Cleanup(func() { mysql.DeregisterTLSConfig("required") })
	for _, dsn := range bothForms("?tls=required") {
		config, err := ParseDSN(dsn)
		require.NoError(t, err)
		require.Equal(t, &tls.Config{MinVersion: tls.VersionTLS13, ServerName: "db"}, config.TLS)
	}
}

func TestAConfigThatSaysNothingOfTLSPrefersItOverTCP(t *testing.T) {
	for network, want := range map[string]tlsMode{"": tlsPreferred, "tcp": tlsPreferred, "tcp6": tlsPreferred, "unix": tlsDisabled, "cloudsql": tlsDisabled} {
		config := mysql.NewConfig()
		config.Net = network
		hardened, err := harden(config, 0)
		require.NoError(t, err)
		require.Equal(t, want, modeOf(hardened), network)
		require.Nil(t, config.TLS, "the caller's config")
	}
}
