package server

import (
	"fmt"
	"iter"
	"math"
	"net/http"

	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/server/service"
	"github.com/idalloc/idalloc/internal/server/tokens"
)

// tinyidPath starts the only routes that take the token as a parameter.
const tinyidPath = "/tinyid/id/"

// The codes in tinyid's JSON.
const (
	tinyidOK         = 200
	tinyidWrongToken = 5
	tinyidFailed     = 6
)

var errTinyidToken = service.Failure{Code: tokens.CodeUnauthorized, Message: "the token is missing or wrong: set tinyid.token to this server's token"}

type tinyidReply struct {
	Data    *tinyidSegment `json:"data"`
	Code    int            `json:"code"`
	Message string         `json:"message"`
}

// failAsTinyid answers 200, as tinyid does for every failure.
func failAsTinyid(w http.ResponseWriter, _ int, failure service.Failure) {
	code := tinyidFailed
	if failure.Code == tokens.CodeUnauthorized || failure.Code == tokens.CodeForbidden {
		code = tinyidWrongToken
	}
	replyJSON(w, http.StatusOK, tinyidReply{Code: code, Message: failure.Message})
}

// failAsTinyidSimple sends no body, since the client would read any as numbers.
func failAsTinyidSimple(w http.ResponseWriter, _ int, _ service.Failure) { reply(w, typePlain, nil) }

// tinyidRoute passes handle the sequence's name.
func tinyidRoute(name string, fail failureWriter, handle func(http.ResponseWriter, *http.Request, string) error) route {
	return route{path: tinyidPath + name, methods: getOrPost, right: tokens.Draw, tokenInForm: true, fail: fail, handle: func(w http.ResponseWriter, r *http.Request) error {
		p := parameters{form: r.Form}
		bizType := p.required("bizType", "orders")
		if p.err != nil {
			return p.err
		}
		if err := tokenOf(r).CheckName(bizType); err != nil {
			return err
		}
		return handle(w, r, bizType)
	}}
}

func (s *Server) tinyidNext(w http.ResponseWriter, r *http.Request, name string) error {
	return s.tinyidBatch(r, name, func(parts iter.Seq[[]int64]) {
		replyIDs(w, typeJSON, parts, `{"data":[`, ",", fmt.Sprintf(`],"code":%d,"message":""}`+"\n", tinyidOK))
	})
}

func (s *Server) tinyidNextSimple(w http.ResponseWriter, r *http.Request, name string) error {
	return s.tinyidBatch(r, name, func(parts iter.Seq[[]int64]) { replyIDs(w, typePlain, parts, "", ",", "") })
}

// tinyidBatch cuts a batch that is too large down to the limit, as tinyid does.
func (s *Server) tinyidBatch(r *http.Request, name string, deliver func(iter.Seq[[]int64])) error {
	p := parameters{form: r.Form}
	count := p.number("batchSize", 1)
	if p.err != nil {
		return p.err
	}
	return s.service.Batch(r.Context(), name, min(count, service.MaxBatch, tokenOf(r).MaxRange), deliver)
}

// A tinyidSegment stands for the numbers above CurrentID, up to MaxID, that leave
// Remainder when divided by Delta. At LoadingID the client asks for the next one.
type tinyidSegment struct {
	MaxID     int64 `json:"maxId"`
	LoadingID int64 `json:"loadingId"`
	CurrentID int64 `json:"currentId"`
	Delta     int64 `json:"delta"`
	Remainder int64 `json:"remainder"`
}

func (s *Server) tinyidSegment(w http.ResponseWriter, r *http.Request, name string) error {
	segment, err := s.reserveForTinyid(r, name)
	if err == nil {
		replyJSON(w, http.StatusOK, tinyidReply{Data: &segment, Code: tinyidOK})
	}
	return err
}

func (s *Server) tinyidSegmentSimple(w http.ResponseWriter, r *http.Request, name string) error {
	segment, err := s.reserveForTinyid(r, name)
	if err == nil {
		reply(w, typePlain, fmt.Appendf(nil, "%d,%d,%d,%d,%d", segment.CurrentID, segment.LoadingID, segment.MaxID, segment.Delta, segment.Remainder))
	}
	return err
}

func (s *Server) reserveForTinyid(r *http.Request, name string) (tinyidSegment, error) {
	taken, err := s.service.Segment(r.Context(), name, func(row sequence.Row) error {
		if err := tokenOf(r).CheckCount(row.Step); err != nil {
			return err
		}
		return suitsTinyid(row)
	})
	if err != nil {
		return tinyidSegment{}, err
	}
	// tinyid's own server has the client ask again after a fifth of the segment.
	return tinyidSegment{
		CurrentID: taken.First - 1, LoadingID: taken.First - 1 + taken.Count/5*taken.Increment, MaxID: taken.Last(),
		Delta: taken.Increment, Remainder: taken.First % taken.Increment,
	}, nil
}

// tinyidOverrun is how many increments past a segment's end a client may count.
// Each of its threads adds one before it notices the end.
const tinyidOverrun = 1 << 20

// suitsTinyid refuses a sequence whose next segment the client would miscount,
// and so hand out numbers that are not its own.
func suitsTinyid(row sequence.Row) error {
	var limit string
	switch next, _ := row.Take(row.Step); {
	case row.IncrementBy < 0 || row.IncrementBy > math.MaxInt32:
		limit = "count up, by less than 2^31"
	case next.Count == 0: // exhausted, which the reservation reports
		return nil
	case next.First < 0:
		limit = "count from 0 or above"
	case next.Last() > math.MaxInt64-tinyidOverrun*row.IncrementBy:
		limit = "would overflow this close to 2^63"
	default:
		return nil
	}
	return service.BadRequest(fmt.Errorf("%q has no segments for tinyid's clients, which %s: draw its IDs with nextId", row.Name, limit))
}
