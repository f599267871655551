package localhub

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/google/go-github/v62/github"
)

// call is one REST request, with what its route has resolved so far.
type call struct {
	*http.Request
	hub     *Hub
	body    []byte
	token   *token
	repo    *Repo
	thread  *Thread
	comment *Comment
}

// An endpoint runs with the hub locked.
type endpoint func(*call) reply

// reply is an answer not yet sent, so that a fault can still drop it.
type reply struct {
	status int
	header http.Header
	body   []byte
	stream func(io.Writer) // replaces body where that could be large
}

func (h *Hub) rest(e endpoint) func(*http.Request) reply {
	return func(r *http.Request) reply {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return badJSON()
		}
		defer h.lock()()
		return e(&call{Request: r, hub: h, body: body})
	}
}

// decode reads the body into input, which an absent body leaves as it is.
func (c *call) decode(input any) bool {
	return len(c.body) == 0 || json.Unmarshal(c.body, input) == nil
}

// number is a numeric path segment, or 0, which nothing has as its ID.
func (c *call) number(name string) int64 {
	n, _ := strconv.ParseInt(c.PathValue(name), 10, 64)
	return n
}

func (c *call) query(name string) string { return c.URL.Query().Get(name) }

// accepts reports whether the client asked for one of GitHub's media types, such as "diff".
func (c *call) accepts(format string) bool {
	accept := c.Header.Get("Accept")
	return strings.Contains(accept, "vnd.github."+format) || strings.Contains(accept, "vnd.github.v3."+format)
}

func rawReply(status int, mediaType string, body []byte) reply {
	return reply{status: status, header: http.Header{"Content-Type": {mediaType}}, body: body}
}

func mediaReply(format string, body []byte) reply {
	return rawReply(http.StatusOK, "application/vnd.github."+format+"; charset=utf-8", body)
}

func jsonReply(status int, value any) reply {
	body, err := json.Marshal(value)
	if err != nil {
		return serverError(err)
	}
	return rawReply(status, "application/json; charset=utf-8", body)
}

func ok(value any) reply      { return jsonReply(http.StatusOK, value) }
func created(value any) reply { return jsonReply(http.StatusCreated, value) }

func problem(status int, message string, details ...github.Error) reply {
	return jsonReply(status, struct {
		Message       string         `json:"message"`
		Errors        []github.Error `json:"errors,omitempty"`
		Documentation string         `json:"documentation_url"`
		Status        string         `json:"status"`
	}{message, details, "https://docs.github.com/rest", strconv.Itoa(status)})
}

func notFound() reply { return problem(http.StatusNotFound, "Not Found") }
func badJSON() reply  { return problem(http.StatusBadRequest, "Problems parsing JSON") }

func serverError(err error) reply { return problem(http.StatusInternalServerError, err.Error()) }

func invalid(resource, field, message string) *github.Error {
	return &github.Error{Resource: resource, Field: field, Code: "custom", Message: message}
}

// failure is 422 for an error made by invalid, and 500 for any other.
func failure(err error) reply {
	if detail, is := errors.AsType[*github.Error](err); is {
		return problem(http.StatusUnprocessableEntity, "Validation Failed", *detail)
	}
	return serverError(err)
}

// paged answers with the requested page of items, each shown by view.
func paged[T, V any](c *call, items []T, view func(T) V) reply {
	views, links := page(c, items, view)
	return ok(views).linking(links)
}

func page[T, V any](c *call, items []T, view func(T) V) (views []V, links []string) {
	size, _ := strconv.Atoi(c.query("per_page"))
	if size < 1 {
		size = 30
	}
	size = min(size, 100)
	last := max(1, (len(items)+size-1)/size)
	number, _ := strconv.Atoi(c.query("page"))
	number = min(max(number, 1), last+1)

	link := func(rel string, to int) {
		query := c.URL.Query()
		query.Set("page", strconv.Itoa(to))
		links = append(links, fmt.Sprintf("<%s%s?%s>; rel=%q", c.hub.url, c.URL.EscapedPath(), query.Encode(), rel))
	}
	if number > 1 {
		link("first", 1)
		link("prev", number-1)
	}
	if number < last {
		link("next", number+1)
		link("last", last)
	}
	views = []V{}
	for _, item := range items[min((number-1)*size, len(items)):min(number*size, len(items))] {
		views = append(views, view(item))
	}
	return views, links
}

func (r reply) linking(links []string) reply {
	if len(links) > 0 {
		r.header.Set("Link", strings.Join(links, ", "))
	}
	return r
}

// stamp is nil for the zero time.
func stamp(t time.Time) *github.Timestamp {
	if t.IsZero() {
		return nil
	}
	return &github.Timestamp{Time: t}
}
