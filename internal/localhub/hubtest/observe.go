package hubtest

import (
	"bytes"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
)

// Exchange is a REST or GraphQL request and its answer.
type Exchange struct {
	Method string
	Path   string // escaped, without /api/v3
	Query  url.Values
	Body   []byte

	Status     int
	AnswerType string
	Answer     []byte
}

// observed shows each exchange to observe, which may be nil, before the answer is sent.
func observed(observe func(Exchange), next http.Handler) http.Handler {
	if observe == nil {
		return next
	}
	return http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if !strings.HasPrefix(req.URL.Path, apiRoot+"/") && req.URL.Path != graphQLPath {
			next.ServeHTTP(w, req)
			return
		}
		body, answer := peekBody(req), httptest.NewRecorder()
		next.ServeHTTP(answer, req)
		observe(Exchange{
			Method: req.Method, Path: strings.TrimPrefix(req.URL.EscapedPath(), apiRoot), Query: req.URL.Query(), Body: body,
			Status: answer.Code, AnswerType: answer.Header().Get("Content-Type"), Answer: answer.Body.Bytes(),
		})
		forward(w, answer)
	})
}

// peekBody reads a request's body, and leaves it readable for the next handler.
// A body that breaks off means that the client is gone, so the request is dropped.
func peekBody(req *http.Request) []byte {
	body, err := io.ReadAll(req.Body)
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	req.Body = io.NopCloser(bytes.NewReader(body))
	return body
}

// forward sends a recorded answer.
func forward(w http.ResponseWriter, answer *httptest.ResponseRecorder) {
	maps.Copy(w.Header(), answer.Header())
	w.WriteHeader(answer.Code)
	_, _ = answer.Body.WriteTo(w)
}
