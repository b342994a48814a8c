package httpstore

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/idalloc/idalloc/internal/sequence"
	"github.com/idalloc/idalloc/internal/store"
)

// maxReply holds the names of a million sequences.
const maxReply = 128 << 20

var errWrongToken = errors.New("wants a token, and this one is missing or wrong: put the server's in the config's Token")

// post makes a call on one server.
func post[Request, Reply any](ctx context.Context, s *Store, to *server, call Call[Request, Reply], request Request) (none Reply, _ error) {
	body, err := json.Marshal(request)
	if err != nil {
		return none, err
	}
	out, err := http.NewRequestWithContext(ctx, http.MethodPost, to.url+call.Path, bytes.NewReader(body))
	if err != nil {
		return none, err
	}
	out.Header.Set("Content-Type", "application/json")
	// This sends nothing. It lets the transport repeat a call that met a closing connection.
	out.Header["Idempotency-Key"] = nil
	if s.token != "" {
		out.Header.Set("Authorization", "Bearer "+s.token)
	}
	response, err := s.client.Do(out)
	if err != nil {
		return none, unreachable(to, errors.Unwrap(err))
	}
	defer response.Body.Close()
	if body, err = io.ReadAll(io.LimitReader(response.Body, maxReply)); err != nil {
		return none, unreachable(to, err)
	}
	if response.StatusCode != http.StatusOK {
		return none, failed(to, response, body)
	}
	var reply Reply
	if json.Unmarshal(body, &reply) != nil {
		return none, notAServer(to, "something other than the JSON expected")
	}
	return reply, nil
}

func unreachable(server *server, cause error) error {
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](cause)
	switch {
	case untrusted:
		return &store.SetupError{Err: fmt.Errorf("%s: %w: put its CA in the config's TLS, and use a host name that its certificate has", server.url, cause)}
	case errors.Is(cause, http.ErrSchemeMismatch):
		return &store.SetupError{Err: fmt.Errorf("%s: %w: write http://, or give the server --tls-cert", server.url, cause)}
	}
	return fmt.Errorf("cannot reach %s (%w): check that `idalloc serve` runs there", server.url, cause)
}

func notAServer(server *server, answer string) error {
	return &store.SetupError{Err: fmt.Errorf("%s answered %s: check that this is the URL of `idalloc serve`, with the right scheme", server.url, answer)}
}

var answers = map[string]error{CodeNotFound: store.ErrNotFound, CodeInvalid: sequence.ErrInvalid, CodeOtherServer: store.ErrOtherServer}

func failed(server *server, response *http.Response, body []byte) error {
	status := response.StatusCode
	passing := status >= http.StatusInternalServerError || status == http.StatusRequestTimeout || status == http.StatusTooManyRequests
	var failure Failure
	if json.Unmarshal(body, &failure) != nil || failure.Code == "" {
		if passing {
			return fmt.Errorf("%s answered %s", server.url, response.Status)
		}
		return notAServer(server, response.Status)
	}
	if kind := answers[failure.Code]; kind != nil {
		return store.Mark(errors.New(failure.Message), kind)
	}
	if failure.Code == CodeUnauthorized {
		return &store.SetupError{Err: fmt.Errorf("%s %w", server.url, errWrongToken)}
	}
	err := fmt.Errorf("%s: %s", server.url, failure.Message)
	switch {
	case failure.Code == CodeBusy:
		return store.Mark(err, store.ErrLocked)
	case passing && failure.Code != CodeSetup:
		return err
	}
	return &store.SetupError{Err: err}
}
