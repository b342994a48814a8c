package server

import (
	"cmp"
	"iter"
	"net/http"
	"regexp"
	"strconv"

	"github.com/idalloc/idalloc/internal/idtext"
	"github.com/idalloc/idalloc/internal/server/service"
	"github.com/idalloc/idalloc/snowflake"
)

func (s *Server) next(w http.ResponseWriter, r *http.Request) error {
	id, err := s.service.Next(r.Context(), r.PathValue("name"))
	if err == nil {
		replyID(w, id)
	}
	return err
}

func replyID(w http.ResponseWriter, id int64) {
	reply(w, typeJSON, append(strconv.AppendInt([]byte(`{"id":"`), id, 10), "\"}\n"...))
}

func countOf(r *http.Request) (int64, error) {
	p := parameters{form: r.Form}
	p.required("count", "1000")
	count := p.number("count", 0)
	if p.err != nil {
		return 0, p.err
	}
	return count, tokenOf(r).CheckCount(count)
}

func (s *Server) batch(w http.ResponseWriter, r *http.Request) error {
	count, err := countOf(r)
	if err != nil {
		return err
	}
	return s.service.Batch(r.Context(), r.PathValue("name"), count, func(parts iter.Seq[[]int64]) {
		replyIDs(w, typeJSON, parts, `{"ids":["`, `","`, "\"]}\n")
	})
}

type rangeReply struct {
	First       int64 `json:"first,string"`
	Last        int64 `json:"last,string"`
	IncrementBy int64 `json:"increment_by,string"`
	Count       int64 `json:"count"`
}

func (s *Server) reserveRange(w http.ResponseWriter, r *http.Request) error {
	count, err := countOf(r)
	if err != nil {
		return err
	}
	taken, err := s.service.Range(r.Context(), r.PathValue("name"), count)
	if err == nil {
		replyJSON(w, http.StatusOK, rangeReply{taken.First, taken.Last(), taken.Increment, taken.Count})
	}
	return err
}

func decode(w http.ResponseWriter, r *http.Request) error {
	p := parameters{form: r.Form}
	text := p.required("id", "893353197568077825")
	decoder, err := idtext.NewDecoder(p.text("layout"))
	p.note(err)
	zone, err := idtext.ParseZone(restorePlus(r.Form.Get("tz")))
	if p.note(err); p.err != nil {
		return p.err
	}
	decoded, err := decoder(text)
	if err != nil {
		return service.BadRequest(err)
	}
	decoded.Parts.Time = decoded.Parts.Time.In(zone)
	reply(w, typeJSON, append(decoded.AppendJSON(nil), '\n'))
	return nil
}

func makeID(w http.ResponseWriter, r *http.Request) error {
	p := parameters{form: r.Form}
	when := restorePlus(p.required("time", "2026-03-01T14:30:00Z"))
	series := idtext.Series{Worker: p.number("worker", 0), Sequence: p.number("sequence", 0)}
	constants := idtext.Constants{Version: p.optional("version"), Type: p.optional("type"), Method: p.optional("method")}
	layout, err := snowflake.ParseLayout(cmp.Or(p.text("layout"), snowflake.Snowflake.Name()))
	p.note(err)
	zone, err := idtext.ParseZone(restorePlus(r.Form.Get("tz")))
	if p.note(err); p.err != nil {
		return p.err
	}
	series.Time, err = idtext.ParseTime(when, zone)
	p.note(err)
	series.Layout, err = constants.Apply(layout)
	if p.note(err); p.err != nil {
		return p.err
	}
	parts := series.At(0)
	parts.Time, parts.Sequence = series.Time, series.Sequence // At would carry a large sequence into the time
	id, err := series.Layout.Make(parts)
	if err != nil {
		return service.BadRequest(err)
	}
	replyID(w, id)
	return nil
}

var spaceForPlus = regexp.MustCompile(`(^|^UTC|^GMT|:\d\d|:\d\d\.\d+) (\d\d?(:?\d\d)?)$`)

// restorePlus mends an offset such as +08:00, whose plus a query turns into a space.
func restorePlus(text string) string { return spaceForPlus.ReplaceAllString(text, "$1+$2") }
