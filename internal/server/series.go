package server

import "net/http"

func (s *Server) seriesNext(w http.ResponseWriter, r *http.Request) error {
	numbers, err := s.seriesNumbers(r, 1)
	if err == nil {
		replyJSON(w, http.StatusOK, map[string]string{"number": numbers[0]})
	}
	return err
}

func (s *Server) seriesBatch(w http.ResponseWriter, r *http.Request) error {
	count, err := countOf(r)
	if err != nil {
		return err
	}
	numbers, err := s.seriesNumbers(r, count)
	if err == nil {
		replyJSON(w, http.StatusOK, map[string][]string{"numbers": numbers})
	}
	return err
}

func (s *Server) seriesNumbers(r *http.Request, count int64) ([]string, error) {
	return s.service.SeriesNumbers(r.Context(), r.PathValue("name"), restorePlus(r.Form.Get("at")), count)
}
