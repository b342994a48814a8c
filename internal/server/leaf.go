package server

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/idalloc/idalloc/allocator"
	"github.com/idalloc/idalloc/internal/idtext"
	"github.com/idalloc/idalloc/snowflake"
)

const leafSegmentPath = "/api/segment/get/"

// asLeaf gives a failure the one status that Leaf's clients know.
func asLeaf(err error) error {
	if err == nil || errors.Is(err, context.Canceled) {
		return err
	}
	f := classify(err)
	f.status = http.StatusInternalServerError
	return f
}

func (s *Server) leafSegment(w http.ResponseWriter, r *http.Request) error {
	sequence, err := s.sequence(r, r.PathValue("key"))
	if err == nil {
		err = leafNext(w, r, sequence)
	}
	return asLeaf(err)
}

func leafNext(w http.ResponseWriter, r *http.Request, sequence *allocator.Sequence) error {
	id, err := sequence.Next(r.Context())
	if err == nil {
		replyAsLeaf(w, r, id)
	}
	return err
}

// leafSnowflake ignores its key, as Leaf does.
func (s *Server) leafSnowflake(w http.ResponseWriter, r *http.Request) error {
	id, err := s.ids.Snowflake(r.Context(), snowflake.Leaf)
	if err == nil {
		replyAsLeaf(w, r, id)
	}
	return asLeaf(err)
}

// replyAsLeaf calls the digits JSON for a client that wants that first: Java
// clients pick the way to read a number by the content type.
func replyAsLeaf(w http.ResponseWriter, r *http.Request, id int64) {
	contentType := typePlain
	if accept := r.Header["Accept"]; len(accept) > 0 && strings.HasPrefix(accept[0], typeJSON[0]) {
		contentType = typeJSON
	}
	reply(w, contentType, strconv.AppendInt(make([]byte, 0, 20), id, 10))
}

type leafParts struct {
	Timestamp  string `json:"timestamp,omitempty"`
	WorkerID   string `json:"workerId,omitempty"`
	SequenceID string `json:"sequenceId,omitempty"`
	ErrorMsg   string `json:"errorMsg,omitempty"`
}

// leafDecode answers 200 and errorMsg for what is no ID, as Leaf does.
func (s *Server) leafDecode(w http.ResponseWriter, r *http.Request) error {
	p := parameters{form: r.Form}
	text := p.required("snowflakeId", "1256557484213448722")
	if p.err != nil {
		return p.err
	}
	id, err := idtext.ParseID(text)
	var parts snowflake.Parts
	if err == nil {
		parts, err = snowflake.Leaf.Decode(id)
	}
	if err != nil {
		replyJSON(w, http.StatusOK, leafParts{ErrorMsg: err.Error()})
		return nil
	}
	replyJSON(w, http.StatusOK, leafParts{
		Timestamp: fmt.Sprintf("%d(%s)", parts.Time.UnixMilli(), parts.Time.In(s.zone).Format("2006-01-02 15:04:05.000")),
		WorkerID:  strconv.FormatInt(parts.Worker, 10), SequenceID: strconv.FormatInt(parts.Sequence, 10),
	})
	return nil
}
