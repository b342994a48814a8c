package mysqlstore

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestParseDSN(t *testing.T) {
	for _, dsn := range []string{
		"app:p@ss/w:rd@tcp(db:3306)/shop",
		" app:p@ss/w:rd@tcp(db)/shop?parseTime=true\r\n",
		"mysql://app:p%40ss%2Fw%3Ard@db/shop",
		"MySQL://app:p%40ss%2Fw:rd@db:3306/shop?loc=Europe/Paris",
		"mysql://app:p@ss/w:rd@tcp(db:3306)/shop",
		"jdbc:mysql://db/shop?user=app&password=p%40ss%2Fw:rd&serverTimezone=UTC",
		"mysql://app:p%40ss%2Fw:rd@db/shop?x=1;y=2&tls=",
	} {
		config, err := ParseDSN(dsn)
		require.NoError(t, err, dsn)
		require.Equal(t, []string{"app", "p@ss/w:rd", "db:3306", "shop"}, []string{config.User, config.Passwd, config.Addr, config.DBName}, dsn)
	}
}

func TestParseDSNNeverQuotesThePassword(t *testing.T) {
	for dsn, remedy := range map[string]string{
		"":                           "the DSN is empty",
		"app:hunter2@db:3306/shop":   "write user:password@tcp(",
		"app:hunter2@tcp(db:3306)":   "write user:password@tcp(",
		"app:hunter2/x@tcp(db:3306)": "write user:password@tcp(",
		"app:hunter2/shop":           "write user:password@tcp(",
		"jdbc:mysql://a:3306,b:3306/shop?password=hunter2@":  "several hosts",
		"mysql://app:hunter2@a,b/shop":                       "several hosts",
		"app:hunter2@tcp(a:3306,b:3306)/shop":                "several hosts",
		"jdbc:mysql:replication://a,b/shop?password=hunter2": "several hosts",
		"mysql+srv://app:hunter2@db/shop":                    "several hosts",
		"mysql://app:hunter2@db/shop?socksProxyHost=gate":    "SOCKS",
		"app:hunter2@tcp(db)/shop?socksProxyHost=gate":       "SOCKS",
		"postgres://app:hunter2@db/shop":                     "another kind",
		"mysql://app:hunter2%zz@db/shop":                     "percent-encode",
		"mysql://app:12/hunter2@db/shop":                     "percent-encode",
		"mysql://app:hunter2@db/shop?loc=x":                  "parameters",
		"mysql://app:hunter2@/shop":                          "as a URL",
		"mysql://app:hunter2@db/shop?port=3307":              "parameter port",
		"mysql://app:x@db/shop?password=hunter2":             "parameter password",
		"mysql://db/shop?password=hunter2#x":                 "%23",
		"mysql://app:hunter2@db/shop?socket=":                "socket is empty",
		"app:hunter2@tcp(db)/shop?socket=/run/my.sock":       "%2F",
		"mysql://a:hunter2@db/shop?ssl-mode=yes":             "tls=true",
	} {
		_, err := ParseDSN(dsn)
		require.ErrorContains(t, err, remedy, dsn)
		require.NotContains(t, err.Error(), "hunter2")
	}
}

func TestACommaOutsideTheAddressIsNoListOfHosts(t *testing.T) {
	for _, dsn := range []string{"mysql://app:a,b@db/shop", "app:a,b@tcp(db)/shop", "jdbc:mysql://db/shop?password=a,b", "mysql://db?password=a,b"} {
		config, err := ParseDSN(dsn)
		require.NoError(t, err, dsn)
		require.Equal(t, "a,b", config.Passwd)
	}
}

func TestASocketTakesThePlaceOfTheAddress(t *testing.T) {
	for _, dsn := range []string{
		"mysql://app@localhost/shop?socket=/run/my.sock",
		"mysql://app@/shop?unix_socket=%2Frun%2Fmy.sock",
		"app@/shop?socketPath=%2Frun%2Fmy.sock",
	} {
		config, err := ParseDSN(dsn)
		require.NoError(t, err, dsn)
		require.Equal(t, []string{"unix", "/run/my.sock", "shop"}, []string{config.Net, config.Addr, config.DBName}, dsn)
	}
}

func TestARefusedLoginGetsAHintWhereEncodingMayBeTheCause(t *testing.T) {
	for dsn, want := range map[string]struct{ password, hint string }{
		"mysql://app:a%41@db/shop":                     {"aA", "as %25"},
		"app:a%40b@tcp(db)/shop":                       {"a%40b", "do not encode"},
		"mysql://app:a%40b@tcp(db)/shop":               {"a%40b", "do not encode"},
		"jdbc:mysql://db/shop?user=app&password=p%41x": {"pAx", "%25"},
		"mysql://app:plain@db/shop":                    {"plain", ""},
		"app:100%@tcp(db)/shop":                        {"100%", ""},
	} {
		config, err := ParseDSN(dsn)
		require.NoError(t, err)
		require.Equal(t, want.password, config.Passwd)
		require.Contains(t, encodingHint(config), want.hint, dsn)
		require.Equal(t, want.hint == "", encodingHint(config) == "", dsn)
	}
}

func TestOldServersAreRefusedByName(t *testing.T) {
	for _, version := range []string{"8.0.16", "8.4.6-log", "9.4.0", "10.11.2-MariaDB", "5.5.5-11.4.1-MariaDB-log"} {
		require.NoError(t, checkVersion(version))
	}
	require.ErrorContains(t, checkVersion("5.7.44-log"), "MySQL 5.7.44-log is too old")
	require.ErrorContains(t, checkVersion("8.0.15"), "MySQL 8.0.15 is too old")
	require.ErrorContains(t, checkVersion("10.6.3-MariaDB"), "MariaDB 10.6.3")
}

func TestAParameterOnWhichTheDriverPanicsIsAnError(t *testing.T) {
	for _, dsn := range []string{"app@tcp(db:3306)/shop?strict=true", "mysql://app@db/shop?strict=true"} {
		_, err := ParseDSN(dsn)
		require.ErrorContains(t, err, "parameter")
	}
}
