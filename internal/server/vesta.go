package server

import (
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/idalloc/idalloc/internal/idtext"
	"github.com/idalloc/idalloc/internal/server/service"
	"github.com/idalloc/idalloc/snowflake"
)

// vestaByREST is the method of an ID that was published over REST.
const vestaByREST = 2

func (s *Server) vestaGenerate(w http.ResponseWriter, r *http.Request) error {
	id, err := s.ids.Snowflake(r.Context(), s.vesta)
	if err == nil {
		reply(w, typeJSON, strconv.AppendInt(nil, id, 10))
	}
	return err
}

type vestaParts struct {
	Machine   int64 `json:"machine"`
	Seq       int64 `json:"seq"`
	Time      int64 `json:"time"` // ticks since the epoch
	GenMethod int64 `json:"genMethod"`
	Type      int64 `json:"type"`
	Version   int64 `json:"version"`
}

func (s *Server) vestaExplain(w http.ResponseWriter, r *http.Request) error {
	p := parameters{form: r.Form}
	id, err := idtext.ParseID(p.required("id", "1138565321850880"))
	if p.note(err); p.err != nil {
		return p.err
	}
	parts, err := s.vesta.Decode(id)
	if err != nil {
		return service.BadRequest(err)
	}
	layout, err := s.vesta.With(snowflake.Type, parts.Type)
	if err != nil {
		return err
	}
	replyJSON(w, http.StatusOK, vestaParts{
		Machine: parts.Worker, Seq: parts.Sequence, Time: int64(parts.Time.Sub(layout.Epoch()) / layout.Tick()),
		GenMethod: parts.Method, Type: parts.Type, Version: parts.Version,
	})
	return nil
}

func (s *Server) vestaTime(w http.ResponseWriter, r *http.Request) error {
	p := parameters{form: r.Form}
	moment := vestaMoment(&p, s.vesta)
	if p.err == nil {
		reply(w, typePlain, []byte(moment.In(s.zone).Format("Mon Jan 02 15:04:05 MST 2006")))
	}
	return p.err
}

// vestaMoment reads the time parameter, which is the raw field.
func vestaMoment(p *parameters, layout *snowflake.Layout) time.Time {
	p.required("time", "12758739")
	ticks := p.number("time", 0)
	if field, _ := layout.Field(snowflake.Time); ticks < 0 || ticks > field.Max() {
		p.note(fmt.Errorf("time %d is out of range: give the field as /expid shows it, 0 to %d", ticks, field.Max()))
	}
	return layout.Epoch().Add(time.Duration(ticks) * layout.Tick())
}

// vestaMake defaults to machine 0, which no lease has, so that an ID made by hand
// meets no generated one.
func (s *Server) vestaMake(w http.ResponseWriter, r *http.Request) error {
	for name := range r.Form {
		if r.Form.Get(name) == "-1" { // vesta's way to leave one out
			r.Form.Del(name)
		}
	}
	p := parameters{form: r.Form}
	p.required("seq", "1")
	ownType, _ := s.vesta.Field(snowflake.Type)
	parts := snowflake.Parts{
		Worker: p.number("machine", 0), Sequence: p.number("seq", 0),
		Method: p.number("genMethod", vestaByREST), Type: p.number("type", ownType.Value), Version: p.number("version", 0),
	}
	layout, err := s.vesta.With(snowflake.Type, parts.Type)
	if p.note(err); p.err != nil {
		return p.err
	}
	parts.Time = vestaMoment(&p, layout)
	id, err := layout.Make(parts)
	if p.note(err); p.err == nil {
		reply(w, typeJSON, strconv.AppendInt(nil, id, 10))
	}
	return p.err
}
