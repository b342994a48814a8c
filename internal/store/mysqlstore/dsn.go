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

	"github.com/idalloc/idalloc/internal/store"
)

const dsnForms = "write user:password@tcp(host:3306)/database or mysql://user:password@host:3306/database"

// ErrNoDatabase is for a DSN that names only a server.
var ErrNoDatabase = errors.New("the DSN names no database: write it after the slash, as in user:password@tcp(host:3306)/shop")

var errSeveralHosts = errors.New("the DSN is for several hosts, and idalloc connects to one: give an address that always leads to the primary, " +
	"such as a cluster's writer endpoint, MySQL Router or HAProxy")

var (
	// severalHosts matches the schemes with which Connector/J and MariaDB's connector choose among servers.
	severalHosts = regexp.MustCompile(`(?i)^(jdbc:)?(mysql|mariadb)(\+srv|:(replication|loadbalance|sequential|failover|aurora))`)
	// hostList matches a URL whose host part, after the last @, has a comma.
	hostList    = regexp.MustCompile(`^mysql://([^/?#]*@)?[^@/?#]*,[^@/?#]*(/[^@?]*)?(\?|$)`)
	urlScheme   = regexp.MustCompile(`^([A-Za-z][A-Za-z0-9+:]*)://`)
	mysqlScheme = regexp.MustCompile(`(?i)^(jdbc:)?(mysql|mariadb)$`)
	// The driver's form with mysql:// in front, as migration tools take it.
	driverAddress    = regexp.MustCompile(`@(tcp|unix)\(`)
	slashInParameter = regexp.MustCompile(`/[^/]*\?.*=.*/`)
	percentCode      = regexp.MustCompile(`%[[:xdigit:]]{2}`)
)

// ParseDSN reads the driver's form or a mysql:// URL. Its errors never quote
// the DSN, any part of which may be a misplaced password.
func ParseDSN(dsn string) (*mysql.Config, error) {
	config, err := parseAnyForm(dsn)
	if err != nil {
		return nil, err
	}
	preferTLS(config)
	return config, nil
}

func parseAnyForm(dsn string) (*mysql.Config, error) {
	dsn = strings.TrimSpace(dsn)
	if dsn == "" {
		return nil, errors.New("the DSN is empty: " + dsnForms)
	}
	if store.IsSQLiteDSN(dsn) {
		return nil, errors.New(`the DSN is SQLite's, which package allocator does not link: import "github.com/idalloc/idalloc/allocator/sqlite" and call sqlite.Open(ctx, dsn)`)
	}
	if scheme := urlScheme.FindStringSubmatch(dsn); scheme != nil {
		if severalHosts.MatchString(scheme[1]) {
			return nil, errSeveralHosts
		}
		if !mysqlScheme.MatchString(scheme[1]) {
			return nil, errors.New("the DSN is a URL of another kind than mysql://: " + dsnForms)
		}
		if dsn = dsn[len(scheme[0]):]; !driverAddress.MatchString(dsn) {
			return parseURL("mysql://" + dsn)
		}
	}
	return parseDriverForm(dsn)
}

func parseDriverForm(dsn string) (*mysql.Config, error) {
	// The driver takes the last slash for the one before the database, since a password may hold any character.
	database := strings.LastIndexByte(dsn, '/') + 1
	name, query, _ := strings.Cut(dsn[database:], "?")
	own, rest := splitParameters(query)
	config, err := parseByDriver(dsn[:database] + name + "?" + strings.Join(rest, "&"))
	switch {
	case errors.Is(err, errStrict):
		return nil, err
	case err != nil && slashInParameter.MatchString(dsn):
		return nil, errors.New("cannot read the DSN: in the driver's form, write a / in a parameter as %2F")
	case err != nil:
		return nil, errors.New("cannot read the DSN: " + dsnForms)
	case strings.ContainsAny(config.Net, ":.") || strings.Contains(config.DBName, "@"):
		return nil, errors.New("the DSN lacks tcp(...) around its address, or the database after it: " + dsnForms)
	case isTCP(config) && strings.Contains(config.Addr, ","):
		return nil, errSeveralHosts
	}
	return config, applyParameters(config, own)
}

var errStrict = errors.New("the driver no longer takes the DSN's parameter strict: leave it out")

// parseByDriver stops the panic with which the driver answers that parameter.
func parseByDriver(dsn string) (config *mysql.Config, err error) {
	defer func() {
		if recover() != nil {
			err = errStrict
		}
	}()
	return mysql.ParseDSN(dsn)
}

func parseURL(dsn string) (*mysql.Config, error) {
	if hostList.MatchString(dsn) {
		return nil, errSeveralHosts
	}
	unreadable := errors.New("cannot read the DSN as a URL: percent-encode / ? # @ and % in its password, or " + dsnForms)
	parsed, err := url.Parse(dsn)
	if err != nil || strings.Contains(parsed.Path+parsed.RawQuery+parsed.Fragment, "@") {
		return nil, unreadable
	}
	own, rest := splitParameters(parsed.RawQuery)
	if parsed.Fragment != "" && (len(own) > 0 || strings.Contains(parsed.Fragment, "=")) {
		return nil, errors.New("a # cuts off the end of the DSN's parameters: write it as %23")
	}
	// What cannot be read is none of the parameters that idalloc heeds.
	others, _ := url.ParseQuery(strings.Join(rest, "&"))
	config, err := parseByDriver(fmt.Sprintf("tcp(%s)/?%s", net.JoinHostPort(parsed.Hostname(), cmp.Or(parsed.Port(), "3306")), others.Encode()))
	if err != nil {
		return nil, errors.New("cannot read the DSN's parameters: use those of go-sql-driver/mysql, such as tls=true")
	}
	config.User, config.DBName = parsed.User.Username(), strings.TrimPrefix(parsed.Path, "/")
	config.Passwd, _ = parsed.User.Password()
	if encodedLogin.MatchString(dsn) {
		config.ConnectionAttributes = strings.TrimPrefix(config.ConnectionAttributes+","+decodedLogin, ",")
	}
	if err := applyParameters(config, own); err != nil {
		return nil, err
	}
	if parsed.Hostname() == "" && config.Net != "unix" {
		return nil, unreadable
	}
	return config, nil
}

// encodedLogin finds a percent sign in a URL's login, or in its parameter password.
var encodedLogin = regexp.MustCompile(`%.*@|(?i:password)=[^&]*%`)

// decodedLogin marks a config whose login came from a URL with percent codes.
// It is a connection attribute, since the driver's config has no other place for a note.
const decodedLogin = "idalloc_dsn:encoded_url"

// encodingHint returns an addition to the remedy for a refused login, if the way in which the password was written may be the cause.
func encodingHint(config *mysql.Config) string {
	switch {
	case strings.TrimSpace(config.Passwd) != config.Passwd:
		return "; the password starts or ends with white space, which counts as part of it: in cmd.exe, write no space before the > of echo"
	case len(config.Passwd) > 1 && strings.Trim(config.Passwd, `"'`) == config.Passwd[1:len(config.Passwd)-1]:
		return "; the password has quotes around it, which count as part of it"
	case strings.Contains(config.ConnectionAttributes, decodedLogin):
		return "; a URL's password is percent-decoded, so encode a % that belongs to it as %25"
	case percentCode.MatchString(config.Passwd):
		return "; only a mysql:// URL is percent-decoded, so do not encode the password anywhere else"
	}
	return ""
}
