package server

import (
	"crypto/subtle"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	"github.com/idalloc/idalloc/internal/idtext"
	"github.com/idalloc/idalloc/internal/server/service"
	"github.com/idalloc/idalloc/internal/store/httpstore"
)

const codeUnauthorized service.Code = httpstore.CodeUnauthorized

var errSignIn = httpError(http.StatusUnauthorized, codeUnauthorized, "sign in with any user, and the token as the password")

// access decides who may ask.
type access struct {
	token  []byte
	noAuth bool
}

func (a access) check(w http.ResponseWriter, r *http.Request) error {
	switch {
	case r.URL.Path == healthPath:
	case len(a.token) == 0 && !a.noAuth && !isLocalHost(r.Host):
		// A web page can point its own name at 127.0.0.1, but cannot hide that name.
		return httpError(http.StatusForbidden, "forbidden", fmt.Sprintf(
			"this server has no token, so it answers to localhost and not to %s: start it with --token-file or --no-auth", idtext.Quote(r.Host)))
	case len(a.token) == 0 || a.accepts(headerToken(r)):
	case strings.HasPrefix(r.URL.Path, tinyidPath): // these check the token once they have read their parameters
	case r.URL.Path == "/":
		w.Header().Set("WWW-Authenticate", `Basic realm="idalloc: any user, and the token as the password"`)
		return errSignIn
	default:
		w.Header().Set("WWW-Authenticate", `Bearer realm="idalloc"`)
		return httpError(http.StatusUnauthorized, codeUnauthorized, "the token is missing or wrong: send the server's, as in Authorization: Bearer TOKEN")
	}
	return nil
}

// accepts is true of any token if the server has none.
func (a access) accepts(given string) bool {
	return len(a.token) == 0 || subtle.ConstantTimeCompare([]byte(given), a.token) == 1
}

// headerToken takes a password for the status page alone. A browser sends that
// unasked, even when another site makes the request.
func headerToken(r *http.Request) string {
	scheme, given, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		if r.URL.Path != "/" {
			return ""
		}
		_, given, _ = r.BasicAuth()
	}
	return strings.TrimSpace(given)
}

// isLocalHost takes any address too: only a name can be pointed elsewhere.
func isLocalHost(hostAndPort string) bool {
	host := (&url.URL{Host: hostAndPort}).Hostname()
	if host == "" || host == "127.0.0.1" || strings.EqualFold(host, "localhost") {
		return true
	}
	_, err := netip.ParseAddr(host)
	return err == nil
}
