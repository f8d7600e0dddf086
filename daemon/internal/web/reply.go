package web

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/dustin/go-humanize"

	"dissonance/assembly/run"
	"dissonance/configs"
)

// The limits on bodies, after they are unpacked.
const (
	maxBatch   = 16 << 20
	maxRequest = 1 << 20
)

// The media types.
const (
	mediaJSON     = "application/json"
	mediaLines    = "application/x-ndjson"
	mediaProtobuf = "application/x-protobuf"
	mediaMarkdown = "text/markdown"
	mediaStream   = "text/event-stream"
	mediaText     = "text/plain"
)

// A refusal is an error with a status of its own.
type refusal struct {
	status int
	error
}

func refuse(status int, format string, args ...any) error {
	return refusal{status, fmt.Errorf(format, args...)}
}

// statusOf is the one place that turns an error into a status.
func statusOf(err error) int {
	if refused, ok := errors.AsType[refusal](err); ok {
		return refused.status
	}
	if errors.Is(err, run.ErrDecided) || errors.Is(err, run.ErrTextChanged) {
		return http.StatusConflict
	}
	if _, ok := errors.AsType[*configs.InputError](err); ok {
		return http.StatusBadRequest
	}
	return http.StatusInternalServerError
}

// recast gives an input error a more exact status, and leaves any other as it is.
func recast(err error, status int) error {
	if err != nil && statusOf(err) == http.StatusBadRequest {
		return refusal{status, err}
	}
	return err
}

// A failure is the body of every error of the API.
type failure struct {
	Error string `json:"error" jsonschema:"The cause and the next step."`
}

func (s *Server) fail(w http.ResponseWriter, r *http.Request, err error) {
	status := s.report(r, err)
	if r.URL.Path == tracesPath {
		failExport(w, r, status, err)
		return
	}
	_ = reply(w, status, failure{err.Error()}) // it always has a JSON form
}

// report logs an error that is not the client's, and returns its status.
func (s *Server) report(r *http.Request, err error) int {
	status := statusOf(err)
	if status >= http.StatusInternalServerError && r.Context().Err() == nil {
		s.Log.Error("request failed", "route", r.Pattern, "error", err)
	}
	return status
}

func reply(w http.ResponseWriter, status int, body any) error {
	text, err := json.Marshal(body)
	if err == nil {
		send(w, status, mediaJSON, append(text, '\n'))
	}
	return err
}

func send(w http.ResponseWriter, status int, media string, body []byte) {
	if strings.HasPrefix(media, "text/") {
		media += "; charset=utf-8"
	}
	w.Header().Set("Content-Type", media)
	w.WriteHeader(status)
	_, _ = w.Write(body) // a client that has gone needs no answer
}

// readBody reads a whole body of at most limit bytes, which may be packed with gzip.
func readBody(w http.ResponseWriter, r *http.Request, limit int64) (text []byte, err error) {
	tooLarge := refuse(http.StatusRequestEntityTooLarge, "the body is over the limit of %s; send less at a time", humanize.IBytes(uint64(limit)))
	if r.ContentLength > limit {
		return nil, tooLarge
	}
	body := http.MaxBytesReader(w, r.Body, limit)
	switch encoding := strings.ToLower(r.Header.Get("Content-Encoding")); encoding {
	case "", "identity":
	case "gzip":
		body, err = gzip.NewReader(body)
	default:
		return nil, refuse(http.StatusUnsupportedMediaType, "the encoding %.40q is not read; send the body plain or with gzip", encoding)
	}
	if err == nil {
		text, err = io.ReadAll(http.MaxBytesReader(w, body, limit))
	}
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		return nil, tooLarge
	} else if err != nil {
		return nil, configs.Invalidf("the body could not be read: %w; send it again", err)
	}
	return text, nil
}

func readJSON[T any](w http.ResponseWriter, r *http.Request) (value T, err error) {
	text, err := readBody(w, r, maxRequest)
	if err != nil {
		return value, err
	}
	return decode[T](text)
}

// decode reads a body strictly, since a misspelt field must not pass for an absent one. It may be empty.
func decode[T any](text []byte) (value T, err error) {
	text = bytes.TrimSpace(text)
	if len(text) == 0 {
		return value, nil
	}
	if err := configs.CheckJSONSize(text); err != nil {
		return value, recast(err, http.StatusRequestEntityTooLarge)
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	if err = decoder.Decode(&value); err == nil && decoder.InputOffset() < int64(len(text)) {
		err = errors.New("text follows the object")
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		err = fmt.Errorf("%s cannot be a JSON %s", strings.TrimSpace("the value "+wrong.Field), wrong.Value)
	}
	if err != nil {
		return value, configs.Invalidf("the body is not what this route takes: %.200s; /v1/openapi.json has its fields", strings.TrimPrefix(err.Error(), "json: "))
	}
	return value, nil
}
