package mysqlstore

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"

	"github.com/go-sql-driver/mysql"
)

// The driver takes any parameter that it does not know for a session variable,
// and the store drops those. That must not happen to one which says where or
// how safely to connect, so such parameters are read here, in the spellings of
// other clients too.
var (
	socketName = regexp.MustCompile(`^(unix|local)?socket(path)?$`)
	loginName  = regexp.MustCompile(`^(user|password|host|port)$`)
	proxyName  = regexp.MustCompile(`^socksproxy`)
	tlsName    = regexp.MustCompile(`tls|ssl|cert|keystore|truststore|securetransport|rejectunauthorized|^(encrypt|secure|ca|cafile)$`)
	// strayTLS is a TLS parameter inside another's value or the database's name, after a wrong separator.
	strayTLS = regexp.MustCompile(`(?i)[;,?& ][\w.-]*(tls|ssl|socket)[\w.-]*=`)

	withoutSeparators = strings.NewReplacer("-", "", "_", "", ".", "", " ", "")
)

// fold gives ssl-mode, ssl_mode and sslMode one spelling.
func fold(word string) string { return withoutSeparators.Replace(strings.ToLower(word)) }

// A parameter has its name folded, and its value as the DSN has it.
type parameter struct{ name, value string }

// splitParameters returns those that [applyParameters] reads, and the rest for the driver.
func splitParameters(query string) (own []parameter, rest []string) {
	for text := range strings.SplitSeq(query, "&") {
		if text == "tls=" { // the driver's way to say nothing of TLS
			continue
		}
		name, value, _ := strings.Cut(text, "=")
		if decoded, err := url.QueryUnescape(name); err == nil {
			name = decoded
		}
		if name = fold(name); socketName.MatchString(name) || loginName.MatchString(name) || proxyName.MatchString(name) ||
			tlsName.MatchString(name) || strayTLS.MatchString(text) {
			own = append(own, parameter{name, value})
		} else {
			rest = append(rest, text)
		}
	}
	return own, rest
}

func applyParameters(config *mysql.Config, parameters []parameter) error {
	errSeparator := errors.New("the DSN's parameters run together: start them with ?, and separate them with &")
	if strayTLS.MatchString(config.DBName) {
		return errSeparator
	}
	var forTLS []parameter
	for _, p := range parameters {
		if strayTLS.MatchString(p.name+"="+p.value) || p.name != "password" && strings.Contains(p.value, ";") {
			return errSeparator
		}
		value, err := url.QueryUnescape(p.value)
		switch {
		case err != nil:
			return errors.New("a parameter of the DSN has a % that starts no percent code: write it as %25")
		case socketName.MatchString(p.name) && value != "":
			config.Net, config.Addr = "unix", value
		case p.name == "user" && (config.User == "" || config.User == value):
			config.User = value
		case p.name == "password" && (config.Passwd == "" || config.Passwd == value):
			config.Passwd = value
		case socketName.MatchString(p.name):
			return errors.New("the DSN's socket is empty: give its path")
		case loginName.MatchString(p.name):
			return fmt.Errorf("the DSN has a parameter %s: give that once, before the database's name", p.name)
		case proxyName.MatchString(p.name):
			return errors.New("the DSN asks for a SOCKS proxy, which idalloc does not use: give the address of a forwarded port or, in Go, set the config's DialFunc")
		default:
			forTLS = append(forTLS, parameter{p.name, value})
		}
	}
	return applyTLS(config, forTLS)
}

// refuseDroppedTLS is for a config that the caller had the driver parse, which
// leaves another client's TLS parameter among the session variables.
func refuseDroppedTLS(config *mysql.Config) error {
	for name := range config.Params {
		if tlsName.MatchString(fold(name)) {
			return errors.New("the config's Params hold a TLS parameter, which the driver does not heed there: set the config's TLS, or give the DSN to Open")
		}
	}
	return nil
}
