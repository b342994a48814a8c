package server

import (
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/idalloc/idalloc/internal/idtext"
	"github.com/idalloc/idalloc/internal/server/service"
)

// checkParameters refuses what a route would otherwise ignore, such as a count
// on the route for one ID.
func checkParameters(form url.Values, allowed []string) error {
	for name, values := range form {
		switch {
		case len(allowed) == 0:
			return service.BadRequest(fmt.Errorf("unknown parameter %s: this route takes none; for several IDs use batch?count=N", idtext.Quote(name)))
		case !slices.Contains(allowed, name):
			return service.BadRequest(fmt.Errorf("unknown parameter %s: this route takes %s", idtext.Quote(name), strings.Join(allowed, ", ")))
		case len(values) > 1:
			return service.BadRequest(fmt.Errorf("%s is given %d times: give it once", name, len(values)))
		}
	}
	return nil
}

// parameters reads a request's values and keeps the first error.
type parameters struct {
	form url.Values
	err  error
}

func (p *parameters) note(err error) {
	if p.err == nil && err != nil {
		p.err = service.BadRequest(err)
	}
}

func (p *parameters) text(name string) string { return strings.TrimSpace(p.form.Get(name)) }

func (p *parameters) required(name, example string) string {
	if p.text(name) == "" {
		p.note(fmt.Errorf("%s is missing: add it, as in ?%s=%s", name, name, example))
	}
	return p.text(name)
}

// optional returns nil for a number that is absent.
func (p *parameters) optional(name string) *int64 {
	if p.text(name) == "" {
		return nil
	}
	value, err := strconv.ParseInt(p.text(name), 10, 64)
	if err != nil {
		p.note(fmt.Errorf("%s is %s: give a whole number, in digits alone", name, idtext.Quote(p.text(name))))
	}
	return &value
}

func (p *parameters) number(name string, absent int64) int64 {
	if value := p.optional(name); value != nil {
		return *value
	}
	return absent
}
