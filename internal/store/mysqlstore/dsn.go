package mysqlstore

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"regexp"
	"strings"

	"github.com/go-sql-driver/mysql"
)

const dsnForms = "write user:password@tcp(host:3306)/database or mysql://user:password@host:3306/database"

// ErrNoDatabase is for a DSN that names only a server.
var ErrNoDatabase = errors.New("the DSN names no database: write it after the slash, as in user:password@tcp(host:3306)/shop")

var (
	urlScheme = regexp.MustCompile(`^([A-Za-z][A-Za-z0-9+:]*)://`)
	// The driver's form with mysql:// in front, as migration tools take it.
	driverAddress = regexp.MustCompile(`@(tcp|unix)\(`)
)

// ParseDSN reads the driver's form or a mysql:// URL. Its errors never quote
// the DSN, any part of which may be a misplaced password.
func ParseDSN(dsn string) (*mysql.Config, error) {
	dsn = strings.TrimSpace(dsn)
	if dsn == "" {
		return nil, errors.New("the DSN is empty: " + dsnForms)
	}
	if strings.HasPrefix(dsn, "sqlite:") && !driverAddress.MatchString(dsn) {
		return nil, errors.New("the DSN is SQLite's: open that with package allocator/sqlite")
	}
	if scheme := urlScheme.FindStringSubmatch(dsn); scheme != nil {
		if !strings.EqualFold(scheme[1], "mysql") && !strings.EqualFold(scheme[1], "mariadb") {
			return nil, errors.New("the DSN is a URL of another kind than mysql://: " + dsnForms)
		}
		if !driverAddress.MatchString(dsn) {
			return parseURL(dsn)
		}
		dsn = dsn[len(scheme[0]):]
	}
	config, err := parseDriverForm(dsn)
	if errors.Is(err, errStrict) {
		return nil, err
	} else if err != nil {
		return nil, errors.New("cannot read the DSN: " + dsnForms)
	}
	if strings.ContainsAny(config.Net, ":.") || strings.Contains(config.DBName, "@") {
		return nil, errors.New("the DSN lacks tcp(...) around its address, or the database after it: " + dsnForms)
	}
	return config, refuseForeignTLS(config)
}

var errStrict = errors.New("the driver no longer takes the DSN's parameter strict: leave it out")

// parseDriverForm stops the panic with which the driver answers that parameter.
func parseDriverForm(dsn string) (config *mysql.Config, err error) {
	defer func() {
		if recover() != nil {
			err = errStrict
		}
	}()
	return mysql.ParseDSN(dsn)
}

func parseURL(dsn string) (*mysql.Config, error) {
	parsed, err := url.Parse(dsn)
	if err != nil || parsed.Hostname() == "" || strings.Contains(parsed.Path+parsed.RawQuery+parsed.Fragment, "@") {
		return nil, errors.New("cannot read the DSN as a URL: percent-encode / ? # and % in its password, or " + dsnForms)
	}
	address := net.JoinHostPort(parsed.Hostname(), cmp.Or(parsed.Port(), "3306"))
	config, err := parseDriverForm(fmt.Sprintf("tcp(%s)/?%s", address, parsed.Query().Encode()))
	if err != nil {
		return nil, errors.New("cannot read the DSN's parameters: use those of go-sql-driver/mysql, such as tls=true")
	}
	config.User, config.DBName = parsed.User.Username(), strings.TrimPrefix(parsed.Path, "/")
	config.Passwd, _ = parsed.User.Password()
	return config, refuseForeignTLS(config)
}

// refuseForeignTLS keeps a wish for TLS, spelled as other clients spell it,
// from being dropped along with the session variables.
func refuseForeignTLS(config *mysql.Config) error {
	for name := range config.Params {
		if config.TLS == nil && strings.Contains(strings.ToLower(name), "ssl") {
			return errors.New("the DSN has an SSL parameter that this driver does not know: write tls=true, tls=skip-verify or nothing")
		}
	}
	return nil
}
