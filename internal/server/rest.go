package server

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"

	"github.com/idalloc/idalloc/allocator"
	"github.com/idalloc/idalloc/internal/idtext"
	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/snowflake"
)

const (
	maxBatch = 100_000
	// idsInFlight bounds the memory of all batches together, at 8 bytes an ID.
	idsInFlight = 64 * maxBatch
	idsPerWrite = 2048
)

func (s *Server) sequence(r *http.Request, name string) (*allocator.Sequence, error) {
	if err := sequence.ValidateName(name); err != nil {
		return nil, badRequest(err)
	}
	return s.sequences.open(r.Context(), name)
}

func (s *Server) next(w http.ResponseWriter, r *http.Request) error {
	sequence, err := s.sequence(r, r.PathValue("name"))
	if err != nil {
		return err
	}
	id, err := sequence.Next(r.Context())
	if err != nil {
		return err
	}
	replyID(w, id)
	return nil
}

func replyID(w http.ResponseWriter, id int64) {
	reply(w, typeJSON, append(strconv.AppendInt([]byte(`{"id":"`), id, 10), "\"}\n"...))
}

func (s *Server) batch(w http.ResponseWriter, r *http.Request) error {
	p := parameters{form: r.Form}
	p.required("count", "1000")
	count := p.number("count", 0)
	if count < 1 || count > maxBatch {
		p.note(fmt.Errorf("count is %d: ask for 1 to %d IDs", count, maxBatch))
	}
	if p.err != nil {
		return p.err
	}
	sequence, err := s.sequence(r, r.PathValue("name"))
	if err != nil {
		return err
	}
	if err := s.batches.Acquire(r.Context(), count); err != nil {
		return err
	}
	defer s.batches.Release(count)
	ids := make([]int64, count)
	if err := sequence.Fill(r.Context(), ids); err != nil {
		return err
	}
	replyIDs(w, ids)
	return nil
}

func replyIDs(w http.ResponseWriter, ids []int64) {
	text, separator := []byte(`{"ids":["`), ""
	for chunk := range slices.Chunk(ids, idsPerWrite) {
		for _, id := range chunk {
			text, separator = strconv.AppendInt(append(text, separator...), id, 10), `","`
		}
		reply(w, typeJSON, text)
		text = text[:0]
	}
	reply(w, typeJSON, []byte("\"]}\n"))
}

func decode(w http.ResponseWriter, r *http.Request) error {
	p := parameters{form: r.Form}
	text := p.required("id", "893353197568077825")
	var layout *snowflake.Layout
	if name := p.text("layout"); name != "" {
		var err error
		layout, err = snowflake.ParseLayout(name)
		p.note(err)
	}
	zone, err := idtext.ParseZone(restorePlus(r.Form.Get("tz")))
	if p.note(err); p.err != nil {
		return p.err
	}
	decoded, err := idtext.Decode(text, layout)
	if err != nil {
		return badRequest(err)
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
		return badRequest(err)
	}
	replyID(w, id)
	return nil
}

var spaceForPlus = regexp.MustCompile(`(^|^UTC|^GMT|:\d\d|:\d\d\.\d+) (\d\d?(:?\d\d)?)$`)

// restorePlus mends an offset such as +08:00, whose plus a query turns into a space.
func restorePlus(text string) string { return spaceForPlus.ReplaceAllString(text, "$1+$2") }
