package server

import (
	"cmp"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"net/http"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/idalloc/idalloc/allocator"
	"github.com/idalloc/idalloc/internal/sequence"
)

const sequencesShown = 200

var (
	//go:embed status.html
	statusHTML string
	//go:embed status.css
	statusCSS string
	//go:embed status.js
	statusJS string

	statusTemplate = template.Must(template.New("status").Funcs(template.FuncMap{
		"count":   func(n int64) string { return message.NewPrinter(language.English).Sprint(n) },
		"rate":    func(n float64) string { return message.NewPrinter(language.English).Sprintf("%.1f", n) },
		"percent": func(part float64) string { return fmt.Sprintf("%.1f%%", 100*part) },
		"moment":  func(t time.Time) string { return t.UTC().Format("2006-01-02 15:04:05 UTC") },
		"span":    span,
		"trouble": trouble,
	}).Parse(statusHTML))

	statusPolicy = fmt.Sprintf("default-src 'none'; style-src %s; script-src %s; connect-src 'self'; img-src data:; form-action 'self'; frame-ancestors 'none'",
		sourceHash(statusCSS), sourceHash(statusJS))
)

func sourceHash(source string) string {
	sum := sha256.Sum256([]byte(source))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

type statusView struct {
	allocator.Stats
	State, Filter string
	// Shown is the first of the Matching sequences.
	Shown    []allocator.SequenceStats
	Matching int64
	Latest   []allocator.Outage
	CSS      template.CSS
	JS       template.JS
}

func (s *Server) statusPage(w http.ResponseWriter, r *http.Request) error {
	stats := s.service.Stats()
	view := statusView{
		Stats: stats, State: string(s.service.Health()), Filter: strings.TrimSpace(r.Form.Get("name")),
		Latest: slices.Clone(stats.RecentOutages), CSS: template.CSS(statusCSS), JS: template.JS(statusJS),
	}
	slices.Reverse(view.Latest)
	view.Shown, view.Matching = mostTelling(stats.Sequences, view.Filter)
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", statusPolicy)
	// The template is fixed, so this fails only when the client has gone.
	_ = statusTemplate.Execute(w, view)
	return nil
}

// mostTelling puts sequences in trouble first, then the busiest.
func mostTelling(all []allocator.SequenceStats, filter string) (shown []allocator.SequenceStats, matching int64) {
	filter = sequence.FoldName(filter)
	var found []*allocator.SequenceStats
	for i := range all {
		if strings.Contains(sequence.FoldName(all[i].Name), filter) {
			found = append(found, &all[i])
		}
	}
	slices.SortStableFunc(found, func(a, b *allocator.SequenceStats) int {
		return cmp.Or(cmp.Compare(len(trouble(*b)), len(trouble(*a))), cmp.Compare(b.Numbers+b.FallbackIDs, a.Numbers+a.FallbackIDs))
	})
	for _, sequence := range found[:min(len(found), sequencesShown)] {
		shown = append(shown, *sequence)
	}
	return shown, int64(len(found))
}

func trouble(sequence allocator.SequenceStats) string {
	if sequence.Cause == "" && sequence.Used >= 1 {
		return "All its numbers are reserved."
	}
	return sequence.Cause
}

func span(d time.Duration) string {
	switch {
	case d < time.Minute:
		return fmt.Sprintf("%.1f s", d.Seconds())
	case d < 3*time.Hour:
		return fmt.Sprintf("%.0f min", d.Minutes())
	case d < 72*time.Hour:
		return fmt.Sprintf("%.0f h", d.Hours())
	}
	return fmt.Sprintf("%.0f days", d.Hours()/24)
}
