package server

import (
	"cmp"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/idalloc/idalloc/internal/server/service"
)

// inBanner is how many sequences the banner names.
const inBanner = 3

var (
	//go:embed status.html signin.html
	pageFiles embed.FS
	//go:embed status.css
	statusCSS string
	//go:embed status.js
	statusJS string

	pages = template.Must(template.New("").Funcs(template.FuncMap{
		"css":     func() template.CSS { return template.CSS(statusCSS) },
		"js":      func() template.JS { return template.JS(statusJS) },
		"count":   humanize.Comma,
		"rate":    func(n float64) string { return humanize.FormatFloat("#,###.#", n) },
		"percent": percent,
		"moment":  func(t time.Time) string { return t.UTC().Format("2006-01-02 15:04:05 UTC") },
		"span":    span,
		"prose":   prose,
		"level":   func(c service.Condition) string { return levelOf[c] },
	}).ParseFS(pageFiles, "*.html"))

	pagePolicy = fmt.Sprintf("default-src 'none'; style-src %s; script-src %s; connect-src 'self'; img-src data:; form-action 'self'; frame-ancestors 'none'",
		sourceHash(statusCSS), sourceHash(statusJS))
)

func sourceHash(source string) string {
	sum := sha256.Sum256([]byte(source))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

// The levels of status.css, which give the colours.
const (
	levelOK      = "ok"
	levelWarning = "warning"
	levelError   = "error"
)

var levelOf = map[service.Condition]string{service.Working: levelOK, service.Dropped: "note", service.NearlyFull: levelWarning, service.Failing: levelError}

// A banner is what the page says first.
type banner struct {
	// Title is for the browser's tab.
	Level, Title, Headline string
	Sequences              []*service.SequenceStatus
	// More counts those that the headline counts, beyond Sequences.
	More int64
	// AlsoNoLease says that the lease is not ready, where the headline tells of something else.
	AlsoNoLease bool
}

func bannerOf(o service.Overview) banner {
	var failing int
	for _, one := range o.Attention {
		if one.Condition == service.Failing {
			failing++
		}
	}
	b := banner{Level: levelOK, Title: string(o.Health), Headline: "The database is up."}
	switch {
	case o.Health == service.HealthUnavailable:
		b.Level, b.Headline = levelError, "The database is down, and there is no fallback. Only buffered numbers are left."
	case o.Health == service.HealthFallback:
		b.Level, b.Headline = levelError, "The database is down. Serving buffered numbers, then fallback IDs."
	case failing > 0:
		b.Level, b.Title = levelError, "failing"
		b.Headline = "The database is up, but " + sequencesAre(failing) + " failing."
	case len(o.Attention) > 0:
		b.Level, b.Title = levelWarning, "nearly full"
		b.Headline = "The database is up, but " + sequencesAre(len(o.Attention)) + " nearly full."
	case !o.Lease.Ready:
		b.Level, b.Title = levelWarning, "no lease"
		b.Headline = "The database is up, but the lease is not ready, so an outage would have no fallback."
	}
	// The banner lists those that its headline counts. Failing ones come first.
	counted := cmp.Or(failing, len(o.Attention))
	if o.Database.Up {
		b.AlsoNoLease = counted > 0 && !o.Lease.Ready
	} else if counted = failing; failing > 0 {
		b.Headline += " Meanwhile " + sequencesAre(failing) + " failing."
	}
	b.Sequences = o.Attention[:min(counted, inBanner)]
	b.More = int64(counted - len(b.Sequences))
	return b
}

func sequencesAre(n int) string {
	switch {
	case n == 1:
		return "1 sequence is"
	case n >= service.Listed: // only the fullest were read
		return "at least " + humanize.Comma(int64(n)) + " sequences are"
	}
	return humanize.Comma(int64(n)) + " sequences are"
}

type statusView struct {
	service.Overview
	Banner banner
	Filter string
}

func (s *Server) statusPage(w http.ResponseWriter, r *http.Request) error {
	filter := strings.TrimSpace(r.Form.Get("name"))
	overview := s.service.Overview(r.Context(), tokenOf(r), filter)
	replyPage(w, http.StatusOK, "status.html", statusView{overview, bannerOf(overview), filter})
	return nil
}

// isRefresh reports whether an open status page has sent the request. A challenge to that
// would bring up the browser's dialog every few seconds, so the page asks for a sign-in itself.
func isRefresh(r *http.Request) bool { return r.Header.Get("X-Requested-With") == "status-page" }

// failAsSignIn is what a browser shows once its user has cancelled the sign-in.
func failAsSignIn(w http.ResponseWriter, status int, _ service.Failure) {
	replyPage(w, status, "signin.html", statusView{})
}

func replyPage(w http.ResponseWriter, status int, name string, view statusView) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", pagePolicy)
	w.WriteHeader(status)
	// The template is fixed, so this fails only when the client has gone.
	_ = pages.ExecuteTemplate(w, name, view)
}

// command matches one that a message has in backticks. A backtick may also be part of a sequence's name.
var command = regexp.MustCompile("`((?:idalloc|mysqladmin) (?:'[^']*'|\\\\'|[^`'])*)`")

// prose escapes a message, and sets its commands as code.
func prose(message string) template.HTML {
	var html strings.Builder
	done := 0
	for _, at := range command.FindAllStringSubmatchIndex(message, -1) {
		fmt.Fprintf(&html, "%s<code>%s</code>", template.HTMLEscapeString(message[done:at[0]]), template.HTMLEscapeString(message[at[2]:at[3]]))
		done = at[1]
	}
	return template.HTML(html.String() + template.HTMLEscapeString(message[done:]))
}

// percent keeps 100% for a range that is used up.
func percent(part float64) string {
	if part < 1 {
		part = min(part, 0.999)
	}
	return fmt.Sprintf("%.1f%%", 100*part)
}

func span(d time.Duration) string {
	switch {
	case d < 2*time.Minute:
		return fmt.Sprintf("%.1f s", d.Seconds())
	case d < 3*time.Hour:
		return fmt.Sprintf("%.0f min", d.Minutes())
	case d < 72*time.Hour:
		return fmt.Sprintf("%.0f h", d.Hours())
	}
	return fmt.Sprintf("%.0f days", d.Hours()/24)
}
