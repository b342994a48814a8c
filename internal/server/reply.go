package server

import (
	"encoding/json"
	"iter"
	"net/http"
	"strconv"
)

// reply ignores a failed write: the client has gone, and its IDs are a gap.
func reply(w http.ResponseWriter, contentType []string, body []byte) {
	w.Header()["Content-Type"] = contentType
	_, _ = w.Write(body)
}

func replyJSON[T any](w http.ResponseWriter, status int, body T) {
	w.Header()["Content-Type"] = typeJSON
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}

// replyIDs writes prefix, the IDs with separator between them, and suffix. It
// writes each part by itself, which keeps the text of a large batch out of memory.
func replyIDs(w http.ResponseWriter, contentType []string, parts iter.Seq[[]int64], prefix, separator, suffix string) {
	var text []byte
	for part := range parts {
		for _, id := range part {
			text, prefix = strconv.AppendInt(append(text, prefix...), id, 10), separator
		}
		reply(w, contentType, text)
		text = text[:0]
	}
	reply(w, contentType, []byte(suffix))
}
