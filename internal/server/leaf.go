package server

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/idalloc/idalloc/internal/idtext"
	"github.com/idalloc/idalloc/snowflake"
)

const leafSegmentPath = "/api/segment/get/"

func (s *Server) leafSegment(w http.ResponseWriter, r *http.Request) error {
	id, err := s.service.Next(r.Context(), r.PathValue("key"))
	return replyAsLeaf(w, r, id, err)
}

// leafSnowflake ignores its key, as Leaf does.
func (s *Server) leafSnowflake(w http.ResponseWriter, r *http.Request) error {
	id, err := s.ids.Snowflake(r.Context(), snowflake.Leaf)
	return replyAsLeaf(w, r, id, err)
}

// replyAsLeaf writes id, or returns err with the one status that Leaf's clients know.
func replyAsLeaf(w http.ResponseWriter, r *http.Request, id int64, err error) error {
	if err != nil {
		return statusError{http.StatusInternalServerError, err}
	}
	// Java clients pick the way to read a number by the content type.
	contentType := typePlain
	if accept := r.Header["Accept"]; len(accept) > 0 && strings.HasPrefix(accept[0], typeJSON[0]) {
		contentType = typeJSON
	}
	reply(w, contentType, strconv.AppendInt(make([]byte, 0, 20), id, 10))
	return nil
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
