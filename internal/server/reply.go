package server

import (
	"encoding/json"
	"net/http"
	"slices"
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

// idsPerWrite keeps the text of a large batch out of memory.
const idsPerWrite = 2048

// replyIDs writes prefix, the IDs with separator between them, and suffix.
func replyIDs(w http.ResponseWriter, contentType []string, parts [][]int64, prefix, separator, suffix string) {
	var text []byte
	for _, part := range parts {
		for chunk := range slices.Chunk(part, idsPerWrite) {
			for _, id := range chunk {
				text, prefix = strconv.AppendInt(append(text, prefix...), id, 10), separator
			}
			reply(w, contentType, text)
			text = text[:0]
		}
	}
	reply(w, contentType, []byte(suffix))
}
