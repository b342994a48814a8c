package server

import (
	"context"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	"github.com/idalloc/idalloc/internal/idtext"
	"github.com/idalloc/idalloc/internal/server/service"
	"github.com/idalloc/idalloc/internal/server/tokens"
)

var errSignIn = httpError(http.StatusUnauthorized, tokens.CodeUnauthorized, "sign in with any user, and the token as the password")

// tokenOf returns the token that a request was let in with. It has the route's
// right, and covers the route's name. A public route has none.
func tokenOf(r *http.Request) *tokens.Token {
	token, _ := service.ScopeOf(r.Context()).(*tokens.Token)
	return token
}

func withToken(ctx context.Context, token *tokens.Token) context.Context {
	return service.WithScope(ctx, token)
}

// identify returns the request's token, or the error that asks for one.
func (s *Server) identify(w http.ResponseWriter, r *http.Request, route route) (*tokens.Token, error) {
	if route.tokenInForm {
		// tinyid's client does not escape the token, so a plus arrives as a space. No token has a space.
		if token := s.findToken(strings.ReplaceAll(r.Form.Get("token"), " ", "+")); token != nil {
			return token, nil
		}
	}
	if token := s.findToken(bearer(r)); token != nil {
		return token, nil
	}
	switch {
	case route.tokenInForm:
		return nil, errTinyidToken
	case route.path != "/":
		w.Header().Set("WWW-Authenticate", `Bearer realm="idalloc"`)
		return nil, httpError(http.StatusUnauthorized, tokens.CodeUnauthorized, "the token is missing or wrong: send the server's, as in Authorization: Bearer TOKEN")
	}
	// A password opens the status page alone, since a browser sends it unasked, even when another
	// site makes the request. One without the right gets a 401 too: after a 403 no browser asks again.
	_, password, _ := r.BasicAuth()
	if token := s.findToken(strings.TrimSpace(password)); token != nil && token.CheckRight(route.right) == nil {
		return token, nil
	}
	if !isRefresh(r) {
		w.Header().Set("WWW-Authenticate", `Basic realm="idalloc: any user, and the token as the password"`)
	}
	return nil, errSignIn
}

func (s *Server) findToken(secret string) *tokens.Token {
	return s.tokens().Find(tokens.DigestOf(secret))
}

func bearer(r *http.Request) string {
	scheme, secret, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return strings.TrimSpace(secret)
}

// checkHost keeps web pages from a server that has no token. A page can point its
// own name at 127.0.0.1, but cannot hide that name.
func (s *Server) checkHost(r *http.Request) error {
	if s.noAuth || !s.tokens().IsOpen() || r.URL.Path == healthPath || isLocalHost(r.Host) {
		return nil
	}
	return httpError(http.StatusForbidden, tokens.CodeForbidden, fmt.Sprintf(
		"this server has no token, so it answers to localhost and not to %s: start it with --token-file or --no-auth", idtext.Quote(r.Host)))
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
