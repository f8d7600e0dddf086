package llm

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"time"
)

const (
	// largestReply is far above any reply that keeps to its limit of tokens.
	largestReply = 16 << 20
	// largestBody allows for a model's whole vocabulary, or a day's progress of a download.
	largestBody = 256 << 20
)

var errEndless = errors.New("the server went on far past the limit that was set for its reply")

// HTTPClient goes only where it is sent: it uses no proxy and follows no redirect.
// It reads no response without end. Deadlines come from each request's context.
func HTTPClient() *http.Client { return (&exchange{next: direct(), limit: largestBody}).client() }

func direct() *http.Transport {
	return &http.Transport{IdleConnTimeout: 30 * time.Second, ForceAttemptHTTP2: true}
}

// An exchange bounds each response.
type exchange struct {
	next  http.RoundTripper
	limit int64
	// kept, if set, gets what the libraries leave out of their results. It serves one request.
	kept *kept
}

type kept struct {
	header http.Header
	body   bytes.Buffer
}

// forOneReply returns a client for one request, and what it keeps of the response.
func forOneReply(next http.RoundTripper) (*http.Client, *kept) {
	e := &exchange{next: next, limit: largestReply, kept: &kept{}}
	return e.client(), e.kept
}

func (e *exchange) client() *http.Client {
	return &http.Client{Transport: e, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
}

func (e *exchange) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := e.next.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	body := &boundedBody{ReadCloser: response.Body, left: e.limit, copy: io.Discard}
	response.Body = body
	if e.kept != nil {
		e.kept.header, body.copy = response.Header, &e.kept.body
	}
	return response, nil
}

// flooded reports whether the response reached its bound. A library may report that as bad JSON.
func (k *kept) flooded() bool { return k.body.Len() >= largestReply }

type boundedBody struct {
	io.ReadCloser
	left int64
	copy io.Writer
}

func (b *boundedBody) Read(p []byte) (int, error) {
	if b.left <= 0 {
		return 0, errEndless
	}
	n, err := b.ReadCloser.Read(p)
	b.left -= int64(n)
	_, _ = b.copy.Write(p[:n]) // a buffer takes any write
	return n, err
}
